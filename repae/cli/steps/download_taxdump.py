"""Download NCBI's taxdump."""

from pathlib import Path
from typing import Annotated

from typer import Option

from repae.config.sources import Access
from repae.files import write_json
from repae.sources.ncbi import fetch_taxdump


def main(
    url: Annotated[str, Option()],
    access: Annotated[str, Option(help="Access, as JSON.")],
    taxdump: Annotated[Path, Option()],
    record: Annotated[Path, Option()],
) -> None:
    write_json(record, fetch_taxdump(url, Access.model_validate_json(access), taxdump))
