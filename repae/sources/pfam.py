"""What Pfam's two services share: Stockholm records, and accessions with versions."""

import re

from repae.config.sources import Access
from repae.errors import UserError
from repae.sources.cache import not_cached

RECORD_START = b"# STOCKHOLM"
ACCESSION_LINE = re.compile(rb"\n#=GF AC\s+(PF\d+(?:\.\d+)?)\s")


def unversioned(accession: str) -> str:
    return accession.partition(".")[0]


def check_version(asked: str, served: str, release: str) -> None:
    if asked not in (served, unversioned(served)):
        raise UserError(
            f"{asked}: Pfam {release} has {served}; drop the version, or set `pfam:` to a "
            "release that has it"
        )


def family_not_cached(accession: str, access: Access) -> UserError:
    return not_cached(accession, access, "give the family's file as `alignment:`")
