"""A family's profile HMM, whose match states are exactly the columns that its models read."""

import io
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from string import ascii_lowercase
from typing import Any

import numpy as np
from pyhmmer import easel, plan7

from repae.data.alignments import SYMBOLS, Alignment
from repae.data.match_columns import IS_MATCH
from repae.data.rows import GAP, Rows

# The chance that an unrelated sequence scores as well. An E-value would make a sequence's verdict
# depend on how many others share its file.
P_VALUE = 1e-5
LONGEST = 100_000  # residues; HMMER's limit

_AMINO = easel.Alphabet.amino()  # its first 20 symbols are ALPHABET's
_GAPS = np.frombuffer(b"-.~", np.uint8)
_NO_INSERTS = str.maketrans("", "", ascii_lowercase)
_PIECE_P_VALUE = 1e-2  # for part of a domain
_LOOSE_END = 10  # columns
_FILLED = 0.9  # of rows
_SCORED_AT_ONCE, _SEARCHED_AT_ONCE = 16_384, 256


@dataclass(frozen=True)
class Domain:
    row: str  # a letter or '-' for each column
    start: int  # in the sequence, from 1
    end: int
    bits: float
    p_value: float


def with_profile(alignment: Alignment) -> Rows:
    """The alignment's rows, carrying what `Profile` is made from."""
    sample, values = _as_a2m(alignment), alignment.rows.values
    a2m = b"".join(b">%d\n%s\n" % row for row in enumerate(sample))
    with easel.MSAFile(io.BytesIO(a2m), "a2m", digital=True, alphabet=_AMINO) as file:
        msa = next(iter(file))
    msa.name = "family"
    builder = plan7.Builder(_AMINO, architecture="hand")
    hmm = builder.build_msa(msa, plan7.Background(_AMINO))[0]
    hmm.creation_time = hmm.command_line = None
    hmm.write(text := io.BytesIO())
    filled = np.flatnonzero((values[:: len(values) // len(sample)] != GAP).mean(0) >= _FILLED)
    with_flanks = np.mean([row[:1].islower() or row[-1:].islower() for row in sample])
    stored = {
        "hmm": text.getvalue().decode(),
        "least_bits": 0.0,
        # The columns at each end that the family's own rows often leave empty.
        "ragged": [int(filled[0]), int(hmm.M - 1 - filled[-1])] if filled.size else [hmm.M] * 2,
        "flanked": bool(with_flanks > 1 - _FILLED),
    }
    profile = Profile(stored)
    parts = np.array_split(values, -(-len(values) // _SCORED_AT_ONCE))
    # No row of the family's own alignment is a stranger to it.
    least = min(0, *(profile.bits(part).min() for part in parts))
    return replace(alignment.rows, profile=stored | {"least_bits": float(np.floor(least))})


def _as_a2m(alignment: Alignment) -> list[bytes]:
    """The sampled rows with the model's columns in upper case, and all other residues in lower."""
    kept, rows = np.array(alignment.rows.columns, int) - 1, []
    for text in alignment.sample:
        places = kept
        if alignment.layout.width is None:
            places = np.flatnonzero(np.frombuffer(text.translate(IS_MATCH), np.uint8))[kept]
        # Easel's A2M reader keeps O for a purpose of its own.
        letters = np.frombuffer(text.upper().replace(b"*", b"X").replace(b"O", b"K"), np.uint8)
        is_gap = np.isin(letters, _GAPS)
        row = np.where(is_gap, ord("."), letters | 0x20).astype(np.uint8)
        row[places] = np.where(is_gap, ord("-"), letters)[places]
        rows.append(row.tobytes().replace(b".", b""))
    return rows


def as_symbols(rows: Sequence[str]) -> np.ndarray:
    return SYMBOLS[np.frombuffer("".join(rows).encode(), np.uint8)].reshape(len(rows), -1)


class Profile:
    def __init__(self, stored: Mapping[str, Any]) -> None:
        with plan7.HMMFile(io.BytesIO(stored["hmm"].encode())) as file:
            self.hmm: Any = next(iter(file))
        self.least_bits: float = stored["least_bits"]
        self._ragged, self._flanked = stored["ragged"], stored["flanked"]
        background = np.asarray(plan7.Background(_AMINO).residue_frequencies)
        odds = np.asarray(self.hmm.match_emissions)[1:] / background
        self._bits = np.pad(np.log2(odds), [(0, 0), (0, 1)])  # (columns, 21); a gap scores 0

    def bits(self, values: np.ndarray) -> np.ndarray:
        """The log odds (rows,) of aligned rows' residues in their columns, against chance."""
        return self._bits[np.arange(self.hmm.M), values].sum(1)

    def belong(self, values: np.ndarray) -> np.ndarray:
        """Whether each aligned row could be one of the family's."""
        return (self.bits(values) >= self.least_bits) & (values != GAP).any(1)

    def search(self, sequences: Sequence[str], threads: int = 1) -> list[list[Domain]]:
        """The domains of each upper-case, unaligned sequence, from its N terminus on."""
        parts = [
            sequences[at : at + _SEARCHED_AT_ONCE]
            for at in range(0, len(sequences), _SEARCHED_AT_ONCE)
        ]
        with ThreadPoolExecutor(threads) as pool:
            return [domains for found in pool.map(self._search, parts) for domains in found]

    def _search(self, sequences: Sequence[str]) -> list[list[Domain]]:
        texts = (easel.TextSequence(name=str(at), sequence=s) for at, s in enumerate(sequences))
        # Z = 1 makes E-values P-values. The looser filters let short domains through.
        pipeline = plan7.Pipeline(_AMINO, Z=1, E=P_VALUE, F3=1e-3, bias_filter=False)
        found: list[list[Domain]] = [[] for _ in sequences]
        for hit in pipeline.search_hmm(self.hmm, easel.TextSequenceBlock(texts).digitize(_AMINO)):
            at = int(hit.name)
            domains = [self._join(sequences[at], pieces) for pieces in _chains(hit)]
            least = max(P_VALUE, min((domain.p_value for domain in domains), default=0))
            found[at] = [domain for domain in domains if domain.p_value <= least]
        return found

    def _join(self, sequence: str, pieces: list[plan7.Domain]) -> Domain:
        row = ""
        for piece in pieces:
            aligned = piece.alignment
            own = "-" * (aligned.hmm_from - 1) + aligned.target_sequence.translate(_NO_INSERTS)
            cut = self._best_cut(row, own[: len(row)]) if row else 0
            row = row[:cut] + own[cut:]
        first, last = pieces[0].alignment, pieces[-1].alignment
        start, end = first.target_from - 1, last.target_to
        head = self._reach(first.hmm_from - 1, self._ragged[0], start)
        tail = self._reach(self.hmm.M - last.hmm_to, self._ragged[1], len(sequence) - end)
        row = (
            sequence[start - head : start].rjust(first.hmm_from - 1, "-")
            + row[first.hmm_from - 1 :]
        )
        row = (row + sequence[end : end + tail]).ljust(self.hmm.M, "-")
        bits, p_value = sum(piece.score for piece in pieces), min(piece.pvalue for piece in pieces)
        return Domain(row, start - head + 1, end + tail, bits, p_value)

    def _best_cut(self, before: str, after: str) -> int:
        """Where to change from one row to the other, since either may overrun into an insert."""
        first, second = self._bits[np.arange(len(before)), as_symbols([before, after])]
        return int(np.r_[0, (first - second).cumsum()].argmax())

    def _reach(self, columns: int, ragged: int, residues: int) -> int:
        """How many of the `residues` past an end of a local alignment fill the `columns` there.

        HMMER leaves weakly conserved ends unaligned. They are put back as far as the family's own
        rows would have them, but a long stretch is another part of a protein with half a domain.
        """
        if residues <= columns and not self._flanked:
            return residues
        reach = min(residues, max(columns - ragged, 0))
        return reach if reach <= _LOOSE_END else 0


def _chains(hit: plan7.Hit) -> list[list[plan7.Domain]]:
    """HMMER reports a domain with a long insert as pieces, each going on where the last stops."""
    chains: list[list[plan7.Domain]] = []
    for piece in hit.domains:
        if piece.pvalue > _PIECE_P_VALUE:
            continue
        if chains and _goes_on(chains[-1][-1].alignment, piece.alignment):
            chains[-1].append(piece)
        else:
            chains.append([piece])
    return chains


def _goes_on(first: plan7.Alignment, second: plan7.Alignment) -> bool:
    """Whether the columns that both claim, if any, are under half of each one's."""
    shortest = min(each.hmm_to - each.hmm_from for each in (first, second))
    return first.hmm_to - second.hmm_from < shortest / 2
