"""Coding a whole table: which columns are ids, traits or covariates, and what became of each."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from repae.data.cells import Cells
from repae.data.coding import Ambiguous, Coder
from repae.data.coding_rules import CodingRules, ColumnRule
from repae.data.rows import MISSING
from repae.data.table_layout import is_id_name
from repae.data.tables import Table
from repae.errors import UserError, few
from repae.progress import log

FOR_ALL_COLUMNS = (
    "A key written outside `columns`, such as `positive: 1` or `missing: [7, 8, 9]`, "
    "holds for every column"
)
_PLINK_IDS = ("FID", "IID", "SID", "PAT", "MAT")
_MAX_ANSWERS = 12
# With fewer rows, whole-number measurements may all differ by chance.
_MIN_ID_ROWS, _MIN_ID_ROWS_IF_FIRST = 100, 20


@dataclass
class Entry:
    """One line of coding.tsv."""

    column: str
    role: str  # trait, covariate, id, left out or ambiguous
    coding: str = ""
    ones: int | None = None
    zeros: int | None = None
    missing: int | None = None
    reason: str = ""  # why it is left out, or the setting that it needs


@dataclass
class Coded:
    source: str
    rows: int = 0
    entries: list[Entry] = field(default_factory=list)
    traits: dict[str, np.ndarray] = field(default_factory=dict)
    covariates: dict[str, pd.Series] = field(default_factory=dict)
    thresholds: dict[str, float] = field(default_factory=dict)  # what each quantile came to
    ids: Cells | None = None

    def leave_out(self, entry: Entry, reason: str) -> None:
        entry.role, entry.reason = "left out", reason
        del self.traits[entry.column]

    def refuse_ambiguous(self) -> None:
        unclear = [entry for entry in self.entries if entry.role == "ambiguous"]
        if unclear:
            others = few([entry.column for entry in unclear[1:]])
            also = f". Also unclear: {others}. {FOR_ALL_COLUMNS}" if others else ""
            raise UserError(f"{self.source}: {unclear[0].reason}{also}")

    def values(self) -> np.ndarray:
        """(rows, traits). Transposing a slab at a time stays in the cache."""
        columns = list(self.traits.values())
        values = np.empty((self.rows, len(columns)), np.uint8)
        for start in range(0, self.rows, 2**13):
            rows = slice(start, start + 2**13)
            values[rows] = np.array([column[rows] for column in columns]).T
        return values

    def records(self) -> list[dict[str, Any]]:
        return [vars(entry) for entry in self.entries]

    def coding(self) -> pd.DataFrame:
        counts = dict.fromkeys(("ones", "zeros", "missing"), "Int64")
        return pd.DataFrame(self.records()).astype(counts)


def code_table(
    table: Table,
    rules: CodingRules,
    covariates: Sequence[str] = (),
    uniform: bool = False,
    keep_all: bool = False,
) -> Coded:
    """Code the columns that `rules` asks for; an unclear one is recorded, not raised.

    `uniform` is as in `Coder.binary`. With `keep_all`, each of `rules.traits` stays a trait.
    """
    own = {table.find(name, "columns"): rule for name, rule in rules.columns.items()}
    adjusting = [table.find(name, "covariates") for name in covariates]
    excluded = {table.find(name, "exclude") for name in rules.exclude}
    chosen = dict.fromkeys(table.find(name, "traits") for name in rules.traits)
    if both := [table.names[at] for at in adjusting if at in chosen]:
        raise UserError(
            f"{table.source}: '{both[0]}' is under both traits and covariates; keep one"
        )
    plink = bool(table.matches("IID")) and table.names[0].upper() in ("FID", "IID")
    known_ids = [at for at, name in enumerate(table.names) if plink and name.upper() in _PLINK_IDS]
    key = table.matches("IID")[0] if plink else None
    if rules.id_column is not None:
        known_ids.append(key := table.find(rules.id_column, "id_column"))

    wanted = [at for at in chosen or range(len(table.names)) if at not in excluded]
    # A matrix's rows keep their ids even when `traits` picks its columns.
    maybe_ids = [at for at, name in enumerate(table.names) if at == 0 or is_id_name(name)]
    naming = ([key] if key is not None else maybe_ids) if uniform else []
    places = list(dict.fromkeys([*wanted, *adjusting, *naming]))
    if not places:
        raise UserError(f"{table.source}: `exclude` leaves no column")
    only_naming = set(naming).difference(wanted)

    coded = Coded(table.source)
    ids: dict[int, Cells] = {}
    for at, cells in zip(places, table.read(places), strict=True):
        coded.rows = len(cells.codes)
        coder = Coder(cells, own.get(at, ColumnRule()), rules.shared, plink)
        if at in table.unnamed and table.has_header and cells.blank.all():
            continue  # a separator at the end of each line
        kept = keep_all and at in chosen
        named = is_id_name(cells.name) or (at == 0 and at in table.unnamed and table.has_header)
        vouched = coder.own.binarises or at in adjusting
        if at in known_ids or (not kept and not vouched and _holds_ids(coder, named, at == 0)):
            if at in chosen or at in adjusting:
                raise UserError(
                    f"{table.source}: column '{cells.name}' holds ids, which are never analysed; "
                    "take it off the list, or give it a threshold or level under `columns`"
                )
            ids[at] = cells
            coded.entries.append(Entry(cells.name, "id"))
        elif at in adjusting or at not in only_naming:
            try:
                entry = (
                    _covariate(coder, coded)
                    if at in adjusting
                    else _trait(coder, coded, uniform, kept)
                )
            except Ambiguous as problem:
                entry = Entry(cells.name, "ambiguous", reason=str(problem))
            coded.entries.append(entry)
    coded.entries += [
        Entry(table.names[at], "left out", reason="excluded") for at in sorted(excluded - set(ids))
    ]
    if key is None and ids:
        key = max(ids, key=lambda at: (not _counts_rows(ids[at]), len(ids[at].levels), -at))
    coded.ids = None if key is None else ids.get(key)
    return coded


def _holds_ids(coder: Coder, named: bool, first: bool) -> bool:
    cells = coder.cells
    rows, distinct = len(cells.codes), int((~cells.blank).sum())
    if named:
        # A gene or a question may be called `index` or `patient`, but then its answers recur.
        return distinct > _MAX_ANSWERS or (
            2 * distinct > rows and not (coder.is_zero_one and rows > 2)
        )
    if distinct < rows or coder.is_zero_one:
        return False
    if np.isnan(cells.numbers).all():
        return (first or rows > 2) and not cells.among(["yes", "no"]).any()
    whole = np.isnan(cells.numbers) | (cells.numbers == np.round(cells.numbers))
    enough = rows >= (_MIN_ID_ROWS_IF_FIRST if first else _MIN_ID_ROWS)
    return (rows > 2 and _counts_rows(cells)) or (enough and bool(whole.all()))


def _counts_rows(cells: Cells) -> bool:
    """Whether the column just numbers the rows, as an index from pandas or R does."""
    return cells.numbers[0] in (0, 1) and bool((np.diff(cells.numbers) == 1).all())


def _trait(coder: Coder, coded: Coded, uniform: bool, keep_empty: bool) -> Entry:
    name = coder.cells.name
    if not coder.observed.any() and not keep_empty:
        return Entry(name, "left out", missing=coded.rows, reason="empty")
    binary = coder.binary(uniform)
    coded.traits[name] = values = binary.states.take(coder.cells.codes)
    if coder.codes_amid_values().any():
        log.warning(
            "%s: column '%s' has missing codes amid its values; if they are answers, give it its "
            "own `missing` under `columns`",
            coded.source,
            name,
        )
    if binary.threshold is not None:
        coded.thresholds[name] = binary.threshold
    ones, missing = (int(np.count_nonzero(values == state)) for state in (1, MISSING))
    return Entry(name, "trait", binary.coding, ones, coded.rows - ones - missing, missing)


def _covariate(coder: Coder, coded: Coded) -> Entry:
    name = coder.cells.name
    values = coder.covariate()
    missing = int(values.isna().sum())
    if values.nunique() < 2:
        return Entry(name, "left out", missing=missing, reason="a covariate that does not vary")
    coded.covariates[name] = values
    coding = f"{len(values.cat.categories)} groups" if values.dtype == "category" else "numeric"
    return Entry(name, "covariate", coding, missing=missing)
