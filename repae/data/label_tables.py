"""Users' tables keyed by sequence or row id, and the labels that they give."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from repae.data.cells import Cells
from repae.data.headers import ID_RANGE
from repae.data.labels import NO, TAXA, UNKNOWN, YES, Label, Labels
from repae.data.table_layout import is_id_name
from repae.data.tables import Table, open_table
from repae.errors import UserError

MAX_STATES = 2**31  # classes × labels, a byte each
_UNIPROT = re.compile(r"(?:sp|tr)\|([^|]+)\|([^|]+)", re.IGNORECASE)
_VERSIONED = re.compile(r"([A-Za-z][A-Za-z0-9_]*\d)\.\d+")
_PROBES = 2000  # ids tried against each column, in search of the key


def read_keyed(path: Path, ids: Sequence[str]) -> pd.DataFrame:
    """One row for each of `ids` and the table's other columns, as text; NaN where it is silent."""
    table = open_table(path)
    wanted = pd.Series(ids, dtype=object).astype(str)
    codes, distinct = wanted.factorize()
    names = distinct.tolist()
    columns = list(table.read(range(len(table.names))))
    key = _key_column(table, columns, names)
    heading = table.names[key]
    # Without a header, a table of words looks no different, until its first id is recognised.
    if table.has_header and not is_id_name(heading) and _names_an_id(heading, names):
        table = open_table(path, header=False)
        columns = list(table.read(range(len(table.names))))

    keys = columns[key]
    found = _match(names, keys)
    if (found < 0).all():
        raise UserError(
            f"{path}: no column holds any of the ids, such as '{names[0]}'; "
            "put the ids in the first column"
        )
    numbered = np.arange(len(names))
    if np.array_equal(keys.numbers, numbered) and names == [str(row + 1) for row in numbered]:
        raise UserError(
            f"{path}: numbers its rows from 0, but the data's rows are numbered from 1; "
            "give both tables the same id column"
        )
    used = np.isin(np.arange(len(keys.levels)), found)
    frame = {}
    for at, cells in enumerate(columns):
        padding = at in table.unnamed and (cells.blank.all() or (at == 0 and table.has_header))
        if at != key and not padding:
            level = _level_by_key(path, cells, keys, used)
            text = np.array([*cells.levels.to_pylist(), None], object)
            frame[cells.name] = text[np.append(level, -1)[found]][codes]
    if not frame:
        raise UserError(f"{path}: holds only ids; add a column of values beside them")
    return pd.DataFrame(frame)


def table_labels(frame: pd.DataFrame, train_rows: np.ndarray, min_sequences: int) -> Labels:
    """A label for each value that `min_sequences` training rows have, and some other does not."""
    labels = Labels([], np.zeros(len(frame), np.int32), np.zeros((1, 0), np.int8))
    for column in frame.columns:
        labels = combine(labels, _column_labels(frame[column], train_rows, min_sequences))
    if labels.labels:
        return labels
    absent = (
        f"no column of the label table has a value shared by {min_sequences} training rows "
        "(labels.min_sequences) and another value to tell it from"
    )
    return Labels([], labels.row_class, labels.states, absent)


