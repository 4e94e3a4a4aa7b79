"""Score one recipe's grids and final models."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
from typer import Option

from repae.autoencoder.model import Autoencoder, load_models
from repae.checkpoint import fingerprint
from repae.cli.judging import Judged, load_judge, score_table, write_details
from repae.data.rows import Rows
from repae.evaluation.judge import Judge, Verdict
from repae.evaluation.units import recurrence
from repae.files import read_json, write_json, write_tsv


def main(
    rows: Annotated[Path, Option()],
    split: Annotated[Path, Option()],
    truth: Annotated[Path, Option()],
    seed: Annotated[int, Option()],
    grid: Annotated[list[Path], Option(help="The models of each grid job.")],
    grid_record: Annotated[list[Path], Option()],
    final: Annotated[list[Path], Option(help="The models of each final job.")],
    final_record: Annotated[list[Path], Option()],
    folder: Annotated[Path, Option()],
) -> None:
    judge = load_judge(Rows.load(rows), split, truth, seed)
    grid_records, final_records = ([*map(read_json, r)] for r in (grid_record, final_record))

    verdicts: dict[str, Verdict] = {}  # by weights, since a final model is often one of the grid's
    on_grid = []
    for path, record in zip(grid, grid_records, strict=True):
        on_grid += _judge_job(judge, load_models(path), record, verdicts)
    grid_table = score_table(on_grid)

    main_models, every_seed = [], []
    for path, record in zip(final, final_records, strict=True):
        models = load_models(path)
        judged = _judge_job(judge, models, record, verdicts)
        names, verdict = judged[0]
        every_seed += judged
        extra = _grid_best(grid_table[grid_table.model == names["model"]], judge.measure)
        if "units" in verdict.tables:
            units = verdict.tables["units"]
            units["recurrence"] = _recurrence(judge, models)
            extra["stability"] = units.recurrence[units.active].mean()
        main_models.append((names | extra, verdict))

    write_tsv(folder / "grid.tsv", grid_table)
    write_tsv(folder / "repeats.tsv", score_table(every_seed))
    write_tsv(folder / "scores.tsv", score_table(main_models))
    details = {"units": "units.tsv", "labels": "label_scores.tsv", "clustering": "clustering.tsv"}
    write_details(main_models, {kind: folder / name for kind, name in details.items()})
    _write_training(folder, [*grid_records, *final_records])


def _judge_job(
    judge: Judge, models: list[Autoencoder], record: dict[str, Any], verdicts: dict[str, Verdict]
) -> list[Judged]:
    judged = []
    for model, measures in zip(models, record["models"], strict=True):
        names = {"recipe": model.about["recipe"], "model": record["model"], **measures}
        key = fingerprint(model.diverged, *(layer.numpy() for layer in model.network.layers))
        if key not in verdicts:
            verdicts[key] = (
                judge.unscored("training diverged") if model.diverged else judge(model.encode)
            )
        judged.append((names, verdicts[key]))
    return judged


def _grid_best(grid: pd.DataFrame, measure: str) -> dict[str, float]:
    """The best score over the grid, in hindsight; it shows how good the choice of γ* was."""
    scored = grid.dropna(subset=measure)
    if scored.empty:
        return {f"grid_best_{measure}": np.nan, "grid_best_gamma": np.nan}
    best = scored.loc[scored[measure].idxmax()]
    return {f"grid_best_{measure}": best[measure], "grid_best_gamma": best.gamma}


def _recurrence(judge: Judge, models: list[Autoencoder]) -> np.ndarray:
    """How well each unit of the first model comes back under the other seeds."""
    values = judge.values[judge.split.rows("test")]
    first, *others = (model.encode(values) for model in models if not model.diverged)
    if not others:
        return np.full(first.shape[1], np.nan)
    return np.mean([recurrence(first, other) for other in others], 0)


def _write_training(folder: Path, records: list[dict[str, Any]]) -> None:
    curves = [pd.DataFrame({"model": r["model"], **r["curves"]}) for r in records]
    write_tsv(folder / "curves.tsv", pd.concat(table for table in curves if len(table)))
    cost = {key: sum(record[key] for record in records) for key in ("model_steps", "seconds")}
    write_json(folder / "training.json", cost | {"devices": sorted({r["device"] for r in records})})
