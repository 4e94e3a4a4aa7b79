"""New sequences, aligned or not, put into the columns that a model was trained on."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from repae.data.alignments import stream_alignment
from repae.data.match_columns import MisfitError, batches, check_letters
from repae.data.profile import LONGEST, Domain, Profile, as_symbols
from repae.data.rows import ALPHABET, GAP
from repae.data.sequence_files import SequenceFile, first_word
from repae.errors import UserError
from repae.progress import log

AS_WRITTEN, REALIGNED, STRANGER = "as written", "aligned by profile", "not in family"

_CLEARLY_BETTER = 8  # bits
_PARTIAL = 0.5  # of the columns
_LETTERS = np.frombuffer(ALPHABET.encode(), np.uint8)
_NOTES = {
    "stranger": "not in the family, so their codes are left empty",
    "repeated": "hold the domain more than once; the best copy is used, unless --all-domains",
    "partial": "fill under half of the model's columns, so their codes are less sure",
    "moved": "have the model's width but fit better realigned, and were; see --aligned",
}


class Placed(NamedTuple):
    values: np.ndarray  # (rows, columns)
    matches: pd.DataFrame  # id, status, bits, p_value, start, end, domains, coverage, aligned


class Placer:
    """`about` is a model's. With `all_domains`, each domain is a row, named `id/start-end`."""

    def __init__(
        self, about: Mapping[str, Any], all_domains: bool = False, threads: int = 1
    ) -> None:
        self.columns, self.facts = about["columns"], about["facts"]
        self.profile = Profile(about["profile"])
        self.all_domains, self.threads = all_domains, threads
        self._counts: Counter[str] = Counter()
        self._examples: dict[str, str] = {}

    def place(self, file: SequenceFile, aligned: bool | None = None) -> Iterator[Placed]:
        """Unless `aligned` says, a file is an alignment if it is Stockholm or has any gap."""
        if unsure := aligned is None:
            aligned = file.format == "stockholm" or any(_has_gap(text) for _, text in file.rows())
        parts = self._aligned(file) if aligned else self._unaligned(file, unsure)
        done = 0
        for values, matches in parts:
            done += len(values)
            yield self._described(values, matches)
        if not done:
            raise UserError(f"{file.path}: holds no sequences; download or write it again")
        for note, example in self._examples.items():
            counted = f"{self._counts[note]:,} of {done:,} rows (the first is {example[:80]!r})"
            log.warning("%s: %s %s", file.path, counted, _NOTES[note])

    def _aligned(self, file: SequenceFile) -> Iterator[Placed]:
        kept = len(self.columns)
        widths = {kept, kept + len(self.facts["dropped_columns"]), self.facts["raw_width"]}
        case_marks_inserts = any(text != text.lower() for _, text in file.rows())

        def tidied() -> Iterator[tuple[str, str]]:
            for header, text in file.rows():
                row = text if case_marks_inserts else text.upper()
                yield header, row if len(row) in widths else row.removesuffix("*")

        try:
            stream = stream_alignment(replace(file, rows=tidied), self.columns, self.facts)
        except MisfitError as error:
            raise UserError(f"{error}; or give --unaligned to have each one realigned") from None
        for ids, values in stream:
            status = np.where(self.profile.belong(values), AS_WRITTEN, STRANGER)
            unknown = dict.fromkeys(["p_value", "start", "end", "domains"], np.nan)
            yield Placed(values, pd.DataFrame({"id": ids, "status": status, **unknown}))

    def _unaligned(self, file: SequenceFile, maybe_aligned: bool) -> Iterator[Placed]:
        done, width = 0, len(self.columns)
        for headers, lines in batches(file):
            check_letters(file, done, headers, lines)
            done += len(headers)
            ids = [first_word(header) for header in headers]
            texts = lines.upper().translate(None, b"-.~").decode().splitlines()
            sequences = [text.rstrip("*").replace("*", "X") for text in texts]
            rows, matches = [], []
            _refuse_too_long(file, ids, sequences)
            found = self.profile.search(sequences, self.threads)
            for name, sequence, domains in zip(ids, sequences, found, strict=True):
                status = REALIGNED if domains else STRANGER
                if maybe_aligned and len(sequence) == width and len(domains) <= 1:
                    status, domains = self._as_written_or_not(name, sequence, domains)
                if not domains:
                    rows.append("-" * width)
                    matches.append((name, status, np.nan, np.nan, np.nan, 0))
                for label, domain in self._chosen(name, domains):
                    rows.append(domain.row)
                    where = domain.p_value, domain.start, domain.end
                    matches.append((label, status, *where, len(domains)))
            names = ["id", "status", "p_value", "start", "end", "domains"]
            yield Placed(as_symbols(rows), pd.DataFrame(matches, columns=names))

    def _as_written_or_not(
        self, name: str, sequence: str, domains: list[Domain]
    ) -> tuple[str, list[Domain]]:
        """A sequence of the model's width may be a row without gaps, or that long by chance."""
        rows = as_symbols([sequence, *(domain.row for domain in domains)])
        written, *others = self.profile.bits(rows)
        if self.profile.belong(rows)[0] and all(b <= written + _CLEARLY_BETTER for b in others):
            p_value = domains[0].p_value if domains else np.nan
            return AS_WRITTEN, [Domain(sequence, 1, len(sequence), written, p_value)]
        self._note("moved", [name] * len(domains))
        return REALIGNED if domains else STRANGER, domains

    def _chosen(self, name: str, domains: list[Domain]) -> list[tuple[str, Domain]]:
        if self.all_domains:
            return [(f"{name}/{domain.start}-{domain.end}", domain) for domain in domains]
        if len(domains) > 1:
            self._note("repeated", [name])
        return [(name, max(domains, key=lambda domain: domain.bits))] if domains else []

    def _described(self, values: np.ndarray, matches: pd.DataFrame) -> Placed:
        matches = matches.astype(dict.fromkeys(["start", "end", "domains"], "Int64"))
        matches.insert(2, "bits", self.profile.bits(values))
        matches["coverage"] = (values != GAP).mean(1)
        matches["aligned"] = _LETTERS[values].view(f"S{values.shape[1]}").ravel().astype(str)
        strange = matches.status == STRANGER
        self._note("stranger", matches.id[strange].tolist())
        self._note("partial", matches.id[~strange & (matches.coverage < _PARTIAL)].tolist())
        return Placed(values, matches)

    def _note(self, note: str, ids: Sequence[str]) -> None:
        if ids:
            self._counts[note] += len(ids)
            self._examples.setdefault(note, ids[0])


def _has_gap(text: str) -> bool:
    return "-" in text or "." in text or "~" in text


def _refuse_too_long(file: SequenceFile, ids: list[str], sequences: list[str]) -> None:
    for name, sequence in zip(ids, sequences, strict=True):
        if len(sequence) > LONGEST:
            raise UserError(
                f"{file.path}: sequence {name[:80]!r} has {len(sequence):,} residues, and HMMER "
                f"takes {LONGEST:,}; cut it into pieces"
            )