def combine(first: Labels, second: Labels) -> Labels:
    """Both sets of labels, for the same rows."""
    classes = len(second.states)
    pairs = first.row_class.astype(np.int64) * classes + second.row_class
    distinct, row_class = np.unique(pairs, return_inverse=True)
    labels = first.labels + second.labels
    _refuse_too_many(len(distinct), len(labels))
    states = np.hstack([first.states[distinct // classes], second.states[distinct % classes]])
    absent = "" if labels else "; ".join(filter(None, [first.absent, second.absent]))
    return Labels(labels, row_class.astype(np.int32), states, absent)


def _column_labels(column: pd.Series, train_rows: np.ndarray, min_sequences: int) -> Labels:
    codes, spellings = column.factorize()
    spelt = [" ".join(str(spelling).split()) for spelling in spellings]
    value_of, values = pd.Series([*map(_folded, spelt), None], dtype=object).factorize(sort=True)
    value = value_of[codes]  # -1 where missing
    counts = np.bincount(value[train_rows] + 1, minlength=len(values) + 1)[1:]
    kept = np.flatnonzero((counts >= min_sequences) & (counts < counts.sum()))
    _refuse_too_many(len(kept) + 2, len(kept))

    # Each value goes by its commonest spelling.
    by_use = np.argsort(np.bincount(codes + 1, minlength=len(spelt) + 1)[1:], kind="stable")
    names = {value_of[at]: spelt[at] for at in by_use}
    source = f"{TAXA} (table)" if column.name == TAXA else str(column.name)
    labels = [Label(source, values[at], names[at], 1, source) for at in kept]

    # One class for each label, then one for the rarer values and one for missing cells.
    class_of = np.full(len(values) + 1, len(kept), np.int32)
    class_of[kept], class_of[-1] = np.arange(len(kept)), len(kept) + 1
    states = np.full((len(kept) + 2, len(kept)), NO, np.int8)
    np.fill_diagonal(states[: len(kept)], YES)
    states[-1] = UNKNOWN
    return Labels(labels, class_of[value], states)


def _refuse_too_many(classes: int, labels: int) -> None:
    if classes * labels > MAX_STATES:
        raise UserError(
            f"the label table gives {labels:,} labels in {classes:,} combinations, too many to "
            "score; remove columns from it, or raise labels.min_sequences"
        )


def _folded(text: str) -> str | None:
    """One spelling for a value. pandas writes 9606 as 9606.0 in a column that has gaps."""
    folded = " ".join(unicodedata.normalize("NFKC", text).split()).casefold()
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", folded) or None


def _aliases(name: str) -> Iterator[str]:
    """What a table may call this id, the most specific first."""
    yield name
    yield (whole := ID_RANGE.sub("", name.strip()))
    if uniprot := _UNIPROT.fullmatch(whole):
        yield from uniprot.groups()
    elif versioned := _VERSIONED.fullmatch(whole):
        yield versioned[1]


def _names_an_id(text: str, names: Sequence[str]) -> bool:
    text = text.lower()
    return any(text in _aliases(name) for name in map(str.lower, names) if text in name)


def _match(names: Sequence[str], keys: Cells) -> np.ndarray:
    """The level of `keys` for each name, or -1. Case is ignored if that leaves one candidate."""
    levels = [key.removeprefix(">") for key in keys.levels.to_pylist()]
    exact = {key: at for at, key in enumerate(levels) if key}
    loose: dict[str, int] = {}
    for key, at in exact.items():
        for alias in {
            _folded(key) or key,
            key.lower(),
            *(() if ID_RANGE.search(key) else _aliases(key.lower())),
        }:
            loose[alias] = -1 if alias in loose else at
    # A key that is one row's exact id does not also stand for another row.
    taken = {exact[name] for name in names if name in exact}

    def level(name: str) -> int:
        for alias in _aliases(name):
            if alias in exact:
                return exact[alias]
        for alias in _aliases(name.lower()):
            at = loose.get(alias, -1)
            if at >= 0 and at not in taken and not _other_version(name, levels[at]):
                return at
        return -1

    return np.fromiter(map(level, names), np.int64, len(names))


def _other_version(name: str, key: str) -> bool:
    """Whether these are X.1 and X.2, which may as well be two isolates."""
    whole = ID_RANGE.sub("", name)
    return all(map(_VERSIONED.fullmatch, (whole, key))) and whole.lower() != key.lower()


def _key_column(table: Table, columns: Sequence[Cells], names: Sequence[str]) -> int:
    """The column that holds the most ids; the first, if several do equally well."""
    probes = names[:: max(1, len(names) // _PROBES)]
    aliases = {alias for name in probes for alias in _aliases(name)}
    hits = [int(cells.among(aliases).sum()) for cells in columns]
    # An index that pandas or R added may match numeric ids as well as the real key does.
    named = [bool(hit) and is_id_name(name) for hit, name in zip(hits, table.names, strict=True)]
    return max(range(len(hits)), key=lambda at: (hits[at], named[at]))


def _level_by_key(path: Path, cells: Cells, keys: Cells, used: np.ndarray) -> np.ndarray:
    """The level of `cells` that each used key has, or -1. A repeated key must agree with itself."""
    rows = np.flatnonzero(~cells.blank[cells.codes] & used[keys.codes])
    key, code = keys.codes[rows], cells.codes[rows]
    level = np.full(len(keys.levels), -1)
    level[key] = code
    for at in np.flatnonzero(level[key] != code):
        one, other = cells.levels[code[at]].as_py(), cells.levels[level[key[at]]].as_py()
        if _folded(one) != _folded(other):
            raise UserError(
                f"{path}: '{keys.levels[key[at]].as_py()}' has both '{one}' and '{other}' in "
                f"column '{cells.name}'; keep one row for each id"
            )
    return level
