"""A cohort's table as binary traits and covariates. Nothing here keeps or shows an id."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from repae.data.binarise import Coded, code_table
from repae.data.coding_rules import CodingRules
from repae.data.rows import MISSING
from repae.data.tables import FrameTable, Table, open_table
from repae.errors import UserError, few
from repae.progress import log


@dataclass(frozen=True)
class Traits:
    """The table's rows, in order, but for those in which every trait is missing."""

    values: np.ndarray  # (rows, traits) uint8: 0, 1 or MISSING
    names: list[str]
    covariates: pd.DataFrame  # (rows, covariates), float or categorical, NaN where missing
    coding: pd.DataFrame  # column, role, coding, ones, zeros, missing, reason


def read_traits(
    path: Path, rules: CodingRules | None = None, covariates: Sequence[str] = ()
) -> Traits:
    rules = rules or CodingRules()
    return _traits(open_table(path, rules.header), rules, covariates)


def frame_traits(
    frame: pd.DataFrame, rules: CodingRules | None = None, covariates: Sequence[str] = ()
) -> Traits:
    """As `read_traits`, for a table in memory."""
    return _traits(FrameTable(frame), rules or CodingRules(), covariates)


def describe_table(path: Path) -> dict[str, Any]:
    """What a table holds, and how each column would be coded with no settings given."""
    table, rules = open_table(path), CodingRules()
    coded = code_table(table, rules)
    binary = len(coded.traits)
    _leave_out_uninformative(coded, rules.min_count)
    for entry in coded.entries:
        if entry.role == "left out" and entry.ones is not None:
            entry.reason += " (a matrix keeps it)"
    return {
        "kind": "table",
        "rows": coded.rows,
        "columns": len(coded.entries),
        "header": table.has_header,
        "binary": binary,
        "ambiguous": sum(entry.role == "ambiguous" for entry in coded.entries),
        "coding": coded.records(),
    }


def _traits(table: Table, rules: CodingRules, covariates: Sequence[str]) -> Traits:
    coded = code_table(table, rules, covariates)
    coded.refuse_ambiguous()
    _leave_out_uninformative(coded, rules.min_count)
    left_out = [
        f"{entry.column} ({entry.reason or 'ids'})"
        for entry in coded.entries
        if entry.role in ("left out", "id")
    ]
    if len(coded.traits) < 2:
        why = f"; left out: {few(left_out)}" if left_out else ""
        raise UserError(f"{table.source}: interactions need two traits or more that vary{why}")
    if left_out:
        log.warning("%s: left out %s", table.source, few(left_out, 30))

    if coded.ids is not None and (repeats := (coded.ids.counts[~coded.ids.blank] > 1).sum()):
        log.warning(
            "%s: %d ids in column '%s' repeat, but each row counts as an independent person",
            table.source,
            repeats,
            coded.ids.name,
        )

    values = coded.values()
    adjusting = pd.DataFrame(coded.covariates, index=pd.RangeIndex(coded.rows))
    answered = values.min(axis=1) != MISSING
    if not answered.all():
        log.info("%s: skipped %d rows with no trait observed", table.source, (~answered).sum())
        values, adjusting = values[answered], adjusting[answered].reset_index(drop=True)
    return Traits(values, list(coded.traits), adjusting, coded.coding())


def _leave_out_uninformative(coded: Coded, min_count: int) -> None:
    seen: dict[bytes, tuple[str, bool]] = {}
    for entry in coded.entries:
        if entry.role != "trait":
            continue
        rarer = min(entry.ones or 0, entry.zeros or 0)
        if rarer < min_count:
            rare = f"too rare: fewer than min_count = {min_count} rows differ from the rest"
            coded.leave_out(entry, rare if rarer else "constant")
            continue
        # Starting every column with a 0 makes a trait and its opposite look the same.
        values = coded.traits[entry.column]
        observed = values != MISSING
        flipped = bool(values[observed.argmax()])
        digest = hashlib.sha256((values ^ observed if flipped else values).data).digest()
        twin, twin_flipped = seen.setdefault(digest, (entry.column, flipped))
        if twin != entry.column:
            kind = "duplicate" if flipped == twin_flipped else "opposite"
            coded.leave_out(entry, f"{kind} of {twin}")
