"""`repae inspect`: what an alignment or a table holds."""

import json
from pathlib import Path
from typing import Any

from repae.data.sequence_files import holds_sequences


def inspect_file(file: Path, as_json: bool, record: str | None) -> None:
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
        if isinstance(value, list) and value and isinstance(value[0], dict):
            print(f"\n{_as_table(value)}\n")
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


def _as_table(entries: list[dict[str, Any]], most: int = 100) -> str:
    import pandas as pd

    return pd.DataFrame(entries).to_string(index=False, max_rows=most)


def _in_words(value: Any, most: int = 12) -> str:
    if isinstance(value, dict):
        value = [f"{key}: {_in_words(item)}" for key, item in value.items()]
    if not isinstance(value, list):
        return str(value)
    rest = f" and {len(value) - most} more" if len(value) > most else ""
    return (", ".join(map(_in_words, value[:most])) or "none") + rest
