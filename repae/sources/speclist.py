"""UniProt's list of species codes."""

import re
from pathlib import Path

from repae.config.sources import Access
from repae.data.taxids import read_speclist
from repae.errors import UserError
from repae.sources.cache import Record, cached_file
from repae.sources.client import Client, Garbled


def fetch_speclist(url: str, access: Access, target: Path) -> Record:
    client = Client(access)

    def attempt(path: Path) -> Record:
        client.save(client.open(url), path, "UniProt species codes")
        try:
            codes = read_speclist(path)
        except UserError as error:
            raise Garbled("the reply is not UniProt's speclist.txt") from error
        release = re.search(rb"Release: +(\w+)", path.read_bytes())
        return {
            "release": release[1].decode() if release else None,
            "codes": len(codes),
            "headers": client.headers,
        }

    return cached_file(
        url, access, target, lambda path: client.retrying(url, lambda: attempt(path)), changes=True
    )
