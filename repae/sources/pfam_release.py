"""Families of a numbered Pfam release, cut from its one large file as that streams past."""

import hashlib
import io
import re
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import requests
from xopen import xopen

from repae.config.sources import Access
from repae.errors import UserError
from repae.files import read_json, write_json
from repae.sources.cache import Entry, Record, locked
from repae.sources.client import Client, Garbled, Transient, check_md5, expecting
from repae.sources.pfam import (
    ACCESSION_LINE,
    RECORD_START,
    check_version,
    family_not_cached,
    unversioned,
)

_BLOCK = 1 << 20


@dataclass(frozen=True)
class Release:
    base: str
    number: str
    kind: str  # full or seed
    access: Access

    def fetch_alignment(self, accession: str, together: Iterable[str], target: Path) -> Record:
        """Copy a family to `target`. If the file must be streamed, cache `together` as well.

        The first job to take the lock streams for all. It notes every accession that passes, so
        a family that the release lacks fails its own job, and costs no second pass.
        """
        family = unversioned(accession)
        with locked(self._folder):
            entry = self._entry(family)
            if not entry.record() and self._may_have(family):
                if not self.access.online:
                    raise family_not_cached(accession, self.access)
                others = map(unversioned, together)
                self._stream({family, *(f for f in others if not self._entry(f).path.exists())})
            if not (record := entry.record()):
                raise UserError(
                    f"{family}: Pfam {self.number} has no such family; check the accession, or "
                    "set `pfam:` to a release that has it"
                )
            check_version(accession, record["accession"], self.number)
            entry.copy_to(target)
        return record

    @property
    def _name(self) -> str:
        return f"Pfam-A.{self.kind}.gz"

    @property
    def _folder(self) -> Path:
        return self.access.cached(self._url(f"Pfam-A.{self.kind}"))

    def _url(self, name: str) -> str:
        return f"{self.base}/Pfam{self.number}/{name}"

    def _entry(self, family: str) -> Entry:
        return Entry(self._folder / f"{family}.sto.gz")

    def _may_have(self, family: str) -> bool:
        try:
            return family in read_json(self._folder / "families.json")
        except (FileNotFoundError, ValueError):
            return True

    def _stream(self, wanted: set[str]) -> None:
        client, url, partial = Client(self.access), self._url(self._name), self._folder / "partial"
        client.retrying(self._url("Pfam.version.gz"), lambda: self._check_release(client))
        published = client.retrying(self._url("md5_checksums"), lambda: self._md5(client))
        client.headers.clear()

        def one_pass() -> tuple[dict[str, str], str]:
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir(parents=True)
            body = _Body(client.chunks(client.open(url), f"Pfam {self.number} {self._name}"))
            served = extract(_blocks(body), wanted, partial)
            check_md5(body.md5.hexdigest(), published or body.md5.hexdigest())
            return served, body.md5.hexdigest()

        try:
            served, md5 = client.retrying(url, one_pass)
            source: Record = {"url": url, "release": self.number, "headers": client.headers}
            source |= {"md5": md5, "md5_verified": bool(published)}
            for family in wanted & served.keys():
                self._entry(family).keep(partial / family, source | {"accession": served[family]})
            write_json(self._folder / "families.json", served)
        finally:
            shutil.rmtree(partial, ignore_errors=True)

    def _check_release(self, client: Client) -> None:
        url = self._url("Pfam.version.gz")
        reply = client.open(url, [404])
        if reply.status_code == 404:
            raise UserError(f"{url}: there is no Pfam release {self.number} (404); check `pfam:`")
        text = b"".join(_blocks(_Body(iter([reply.content]))))
        with expecting("Pfam's version file"):
            served = re.findall(rb"Pfam release\s*:\s*(\S+)", text)[0].decode()
        if served != self.number:
            raise UserError(f"{url}: serves Pfam {served}, not {self.number}; check the mirror")

    def _md5(self, client: Client) -> str | None:
        """None if the release publishes none; gzip's own checksum still applies."""
        reply = client.get(self._url("md5_checksums"), [404])
        if reply.status_code == 404:
            return None
        listed = re.findall(r"^([0-9a-fA-F]{32}) +\*?(?:\./)?(\S+)", reply.text, re.MULTILINE)
        if not listed:
            raise Garbled("the reply is not a list of checksums")
        return {name: md5 for md5, name in listed}.get(self._name)


def extract(blocks: Iterable[bytes], wanted: Collection[str], folder: Path) -> dict[str, str]:
    """Gzip each wanted record into `folder`, named by its family; gives every family's version.

    Blocks end at line ends. A record can be larger than memory, so none is held whole.
    """
    served: dict[str, str] = {}
    held = tail = b""  # held: a record's first lines, until they show whose it is
    out: IO[bytes] | None = None
    with ExitStack() as writing:
        for block in blocks:
            rest, *records = (held + block).split(RECORD_START)
            held, tail = b"", (tail + block[-100:])[-100:]
            if out:
                out.write(rest)
            for at, record in enumerate(records, 1):
                writing.close()
                out = None
                if line := ACCESSION_LINE.search(record):
                    family = unversioned(accession := line[1].decode())
                    served[family] = accession
                    if family in wanted:
                        out = writing.enter_context(
                            xopen(folder / family, "wb", 1, threads=0, format="gz")
                        )
                        out.write(RECORD_START + record)
                elif at == len(records):
                    held = RECORD_START + record
            if len(held) > _BLOCK:
                raise Garbled("the reply holds a record without a Pfam accession")
    if not served or not tail.rstrip().endswith(b"\n//"):
        raise Garbled("the reply is not a whole file of Pfam alignments")
    return served


class _Body(io.RawIOBase):
    """Chunks as a file, with the checksum of all that has been read."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._left = chunks, memoryview(b"")
        self.md5 = hashlib.md5(usedforsecurity=False)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._left:
            self._left = memoryview(next(self._chunks, b""))
            self.md5.update(self._left)
        size = min(len(buffer), len(self._left))
        buffer[:size], self._left = self._left[:size], self._left[size:]
        return size


def _blocks(body: _Body) -> Iterator[bytes]:
    """The unpacked bytes, in blocks of whole lines. Some lines are Latin-1, so none is decoded."""
    try:
        with xopen(io.BufferedReader(body), "rb", threads=0, format="gz") as text:
            while block := text.read(_BLOCK):
                yield block + text.readline()
    except (requests.RequestException, Transient, UserError):
        raise
    except Exception as error:  # each of xopen's decompressors has an error class of its own
        raise Garbled(f"the reply is not a whole gzip file ({error})") from error
