# Needs: the entries under `synthetic:`. Makes: each one's rows and planted features.


rule simulate_composite:
    output:
        rows=f"{OUT}/synthetic/{{name}}/data/rows.safetensors",
        planted=f"{OUT}/synthetic/{{name}}/data/planted.safetensors",
        dataset=f"{OUT}/synthetic/{{name}}/dataset.json",
    log:
        f"{OUT}/logs/synthetic/{{name}}/simulate_composite.log",
    benchmark:
        f"{OUT}/benchmarks/synthetic/{{name}}/simulate_composite.tsv"
    group:
        "read"
    conda:
        ENV
    resources:
        **asking(simulating_composite),
    params:
        settings=lambda wildcards: CONFIG.named("synthetic", wildcards.name).composite_json(),
        seed=CONFIG.seed,
    shell:
        "repae step simulate_composite --settings {params.settings:q} --name {wildcards.name}"
        " --seed {params.seed} --rows {output.rows:q} --planted {output.planted:q}"
        " --dataset {output.dataset:q} 2>&1 | tee {log:q}"
