"""One record of a Stockholm file, read as a stream.

Easel and Biopython hold a whole record in memory, insert columns included; in a large Pfam family
those are many gigabytes that repae would only throw away.
"""

import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from repae.data.compressed import open_text
from repae.errors import UserError, few

MAGIC = "# STOCKHOLM"
_JOINED_AT_ONCE = 1024  # rows of an interleaved record


@dataclass
class Record:
    """What one pass over a record tells about it."""

    path: Path
    number: int  # in the file, from 1
    lines: range  # from 0, between the header and `//`
    features: dict[str, str] = field(default_factory=dict)  # `#=GF` ID, AC and SQ
    reference: str = ""  # `#=GC RF`
    blocks: list[int] = field(default_factory=list)  # rows in each; several if interleaved

    @property
    def title(self) -> str:
        return self.features.get("AC") or self.features.get("ID") or f"number {self.number}"

    def is_called(self, wanted: str) -> bool:
        accession = self.features.get("AC", "")
        names = (str(self.number), self.features.get("ID", ""), accession, accession.split(".")[0])
        return wanted.lower() in [name.lower() for name in names if name]

    def check_declared_size(self, rows: int) -> None:
        declared = self.features.get("SQ", "")
        if declared.isdecimal() and int(declared) != rows:
            raise UserError(
                f"{self.path}: record {self.title} declares {declared} sequences but holds {rows}; "
                "download it again or, if you edited it, remove the '#=GF SQ' line"
            )

    def sequences(self) -> Iterator[tuple[str, str]]:
        """Each row's name and aligned text."""
        return self._pieces() if len(self.blocks) <= 1 else self._joined()

    def notes(self) -> dict[str, str]:
        """Each row's `#=GS` accession, taxid and description, as a FASTA header would give them."""
        notes: dict[str, str] = {}
        with open_text(self.path) as text:
            for line in islice(text, self.lines.start, self.lines.stop):
                if line.startswith("#=GS") and len(words := line.split(None, 3)) == 4:
                    _, name, tag, value = words
                    if tag in ("AC", "OX", "DE"):
                        notes[name] = f"{notes.get(name, '')} {tag}={value.rstrip()}"
        return notes

    def _pieces(self) -> Iterator[tuple[str, str]]:
        with open_text(self.path) as text:
            body = islice(text, self.lines.start, self.lines.stop)
            for number, line in enumerate(body, self.lines.start + 1):
                if line[0] == "#" or line.isspace():
                    continue
                name, _, piece = line.replace("\t", " ").strip().partition(" ")
                if not piece:
                    raise UserError(
                        f"{self.path}: line {number}: expected a name and its aligned sequence; "
                        "mend or remove the line"
                    )
                yield name, piece.lstrip()

    def _joined(self) -> Iterator[tuple[str, str]]:
        """Join interleaved blocks through an unpacked copy, which can be read at many places."""
        pieces = self._pieces()
        with tempfile.TemporaryFile() as copy:
            places = []
            for rows in self.blocks:
                places.append(copy.tell())
                copy.writelines(f"{name} {text}\n".encode() for name, text in islice(pieces, rows))
            for done in range(0, self.blocks[0], _JOINED_AT_ONCE):
                blocks = []
                for block, place in enumerate(places):
                    copy.seek(place)
                    lines = islice(copy, min(_JOINED_AT_ONCE, self.blocks[0] - done))
                    blocks.append([line.decode()[:-1].split(" ", 1) for line in lines])
                    places[block] = copy.tell()
                for row in zip(*blocks, strict=True):
                    names, texts = zip(*row, strict=True)
                    if len(set(names)) > 1:
                        raise UserError(
                            f"{self.path}: sequence '{names[0]}' is not at the same place in "
                            "every block; interleaved blocks must list the same names in order"
                        )
                    yield names[0], "".join(texts)


def find_record(path: Path, wanted: str | None) -> Record:
    """The record with this accession, name or number; with None, the file's only record."""
    with open_text(path) as text:
        records = _scan(path, text)
        if wanted is None:
            found = list(islice(records, 2))
            if len(found) > 1:
                raise UserError(
                    f"{path}: holds several records, starting with {found[0].title} and "
                    f"{found[1].title}; choose one with `record:` in the config, or --record"
                )
            return _checked(found[0])
        titles = []
        for record in records:
            if record.is_called(wanted):
                return _checked(record)
            titles.append(record.title)
    raise UserError(f"{path}: has no record '{wanted}'; choose among {few(titles, 5)}")


def _scan(path: Path, text: Iterable[str]) -> Iterator[Record]:
    lines = enumerate(text)
    number = 0
    for at, line in lines:
        if line.upper().startswith(MAGIC):
            number += 1
            yield _read_outline(Record(path, number, range(at + 1, at + 1)), lines)
        elif number and line.strip() and line[0] != "#":
            raise UserError(f"{path}: line {at + 1}: text after the closing '//'; remove it")


def _read_outline(record: Record, lines: Iterator[tuple[int, str]]) -> Record:
    first_name, blocks = "", record.blocks
    for at, line in lines:
        if line[0] == "#":
            if line.startswith(("#=GF", "#=GC")):
                _note_markup(record, line.split())
            elif line.startswith(MAGIC):
                break
        elif line.startswith("//"):
            record.lines = range(record.lines.start, at)
            return record
        elif not line.isspace():
            line = line.lstrip()
            first_name = first_name or line.split()[0]
            if line.startswith(first_name) and line.split()[0] == first_name:
                blocks.append(0)
            blocks[-1] += 1
    raise UserError(
        f"{record.path}: record {record.title} ends without '//', so the file is truncated; "
        "download or copy it again"
    )


def _note_markup(record: Record, words: list[str]) -> None:
    match words:
        case ["#=GC", "RF", marks]:
            record.reference += marks
        case ["#=GF", "ID" | "AC" | "SQ" as tag, value, *_]:
            record.features[tag] = value


def _checked(record: Record) -> Record:
    place = f"{record.path}: record {record.title}"
    rows = record.blocks[0] if record.blocks else 0
    for block, size in enumerate(record.blocks, 1):
        if size != rows:
            raise UserError(
                f"{place} has {rows} sequences in block 1 but {size} in block {block}; "
                "every block must list each name once"
            )
    return record
