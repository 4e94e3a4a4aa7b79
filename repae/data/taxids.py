"""Finding each sequence's taxid."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from repae.data.compressed import open_text
from repae.data.label_tables import read_keyed
from repae.errors import UserError
from repae.files import read_tsv

NO_TAXID = 0

_SPECIES_LINE = re.compile(r"([A-Z0-9]{3,5})\s+[A-Z]\s+(\d+): N=")
_TAXID_HEADER = re.compile(r"(ncbi)?(taxid|taxonid|taxonomyid|organismid|ox)")
# pandas writes 562.0 in a column that has gaps. But 562.000 may be 562 thousand.
_TYPED_TAXID = re.compile(r"(?!\d{1,3}[.,]000$)\d{1,9}([.,]0*)?", re.ASCII)


def read_names(path: Path) -> pd.DataFrame:
    """What `prepare` found in each row's header."""
    return read_tsv(path, text=("id", "taxid", "species", "accession"))


def stated_taxids(named: pd.DataFrame, user_table: str) -> dict[str, np.ndarray]:
    """Each row's taxid by the user's table, if there is one, and by its header."""
    from_table = np.full(len(named), NO_TAXID)
    if user_table:
        frame = read_keyed(Path(user_table), named["id"].tolist())
        from_table = table_taxids(frame, named["id"], Path(user_table))
    return {"from_table": from_table, "from_header": as_taxids(named["taxid"])}


def wanted_accessions(named: pd.DataFrame, stated: Mapping[str, np.ndarray]) -> pd.Series:
    """The accession to look up for each row; NaN if it has none, or has its taxid already."""
    taxids, _ = first_given(stated)
    return named["accession"].where((taxids == NO_TAXID) & (named["accession"] != ""))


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
    wrong = ~np.array([not cell or bool(_TYPED_TAXID.fullmatch(cell)) for cell in cells])
    if wrong.any():
        row = wrong.argmax()
        raise UserError(
            f"{path}: the taxid of '{ids.iloc[row]}' is '{cells.iloc[row]}'; give NCBI's number "
            "in plain digits, such as 9606, or leave the cell empty"
        )
    return as_taxids(cells.str.replace(",", "."))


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
