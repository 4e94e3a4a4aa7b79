"""Draw the figures of one data set."""

from pathlib import Path
from typing import Annotated

from typer import Option

from repae.report.dataset_figures import activity, comparison, curves, grid
from repae.report.results import Results
from repae.report.style import save_figure


def main(folder: Annotated[Path, Option()]) -> None:
    results = Results(folder)
    for draw in (grid, activity, curves, comparison):
        figure, data = draw(results)
        save_figure(figure, folder / "figures" / f"{draw.__name__}.svg", data)
