# Needs: each table under `matrices:`. Makes: its rows as 0/1, their ids, and the coding used.


rule prepare_matrix:
    input:
        table=lambda wildcards: CONFIG.named("matrices", wildcards.name).table,
    output:
        rows=f"{OUT}/matrices/{{name}}/data/rows.safetensors",
        names=f"{OUT}/matrices/{{name}}/data/names.tsv",
        coding=f"{OUT}/matrices/{{name}}/coding.tsv",
    log:
        f"{OUT}/logs/matrices/{{name}}/prepare_matrix.log",
    benchmark:
        f"{OUT}/benchmarks/matrices/{{name}}/prepare_matrix.tsv"
    priority: CHECKS_FIRST
    group:
        "read"
    conda:
        ENV
    resources:
        **asking(reading),
    params:
        rules=lambda wildcards: CONFIG.named("matrices", wildcards.name).rules().to_json(),
    shell:
        "repae step prepare_matrix --table {input.table:q} --rules {params.rules:q}"
        " --rows {output.rows:q} --names {output.names:q} --coding {output.coding:q}"
        " 2>&1 | tee {log:q}"


TARGETS += [f"{OUT}/matrices/{matrix.name}/coding.tsv" for matrix in CONFIG.matrices]
