"""Training on a data set's rows, and measuring the result without labels."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import torch

from repae.autoencoder.measures import Fit, blind_error, measure
from repae.autoencoder.model import Autoencoder
from repae.autoencoder.recipe import Recipe
from repae.autoencoder.stack import Run
from repae.autoencoder.trainer import Training, train
from repae.checkpoint import Checkpoint
from repae.data.redundancy import sequence_weights
from repae.data.rows import Rows
from repae.data.split import Split
from repae.progress import duration, log

_MEASURED_ROWS = 20_000


def model_name(recipe: Recipe) -> str:
    return "R-AE" if recipe.replicas > 1 else "S-AE"


def fit_job(
    data: Rows,
    split: Split,
    recipe: Recipe,
    seed: int,
    device: torch.device,
    gamma: float | None = None,
    earlier: Iterable[Autoencoder] = (),
    checkpoint: Checkpoint | None = None,
) -> Training:
    """One job: the recipe's seeds over its grid or at `gamma`, but for those trained `earlier`.

    The models carry all that is needed to read new rows.
    """
    gammas = recipe.gammas if gamma is None else [gamma]
    wanted = [Run(each, seed + repeat) for each in gammas for repeat in range(recipe.repeats)]
    ready = {run: model for model in earlier if (run := Run(model.gamma, model.seed)) in wanted}
    runs = [run for run in wanted if run not in ready]
    task = (
        f"{data.source}: {recipe.name} {model_name(recipe)} {'grid' if gamma is None else 'at γ*'}"
    )

    values, validation = (data.values[split.rows(part)] for part in ("train", "validation"))
    weights = sequence_weights(values).astype(float) if recipe.reweight and runs else None
    options: dict[str, Any] = {"weights": weights, "checkpoint": checkpoint, "task": task}
    trained = train(values, validation, data.kind, recipe, runs, recipe.replicas, device, **options)
    about = {
        "recipe": recipe.name,
        "replicas": recipe.replicas,
        "columns": data.columns,
        "facts": data.facts,
        "profile": data.profile,
    }
    ready |= {run: replace(m, about=about) for run, m in zip(runs, trained.models, strict=True)}
    log.info("%s: done in %s on %s", task, duration(trained.seconds), device.type)
    for run in wanted:
        if ready[run].diverged:
            log.warning("%s: diverged at γ = %g, and will not be scored", task, run.gamma)
    return replace(trained, models=[ready[run] for run in wanted])


def validation_measures(
    model: Autoencoder, data: Rows, split: Split, recipe: Recipe
) -> dict[str, Any]:
    """One row of a grid: `Fit` on the validation rows."""
    rows = split.rows("validation")
    values = data.values[rows[:: -(-len(rows) // _MEASURED_ROWS)]]
    row = {"gamma": model.gamma, "seed": model.seed, "diverged": model.diverged}
    sites = model.sites
    row["blind_error"] = blind_error(sites, sites.batches(values))
    if model.diverged:
        return row | dict.fromkeys(Fit._fields)
    return row | measure(model.network, sites, sites.batches(values), recipe.error)._asdict()
