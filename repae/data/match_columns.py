"""Finding which characters of an alignment's rows are match columns.

Rows are handled in batches, as one `bytes` with a line for each, so that memory stays flat.
"""

import string
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from repae.data.sequence_files import SequenceFile, first_word
from repae.errors import UserError

# What marks match columns: a `#=GC RF` line, lower case and '.' for inserts, or nothing.
Marking = Literal["reference", "inserts", "none"]

_BATCH_ROWS, _BATCH_CHARACTERS = 4096, 1 << 20
_UPPER, _LOWER = string.ascii_uppercase.encode(), string.ascii_lowercase.encode()
_INSERTS, _MATCHES = _LOWER + b".", _UPPER + b"-~*"
IS_MATCH = bytes.maketrans(_INSERTS + _MATCHES, b"\0" * len(_INSERTS) + b"\1" * len(_MATCHES))

# These six letters make up about a third of a protein.
_NUCLEOTIDES, _NUCLEOTIDE_SHARE, _ENOUGH_LETTERS = b"ACGTUN", 0.9, 30


class MisfitError(UserError):
    """Rows that are sound, but not of the width that they should have."""


@dataclass(frozen=True)
class Layout:
    sequences: int
    marking: Marking
    width: int | None  # of rows as written; None if it varies, as in A3M
    marked: np.ndarray  # match columns from 0; in A3M, simply counted off
    has_dots: bool
    has_lower_case: bool


def batches(file: SequenceFile) -> Iterator[tuple[list[str], bytes]]:
    """A few rows' headers, and their texts with a newline after each."""
    headers, texts, size = [], [], 0
    for header, text in file.rows():
        headers.append(header)
        texts.append(text)
        size += len(text)
        if size >= _BATCH_CHARACTERS or len(texts) == _BATCH_ROWS:
            yield headers, _as_lines(texts)
            headers, texts, size = [], [], 0
    if headers:
        yield headers, _as_lines(texts)


def _as_lines(texts: list[str]) -> bytes:
    return "\n".join([*texts, ""]).encode("ascii", "replace")


def all_letters(lines: bytes) -> np.ndarray:
    """ASCII (rows, width) of lines that are equally long."""
    return np.frombuffer(lines, np.uint8).reshape(-1, lines.index(b"\n") + 1)[:, :-1]


def marked_letters(lines: bytes, layout: Layout) -> np.ndarray:
    """ASCII (rows, marked columns)."""
    if layout.marking == "inserts" and layout.width is None:
        return all_letters(lines.translate(None, _INSERTS))
    return all_letters(lines)[:, layout.marked]


class _Widths:
    """The first row's width, and the first row that differs from it."""

    def __init__(self, unit: str) -> None:
        self.unit, self.first, self.misfit = unit, -1, ""

    def add(self, done: int, headers: list[str], lines: bytes) -> None:
        if self.misfit:
            return
        widths = (
            np.diff(np.flatnonzero(np.frombuffer(lines, np.uint8) == ord("\n")), prepend=-1) - 1
        )
        self.first = self.first if done else int(widths[0])
        for row in np.flatnonzero(widths != self.first)[:1]:
            self.misfit = (
                f"{_place(done, headers, row)} has {widths[row]} {self.unit} "
                f"but the first has {self.first}"
            )


def survey(file: SequenceFile) -> Layout:
    """Check every row, and find how the file marks its match columns."""
    written, matched = _Widths("columns"), _Widths("match columns")
    done, pattern, same_pattern, has_dots, has_lower_case = 0, b"", True, False, False
    for headers, lines in batches(file):
        check_letters(file, done, headers, lines)
        if not done:
            pattern = lines[: lines.index(b"\n") + 1].translate(IS_MATCH)
        same_pattern = same_pattern and lines.translate(IS_MATCH) == pattern * len(headers)
        if not (done and same_pattern):
            written.add(done, headers, lines)
            matched.add(done, headers, lines.translate(None, _INSERTS))
        has_dots = has_dots or b"." in lines
        has_lower_case = has_lower_case or lines != lines.upper()
        done += len(headers)
    if not done or not (written.first or written.misfit):
        raise UserError(f"{file.path}: holds no sequences; download or write it again")

    def layout(marking: Marking, width: int | None, marked: np.ndarray) -> Layout:
        return Layout(done, marking, width, marked, has_dots, has_lower_case)

    could_be_a3m = file.format == "fasta" and has_lower_case and matched.first > 0
    if could_be_a3m and not matched.misfit and (written.misfit or not (same_pattern or has_dots)):
        return layout("inserts", None, np.arange(matched.first))
    if written.misfit:
        misfit = matched.misfit if could_be_a3m and not has_dots else written.misfit
        raise MisfitError(
            f"{file.path}: {misfit}, so the file is unaligned or truncated; align the sequences "
            "(with hmmalign or MAFFT, say), or download it again"
        )
    if (reference := _reference_columns(file, written.first)).size:
        return layout("reference", written.first, reference)
    if same_pattern and 0 < matched.first < written.first:
        return layout("inserts", written.first, np.flatnonzero(all_letters(pattern)))
    return layout("none", written.first, np.arange(written.first))


def _reference_columns(file: SequenceFile, width: int) -> np.ndarray:
    marks = file.record.reference if file.record else ""
    if marks and len(marks) != width:
        raise UserError(
            f"{file.path}: '#=GC RF' has {len(marks)} columns but the sequences have {width}; "
            "mend or remove that line"
        )
    return np.flatnonzero([mark not in ".-_~" for mark in marks])


def _place(done: int, headers: list[str], row: int) -> str:
    return f"sequence {done + row + 1} ('{first_word(headers[row])[:80]}')"


def check_letters(file: SequenceFile, done: int, headers: list[str], lines: bytes) -> None:
    """Refuse a batch, which follows `done` rows, unless it is protein."""
    if strange := lines.translate(None, _INSERTS + _MATCHES + b"\n"):
        at = lines.index(strange[:1])
        row, column = lines.count(b"\n", 0, at), at - lines.rfind(b"\n", 0, at)
        raise UserError(
            f"{file.path}: {_place(done, headers, row)} has {chr(strange[0])!r} at position "
            f"{column}; use only amino-acid letters, '*' and the gaps '-', '.' and '~'"
        )
    if not done:
        _check_protein(file, headers, lines)


def _check_protein(file: SequenceFile, headers: list[str], lines: bytes) -> None:
    letters = lines.translate(None, b".-~*\n").upper()
    others = letters.translate(None, _NUCLEOTIDES)
    if len(letters) >= _ENOUGH_LETTERS and len(others) < (1 - _NUCLEOTIDE_SHARE) * len(letters):
        raise UserError(
            f"{file.path}: from {_place(0, headers, 0)} on, the letters are nucleotides; "
            "translate the sequences and give a protein alignment"
        )
