"""Training on a data set's rows, and measuring the result without labels."""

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

_MEASURED_ROWS = 20_000


def fit_runs(
    data: Rows,
    split: Split,
    recipe: Recipe,
    runs: list[Run],
    device: torch.device,
    checkpoint: Checkpoint | None = None,
    task: str = "training",
) -> Training:
    """Train on the training rows. The models carry all that is needed to read new rows."""
    values, validation = (data.values[split.rows(part)] for part in ("train", "validation"))
    weights = sequence_weights(values).astype(float) if recipe.reweight and runs else None
    options: dict[str, Any] = {"weights": weights, "checkpoint": checkpoint, "task": task}
    trained = train(values, validation, data.kind, recipe, runs, recipe.replicas, device, **options)
    about = {
        "recipe": recipe.name,
        "replicas": recipe.replicas,
        "columns": data.columns,
        "facts": data.facts,
    }
    return replace(trained, models=[replace(model, about=about) for model in trained.models])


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
