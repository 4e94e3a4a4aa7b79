"""Numbering an alignment's columns by the residues of one of its sequences."""

import difflib

import numpy as np
import pandas as pd

from repae.data.headers import ID_RANGE
from repae.data.match_columns import survey
from repae.data.sequence_files import SequenceFile, first_word
from repae.errors import UserError

_MOST_SUGGESTIONS = 5000


def reference_numbering(file: SequenceFile, wanted: str) -> pd.DataFrame:
    """The `residue` and `position` of sequence `id` at each match `column` that it fills."""
    name, text = _find(file, wanted.strip().removeprefix(">"))
    letters = pd.Series(list(text))
    is_residue = letters.str.isalpha()
    count, span = int(is_residue.sum()), ID_RANGE.search(name)
    start, end = map(int, span.groups()) if span else (1, count)
    if not count:
        raise UserError(f"{file.path}: reference '{name}' is all gaps; name another sequence")
    if end - start + 1 != count:
        raise UserError(
            f"{file.path}: reference '{name}' has {count} residues, which does not fit its range, "
            "so they cannot be numbered; give an alignment that keeps its inserts (Stockholm, A2M "
            "or A3M), or name another sequence"
        )
    table = pd.DataFrame(
        {"residue": letters.str.upper(), "position": start - 1 + is_residue.cumsum()}
    )
    layout = survey(file)
    # The rows of an A3M file differ in width, so its match columns are counted off.
    places = layout.marked if layout.width else np.flatnonzero(~letters.str.match("[a-z.]"))
    table = table.iloc[places].assign(id=name, column=layout.marked + 1)
    return table.loc[is_residue, ["id", "column", "residue", "position"]]


def _find(file: SequenceFile, wanted: str) -> tuple[str, str]:
    """The row with this id; else the only one with it in any case, without a range, or in a|b."""
    folded, loose = wanted.casefold(), {}
    alike: list[str] = []
    for header, text in file.rows():
        name = first_word(header)
        whole = ID_RANGE.sub("", name).casefold()
        if name == wanted:
            return name, text
        if folded in (name.casefold(), whole, *whole.split("|")):
            loose[name] = text
        elif len(alike) < _MOST_SUGGESTIONS and name[:2].casefold() == folded[:2]:
            alike.append(name)
    if len(loose) == 1:
        return loose.popitem()
    if loose:
        raise UserError(
            f"{file.path}: reference '{wanted}' fits {len(loose)} sequences; "
            f"give one in full, such as '{next(iter(loose))}'"
        )
    nearest = difflib.get_close_matches(wanted, alike, n=1)
    advice = f"did you mean '{nearest[0]}'?" if nearest else "give an id as the alignment writes it"
    raise UserError(f"{file.path}: reference '{wanted}' is not among its sequences; {advice}")
