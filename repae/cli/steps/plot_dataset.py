"""Draw the figures of one data set."""

from pathlib import Path
from typing import Annotated

from typer import Option

from repae.report.dataset_figures import activity, comparison, curves, grid
from repae.report.results import Results


def main(folder: Annotated[Path, Option()]) -> None:
    results = Results(folder)
    for draw in (grid, activity, curves, comparison):
        draw(results).save(folder / "figures" / f"{draw.__name__}.svg")
