"""Writing results: atomically, and so that users' text stays text."""

import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

# A spreadsheet runs a cell that starts with one of these as a formula, unless a quote comes first.
# Text that already has quotes there gets one more, so that reading can take exactly one off.
_FORMULA = r"'*[=+\-@\t\r]"
_PLAIN_NUMBER = r"[+-]?\d+(\.\d+)?"


def user_path(path: str | os.PathLike[str]) -> Path:
    """Expand `~` as a shell does. `Path.expanduser` would raise for a slip such as `~data/x`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path, with the same suffix, that becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{secrets.token_hex(4)}.{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_json(path: Path, content: Any) -> None:
    with atomic(path) as scratch:
        scratch.write_text(json.dumps(content, indent=2, allow_nan=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def defuse(cells: "pd.Series") -> "pd.Series":
    """Quote the text cells that a spreadsheet would run as formulas."""
    text = cells.astype("string")
    risky = (text.str.match(_FORMULA) & ~text.str.fullmatch(_PLAIN_NUMBER)).fillna(False)
    return cells.astype(object).mask(risky, "'" + text) if risky.any() else cells


def write_tsv(path: Path, table: "pd.DataFrame") -> None:
    """Write a table without its index. A missing value is an empty cell."""
    with atomic(path) as scratch:
        to_tsv(scratch, table)


def to_tsv(target: Path | IO[bytes], table: "pd.DataFrame", with_header: bool = True) -> None:
    safe = table.copy()
    for column in table.select_dtypes(exclude=["number", "bool"]):
        safe[column] = defuse(table[column])
    header = with_header and list(defuse(table.columns.to_series()))
    safe.to_csv(target, sep="\t", index=False, header=header, float_format="%.6g")


def read_tsv(path: Path, text: tuple[str, ...] = ()) -> "pd.DataFrame":
    """Read what `write_tsv` wrote. `text` names the columns that hold users' text."""
    import pandas as pd

    table = pd.read_csv(
        path,
        sep="\t",
        dtype=dict.fromkeys(text, str),
        keep_default_na=False,
        na_values=[""],
        skip_blank_lines=False,
    )
    for column in table.columns.intersection(text):
        table[column] = table[column].fillna("").str.replace(f"^'({_FORMULA})", r"\1", regex=True)
    return table
