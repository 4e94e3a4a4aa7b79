"""Draw the figure that compares synthetic data sets."""

from pathlib import Path
from typing import Annotated

from typer import Option

from repae.report import study_figures
from repae.report.results import Results
from repae.report.style import save_figure


def main(folder: Annotated[list[Path], Option()], retrieval: Annotated[Path, Option()]) -> None:
    figure, data = study_figures.retrieval(list(map(Results, folder)))
    save_figure(figure, retrieval, data)
