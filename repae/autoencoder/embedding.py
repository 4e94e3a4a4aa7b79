"""The codes of rows that a model has not seen, for `repae embed` and the Python API alike."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch

from repae.autoencoder.model import Autoencoder, load_models
from repae.data.matrices import BinaryMatrix, pick_columns, read_by_position, read_matrix_like
from repae.data.placing import STRANGER, Placer
from repae.data.rows import MISSING
from repae.data.sequence_files import SequenceFile, holds_sequences, open_sequences
from repae.errors import UserError
from repae.progress import log

_ROWS_AT_ONCE = 4096
_ROWS_IN_CACHE = 256  # with more, the replicas' shares spill, and encoding takes twice as long


class Embedded(NamedTuple):
    codes: np.ndarray  # (rows, H); NaN for a row that the model can say nothing about
    matches: pd.DataFrame  # each row's `id`, and how it was read


def load_usable(path: Path) -> list[Autoencoder]:
    """The models of a file, the main one first."""
    if path.is_dir():
        raise UserError(f"{path}: is a folder; give its r-ae.safetensors or s-ae.safetensors")
    try:
        models = load_models(path)
    except (KeyError, TypeError) as error:
        raise UserError(f"{path}: damaged; copy it again") from error
    if models[0].diverged:
        raise UserError(f"{path}: its training diverged; lower `learning_rate` and train again")
    if models[0].kind == "protein" and not models[0].about.get("profile"):
        raise UserError(f"{path}: carries no profile of its family; train it again")
    return models


def unit_names(model: Autoencoder) -> list[str]:
    return [f"unit_{unit}" for unit in range(model.units)]


def embed_sequences(
    model: Autoencoder,
    source: Path | SequenceFile,
    record: str | None = None,
    aligned: bool | None = None,
    all_domains: bool = False,
) -> Iterator[Embedded]:
    file = open_sequences(source, record) if isinstance(source, Path) else source
    placer = Placer(model.about, all_domains, torch.get_num_threads())
    for values, matches in placer.place(file, aligned):
        yield _encoded(model, values, matches, matches.status.to_numpy() == STRANGER)


def embed_table(
    model: Autoencoder, source: Path | pd.DataFrame | BinaryMatrix
) -> Iterator[Embedded]:
    """A table is coded as the model's own was, unless it is a matrix already."""
    columns, coding = model.about["columns"], model.about["facts"].get("coding")
    if isinstance(source, BinaryMatrix):
        matrix = source
    elif isinstance(source, Path) and holds_sequences(source):
        raise UserError(f"{source}: holds sequences, but this model reads a 0/1 table")
    else:
        matrix = read_matrix_like(source, coding) if coding else read_by_position(source, columns)
    rows, empty = matrix.rows, 0
    for start in range(0, len(matrix.ids), _ROWS_AT_ONCE):
        part = slice(start, start + _ROWS_AT_ONCE)
        values = pick_columns(rows.values[part], rows.columns, columns, rows.source)
        coverage = (values != MISSING).mean(1)
        empty += int((coverage == 0).sum())
        matches = pd.DataFrame({"id": matrix.ids[part], "coverage": coverage})
        yield _encoded(model, values, matches, coverage == 0)
    if empty:
        log.warning("%s: %d rows hold no value, so their codes are left empty", rows.source, empty)


def _encoded(
    model: Autoencoder, values: np.ndarray, matches: pd.DataFrame, unknown: np.ndarray
) -> Embedded:
    parts = np.array_split(values, -(-len(values) // _ROWS_IN_CACHE))
    codes = np.concatenate([model.encode(part) for part in parts])
    codes[unknown] = np.nan
    return Embedded(codes, matches)
