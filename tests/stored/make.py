"""Make the stored models that every later version must open: `python -m tests.stored.make`.

What is there already is kept. If a format changes, migrate it in the code and add a model here.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import repae
from repae.autoencoder.recipe import LEVELS, RECIPES
from repae.data.family_simulator import simulate_family
from repae.data.planted import plant, sample_cohort
from repae.data.rows import ALPHABET, MISSING
from repae.data.synthetic import simulate_composite

FOLDER = Path(__file__).parent
SMALL = {"units": 8, "replicas": 2, "repeats": 1}
AUTOENCODERS = {
    "tuned": SMALL | {"steps": 60, "gammas": [0.01, 0.02]},
    "paper": SMALL | {"hidden": 8, "epochs": 60, "learning_rate": 0.004, "gammas": [0.002, 0.01]},
}
RBMS = {
    "tuned": {"generated": 20},
    "paper": {
        "machines": 2,
        "stages": [{"updates": 500, "rate": 0.5}],
        "annealing_steps": 10,
        "generated": 20,
    },
}


def simulated_family():
    return simulate_family(rows=300, columns=20, seed=1)


def family():
    return ["".join(ALPHABET[symbol] for symbol in row) for row in simulated_family().values]


def matrix():
    values = simulate_composite(300, 24, 6, 0.3, 0.2, seed=1)[0]
    return pd.DataFrame(values).add_prefix("gene")


def cohort():
    random = np.random.default_rng(1)
    values = sample_cohort(plant(6, 4, 1, random), 3000, 0.01, random)
    return pd.DataFrame(values, columns=list("abcdef")).replace(MISSING, np.nan)


def keep(path, text):
    if not path.exists():
        path.write_text(text)


def main():
    narrow = replace(LEVELS, dimensions=16)  # the axes are most of a file's size
    RECIPES["tuned", "protein"] = replace(RECIPES["tuned", "protein"], form=narrow)
    rows = family()[:6]
    rows += ["MSTNPKPQRK" + rows[0].lower() + "DEHHHHHH*", "QWERTYIPASDFGHKLCVNM" * 2]
    keep(
        FOLDER / "protein.input",
        "".join(f">s{n}\n{row.replace('-', '')}\n" for n, row in enumerate(rows)),
    )
    keep(FOLDER / "binary.input", matrix().head(8).to_csv(index=False))
    keep(FOLDER / "cohort.input", cohort().head(8).to_csv(index=False))
    for recipe, settings in AUTOENCODERS.items():
        for kind, data in (("protein", family()), ("binary", matrix())):
            for model in ("s-ae", "r-ae"):
                path = FOLDER / f"{kind}.{recipe}.{model}.safetensors"
                if not path.exists():
                    fitted = repae.Autoencoder(recipe, model=model, settings=settings).fit(data)
                    fitted.save(path)
                    codes = fitted.embed(FOLDER / f"{kind}.input")
                    codes.to_csv(path.with_suffix(".tsv"), sep="\t", float_format="%.6g")
    for recipe, settings in RBMS.items():
        if not (folder := FOLDER / f"cohort.{recipe}").exists():
            fitted = repae.RBM(recipe, settings=settings).fit(cohort())
            fitted.save(folder)
            np.savetxt(
                FOLDER / f"cohort.{recipe}.tsv",
                fitted.transform(FOLDER / "cohort.input"),
                "%.6g",
                "\t",
            )


if __name__ == "__main__":
    main()
