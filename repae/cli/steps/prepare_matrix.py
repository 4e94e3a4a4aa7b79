"""Read a user's 0/1 matrix."""

from pathlib import Path
from typing import Annotated

import pandas as pd
from typer import Option

from repae.data.coding_rules import CodingRules
from repae.data.matrices import read_matrix
from repae.files import write_tsv
from repae.progress import log


def main(
    table: Annotated[Path, Option()],
    rules: Annotated[str, Option(help="CodingRules, as JSON.")],
    rows: Annotated[Path, Option()],
    names: Annotated[Path, Option()],
    coding: Annotated[Path, Option()],
) -> None:
    matrix = read_matrix(table, CodingRules.from_json(rules))
    matrix.rows.save(rows)
    write_tsv(names, pd.DataFrame({"id": matrix.ids}))
    write_tsv(coding, matrix.coding)
    log.info("%s: %d rows and %d columns", table, *matrix.rows.values.shape)
