# Needs: each alignment under `families:`, and the taxdump under `taxonomy:`.
# Makes: each family's match columns and names, and the taxonomy database that they share.


rule prepare:
    input:
        alignment=alignment_file,
    output:
        rows=f"{OUT}/families/{{name}}/data/rows.safetensors",
        names=f"{OUT}/families/{{name}}/data/names.tsv",
    log:
        f"{OUT}/logs/families/{{name}}/prepare.log",
    benchmark:
        f"{OUT}/benchmarks/families/{{name}}/prepare.tsv"
    priority: CHECKS_FIRST
    group:
        "read"
    conda:
        ENV
    resources:
        **asking(reading),
    params:
        reading=lambda wildcards: family(wildcards).reading_json(),
    shell:
        "repae step prepare --alignment {input.alignment:q} --reading {params.reading:q}"
        " --rows {output.rows:q} --names {output.names:q} 2>&1 | tee {log:q}"


rule build_taxonomy:
    input:
        taxdump=TAXONOMY_FILES["taxdump"],
    output:
        database=TAXONOMY_DATABASE,
    log:
        f"{OUT}/logs/taxonomy/build_taxonomy.log",
    benchmark:
        f"{OUT}/benchmarks/taxonomy/build_taxonomy.tsv"
    priority: CHECKS_FIRST
    conda:
        ENV
    resources:
        **asking(reading),
    shell:
        "repae step build_taxonomy --taxdump {input.taxdump:q} --database {output.database:q}"
        " 2>&1 | tee {log:q}"
