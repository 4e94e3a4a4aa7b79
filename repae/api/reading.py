"""Reading alignments and tables, from files or from memory, with the config's settings."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from Bio.SeqRecord import SeqRecord

from repae.config.schema import parse_config
from repae.data import matrices
from repae.data.alignments import Alignment, alignment_of
from repae.data.matrices import BinaryMatrix
from repae.data.sequence_files import SequenceFile, listed_sequences, open_sequences
from repae.data.traits import Traits, frame_traits, read_traits
from repae.errors import UserError
from repae.files import user_path

File: TypeAlias = str | os.PathLike[str]
Sequences: TypeAlias = File | Iterable[str | SeqRecord] | Mapping[str, str | SeqRecord] | pd.Series
Table: TypeAlias = File | pd.DataFrame | np.ndarray | Sequence[Sequence[float]]


def read_alignment(
    source: Sequences, *, record: str | None = None, max_gap_fraction: float | None = None
) -> Alignment:
    """An alignment's match columns, from a file, a list of rows or a mapping of ids to rows."""
    settings = {"alignment": "-", "record": record, "max_gap_fraction": max_gap_fraction}
    family = _entry("families", settings, "read_alignment")
    return alignment_of(as_sequences(source, family.record), family.max_gap_fraction)


def read_matrix(source: Table, **coding: Any) -> BinaryMatrix:
    """A 0/1 matrix. `coding` takes the keys of an entry of `matrices:`, such as `positive`."""
    rules = _entry("matrices", {"table": "-", **coding}, "read_matrix").rules()
    table = as_table(source)
    if isinstance(table, pd.DataFrame) and rules.transpose:
        raise UserError("read_matrix: `transpose` is for files; give the DataFrame's .T")
    matrix = matrices.read_matrix(table, rules)
    return replace(matrix, ids=row_ids(table, matrix.ids))


def read_cohort(source: Table, **coding: Any) -> Traits:
    """A cohort. `coding` takes the keys of an entry of `cohorts:`, such as `covariates`."""
    cohort, table = _entry("cohorts", {"table": "-", **coding}, "read_cohort"), as_table(source)
    if isinstance(table, Path):
        return read_traits(table, cohort.rules(), cohort.covariates)
    return frame_traits(table, cohort.rules(), cohort.covariates)


def _entry(study: str, settings: Mapping[str, Any], caller: str) -> Any:
    return parse_config({study: [{"name": "data", **settings}]}, caller).named(study, "data")


def as_sequences(source: Sequences, record: str | None = None) -> SequenceFile:
    """A string on its own is a path. Sequences without ids are numbered from 1."""
    if isinstance(source, str | os.PathLike):
        return open_sequences(user_path(source), record)
    if isinstance(source, Mapping | pd.Series):
        named = list(source.items())
    else:
        named = [(getattr(row, "id", number), row) for number, row in enumerate(source, 1)]
    rows = [(name, str(row.seq) if isinstance(row, SeqRecord) else row) for name, row in named]
    if isinstance(source, pd.DataFrame) or not all(isinstance(text, str) for _, text in rows):
        raise UserError("sequences: give a file, a list of strings, or a mapping of ids to strings")
    # As in a FASTA header, an id would end at its first space.
    return listed_sequences(
        [("_".join(str(name).split()), "".join(text.split())) for name, text in rows]
    )


def as_table(source: Table) -> Path | pd.DataFrame:
    """An array's columns are named as those of a file without a header: V1, V2 and so on."""
    if isinstance(source, str | os.PathLike):
        return user_path(source)
    if isinstance(source, pd.DataFrame):
        return source
    values = np.asarray(source)
    if values.ndim != 2 or not values.size:
        raise UserError(f"table: give a file, a DataFrame or a 2-D array, not shape {values.shape}")
    return pd.DataFrame(values, columns=[f"V{at + 1}" for at in range(values.shape[1])])


def as_table_of(source: Table, columns: Sequence[str]) -> Path | pd.DataFrame:
    """A table for a fitted model, whose `columns` an array must hold in their order."""
    table = as_table(source)
    if table is source or isinstance(table, Path):
        return table
    if table.shape[1] != len(columns):
        raise UserError(f"table: has {table.shape[1]} columns, but the model takes {len(columns)}")
    return table.set_axis(columns, axis=1)


def row_ids(table: Path | pd.DataFrame, found: list[str]) -> list[str]:
    """A DataFrame's index if that names its rows, and otherwise the ids `found` in the table."""
    if isinstance(table, Path) or table.index.identical(pd.RangeIndex(len(table))):
        return found
    # Filtering or shuffling leaves the old row numbers as the index; a column of ids says more.
    renumbered = table.index.name is None and table.index.dtype.kind == "i"
    if renumbered and found != [str(row + 1) for row in range(len(found))]:
        return found
    return [str(name) for name in table.index]
