"""Asking UniProt only what the cache does not know, and keeping each batch's answers."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from repae.config.sources import Access
from repae.errors import UserError
from repae.progress import Progress, log
from repae.sources import uniprot
from repae.sources.cache import locked, now, oldest_fresh
from repae.sources.client import Client

_INACTIVE, _NOWHERE = "inactive", "none"  # not in UniProtKB, so far; not in UniParc either
_STAGES = [
    # The source, the accessions it is asked about, what it leaves the rest as, and how to ask.
    ("uniprot", None, _INACTIVE, uniprot.active_taxids, uniprot.UNIPROT_BATCH),
    ("uniparc", _INACTIVE, _NOWHERE, uniprot.archived_taxids, uniprot.UNIPARC_BATCH),
]


class Answer(NamedTuple):
    accession: str
    taxid: int  # 0 if there is none
    source: str  # uniprot, uniparc or none
    release: str
    date: str


def look_up(base: str, access: Access, accessions: Sequence[str]) -> list[Answer]:
    """An answer for every accession; offline, for those that the cache has."""
    if not accessions:
        return []
    client = Client(access)
    with _database(access.cached(base)) as database:
        known = {}
        # A taxid is kept for good, since the taxdump follows merges. An absence goes stale.
        oldest = oldest_fresh(access) if access.online else ""
        for accession in accessions:
            for row in database.execute("SELECT * FROM answers WHERE accession = ?", [accession]):
                if (answer := Answer(*row)).taxid or answer.date > oldest:
                    known[accession] = answer
        for source, state, otherwise, ask, size in _STAGES if access.online else []:
            open_ = [a for a in accessions if (known[a].source if a in known else None) == state]
            if open_:
                log.info("%s: asking %s about %d accessions", source, base, len(open_))
            progress = Progress(source, len(open_))
            for start in range(0, len(open_), size):
                batch = open_[start : start + size]
                found = ask(client, base, batch)
                when = client.headers.get("X-UniProt-Release", ""), now()
                answers = [
                    Answer(a, found.get(a, 0), source if a in found else otherwise, *when)
                    for a in batch
                ]
                with database:
                    database.executemany("REPLACE INTO answers VALUES (?, ?, ?, ?, ?)", answers)
                known.update(zip(batch, answers, strict=True))
                progress.advance(len(batch))
    return [known[a] for a in accessions if a in known and known[a].source != _INACTIVE]


@contextmanager
def _database(path: Path) -> Iterator[sqlite3.Connection]:
    """Held by one job at a time, so that families share answers and UniProt sees one client."""
    try:
        with locked(path), closing(sqlite3.connect(path)) as database:
            database.execute(
                "CREATE TABLE IF NOT EXISTS answers"
                " (accession TEXT PRIMARY KEY, taxid, source, release, date) WITHOUT ROWID"
            )
            yield database
    except sqlite3.Error as error:
        raise UserError(
            f"{path}: {error}; free some space or, if it is damaged, delete it"
        ) from error
