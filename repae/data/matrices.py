"""A user's own 0/1 matrix, as rows for an autoencoder. Rare, constant and equal columns stay."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from repae.data.binarise import Coded, code_table
from repae.data.coding_rules import CodingRules, ColumnRule
from repae.data.rows import MISSING, Rows
from repae.data.tables import FrameTable, Table, open_table
from repae.errors import UserError, few


@dataclass(frozen=True)
class BinaryMatrix:
    rows: Rows
    ids: list[str]  # from the table, or else the rows' numbers from 1
    coding: pd.DataFrame  # as in Traits


def read_matrix(source: Path | pd.DataFrame, rules: CodingRules | None = None) -> BinaryMatrix:
    """`rows.facts["coding"]` is what `read_matrix_like` needs to read another table this way."""
    rules = rules or CodingRules()
    table = _opened(source, rules)
    coded = code_table(table, rules, uniform=True)
    values, ids, columns = _oriented(coded, rules)
    if not (values == 1).any():
        raise UserError(f"{table.source}: no cell comes out as 1; check `positive` or `threshold`")
    if not (values == 0).any():
        raise UserError(
            f"{table.source}: no cell comes out as 0; "
            "an empty cell is missing, so write 0 for absence"
        )

    if rules.transpose:  # settings for single columns are then about this file's own samples
        again = CodingRules(rules.shared, header=rules.header, transpose=True)
    else:
        own = {
            table.names[table.find(name, "columns")]: rule for name, rule in rules.columns.items()
        }
        for name, threshold in coded.thresholds.items():
            missing = own.get(name, ColumnRule()).missing
            own[name] = ColumnRule(threshold=threshold, missing=missing)
        own = {name: rule for name, rule in own.items() if name in coded.traits}
        shared = replace(rules.shared, quantile=None)
        id_column = None if coded.ids is None else coded.ids.name
        again = CodingRules(shared, own, id_column=id_column, header=rules.header)
    facts = {
        "sequences": len(ids),
        "columns": len(columns),
        "missing_cells": int(np.count_nonzero(values == MISSING)),
        "coding": {"columns": columns, "rules": asdict(again)},
    }
    return BinaryMatrix(Rows(values, "binary", columns, table.source, facts), ids, coded.coding())


def read_matrix_like(source: Path | pd.DataFrame, coding: Mapping[str, Any]) -> BinaryMatrix:
    """Read a new table into a stored matrix's columns, matched by name and coded the same way."""
    columns, rules = list(coding["columns"]), CodingRules.from_dict(coding["rules"])
    table = _opened(source, rules)
    if rules.transpose:
        coded = code_table(table, rules, uniform=True)
        values, ids, found = _oriented(coded, rules)
        values = pick_columns(values, found, columns, table.source)
    else:
        places = [table.matches(name) for name in columns]
        # Of the genes abcA and ABCA, one does not stand in for the other.
        exact = set(columns)
        _refuse_absent(
            table.source,
            [
                name
                for name, at in zip(columns, places, strict=True)
                if not at or (table.names[at[0]] != name and table.names[at[0]] in exact)
            ],
        )
        has_id = rules.id_column is not None and table.matches(rules.id_column)
        rules = replace(rules, traits=columns, id_column=rules.id_column if has_id else None)
        coded = code_table(table, rules, uniform=True, keep_all=True)
        values, ids, _ = _oriented(coded, rules)
    facts = {"sequences": len(ids), "columns": len(columns)}
    return BinaryMatrix(Rows(values, "binary", columns, table.source, facts), ids, coded.coding())


def read_by_position(source: Path | pd.DataFrame, columns: Sequence[str]) -> BinaryMatrix:
    """Read a new table into columns whose names mean nothing, such as a synthetic data set's."""
    rules = CodingRules()
    coded = code_table(_opened(source, rules), rules, uniform=True)
    values, ids, found = _oriented(coded, rules)
    if len(found) != len(columns):
        raise UserError(
            f"{coded.source}: has {len(found):,} columns of 0 and 1, but the model takes "
            f"{len(columns):,}; give those, in the order of its training"
        )
    return BinaryMatrix(Rows(values, "binary", list(columns), coded.source), ids, coded.coding())


def pick_columns(
    values: np.ndarray, found: Sequence[str], wanted: Sequence[str], source: str
) -> np.ndarray:
    """The `wanted` columns of `values`, whose own are named `found`."""
    place = {name: at for at, name in enumerate(found)}
    _refuse_absent(source, [name for name in wanted if name not in place])
    return values[:, [place[name] for name in wanted]]


def _opened(source: Path | pd.DataFrame, rules: CodingRules) -> Table:
    return open_table(source, rules.header) if isinstance(source, Path) else FrameTable(source)


def _refuse_absent(source: str, absent: Sequence[str]) -> None:
    if absent:
        raise UserError(
            f"{source}: lacks {len(absent):,} of the model's columns ({few(absent)}); "
            "add them, with 0 for absent or NA for unknown"
        )


def _oriented(coded: Coded, rules: CodingRules) -> tuple[np.ndarray, list[str], list[str]]:
    """The values, with the names of their rows and of their columns."""
    coded.refuse_ambiguous()
    if not coded.traits:
        raise UserError(f"{coded.source}: no column holds 0/1 values; see `repae inspect`")
    ids = [str(row + 1) for row in range(coded.rows)]
    if coded.ids is not None:
        given = coded.ids.levels.take(coded.ids.codes).to_pylist()
        ids = [name or number for name, number in zip(given, ids, strict=True)]
    if not rules.transpose:
        return coded.values(), ids, list(coded.traits)
    if (repeated := pd.Index(ids).duplicated()).any():
        raise UserError(
            f"{coded.source}: two rows are named '{ids[repeated.argmax()]}'; rename one"
        )
    return np.stack(list(coded.traits.values())), list(coded.traits), ids
