# Needs: a data set's rows and names, and any taxonomy or label tables.
# Makes: its split, its labels, and the tables that describe it.


rule split:
    input:
        rows=f"{OUT}/{{study}}/{{name}}/data/rows.safetensors",
    output:
        split=f"{OUT}/{{study}}/{{name}}/data/split.safetensors",
    log:
        f"{OUT}/logs/{{study}}/{{name}}/split.log",
    benchmark:
        f"{OUT}/benchmarks/{{study}}/{{name}}/split.tsv"
    wildcard_constraints:
        study="families|matrices|synthetic",
    priority: CHECKS_FIRST
    group:
        "read" if CONFIG.split != "clusters" else None
    conda:
        ENV
    resources:
        **asking(splitting),
    params:
        method=CONFIG.split,
        seed=CONFIG.seed,
        identity=f"--identity {CONFIG.cluster_identity}" if CONFIG.split == "clusters" else "",
    shell:
        "repae step split --rows {input.rows:q} --method {params.method} --seed {params.seed}"
        " {params.identity} --split {output.split:q} 2>&1 | tee {log:q}"


rule label:
    input:
        unpack(label_sources),
        rows=f"{OUT}/{{study}}/{{name}}/data/rows.safetensors",
        names=f"{OUT}/{{study}}/{{name}}/data/names.tsv",
        split=f"{OUT}/{{study}}/{{name}}/data/split.safetensors",
    output:
        labels=f"{OUT}/{{study}}/{{name}}/data/labels.safetensors",
        table=f"{OUT}/{{study}}/{{name}}/labels.tsv",
        sequences=f"{OUT}/{{study}}/{{name}}/sequences.tsv",
        dataset=f"{OUT}/{{study}}/{{name}}/dataset.json",
    log:
        f"{OUT}/logs/{{study}}/{{name}}/label.log",
    benchmark:
        f"{OUT}/benchmarks/{{study}}/{{name}}/label.tsv"
    wildcard_constraints:
        study="families|matrices",
    priority: CHECKS_FIRST
    conda:
        ENV
    resources:
        **asking(labelling),
    params:
        limits=CONFIG.labels.model_dump_json(),
    shell:
        "repae step label --rows {input.rows:q} --names {input.names:q} --split {input.split:q}"
        " --database={input.database:q} --speclist={input.speclist:q} --looked-up={input.looked_up:q}"
        " --user-taxids={input.user_taxids:q} --user-labels={input.user_labels:q}"
        " --limits {params.limits:q} --labels {output.labels:q} --table {output.table:q}"
        " --sequences {output.sequences:q} --dataset {output.dataset:q} 2>&1 | tee {log:q}"


TARGETS += [
    f"{OUT}/{study}/{entry.name}/dataset.json"
    for study in ("families", "matrices")
    for entry in getattr(CONFIG, study)
]
