# Needs: CONFIG. Makes: what the rules ask of a scheduler.

import shutil

from repae.config import needs


def trains_on_gpu():
    """The profile's `gpu` decides, so that the login node and the job agree; else this machine."""
    if CONFIG.device != "auto":
        return CONFIG.device == "cuda"
    asked = workflow.resource_settings.overwrite_resources.get("train_grid", {})
    for name, amount in asked.items():
        if name in ("gpu", "gres"):
            return getattr(amount, "raw", amount) != 0
    return bool(shutil.which("nvidia-smi"))


ON_GPU = trains_on_gpu()
TRAINING_ENV = "../../envs/cuda.yaml" if ON_GPU else ENV

# A training job sizes its stacks for a whole GPU, so without a cluster the jobs take turns.
TURNS = {"local_gpu": lambda w: int(workflow.local_exec)} if ON_GPU else {}

for resource, at_once in {"downloads": 2, "local_gpu": 1}.items():
    if resource not in workflow.global_resources:
        workflow.register_resource(resource, at_once)


def asking(estimate):
    """A rule's memory and time, from `estimate(wildcards, input)`. A retry doubles both."""
    return {
        "mem_mb": lambda w, input, attempt: estimate(w, input).megabytes(attempt),
        "runtime": lambda w, input, attempt, threads: estimate(w, input).minutes(attempt, threads),
    }


def up_to(most, estimate):
    return lambda w, input: estimate(w, input).threads(most)


def little(w, input):
    return needs.Need()


def reading(w, input):
    return needs.reading(sum(map(needs.text_bytes, input)))


def splitting(w, input):
    return needs.splitting(needs.stored_shape(input.rows), CONFIG.split)


def labelling(w, input):
    return needs.labelling(needs.stored_shape(input.rows))


def training(w, input):
    recipe, shard = plan(w).recipe(w.recipe), w.get("shard")
    runs = recipe.repeats if shard is None else len(plan(w).shards(w.recipe, w.model)[int(shard)])
    replicas = recipe.replicas if w.model == "r-ae" else 1
    return needs.training(needs.stored_shape(input.rows), recipe, runs, replicas, ON_GPU)


def scoring(w, input):
    return needs.scoring(needs.stored_shape(input.rows), plan(w).recipe(w.recipe))


def making_cards(w, input):
    return needs.cards(needs.stored_shape(input.rows), plan(w).recipe(w.recipe))


def paging(w, input):
    """The page holds the figures and tables of every data set."""
    count = sum(len(getattr(CONFIG, study)) for study in STUDIES)
    return needs.Need(memory=2e7 * count, seconds=10 * count)


def fitting_baselines(w, input):
    return needs.baselines(needs.stored_shape(input.rows), plan(w).recipe(plan(w).recipes[0]))


def simulating_composite(w, input):
    entry = CONFIG.named("synthetic", w.name)
    return needs.simulating(entry.rows, entry.columns + entry.features)


def simulating_cohort(w, input):
    simulation = CONFIG.named("cohorts", w.name).simulate
    return needs.simulating(simulation.rows, simulation.traits)


def simulating_ising(w, input):
    return needs.simulating(int(w.samples), CONFIG.named("ising", w.name).size ** 2)


def training_rbm(w, input):
    shape = needs.stored_shape(input.rows)
    if w.recipe == "tuned":
        return needs.tuned_rbm(shape, ON_GPU)
    return needs.paper_rbm(shape, CONFIG.rbm.paper, ON_GPU)


def summarising_cohort(w, input):
    return needs.summarising_rbm(needs.stored_shape(input.rows))


def summarising_ising(w, input):
    study = CONFIG.named("ising", w.name)
    return needs.summarising_rbm(needs.Shape(sum(n for _, n, _ in study.cases()), study.size**2))
