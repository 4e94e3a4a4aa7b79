"""Download a Pfam family's alignment."""

from pathlib import Path
from typing import Annotated

from typer import Option

from repae.config.sources import LATEST, Access
from repae.files import write_json
from repae.progress import log
from repae.sources import interpro
from repae.sources.pfam_release import Release


def main(
    accession: Annotated[str, Option()],
    url: Annotated[str, Option(help="InterPro's API, or the folder of Pfam's releases.")],
    access: Annotated[str, Option(help="Access, as JSON.")],
    alignment: Annotated[Path, Option()],
    record: Annotated[Path, Option()],
    kind: Annotated[str, Option(help="full or seed.")] = "full",
    release: Annotated[str, Option()] = LATEST,
    together: Annotated[str, Option(help="The release's other wanted families, by commas.")] = "",
) -> None:
    allowed = Access.model_validate_json(access)
    if release == LATEST:
        source = interpro.fetch_alignment(url, allowed, accession, kind, alignment)
    else:
        others = filter(None, together.split(","))
        source = Release(url, release, kind, allowed).fetch_alignment(accession, others, alignment)
    write_json(record, source)
    log.info("%(accession)s: from Pfam %(release)s, downloaded %(date)s", source)
