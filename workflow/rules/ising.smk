# Needs: nothing but the `ising:` settings. Makes: lattice states, machines, and how well they
# recover the true couplings beside pairwise pseudolikelihood.

ISING = f"{OUT}/ising/{{name}}"
ISING_CASE = "T{temperature}_n{samples}"


wildcard_constraints:
    temperature=r"[\d.e+-]+",
    samples=r"\d+",


rule simulate_ising:
    output:
        rows=f"{ISING}/data/{ISING_CASE}.safetensors",
    log:
        f"{OUT}/logs/ising/{{name}}/simulate_ising.{ISING_CASE}.log",
    benchmark:
        f"{OUT}/benchmarks/ising/{{name}}/simulate_ising.{ISING_CASE}.tsv"
    group:
        "lattices"
    conda:
        ENV
    resources:
        **asking(simulating_ising),
    params:
        size=lambda w: CONFIG.named("ising", w.name).size,
        three_body=lambda w: CONFIG.named("ising", w.name).three_body,
        seed=CONFIG.seed,
    shell:
        "repae step simulate_ising --size {params.size} --temperature {wildcards.temperature}"
        " --three-body {params.three_body} --samples {wildcards.samples} --seed {params.seed}"
        " --rows {output.rows:q} 2>&1 | tee {log:q}"


use rule train_cohort as train_ising with:
    input:
        rows=f"{ISING}/data/{ISING_CASE}.safetensors",
    output:
        [f"{ISING}/{{recipe}}/{ISING_CASE}/{file}" for file in RBM_FILES],
        machines=f"{ISING}/{{recipe}}/{ISING_CASE}/rbm.safetensors",
    log:
        f"{OUT}/logs/ising/{{name}}/{{recipe}}/train_ising.{ISING_CASE}.log",
    benchmark:
        f"{OUT}/benchmarks/ising/{{name}}/{{recipe}}/train_ising.{ISING_CASE}.tsv"


rule score_ising:
    input:
        rows=lambda w: [
            f"{ISING}/data/{case}.safetensors"
            for *_, case in CONFIG.named("ising", w.name).cases()
        ],
        machines=lambda w: [
            f"{ISING}/{recipe}/{case}/rbm.safetensors"
            for recipe in CONFIG.rbm.recipes_of(CONFIG.named("ising", w.name))
            for *_, case in CONFIG.named("ising", w.name).cases()
        ],
    output:
        [
            report(
                f"{ISING}/figures/{figure}.svg",
                caption=f"../report/rbm_{figure}.rst",
                category="Ising lattices",
                subcategory="{name}",
                labels={"figure": figure},
            )
            for figure in ("temperatures", "sample_sizes", "training", "orders")
        ],
        recovery=f"{ISING}/recovery.tsv",
    log:
        f"{OUT}/logs/ising/{{name}}/score_ising.log",
    benchmark:
        f"{OUT}/benchmarks/ising/{{name}}/score_ising.tsv"
    conda:
        ENV
    threads: up_to(4, summarising_ising)
    resources:
        **asking(summarising_ising),
    params:
        settings=lambda w: CONFIG.named("ising", w.name).model_dump_json(),
        recipes=lambda w: CONFIG.rbm.recipes_of(CONFIG.named("ising", w.name)),
    shell:
        "repae step score_ising --settings {params.settings:q} --threads {threads}"
        " --recovery {output.recovery:q} {params.recipes} 2>&1 | tee {log:q}"


TARGETS += [f"{OUT}/ising/{study.name}/recovery.tsv" for study in CONFIG.ising]
