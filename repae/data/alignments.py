"""Alignments reduced to match columns over 21 symbols, for training and for embedding."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from repae.data.match_columns import (
    Layout,
    MisfitError,
    all_letters,
    batches,
    marked_letters,
    survey,
)
from repae.data.rows import ALPHABET, GAP, Rows
from repae.data.sequence_files import SequenceFile, first_word, open_sequences
from repae.errors import UserError

# An ambiguous or rare residue becomes its commonest or nearest standard one; the rest, gaps.
RECODED = {"B": "D", "Z": "E", "J": "L", "U": "C", "O": "K", "X": "-", "*": "-"}
SEED_GAP_FRACTION = 0.5
_SAMPLED_ROWS = 2000


def _symbol(character: str) -> int:
    standard = RECODED.get(character, character)
    return ALPHABET.index(standard) if standard in set(ALPHABET) else GAP


SYMBOLS = np.array([_symbol(chr(code).upper()) for code in range(128)], np.uint8)


@dataclass(frozen=True)
class Alignment:
    rows: Rows
    headers: list[str] = field(repr=False)  # the id, then any description
    file: SequenceFile = field(repr=False)
    layout: Layout = field(repr=False)
    sample: list[bytes] = field(repr=False)  # evenly spread rows as written, inserts and all


def read_alignment(
    path: Path, record: str | None = None, max_gap_fraction: float | None = None
) -> Alignment:
    """Read the match columns, less those with more than `max_gap_fraction` of gaps.

    By default that limit applies only to a seed, which marks no inserts and writes gaps as '.'.
    """
    return alignment_of(open_sequences(path, record), max_gap_fraction)


def alignment_of(file: SequenceFile, max_gap_fraction: float | None = None) -> Alignment:
    path, layout = file.path, survey(file)
    headers: list[str] = []
    sample: list[bytes] = []
    stride = -(-layout.sequences // _SAMPLED_ROWS)
    values = np.empty((layout.sequences, len(layout.marked)), np.uint8)
    gaps = np.zeros(len(layout.marked), np.int64)
    recoded = np.zeros((len(RECODED), len(layout.marked)), np.int64)
    for batch, lines in batches(file):
        letters = marked_letters(lines, layout)
        symbols = values[len(headers) : len(headers) + len(batch)] = SYMBOLS[letters]
        sample += lines.split(b"\n")[-len(headers) % stride : -1 : stride]
        headers += batch
        gaps += (symbols == GAP).sum(0)
        present = letters.tobytes().upper()
        for counts, letter in zip(recoded, RECODED, strict=True):
            if ord(letter) in present:
                counts += np.isin(letters, [ord(letter), ord(letter.lower())]).sum(0)
    if file.record:
        file.record.check_declared_size(layout.sequences)
        notes = file.record.notes()
        headers = [name + notes.get(name, "") for name in headers]

    if max_gap_fraction is None:
        is_seed = layout.marking == "none" and layout.has_dots
        max_gap_fraction = SEED_GAP_FRACTION if is_seed else 1.0
    keep = gaps <= max_gap_fraction * layout.sequences
    if (gaps == layout.sequences).all():
        raise UserError(f"{path}: every sequence is all gaps; give a protein alignment")
    if not keep.any():
        raise UserError(
            f"{path}: every column has more than {max_gap_fraction:.0%} gaps; "
            "raise the family's `max_gap_fraction`"
        )
    values = values if keep.all() else np.ascontiguousarray(values[:, keep])
    facts = {
        "format": file.format,
        **({"record": file.record.title} if file.record else {}),
        "raw_width": layout.width or len(layout.marked),
        "marking": layout.marking,
        "max_gap_fraction": max_gap_fraction,
        "dropped_columns": (layout.marked[~keep] + 1).tolist(),
        "gap_fraction": round(float(gaps[keep].sum() / values.size), 4),
        "all_gap_sequences": int((values.min(1) == GAP).sum()),
        "recoded": dict(zip(RECODED, recoded[:, keep].sum(1).tolist(), strict=True)),
    }
    columns = [str(number) for number in layout.marked[keep] + 1]
    return Alignment(
        Rows(values, "protein", columns, str(path), facts), headers, file, layout, sample
    )


def stream_alignment(
    file: SequenceFile, columns: Sequence[str], facts: Mapping[str, Any]
) -> Iterator[tuple[list[str], np.ndarray]]:
    """Batches of ids and uint8 (rows, columns), in the columns that a model was trained on.

    `columns` and `facts` are those of the training `Rows`. The whole file is checked before this
    returns, so a mistake in it stops the caller before anything is written.
    """
    layout = survey(file)
    by_marks, picked = _training_columns(file.path, layout, columns, facts)

    def stream() -> Iterator[tuple[list[str], np.ndarray]]:
        for headers, lines in batches(file):
            letters = marked_letters(lines, layout) if by_marks else all_letters(lines)
            yield [first_word(header) for header in headers], SYMBOLS[letters.take(picked, 1)]

    return stream()


def _training_columns(
    path: Path, layout: Layout, columns: Sequence[str], facts: Mapping[str, Any]
) -> tuple[bool, np.ndarray]:
    """Whether to count along the new file's marked columns or along all, and which to take."""
    kept = np.array(columns, dtype=np.int64) - 1
    marked = np.union1d(kept, np.array(facts["dropped_columns"], dtype=np.int64) - 1)
    by_width = {len(marked): np.searchsorted(marked, kept), len(kept): np.arange(len(kept))}
    raw_width, trained_on_inserts = facts["raw_width"], facts["marking"] == "inserts"
    # In a few rows cut from a seed, the gaps line up by chance and look like insert columns.
    only_dots = layout.marking == "inserts" and not layout.has_lower_case
    has_marks = layout.marking != "none" and not (
        only_dots and layout.width == raw_width and not trained_on_inserts
    )
    if has_marks and len(layout.marked) in by_width:
        return True, by_width[len(layout.marked)]
    if layout.width == raw_width and not (has_marks and trained_on_inserts and not only_dots):
        return False, kept
    if layout.width in by_width and (only_dots or not has_marks):
        return False, by_width[layout.width]
    whole = f" (or all {raw_width} of its alignment)" if raw_width != len(kept) else ""
    raise MisfitError(
        f"{path}: sequences have {len(layout.marked)} {'match ' if has_marks else ''}columns, but "
        f"the model takes {len(kept)} match columns{whole}; align them to the same family"
    )
