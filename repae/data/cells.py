"""One column of a table, held as its distinct cells, so that each is interpreted only once."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

# How spreadsheets, R, pandas, SQL, Stata and SAS write a missing cell.
BLANKS = (
    *("", "na", "n/a", "<na>", "nan", "null", "\\n", ".", "?"),
    *("#n/a", "#null!", "#div/0!", "#value!", "#num!", "#ref!"),
)
NUMBER = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"
_SYNONYMS = (("yes", "true"), ("no", "false"))

Piece = tuple[pa.Array, np.ndarray]  # some rows of a column: their distinct cells, and their codes


def narrow(codes: np.ndarray, levels: int) -> np.ndarray:
    return codes.astype(np.min_scalar_type(levels))


def flags(mask: pa.Array) -> np.ndarray:
    return mask.to_numpy(zero_copy_only=False)


@dataclass(frozen=True)
class Cells:
    """Row i holds `levels[codes[i]]`. Every other array here has one entry for each level."""

    name: str
    levels: pa.Array  # distinct text, without surrounding spaces
    codes: np.ndarray
    decimal_comma: bool = False  # the file's style says that 1,234 is a fraction

    @classmethod
    def join(cls, name: str, pieces: Sequence[Piece], decimal_comma: bool = False) -> "Cells":
        text = pa.concat_arrays([levels for levels, _ in pieces])
        merged = pc.utf8_trim_whitespace(text).dictionary_encode()
        renumber = narrow(merged.indices.to_numpy(), len(merged.dictionary))
        codes, start = [], 0
        for levels, piece in pieces:
            codes.append(renumber[start : start + len(levels)].take(piece))
            start += len(levels)
        return cls(name, merged.dictionary, np.concatenate(codes), decimal_comma)

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.levels))

    @cached_property
    def words(self) -> pa.Array:
        return pc.utf8_lower(self.levels)

    @cached_property
    def blank(self) -> np.ndarray:
        return self._spelt(BLANKS)

    @cached_property
    def numbers(self) -> np.ndarray:
        """NaN where the level is not a number."""
        text = pc.replace_substring(self.levels, "−", "-")
        if self._commas_are_decimal(text):
            text = pc.replace_substring(text, ",", ".")
        numeric = pc.match_substring_regex(text, NUMBER)
        numbers = np.full(len(text), np.nan)
        numbers[flags(numeric)] = text.filter(numeric).cast(pa.float64()).to_numpy()
        return np.where(np.isfinite(numbers), numbers, np.nan)

    def among(self, values: Iterable[object]) -> np.ndarray:
        """Which levels equal one of `values`, where 1.0 is 1, TRUE is yes and case is ignored."""
        words = {str(value).strip().lower() for value in values}
        if not words:
            return np.zeros(len(self.levels), bool)
        words.update(*(pair for pair in _SYNONYMS if words.intersection(pair)))
        numbers = [float(word) for word in words if re.match(NUMBER, word)]
        return self._spelt(words) | np.isin(self.numbers, numbers)

    def _spelt(self, words: Iterable[str]) -> np.ndarray:
        return flags(pc.is_in(self.words, pa.array(list(words), self.words.type)))

    def _commas_are_decimal(self, text: pa.Array) -> bool:
        with_comma = text.filter(pc.match_substring(text, ","))
        if not len(with_comma) or flags(pc.match_substring_regex(text, r"\.[0-9]")).any():
            return False
        thousands = pc.match_substring_regex(with_comma, r"^[+-]?[1-9][0-9]{0,2},[0-9]{3}$")
        return self.decimal_comma or not flags(thousands).all()
