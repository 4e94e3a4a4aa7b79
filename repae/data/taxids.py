"""Finding each sequence's taxid."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from repae.data.compressed import open_text
from repae.errors import UserError

NO_TAXID = 0

_SPECIES_LINE = re.compile(r"([A-Z0-9]{3,5})\s+[A-Z]\s+(\d+): N=")
_TAXID_HEADER = re.compile(r"(ncbi)?(taxid|taxonid|taxonomyid|organismid|ox)")


def read_speclist(path: Path) -> dict[str, int]:
    """UniProt's species codes. Those that start with 9 stand for a whole clade."""
    with open_text(path) as text:
        codes = {found[1]: int(found[2]) for found in map(_SPECIES_LINE.match, text) if found}
    if not codes:
        raise UserError(
            f"{path}: has no line like 'ECOLI B   83333: N=...'; give UniProt's speclist.txt"
        )
    return codes


def table_taxids(table: pd.DataFrame, ids: pd.Series, path: Path) -> np.ndarray:
    """The taxids in a user's table, which has one row for each of `ids`."""
    named = [c for c in table if _TAXID_HEADER.fullmatch(re.sub(r"[\W_]", "", str(c).lower()))]
    candidates = named or list(table)
    if len(candidates) != 1:
        raise UserError(f"{path}: cannot tell which column holds the taxids; name just one 'taxid'")
    cells = table[candidates[0]].astype("string").fillna("")
    wrong = ~cells.str.fullmatch(r"(\d{1,9}(\.0*)?)?").to_numpy(bool)
    if wrong.any():
        row = wrong.argmax()
        raise UserError(
            f"{path}: the taxid of '{ids.iloc[row]}' is '{cells.iloc[row]}'; give NCBI's number, "
            "or leave the cell empty"
        )
    return as_taxids(cells)


def as_taxids(cells: pd.Series) -> np.ndarray:
    return cells.replace("", str(NO_TAXID)).astype(float).to_numpy(np.int64)


def species_taxids(species: pd.Series, codes: Mapping[str, int]) -> np.ndarray:
    return species.map(codes).fillna(NO_TAXID).to_numpy(np.int64)


def first_given(sources: Mapping[str, np.ndarray]) -> tuple[np.ndarray, dict[str, int]]:
    """Each row's taxid from the first source that has one, and the rows each source gave."""
    taxids = np.full_like(next(iter(sources.values())), NO_TAXID)
    counts = {}
    for name, offered in sources.items():
        taken = (taxids == NO_TAXID) & (offered != NO_TAXID)
        taxids[taken] = offered[taken]
        counts[name] = int(taken.sum())
    return taxids, counts
