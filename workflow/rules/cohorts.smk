# Needs: each table under `cohorts:`, or its simulation. Makes: machines, couplings and figures.

import json

COHORT = f"{OUT}/cohorts/{{name}}"
RBM_FILES = ("pairs.tsv", "triples.tsv", "history.tsv", "generated.tsv", "training.json")


rule simulate_cohort:
    output:
        table=f"{COHORT}/data/simulated.csv",
        truth=f"{COHORT}/data/truth.safetensors",
    log:
        f"{OUT}/logs/cohorts/{{name}}/simulate_cohort.log",
    benchmark:
        f"{OUT}/benchmarks/cohorts/{{name}}/simulate_cohort.tsv"
    group:
        "read"
    conda:
        ENV
    resources:
        **asking(simulating_cohort),
    params:
        settings=lambda w: CONFIG.named("cohorts", w.name).simulate.model_dump_json(),
        seed=CONFIG.seed,
    shell:
        "repae step simulate_cohort --settings {params.settings:q} --seed {params.seed}"
        " --table {output.table:q} --truth {output.truth:q} 2>&1 | tee {log:q}"


rule prepare_cohort:
    input:
        table=lambda w: CONFIG.named("cohorts", w.name).table or rules.simulate_cohort.output.table,
    output:
        rows=f"{COHORT}/data/rows.safetensors",
        coding=f"{COHORT}/coding.tsv",
    log:
        f"{OUT}/logs/cohorts/{{name}}/prepare_cohort.log",
    benchmark:
        f"{OUT}/benchmarks/cohorts/{{name}}/prepare_cohort.tsv"
    priority: CHECKS_FIRST
    group:
        "read"
    conda:
        ENV
    resources:
        **asking(reading),
    params:
        rules=lambda w: CONFIG.named("cohorts", w.name).rules().to_json(),
        covariates=lambda w: json.dumps(CONFIG.named("cohorts", w.name).covariates),
    shell:
        "repae step prepare_cohort --table {input.table:q} --rules {params.rules:q}"
        " --covariates {params.covariates:q} --rows {output.rows:q} --coding {output.coding:q}"
        " 2>&1 | tee {log:q}"


rule train_cohort:
    input:
        rows=f"{COHORT}/data/rows.safetensors",
    output:
        [f"{COHORT}/{{recipe}}/{file}" for file in RBM_FILES],
        machines=f"{COHORT}/{{recipe}}/rbm.safetensors",
    log:
        f"{OUT}/logs/cohorts/{{name}}/{{recipe}}/train_cohort.log",
    benchmark:
        f"{OUT}/benchmarks/cohorts/{{name}}/{{recipe}}/train_cohort.tsv"
    conda:
        TRAINING_ENV
    threads: up_to(8, training_rbm)
    resources:
        **asking(training_rbm),
        **TURNS,
        # Not among the params, so that changing them trains nothing again.
        device=CONFIG.device,
        checkpoint_seconds=CONFIG.checkpoint_seconds,
    params:
        settings=lambda w: getattr(CONFIG.rbm, w.recipe).model_dump_json(),
        seed=CONFIG.seed,
    shell:
        "repae step train_rbm --rows {input.rows:q} --recipe {wildcards.recipe}"
        " --settings {params.settings:q} --seed {params.seed} --device {resources.device}"
        " --threads {threads} --checkpoint-seconds {resources.checkpoint_seconds}"
        " --machines {output.machines:q} 2>&1 | tee {log:q}"


for recipe, own_figure in (("tuned", "network"), ("paper", "machines")):

    rule:
        name:
            f"plot_cohort_{recipe}"
        input:
            rows=f"{COHORT}/data/rows.safetensors",
            machines=f"{COHORT}/{recipe}/rbm.safetensors",
        output:
            [
                report(
                    f"{COHORT}/{recipe}/figures/{figure}.svg",
                    caption=f"../report/rbm_{figure}.rst",
                    category="Cohorts",
                    subcategory="{name}",
                    labels={"recipe": recipe, "figure": figure},
                )
                for figure in ("matrix", own_figure, "orders", "first_moment", "training")
            ],
        log:
            f"{OUT}/logs/cohorts/{{name}}/{recipe}/plot_cohort.log",
        benchmark:
            f"{OUT}/benchmarks/cohorts/{{name}}/{recipe}/plot_cohort.tsv"
        conda:
            ENV
        resources:
            **asking(summarising_cohort),
        params:
            split_by=lambda w: "--split-by=" + (CONFIG.named("cohorts", w.name).split_by or ""),
            seed=CONFIG.seed,
        shell:
            "repae step plot_cohort --rows {input.rows:q} --machines {input.machines:q}"
            " {params.split_by:q} --seed {params.seed} 2>&1 | tee {log:q}"


rule score_cohort:
    input:
        rows=f"{COHORT}/data/rows.safetensors",
        truth=f"{COHORT}/data/truth.safetensors",
        machines=lambda w: [
            f"{COHORT}/{recipe}/rbm.safetensors"
            for recipe in CONFIG.rbm.recipes_of(CONFIG.named("cohorts", w.name))
        ],
    output:
        recovery=f"{COHORT}/recovery.tsv",
    log:
        f"{OUT}/logs/cohorts/{{name}}/score_cohort.log",
    benchmark:
        f"{OUT}/benchmarks/cohorts/{{name}}/score_cohort.tsv"
    conda:
        ENV
    resources:
        **asking(summarising_cohort),
    shell:
        "repae step score_cohort --rows {input.rows:q} --truth {input.truth:q}"
        " --recovery {output.recovery:q} -- {input.machines:q} 2>&1 | tee {log:q}"


for cohort in CONFIG.cohorts:
    folder = f"{OUT}/cohorts/{cohort.name}"
    TARGETS += [f"{folder}/coding.tsv", *([f"{folder}/recovery.tsv"] if cohort.simulate else [])]
    for recipe in CONFIG.rbm.recipes_of(cohort):
        TARGETS += [f"{folder}/{recipe}/{file}" for file in (*RBM_FILES, "figures/matrix.svg")]
