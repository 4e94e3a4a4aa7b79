"""Read a cohort's table."""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

from repae.data.coding_rules import CodingRules
from repae.data.cohort import CohortRows
from repae.data.traits import read_traits
from repae.files import write_tsv
from repae.progress import log


def main(
    table: Annotated[Path, Option()],
    rules: Annotated[str, Option(help="CodingRules, as JSON.")],
    rows: Annotated[Path, Option()],
    coding: Annotated[Path, Option()],
    covariates: Annotated[str, Option(help="A list of columns, as JSON.")] = "[]",
) -> None:
    traits = read_traits(table, CodingRules.from_json(rules), json.loads(covariates))
    cohort = CohortRows.of(traits.values, traits.names, traits.covariates, str(table))
    cohort.save(rows)
    write_tsv(coding, traits.coding)
    log.info("%s: %d rows and %d traits", table, *cohort.values.shape)
