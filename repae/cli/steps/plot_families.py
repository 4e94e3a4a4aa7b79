"""Draw the figures that compare families and matrices."""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

from repae.files import write_tsv
from repae.report import study_figures
from repae.report.results import Results


def main(
    folder: Annotated[list[Path], Option()],
    q: Annotated[Path, Option()],
    clustering: Annotated[Path, Option()],
    sizes: Annotated[Path, Option()],
    notes: Annotated[str, Option(help="Each family's `published` and `mark`, as JSON.")] = "{}",
) -> None:
    studied, said = list(map(Results, folder)), json.loads(notes)
    write_tsv(sizes, study_figures.family_sizes(studied, said))
    study_figures.q_by_family(studied, said).save(q)
    study_figures.clustering(studied).save(clustering)
