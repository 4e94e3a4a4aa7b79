"""Choose γ* from the S-AE grid."""

from pathlib import Path
from typing import Annotated

import pandas as pd
from typer import Option

from repae.evaluation.choice import choose_gamma
from repae.files import read_json, write_json
from repae.progress import log


def main(
    record: Annotated[list[Path], Option(help="Of each job of the grid.")],
    rule: Annotated[str, Option()],
    name: Annotated[str, Option(help="Of the data set and recipe, for messages.")],
    knee: Annotated[Path, Option()],
) -> None:
    grid = pd.DataFrame([row for path in record for row in read_json(path)["models"]])
    choice = choose_gamma(grid, rule, name)
    write_json(knee, choice)
    log.info("%s: γ* = %g%s", name, choice["gamma"], choice["note"] and f"; {choice['note']}")
