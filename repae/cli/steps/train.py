"""Train a grid of autoencoders or, given γ*, the final ones."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import pandas as pd
from typer import Option

from repae.autoencoder.fitting import fit_runs, validation_measures
from repae.autoencoder.memory import check_fit
from repae.autoencoder.model import load_models, save_models
from repae.autoencoder.sites import input_width
from repae.autoencoder.stack import Run
from repae.checkpoint import Checkpoint
from repae.config.plan import RECIPE_JSON
from repae.data.rows import Rows
from repae.data.split import Split
from repae.files import read_json, write_json
from repae.hardware import choose_device
from repae.progress import duration, log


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

    gammas = [read_json(knee)["gamma"]] if knee else settings.gammas
    runs = [Run(gamma, seed + repeat) for gamma in gammas for repeat in range(settings.repeats)]
    earlier = (model for path in grid or [] for model in load_models(path))
    ready = {run: model for model in earlier if (run := Run(model.gamma, model.seed)) in runs}
    missing = [run for run in runs if run not in ready]

    model_name = "R-AE" if settings.replicas > 1 else "S-AE"
    task = f"{data.source}: {settings.name} {model_name} {'at γ*' if knee else 'grid'}"
    # Not a declared output, since Snakemake deletes those when a job is killed.
    checkpoint = Checkpoint(record.with_suffix(".checkpoint.npz"), checkpoint_seconds)
    trained = fit_runs(data, parts, settings, missing, chosen, checkpoint, task)
    ready |= dict(zip(missing, trained.models, strict=True))

    save_models(models, [ready[run] for run in runs])
    content = {
        "model": model_name.lower(),
        "models": [validation_measures(ready[run], data, parts, settings) for run in runs],
        "curves": _plain(trained.curves),
        "model_steps": trained.model_steps,
        "seconds": trained.seconds,
        "device": chosen.type,
    }
    write_json(record, content)
    checkpoint.discard()
    log.info("%s: done in %s on %s", task, duration(trained.seconds), chosen.type)
    for run in runs:
        if ready[run].diverged:
            log.warning("%s: diverged at γ = %g, and will not be scored", task, run.gamma)


def _plain(curves: pd.DataFrame) -> dict[str, list]:
    """JSON has no NaN or infinity, which a diverged model's curves hold."""
    return curves.astype(object).where(curves.abs() < float("inf"), None).to_dict("list")
