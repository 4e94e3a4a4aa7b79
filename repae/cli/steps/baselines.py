"""Score simpler representations on the same split."""

from pathlib import Path
from typing import Annotated

from typer import Option

from repae.autoencoder.sites import input_width
from repae.cli.judging import Judged, load_judge, score_table, write_details
from repae.config.plan import SIZES_JSON
from repae.data.labels import Labels
from repae.data.rows import Rows
from repae.evaluation.baselines import Baselines
from repae.files import write_tsv
from repae.progress import log


def main(
    rows: Annotated[Path, Option()],
    split: Annotated[Path, Option()],
    truth: Annotated[Path, Option()],
    seed: Annotated[int, Option()],
    sizes: Annotated[str, Option(help="Each recipe's CodeSize, as JSON.")],
    folder: Annotated[Path, Option()],
    method: Annotated[list[str] | None, Option()] = None,
) -> None:
    data = Rows.load(rows)
    judge = load_judge(data, split, truth, seed)
    inputs = input_width(data.kind, len(data.columns))
    units = min(size.resolve(inputs) for size in SIZES_JSON.validate_json(sizes))
    baselines = Baselines(data.values[judge.split.rows("train")], data.kind, units, seed)
    absent = judge.truth.absent if isinstance(judge.truth, Labels) else ""

    judged: list[Judged] = []
    for name in ["raw", *(method or []), "permuted"]:
        if absent:
            verdict = judge.unscored(absent)
        elif name == "permuted":
            verdict = judge.permuted()(baselines.fit("raw"))
        else:
            log.info("%s: baseline %s", data.source, name)
            verdict = judge(baselines.fit(name))
        judged.append(({"recipe": "baseline", "model": name}, verdict))
    write_tsv(folder / "scores.tsv", score_table(judged))
    details = {"labels": folder / "label_scores.tsv", "clustering": folder / "clustering.tsv"}
    write_details(judged, details)
