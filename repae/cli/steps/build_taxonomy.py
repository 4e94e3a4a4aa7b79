"""Build the taxonomy database that all families share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from repae.data.taxonomy import build_database
from repae.progress import log


def main(taxdump: Annotated[Path, Option()], database: Annotated[Path, Option()]) -> None:
    log.info("%s: building the taxonomy database; NCBI's whole tree takes minutes", taxdump)
    build_database(taxdump, database)
