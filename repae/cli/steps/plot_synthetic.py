"""Draw the figure that compares synthetic data sets."""

from pathlib import Path
from typing import Annotated

from typer import Option

from repae.report import study_figures
from repae.report.results import Results


def main(folder: Annotated[list[Path], Option()], retrieval: Annotated[Path, Option()]) -> None:
    study_figures.retrieval(list(map(Results, folder))).save(retrieval)
