"""`repae embed`: the codes of new rows under a stored model."""

from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from repae.autoencoder.model import Autoencoder, load_models
from repae.errors import UserError
from repae.files import atomic, defuse

_ROWS_AT_ONCE = 8192
_DECIMALS = 5


def embed_file(model_path: Path, file: Path, output: Path, record: str | None) -> None:
    model = load_models(model_path)[0]
    if model.diverged:
        raise UserError(f"{model_path}: its training diverged; lower `learning_rate` and retrain")
    if output.resolve() in (file.resolve(), model_path.resolve()):
        raise UserError(f"{output}: is an input too; give another file after -o")
    batches = _read(model, file, record)
    with atomic(output) as scratch, scratch.open("wb") as stream:
        header = ["id", *(f"unit_{unit}" for unit in range(model.units))]
        stream.write(("\t".join(header) + "\n").encode())
        for ids, values in batches:
            for start in range(0, len(ids), _ROWS_AT_ONCE):
                part = slice(start, start + _ROWS_AT_ONCE)
                _write_rows(stream, header, ids[part], model.encode(values[part]))


def _read(
    model: Autoencoder, file: Path, record: str | None
) -> Iterable[tuple[list[str], np.ndarray]]:
    columns, facts = model.about["columns"], model.about["facts"]
    if model.kind == "protein":
        from repae.data.alignments import stream_alignment

        return stream_alignment(file, columns, facts, record)
    from repae.data.matrices import read_matrix_like

    matrix = read_matrix_like(file, facts.get("coding", {"columns": columns, "rules": {}}))
    return [(matrix.ids, matrix.rows.values)]


def _write_rows(stream: BinaryIO, header: list[str], ids: list[str], codes: np.ndarray) -> None:
    names = defuse(pd.Series(ids))
    quoting = "needed" if names.str.contains(r'["\t\r\n]').any() else "none"
    table = pa.table([pa.array(names), *np.ascontiguousarray(codes.round(_DECIMALS).T)], header)
    options = csv.WriteOptions(include_header=False, delimiter="\t", quoting_style=quoting)
    csv.write_csv(table, stream, options)
