"""Turning one column into a 0/1 trait, or into a covariate."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from repae.data.cells import Cells
from repae.data.coding_rules import ColumnRule
from repae.data.constants import SMALLEST_GROUP
from repae.data.rows import MISSING

_MAX_GROUPS = 100  # of a categorical covariate
_MAX_LISTED = 12  # levels in a message

_YES, _NO = {"yes", "true", "y", "t", "present"}, {"no", "false", "n", "f", "absent"}
_NO_ANSWER = (
    *("unknown", "missing", "refused", "not known", "not sure", "not applicable"),
    *("don't know", "do not know", "prefer not to answer", "prefer not to say"),
)
_NEGATIVE_CODES = (-1, -3, -7, -8, -9, -99, -999, -9999)
_HIGH_CODES = (99, 997, 998, 999, 9997, 9998, 9999, 99999, 999999)
_SURVEY_CODES = (7, 8, 9, 77, 88, 97, 98, 777, 888)  # believable as measurements


class Ambiguous(Exception):
    """The column needs a setting. The message names both, and nothing that points to a person."""


@dataclass(frozen=True)
class Binary:
    states: np.ndarray  # for each level: 0, 1 or MISSING
    coding: str
    threshold: float | None = None  # what a quantile came to


@dataclass(frozen=True)
class Coder:
    """A column with its rules: `own` was stated for it, and `shared` for the whole table."""

    cells: Cells
    own: ColumnRule
    shared: ColumnRule
    plink: bool = False

    @cached_property
    def observed(self) -> np.ndarray:
        """Which levels are not missing."""
        codes = [*self._missing_codes, *(["-9"] if self.plink else [])]
        return ~(self.cells.blank | self.cells.among(codes))

    @property
    def is_numeric(self) -> bool:
        return not np.isnan(self.cells.numbers[self.observed]).any()

    @property
    def is_zero_one(self) -> bool:
        numbers = self.cells.numbers[self.observed]
        return bool(((numbers == 0) | (numbers == 1)).all())

    def binary(self, uniform: bool) -> Binary:
        """`uniform`: the columns are of one kind, so a shared rule holds even if it gives no 1."""
        rule = self.own if self.own.binarises else self.shared
        stated = self.own.binarises
        if (answers := self._yes_or_no()) is not None:
            positive = {str(value).lower() for value in rule.positive}
            if positive & _NO:
                return self._binary(~answers, "no is 1")
            if not stated or positive & _YES:
                return self._binary(answers, "yes is 1")
        if rule.positive:
            return self._by_level(rule, uniform)
        cuts_all = stated or (uniform and rule.threshold is not None)
        if self.is_zero_one and not cuts_all:
            return self._binary(self.cells.numbers == 1, "0/1")
        if rule.binarises:
            return self._by_threshold(rule)
        raise self._needs_rule()

    def covariate(self) -> pd.Series:
        cells, observed = self.cells, self.observed
        self._refuse_codes_among_values()
        has_numbers = not np.isnan(cells.numbers[observed]).all()
        if has_numbers and not self.own.categorical:
            self._require_numbers(", or `categorical: true` there if its values name groups")
            self._refuse_unstated_codes(observed, _HIGH_CODES)
            return pd.Series(np.where(observed, cells.numbers, np.nan)[cells.codes])
        if self.is_numeric:
            keys = pd.Series(cells.numbers[observed])
        else:
            keys = cells.words.filter(observed).to_pandas()
        groups, distinct = keys.factorize(sort=True)
        if len(distinct) > (most := min(_MAX_GROUPS, max(2, len(cells.codes) // 2))):
            raise self._problem(
                f"has {len(distinct):,} groups, too many for a covariate; merge them into at most "
                f"{most}, or, if it holds numbers, write them without units or thousands "
                "separators"
            )
        group_of = np.full(len(observed), -1, np.int16)
        group_of[observed] = groups
        names = [f"{key:.15g}" if self.is_numeric else key for key in distinct]
        return pd.Series(pd.Categorical.from_codes(group_of[cells.codes], names))

    @property
    def _missing_codes(self) -> list[str]:
        codes = self.shared.missing if self.own.missing is None else self.own.missing
        return [str(code) for code in codes or ()]

    def _binary(self, ones: np.ndarray, coding: str, threshold: float | None = None) -> Binary:
        if (gone := ~self.observed & ~self.cells.blank).any():
            coding += f"; missing: {self._listed(gone, point=False)}"
        return Binary(np.where(self.observed, ones, MISSING).astype(np.uint8), coding, threshold)

    def _yes_or_no(self) -> np.ndarray | None:
        """Which levels say yes, if the column holds such words and at most 0 and 1 besides."""
        if self.is_numeric or self.observed.sum() > 3 * _MAX_LISTED:
            return None
        yes, no = self.cells.among([*_YES, 1]), self.cells.among([*_NO, 0])
        letters = set(self.cells.words.filter(self.observed).to_pylist())
        mixed = letters & {"y", "n"} and letters & {"t", "f"}  # more likely residues or bases
        return yes if (yes | no)[self.observed].all() and not mixed else None

    def _by_level(self, rule: ColumnRule, uniform: bool) -> Binary:
        ones = self.cells.among(rule.positive) & self.observed
        zeros = self.observed & ~ones
        positive = ", ".join(map(str, rule.positive))
        if not ones.any() and len(self._distinct(zeros)) > (_MAX_LISTED if uniform else 1):
            raise self._problem(
                f"holds {self._listed(zeros)}, but never the positive level {positive}; "
                f"add {self._setting('positive: LEVEL')}, or list it under `exclude`"
            )
        self._refuse_unstated_codes(zeros, _SURVEY_CODES + _HIGH_CODES)
        return self._binary(ones, f"1: {positive}; 0: {self._listed(zeros, point=False)}")

    def _by_threshold(self, rule: ColumnRule) -> Binary:
        self._require_numbers()
        self._refuse_unstated_codes(self.observed, _HIGH_CODES)
        numbers = self.cells.numbers
        if rule.quantile is None:
            return self._binary(numbers >= rule.threshold, f"1: at least {rule.threshold:g}")
        values = np.repeat(numbers[self.observed], self.cells.counts[self.observed])
        cut = float(np.quantile(values, rule.quantile))
        coding = f"1: above {cut:.4g}, the {rule.quantile:g} quantile"
        return self._binary(numbers > cut, coding, float(np.nextafter(cut, np.inf)))

    def _require_numbers(self, otherwise: str = "") -> None:
        if (text := self.observed & np.isnan(self.cells.numbers)).any():
            raise self._problem(
                f"must hold numbers, but has {self._listed(text)}; remove units and thousands "
                f"separators, or add {self._missing_setting(text)}{otherwise}"
            )

    def _likely_codes(self, high: Iterable[int]) -> np.ndarray:
        """The levels that look like codes for no answer: known ones, apart from the real values."""
        numbers = self.cells.numbers
        values = np.unique(numbers[~np.isnan(numbers)])
        codes = []
        negative = values[values < 0]
        if np.isin(negative, _NEGATIVE_CODES).all() and values.tolist()[:3] not in ([-1], [-1, 1]):
            codes += negative.tolist()
        top = len(values)
        while top > 1 and values[top - 1] in high:
            top -= 1
            if values[top] >= 1.4 * values[top - 1]:
                codes += values[top:].tolist()
        if self.plink and values[values >= 0].tolist() == [0, 1, 2]:
            codes.append(0)
        return self.observed & (np.isin(numbers, codes) | self.cells.among(_NO_ANSWER))

    def _refuse_unstated_codes(self, levels: np.ndarray, high: Iterable[int]) -> None:
        if self.own.missing is not None or (
            self.shared.missing is not None and not self._missing_codes
        ):
            return
        if (codes := levels & self._likely_codes(high)).any():
            kept = f"missing: [{', '.join(map(_yaml, self._missing_codes))}]"
            raise self._problem(
                f"holds {self._listed(codes)}, which may stand for no answer; if so add "
                f"{self._missing_setting(codes)}, and if not {self._setting(kept)}"
            )

    def codes_amid_values(self) -> np.ndarray:
        """The table's missing codes that lie between real values, as 7, 8 and 9 do among ages."""
        numbers = self.cells.numbers
        values = numbers[self.observed & ~np.isnan(numbers)]
        if self.own.missing is not None or not self.shared.missing or not len(values):
            return np.zeros(len(numbers), bool)
        inside = (numbers > values.min()) & (numbers < values.max())
        return inside & self.cells.among(self.shared.missing)

    def _refuse_codes_among_values(self) -> None:
        if (inside := self.codes_amid_values()).any():
            raise self._problem(
                f"has the missing codes {self._listed(inside)} amid its values; if they are real "
                f"add {self._setting('missing: []')}, and if not {self._missing_setting(inside)}"
            )

    def _needs_rule(self) -> Ambiguous:
        codes = self._likely_codes(_SURVEY_CODES + _HIGH_CODES)
        answers = self.observed & ~codes
        binary = self.cells.among([0, 1, *_YES, *_NO])
        if self.cells.among([0])[answers].any() and self.cells.among([1])[answers].any():
            strays = self.observed & ~binary
            if len(self._distinct(strays)) == 1 and not self.cells.among([2])[strays].any():
                codes, answers = strays, self.observed & binary
        keys = [self._missing_key(codes)] if codes.any() else []
        advice = ""
        if self.is_numeric and answers.sum() > _MAX_LISTED:
            keys, advice = ["threshold: VALUE", *keys], " (or a `quantile`)"
        elif not (codes.any() and binary[answers].all()):
            levels = self._distinct(answers)
            example = "2" if self.plink and levels == ["1", "2"] else "LEVEL"
            keys, advice = [f"positive: {example}", *keys], " with the level that counts as 1"
        return self._problem(
            f"holds {self._listed(self.observed)}, so what is 1 and what is 0 is unclear; add "
            f"{self._setting(', '.join(keys))}{advice}, or list it under `exclude`"
        )

    def _distinct(self, levels: np.ndarray) -> list[str]:
        """The levels, spelt one way each. Only enough are looked at to know there are many."""
        return list(self._shared_by(levels))

    def _shared_by(self, levels: np.ndarray) -> dict[str, int]:
        rows: dict[str, int] = {}
        places = np.flatnonzero(levels)[: 4 * _MAX_LISTED]
        for at in places[np.argsort(self.cells.numbers[places], kind="stable")]:
            number = self.cells.numbers[at]
            word = self.cells.words[at].as_py() if np.isnan(number) else f"{number:.15g}"
            rows[word] = rows.get(word, 0) + self.cells.counts[at]
        return rows

    def _quotable(self, levels: np.ndarray) -> list[str]:
        """The levels that are plainly answers or codes, and so not anybody's id or measurement."""
        return [
            word
            for word, rows in self._shared_by(levels).items()
            if re.fullmatch(r"-?\d{1,2}|-?9+[789]|.", word)
            or word in (*_YES, *_NO, *_NO_ANSWER)
            or (rows >= SMALLEST_GROUP and len(word) <= 40)
        ]

    def _listed(self, levels: np.ndarray, point: bool = True) -> str:
        """An error may `point` to the row to mend; a result, which gets shared, must not."""
        distinct = len(self._distinct(levels))
        shown = [f"'{word}'" if "," in word else word for word in self._quotable(levels)]
        if distinct > _MAX_LISTED:
            return f"{levels.sum():,} different values"
        if hidden := distinct - len(shown):
            rarest = np.flatnonzero(levels)[self.cells.counts[levels].argmin()]
            row = int((self.cells.codes == rarest).argmax()) + 1
            shown.append(
                f"{hidden} rare value{'s' * (hidden > 1)}" + point * f" (see data row {row})"
            )
        return ", ".join(shown) or "nothing"

    def _missing_key(self, levels: np.ndarray) -> str:
        shown = self._quotable(levels) if levels.sum() <= _MAX_LISTED else []
        codes = dict.fromkeys([*self._missing_codes, *(shown or ["CODE"])])
        return f"missing: [{', '.join(map(_yaml, codes))}]"

    def _missing_setting(self, levels: np.ndarray) -> str:
        return self._setting(self._missing_key(levels))

    def _setting(self, keys: str) -> str:
        name = self.cells.name
        plain = re.fullmatch(r"[^\W\d]\w*", name) and name.lower() not in ("yes", "no", "on", "off")
        return (
            f"`columns: {{{name if plain else json.dumps(name, ensure_ascii=False)}: {{{keys}}}}}`"
        )

    def _problem(self, problem: str) -> Ambiguous:
        return Ambiguous(f"column '{self.cells.name}' {problem}")


def _yaml(value: str) -> str:
    return value if re.fullmatch(r"-?\w[\w.]*", value) else json.dumps(value, ensure_ascii=False)
