# Needs: a data set's models, and its labels or planted features.
# Makes: the scores of each recipe and of the baselines, and one table of them all.


rule score:
    input:
        rows=f"{DATASET}/data/rows.safetensors",
        split=f"{DATASET}/data/split.safetensors",
        truth=truth_file,
        grid=lambda w: grid_files(w, MODELS, "safetensors"),
        grid_records=lambda w: grid_files(w, MODELS, "json"),
        final=[f"{RECIPE}/{model}.safetensors" for model in MODELS],
        final_records=[f"{RECIPE}/data/{model}.final.json" for model in MODELS],
    output:
        multiext(f"{RECIPE}/", "grid.tsv", "repeats.tsv", "curves.tsv", "training.json"),
        multiext(f"{RECIPE}/", "units.tsv", "label_scores.tsv", "clustering.tsv"),
        scores=f"{RECIPE}/scores.tsv",
    log:
        f"{OUT}/logs/{{study}}/{{name}}/{{recipe}}/score.log",
    benchmark:
        f"{OUT}/benchmarks/{{study}}/{{name}}/{{recipe}}/score.tsv"
    conda:
        ENV
    threads: up_to(4, scoring)
    resources:
        **asking(scoring),
    params:
        seed=CONFIG.seed,
        folder=subpath(output.scores, parent=True),
        jobs=lambda w, input: [
            *repeated("--grid", input.grid),
            *repeated("--grid-record", input.grid_records),
            *repeated("--final", input.final),
            *repeated("--final-record", input.final_records),
        ],
    shell:
        "repae step score --rows {input.rows:q} --split {input.split:q} --truth {input.truth:q}"
        " --seed {params.seed} {params.jobs:q} --folder {params.folder:q} 2>&1 | tee {log:q}"


rule baselines:
    input:
        rows=f"{DATASET}/data/rows.safetensors",
        split=f"{DATASET}/data/split.safetensors",
        truth=truth_file,
    output:
        multiext(f"{DATASET}/baseline/", "label_scores.tsv", "clustering.tsv"),
        scores=f"{DATASET}/baseline/scores.tsv",
    log:
        f"{OUT}/logs/{{study}}/{{name}}/baselines.log",
    benchmark:
        f"{OUT}/benchmarks/{{study}}/{{name}}/baselines.tsv"
    conda:
        ENV
    threads: up_to(4, fitting_baselines)
    resources:
        **asking(fitting_baselines),
    params:
        seed=CONFIG.seed,
        sizes=lambda w: plan(w).sizes_json(),
        methods=repeated("--method", dict.fromkeys(CONFIG.autoencoder.baselines)),
        folder=subpath(output.scores, parent=True),
    shell:
        "repae step baselines --rows {input.rows:q} --split {input.split:q} --truth {input.truth:q}"
        " --seed {params.seed} --sizes {params.sizes:q} {params.methods}"
        " --folder {params.folder:q} 2>&1 | tee {log:q}"


rule collect_scores:
    input:
        parts=lambda w: result_files(w, [*plan(w).recipes, "baseline"], "scores.tsv"),
    output:
        scores=f"{DATASET}/scores.tsv",
    log:
        f"{OUT}/logs/{{study}}/{{name}}/collect_scores.log",
    benchmark:
        f"{OUT}/benchmarks/{{study}}/{{name}}/collect_scores.tsv"
    localrule: True
    conda:
        ENV
    params:
        parts=lambda w, input: repeated("--part", input.parts),
    shell:
        "repae step collect_scores {params.parts:q} --scores {output.scores:q} 2>&1 | tee {log:q}"


TARGETS += [f"{OUT}/{study}/{name}/scores.tsv" for study, name in PLANS]
