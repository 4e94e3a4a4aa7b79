# Needs: CONFIG. Makes: the functions that name the files of the autoencoder studies.

import json

from repae.config.plan import Plan
from repae.config.schema import AUTOENCODER_STUDIES

DATASET = f"{OUT}/{{study}}/{{name}}"
RECIPE = f"{DATASET}/{{recipe}}"
MODELS = ["s-ae", "r-ae"]
RECIPE_TABLES = ["grid.tsv", "knee.json", "curves.tsv", "units.tsv"]
DATASET_FIGURES = ["grid", "activity", "curves", "comparison"]
PLANS = {
    (study, entry.name): Plan(CONFIG.autoencoder, study, entry)
    for study in AUTOENCODER_STUDIES
    for entry in getattr(CONFIG, study)
}


wildcard_constraints:
    study="|".join(AUTOENCODER_STUDIES),
    model="|".join(MODELS),
    shard=r"\d+",


def plan(wildcards):
    return PLANS[wildcards.study, wildcards.name]


def result_files(wildcards, folders, *names):
    dataset = DATASET.format(**wildcards)
    return [f"{dataset}/{folder}/{name}" for folder in folders for name in names]


def grid_files(wildcards, models, suffix):
    names = [
        f"data/{model}.grid{shard}.{suffix}"
        for model in models
        for shard in range(len(plan(wildcards).shards(wildcards.recipe, model)))
    ]
    return result_files(wildcards, [wildcards.recipe], *names)


def truth_file(wildcards):
    kind = "planted" if wildcards.study == "synthetic" else "labels"
    return result_files(wildcards, ["data"], f"{kind}.safetensors")[0]


def study_files(studies, table):
    """For each data set of these studies: its description, its scores and each recipe's table."""
    return [
        f"{OUT}/{study}/{name}/{file}"
        for (study, name), planned in PLANS.items()
        if study in studies
        for file in ["dataset.json", "scores.tsv", *(f"{r}/{table}" for r in planned.recipes)]
    ]


def study_folders(files):
    described = [Path(file) for file in files if Path(file).name == "dataset.json"]
    return repeated("--folder", [file.parent for file in described])


def family_notes():
    """As JSON, what the config says of each family for the figures."""
    notes = {
        entry.name: entry.model_dump(include={"published", "mark"}, exclude_none=True)
        for entry in CONFIG.families
    }
    return json.dumps({name: note for name, note in notes.items() if note})


def repeated(option, values):
    return [f"{option}={value}" for value in values]


def figure(folder, kind, category):
    return report(f"{folder}/{kind}.svg", caption=f"../report/{kind}.rst", category=category)
