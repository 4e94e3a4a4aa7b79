# Needs: a data set's rows and split, and no label. Makes: its grids, γ* and final models.


rule train_grid:
    input:
        rows=f"{DATASET}/data/rows.safetensors",
        split=f"{DATASET}/data/split.safetensors",
    output:
        models=f"{RECIPE}/data/{{model}}.grid{{shard}}.safetensors",
        record=f"{RECIPE}/data/{{model}}.grid{{shard}}.json",
    log:
        f"{OUT}/logs/{{study}}/{{name}}/{{recipe}}/{{model}}.grid{{shard}}.log",
    benchmark:
        f"{OUT}/benchmarks/{{study}}/{{name}}/{{recipe}}/{{model}}.grid{{shard}}.tsv"
    conda:
        TRAINING_ENV
    threads: up_to(8, training)
    resources:
        **asking(training),
        **TURNS,
        # Not among the params, so that changing them trains nothing again.
        device=CONFIG.device,
        checkpoint_seconds=CONFIG.checkpoint_seconds,
        replicas=lambda w: plan(w).recipe(w.recipe).replicas,
    params:
        recipe=lambda w: plan(w).job_json(w.recipe, w.model, int(w.shard)),
        seed=CONFIG.seed,
    shell:
        "repae step train --rows {input.rows:q} --split {input.split:q} --recipe {params.recipe:q}"
        " --seed {params.seed} --most-replicas {resources.replicas} --device {resources.device}"
        " --checkpoint-seconds {resources.checkpoint_seconds} --models {output.models:q}"
        " --record {output.record:q} 2>&1 | tee {log:q}"


rule knee:
    input:
        records=lambda w: grid_files(w, ["s-ae"], "json"),
    output:
        knee=f"{RECIPE}/knee.json",
    log:
        f"{OUT}/logs/{{study}}/{{name}}/{{recipe}}/knee.log",
    benchmark:
        f"{OUT}/benchmarks/{{study}}/{{name}}/{{recipe}}/knee.tsv"
    localrule: True
    conda:
        ENV
    params:
        rule=lambda w: plan(w).recipe(w.recipe).choice,
        records=lambda w, input: repeated("--record", input.records),
    shell:
        "repae step knee {params.records:q} --rule {params.rule}"
        " --name {wildcards.name}/{wildcards.recipe} --knee {output.knee:q} 2>&1 | tee {log:q}"


rule train_final:
    input:
        rows=f"{DATASET}/data/rows.safetensors",
        split=f"{DATASET}/data/split.safetensors",
        knee=f"{RECIPE}/knee.json",
        grid=lambda w: grid_files(w, [w.model], "safetensors"),
    output:
        models=f"{RECIPE}/{{model}}.safetensors",
        record=f"{RECIPE}/data/{{model}}.final.json",
    log:
        f"{OUT}/logs/{{study}}/{{name}}/{{recipe}}/{{model}}.final.log",
    benchmark:
        f"{OUT}/benchmarks/{{study}}/{{name}}/{{recipe}}/{{model}}.final.tsv"
    conda:
        TRAINING_ENV
    threads: up_to(8, training)
    resources:
        **asking(training),
        **TURNS,
        device=CONFIG.device,
        checkpoint_seconds=CONFIG.checkpoint_seconds,
    params:
        recipe=lambda w: plan(w).job_json(w.recipe, w.model),
        seed=CONFIG.seed,
        grid=lambda w, input: repeated("--grid", input.grid),
    shell:
        "repae step train --rows {input.rows:q} --split {input.split:q} --recipe {params.recipe:q}"
        " --seed {params.seed} --knee {input.knee:q} {params.grid:q} --device {resources.device}"
        " --checkpoint-seconds {resources.checkpoint_seconds} --models {output.models:q}"
        " --record {output.record:q} 2>&1 | tee {log:q}"
