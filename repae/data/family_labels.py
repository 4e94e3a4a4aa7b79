"""From a family's headers to its taxon labels, counting what each source of taxids gave."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from repae.data.labels import Labels
from repae.data.taxids import (
    NO_TAXID,
    first_given,
    read_speclist,
    species_taxids,
    stated_taxids,
    wanted_accessions,
)
from repae.data.taxon_labels import Placement, no_labels, taxon_labels
from repae.data.taxonomy import Taxonomy
from repae.files import read_tsv


def label_family(
    named: pd.DataFrame,
    train_rows: np.ndarray,
    limits: tuple[int, int],
    *,
    database: str,
    speclist: str,
    looked_up: str,
    user_taxids: str,
) -> tuple[Labels, np.ndarray, dict[str, Any]]:
    """The labels, each row's taxid, and the coverage. A file that is lacking is empty text.

    `limits` are the greatest depth and the fewest training rows of a label.
    """
    offered = stated_taxids(named, user_taxids)
    unused: dict[str, int] = {}
    if looked_up:
        from_uniprot, unused = _looked_up_taxids(named, offered, looked_up, database)
        offered |= from_uniprot
    codes = read_speclist(Path(speclist)) if speclist else {}
    offered["from_species_code"] = species_taxids(named["species"], codes)
    given, by_source = first_given(offered)
    found, taxids, coverage = _by_taxonomy(given, database, speclist, train_rows, limits)
    coverage["taxids"] = {**by_source, **coverage["taxids"], **unused}
    return found, taxids, coverage


def _looked_up_taxids(
    named: pd.DataFrame, stated: dict[str, np.ndarray], looked_up: str, database: str
) -> tuple[dict[str, np.ndarray], dict[str, int]]:
    """Each row's taxid from UniProt and from UniParc, and the rows that they could not serve."""
    answers = read_tsv(Path(looked_up), text=("accession", "source")).set_index("accession")
    known = Taxonomy(Path(database)).lineages(answers["taxid"].unique().tolist())
    wanted = wanted_accessions(named, stated)
    source = wanted.map(answers["source"]).to_numpy(object)
    taxids = wanted.map(answers["taxid"]).fillna(NO_TAXID).to_numpy(np.int64)
    # UniProt is often newer than a dated taxdump; the species code may still place such a row.
    usable = np.isin(taxids, list(known))
    offered = {
        f"from_{name}": np.where(usable & (source == name), taxids, NO_TAXID)
        for name in ("uniprot", "uniparc")
    }
    return offered, {
        "looked_up_but_unknown": int((~usable & (taxids != NO_TAXID)).sum()),
        "not_looked_up": int((wanted.notna() & ~wanted.isin(answers.index)).sum()),
    }


def _by_taxonomy(
    given: np.ndarray, database: str, speclist: str, train_rows: np.ndarray, limits: tuple[int, int]
) -> tuple[Labels, np.ndarray, dict[str, Any]]:
    """The labels, each row's current taxid, and how many rows the taxonomy covers."""
    has_taxid = given != NO_TAXID
    counts = {"none": int((~has_taxid).sum()), "merged": 0, "unknown": 0}
    if not database or not has_taxid.any():
        if not database:
            why = "there is no taxonomy; set `taxonomy: taxdump` to NCBI's taxdump.tar.gz"
        else:
            remedy = "a `taxids:` table" + ("" if speclist else ", or set `taxonomy: speclist`")
            why = f"no sequence has a taxid or a listed species code; give {remedy}"
        return no_labels(len(given), why), given, {"mapped": 0, "taxids": counts}

    taxonomy = Taxonomy(Path(database))
    placement = Placement.of(given, taxonomy)
    current = placement.taxids
    mapped = current != NO_TAXID
    counts["merged"] = int((mapped & (current != given)).sum())
    counts["unknown"] = int((has_taxid & ~mapped).sum())
    if mapped.any():
        found = taxon_labels(placement, taxonomy, train_rows, *limits)
    else:
        found = no_labels(len(given), "the taxdump has none of the taxids; give a newer one")
    return found, current, {"mapped": int(mapped.sum()), "taxids": counts}
