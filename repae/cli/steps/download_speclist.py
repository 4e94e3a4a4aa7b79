"""Download UniProt's species codes."""

from pathlib import Path
from typing import Annotated

from typer import Option

from repae.config.sources import Access
from repae.files import write_json
from repae.sources.speclist import fetch_speclist


def main(
    url: Annotated[str, Option()],
    access: Annotated[str, Option(help="Access, as JSON.")],
    speclist: Annotated[Path, Option()],
    record: Annotated[Path, Option()],
) -> None:
    write_json(record, fetch_speclist(url, Access.model_validate_json(access), speclist))
