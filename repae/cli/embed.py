"""`repae embed`: the codes of new rows under a stored model."""

import re
from contextlib import ExitStack
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute
from xopen import xopen

from repae.autoencoder.embedding import embed_sequences, embed_table, load_usable, unit_names
from repae.errors import UserError
from repae.files import atomic, defuse, to_tsv


def embed_file(
    model_path: Path,
    file: Path,
    output: Path,
    matches: Path | None,
    record: str | None,
    aligned: bool | None,
    all_domains: bool,
) -> None:
    _check_outputs([model_path, file], [output, matches] if matches else [output])
    model = load_usable(model_path)[0]
    if model.kind == "protein":
        batches = embed_sequences(model, file, record, aligned, all_domains)
    elif record is None and aligned is None and not all_domains:
        batches = embed_table(model, file)
    else:
        raise UserError(f"{model_path}: reads a 0/1 table; leave out the options for sequences")
    with ExitStack() as stack:
        codes = _writing(stack, output)
        details = _writing(stack, matches) if matches else None
        codes.write("\t".join(["id", *unit_names(model)]).encode() + b"\n")
        for number, batch in enumerate(batches):
            codes.write(_lines(batch.matches.id, batch.codes))
            if details:
                to_tsv(details, batch.matches, with_header=not number)


def _check_outputs(inputs: list[Path], outputs: list[Path]) -> None:
    for number, output in enumerate(outputs):
        for other in [*inputs, *outputs[:number]]:
            exist = output.exists() and other.exists()
            if output.samefile(other) if exist else output.resolve() == other.resolve():
                raise UserError(f"{output}: writing it would replace {other}; choose another name")
        if {".csv", ".xlsx", ".xls", ".parquet"} & {s.lower() for s in output.suffixes[-2:]}:
            raise UserError(f"{output}: the table is tab-separated text; end its name in .tsv")
        if output.exists() and not output.is_file():
            raise UserError(f"{output}: is not a regular file; give a name such as codes.tsv")


def _writing(stack: ExitStack, path: Path) -> IO[bytes]:
    """Compressed if its suffix says so, and in place only once all is written."""
    return stack.enter_context(xopen(stack.enter_context(atomic(path)), "wb", threads=0))


def _lines(ids: pd.Series, codes: np.ndarray) -> bytes:
    """Rows of the table. Codes are mostly 0, so only the other cells are formatted one by one."""
    written = codes != 0
    written[:, -1] = True
    places = np.flatnonzero(written)
    zeros = compute.binary_repeat("\t0", np.diff(places, prepend=-1) - 1)
    numbers = pa.array(codes.take(places), from_pandas=True).cast(pa.string()).fill_null("")
    cells = compute.binary_join_element_wise(zeros, numbers, "\t")
    rows = pa.ListArray.from_arrays(np.r_[0, written.sum(1).cumsum()], cells)
    pairs = zip(defuse(ids), compute.binary_join(rows, "").to_pylist(), strict=True)
    return "".join(f"{_quoted(name)}{row}\n" for name, row in pairs).encode()


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"' if re.search('["\t\r\n]', cell) else cell
