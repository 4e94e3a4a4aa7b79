"""Train a grid of autoencoders or, given γ*, the final ones."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import pandas as pd
from typer import Option

from repae.autoencoder.fitting import fit_job, model_name, validation_measures
from repae.autoencoder.memory import check_fit
from repae.autoencoder.model import load_models, save_models
from repae.autoencoder.sites import input_width
from repae.checkpoint import Checkpoint
from repae.config.plan import RECIPE_JSON
from repae.data.rows import Rows
from repae.data.split import Split
from repae.files import read_json, write_json
from repae.hardware import choose_device


def main(
    rows: Annotated[Path, Option()],
    split: Annotated[Path, Option()],
    recipe: Annotated[str, Option(help="Recipe, as JSON; one replica makes an S-AE.")],
    seed: Annotated[int, Option()],
    models: Annotated[Path, Option()],
    record: Annotated[Path, Option(help="Validation measures, curves and cost, as JSON.")],
    knee: Annotated[Path | None, Option(help="Train at its γ*, not over the grid.")] = None,
    grid: Annotated[list[Path] | None, Option(help="Models that need no second training.")] = None,
    device: str = "auto",
    checkpoint_seconds: float = 300,
    most_replicas: Annotated[int, Option(help="Of any later job, which must fit too.")] = 1,
) -> None:
    data, parts, settings = Rows.load(rows), Split.load(split), RECIPE_JSON.validate_json(recipe)
    chosen = choose_device(device)
    largest = replace(settings, replicas=max(most_replicas, settings.replicas))
    check_fit(largest, input_width(data.kind, len(data.columns)), chosen, data.source)

    gamma = read_json(knee)["gamma"] if knee else None
    earlier = (model for path in grid or [] for model in load_models(path))
    # Not a declared output, since Snakemake deletes those when a job is killed.
    checkpoint = Checkpoint(record.with_suffix(".checkpoint.npz"), checkpoint_seconds)
    trained = fit_job(data, parts, settings, seed, chosen, gamma, earlier, checkpoint)

    save_models(models, trained.models)
    content = {
        "model": model_name(settings).lower(),
        "models": [validation_measures(model, data, parts, settings) for model in trained.models],
        "curves": _plain(trained.curves),
        "model_steps": trained.model_steps,
        "seconds": trained.seconds,
        "device": chosen.type,
    }
    write_json(record, content)
    checkpoint.discard()


def _plain(curves: pd.DataFrame) -> dict[str, list]:
    """JSON has no NaN or infinity, which a diverged model's curves hold."""
    return curves.astype(object).where(curves.abs() < float("inf"), None).to_dict("list")
