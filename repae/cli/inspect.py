"""`repae inspect`: what an alignment or a table holds."""

import json
import re
from pathlib import Path
from typing import Any

from repae.data.sequence_files import holds_sequences
from repae.errors import UserError, few


def inspect_file(file: Path, as_json: bool, record: str | None) -> None:
    if file.suffix in (".yaml", ".yml"):
        raise UserError(f"{file}: to check a config, run `repae run -n --configfile {file}`")
    if record is not None or holds_sequences(file):
        facts = _describe_alignment(file, record)
    else:
        from repae.data.traits import describe_table

        facts = describe_table(file)
    if as_json:
        print(json.dumps(facts, indent=2))
        return
    width = max(map(len, facts))
    for key, value in facts.items():
        if key == "coding":
            _print_coding(value)
        else:
            print(f"{key.replace('_', ' '):{width}}  {_in_words(value)}")


def _describe_alignment(file: Path, record: str | None) -> dict[str, Any]:
    from repae.data.alignments import read_alignment
    from repae.data.headers import parse_headers
    from repae.data.redundancy import identical_rows

    alignment = read_alignment(file, record)
    rows, headers = alignment.rows, parse_headers(alignment.headers)
    return {
        "kind": "alignment",
        "sequences": len(rows.values),
        "columns": len(rows.columns),
        "distinct": len(identical_rows(rows.values)[0]),
        **rows.facts,
        "headers_with": {key: sum(map(bool, headers[key])) for key in headers if key != "id"},
    }


def _print_coding(entries: list[dict[str, Any]]) -> None:
    """The advice for unclear columns is much the same for each, so only the first is in full."""
    from repae.data.binarise import FOR_ALL_COLUMNS

    unclear = [entry for entry in entries if entry["role"] == "ambiguous"]
    advice = unclear[0]["reason"] if unclear else ""
    for entry in unclear:
        reason = entry["reason"].removeprefix(f"column '{entry['column']}' ")
        entry["reason"] = re.split(", so |; ", reason)[0]
    print(f"\n{_as_table(entries)}")
    if advice:
        print("\nAn ambiguous column needs a setting in the config, unless this is a label table.")
        print(f"For one: {advice}.")
        if len(unclear) > 1:
            print(f"{FOR_ALL_COLUMNS}.")


def _as_table(entries: list[dict[str, Any]], most: int = 100, widest: int = 32) -> str:
    """Counts are set right and text left. A long cell pushes only its own row along."""
    columns = []
    for key in entries[0]:
        values = [entry[key] for entry in entries[:most]]
        if any(value not in (None, "") for value in values):
            cells = [key, *("" if value is None else str(value) for value in values)]
            width = max(len(cell) for cell in cells if len(cell) <= widest)
            pad = str.rjust if any(isinstance(value, int) for value in values) else str.ljust
            columns.append([pad(cell, width) for cell in cells])
    lines = ["  ".join(cells).rstrip() for cells in zip(*columns, strict=True)]
    if len(entries) > most:
        lines.append(f"and {len(entries) - most:,} more, which --json lists")
    return "\n".join(lines)


def _in_words(value: Any) -> str:
    if isinstance(value, dict):
        value = [f"{key}: {_in_words(item)}" for key, item in value.items()]
    if not isinstance(value, list):
        return str(value)
    return few(list(map(_in_words, value)), 12) or "none"
