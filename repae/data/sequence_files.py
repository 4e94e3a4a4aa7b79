"""Telling sequence formats apart, and reading their rows as text."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from repae.data import stockholm
from repae.data.compressed import open_text
from repae.errors import UserError

# HH-suite writes structure annotation as if it were sequences.
_ANNOTATION_ROWS = {"ss_dssp", "ss_pred", "ss_conf", "sa_dssp", "aa_dssp", "aa_pred"}
_SUFFIXES = {".sto", ".stk", ".sth", ".stockholm", ".fasta", ".fa", ".faa", ".fas", ".afa"}
_SUFFIXES |= {".a2m", ".a3m", ".aln", ".msa"}

FileFormat = Literal["stockholm", "fasta"]


@dataclass(frozen=True)
class SequenceFile:
    """Rows that can be read any number of times. A2M and A3M count as FASTA."""

    path: Path
    format: FileFormat
    rows: Callable[[], Iterator[tuple[str, str]]]  # each row's header and text
    record: stockholm.Record | None = None


def open_sequences(path: Path, record: str | None = None) -> SequenceFile:
    file_format = _format(path)
    if file_format is None:
        raise UserError(
            f"{path}: starts with neither '>' nor '{stockholm.MAGIC}'; give an alignment in "
            "Stockholm, FASTA, A2M or A3M format, as UTF-8 text"
        )
    if file_format == "stockholm":
        found = stockholm.find_record(path, record)
        return SequenceFile(path, file_format, found.sequences, found)
    if record is not None:
        raise UserError(f"{path}: only Stockholm files have records; leave out record '{record}'")
    return SequenceFile(path, file_format, lambda: _fasta_rows(path))


def listed_sequences(rows: Sequence[tuple[str, str]]) -> SequenceFile:
    """Headers and texts held in memory."""
    return SequenceFile(Path("sequences"), "fasta", lambda: iter(rows))


def holds_sequences(path: Path) -> bool:
    """Whether the file is, or by its name should be, an alignment rather than a table."""
    return _format(path) is not None or bool(_SUFFIXES & {s.lower() for s in path.suffixes[-2:]})


def first_word(header: str) -> str:
    return header.split(None, 1)[0] if header else ""


def _format(path: Path) -> FileFormat | None:
    with open_text(path) as text:
        for line in text:
            if line.upper().startswith(stockholm.MAGIC):
                return "stockholm"
            if line[0] == ">":
                return "fasta"
            if line.lstrip().lower().startswith(("<!doctype", "<html", "<head", "<?xml", '{"')):
                raise UserError(f"{path}: is a web page or a server's reply; download it again")
            if line.strip() and line[0] not in "#;":
                return None
    raise UserError(f"{path}: holds no data; download or write it again")


def _fasta_rows(path: Path) -> Iterator[tuple[str, str]]:
    from Bio.SeqIO.FastaIO import SimpleFastaParser

    with open_text(path) as text:
        for header, sequence in SimpleFastaParser(text):
            if first_word(header) not in _ANNOTATION_ROWS:
                yield header, sequence.rstrip("\0")  # MMseqs2 ends an A3M with a NUL
