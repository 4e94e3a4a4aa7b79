# Needs: the scores of families, matrices and synthetic data sets.
# Makes: figures of each data set and of each study, as SVG beside their data.


rule plot_dataset:
    input:
        scores=f"{DATASET}/scores.tsv",
        tables=lambda w: result_files(w, plan(w).recipes, *RECIPE_TABLES),
    output:
        [figure(f"{DATASET}/figures", kind, "{name}") for kind in DATASET_FIGURES],
    log:
        f"{OUT}/logs/{{study}}/{{name}}/plot_dataset.log",
    benchmark:
        f"{OUT}/benchmarks/{{study}}/{{name}}/plot_dataset.tsv"
    conda:
        ENV
    resources:
        **asking(little),
    params:
        folder=subpath(input.scores, parent=True),
    shell:
        "repae step plot_dataset --folder {params.folder:q} 2>&1 | tee {log:q}"


rule plot_families:
    input:
        tables=lambda w: study_files(["families", "matrices"], "clustering.tsv"),
    output:
        q=figure(f"{OUT}/figures", "q_by_family", "All families"),
        clustering=figure(f"{OUT}/figures", "clustering", "All families"),
        sizes=f"{OUT}/figures/family_sizes.tsv",
    log:
        f"{OUT}/logs/figures/plot_families.log",
    benchmark:
        f"{OUT}/benchmarks/figures/plot_families.tsv"
    conda:
        ENV
    resources:
        **asking(little),
    params:
        folders=lambda w, input: study_folders(input.tables),
        notes=family_notes(),
    shell:
        "repae step plot_families {params.folders:q} --notes {params.notes:q} --q {output.q:q}"
        " --clustering {output.clustering:q} --sizes {output.sizes:q} 2>&1 | tee {log:q}"


rule plot_synthetic:
    input:
        tables=lambda w: study_files(["synthetic"], "repeats.tsv"),
    output:
        retrieval=figure(f"{OUT}/figures", "retrieval", "All synthetic data"),
    log:
        f"{OUT}/logs/figures/plot_synthetic.log",
    benchmark:
        f"{OUT}/benchmarks/figures/plot_synthetic.tsv"
    conda:
        ENV
    resources:
        **asking(little),
    params:
        folders=lambda w, input: study_folders(input.tables),
    shell:
        "repae step plot_synthetic {params.folders:q} --retrieval {output.retrieval:q}"
        " 2>&1 | tee {log:q}"


TARGETS += [f"{OUT}/{study}/{name}/figures/grid.svg" for study, name in PLANS]
TARGETS += list(rules.plot_families.output) if CONFIG.families or CONFIG.matrices else []
TARGETS += list(rules.plot_synthetic.output) if CONFIG.synthetic else []
