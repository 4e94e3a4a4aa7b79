"""A family's alignment in the current Pfam release, from InterPro."""

from pathlib import Path

import requests

from repae.config.sources import Access
from repae.data.compressed import open_text
from repae.errors import UserError
from repae.sources.cache import Entry, Record, locked
from repae.sources.client import Client, Garbled, Transient, expecting
from repae.sources.pfam import (
    ACCESSION_LINE,
    RECORD_START,
    check_version,
    family_not_cached,
    unversioned,
)

_BLOCK = 1 << 20


def fetch_alignment(base: str, access: Access, accession: str, kind: str, target: Path) -> Record:
    """Copy the alignment to `target`. The cached one serves while its release is the current."""
    client, family = Client(access), unversioned(accession)
    entry = Entry(access.cached(f"{base}/{family}.{kind}.sto.gz"))
    with locked(entry.path):
        record = entry.record()
        if access.online:
            with locked(access.cached(base)):  # one request at a time, however many jobs run
                release = client.retrying(base, lambda: _current_release(client, base))
                if not record or record["release"] != release:
                    record = entry.fill(
                        lambda partial: (
                            _download(client, base, family, kind, partial) | {"release": release}
                        )
                    )
        if not record:
            raise family_not_cached(accession, access)
        check_version(accession, record["accession"], record["release"])
        entry.copy_to(target)
    return record


def _current_release(client: Client, base: str) -> str:
    reply = client.get(f"{base}/")
    with expecting("InterPro's list of databases"):
        return str(reply.json()["databases"]["pfam"]["version"])


def _download(client: Client, base: str, family: str, kind: str, path: Path) -> Record:
    about = f"{base}/entry/pfam/{family}/"
    url = f"{about}?annotation=alignment:{kind}&download"

    def sequences() -> int | None:
        # Only here is an unknown family sure to be told from a passing fault.
        reply = _ask(client, about, family, "entry")
        with expecting("an InterPro entry"):
            return (reply.json()["metadata"].get("entry_annotations") or {}).get(
                f"alignment:{kind}"
            )

    def alignment() -> str:
        client.save(_ask(client, url, family, f"{kind} alignment"), path, family)
        return _checked_accession(path, family)

    if client.retrying(about, sequences) == 0:
        raise UserError(f"{family}: its {kind} alignment is empty; remove it from `families:`")
    return {"url": url, "accession": client.retrying(url, alignment), "headers": client.headers}


def _ask(client: Client, url: str, family: str, what: str) -> requests.Response:
    reply = client.open(url, [204, 404, 410])
    if reply.status_code == 200:
        return reply
    reply.close()
    if reply.status_code == 404:  # also InterPro's answer to a fault of its own
        raise Transient(f"InterPro finds no {what} for {family} (404)", attempts=3)
    if reply.status_code == 204:
        raise UserError(f"{family}: InterPro has no such {what} (204); check the accession")
    raise UserError(
        f"{family}: Pfam has retired this family (410); name its successor, which is `#=GF FW` "
        "in Pfam-A.dead.gz, or set `pfam:` to a release that has it"
    )


def _checked_accession(path: Path, family: str) -> str:
    """The versioned accession in a file that must be this family's whole record."""
    try:
        with open_text(path) as text:
            head = tail = text.read(_BLOCK)
            while block := text.read(_BLOCK):
                tail = tail[-100:] + block
    except UserError as error:
        raise Transient("the alignment arrived cut short or damaged") from error
    if not head.encode().startswith(RECORD_START):
        raise Garbled("the reply is not a Stockholm alignment")
    if not tail.rstrip().endswith("\n//"):
        raise Transient("the alignment arrived cut short")
    line = ACCESSION_LINE.search(head.encode())
    if not line or unversioned(served := line[1].decode()) != family:
        raise Garbled(f"the reply is not the alignment of {family}")
    return served
