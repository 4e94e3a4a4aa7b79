"""Draw the figures that compare families and matrices."""

from pathlib import Path
from typing import Annotated

from typer import Option

from repae.report import study_figures
from repae.report.results import Results
from repae.report.style import save_figure


def main(
    folder: Annotated[list[Path], Option()],
    q: Annotated[Path, Option()],
    clustering: Annotated[Path, Option()],
) -> None:
    studied = list(map(Results, folder))
    for path, draw in ((q, study_figures.q_by_family), (clustering, study_figures.clustering)):
        figure, data = draw(studied)
        save_figure(figure, path, data)
