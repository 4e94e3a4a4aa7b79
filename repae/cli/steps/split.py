"""Divide a data set's rows into train, validation and test."""

from pathlib import Path
from typing import Annotated

from typer import Option

from repae.data.constants import IDENTITY
from repae.data.rows import Rows
from repae.data.split import split_rows
from repae.progress import log


def main(
    rows: Annotated[Path, Option()],
    method: Annotated[str, Option(help="distinct, random or clusters.")],
    seed: Annotated[int, Option()],
    split: Annotated[Path, Option()],
    identity: Annotated[float, Option(help="Rows this alike share a cluster.")] = IDENTITY,
) -> None:
    data = Rows.load(rows)
    parts = split_rows(data, method, seed, identity)
    parts.save(split)
    sizes = ", ".join(f"{size} {part}" for part, size in parts.sizes().items())
    log.info("%s: %s", data.source, sizes)
