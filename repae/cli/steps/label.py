"""Label a family's or a matrix's rows, and describe the data set."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
from typer import Option

from repae.config.datasets import LabelLimits
from repae.data import taxids as taxid_sources
from repae.data.label_tables import combine, read_keyed, table_labels
from repae.data.labels import NO, UNKNOWN, YES, Labels
from repae.data.rows import Rows
from repae.data.split import PARTS, Split
from repae.data.taxids import NO_TAXID
from repae.data.taxon_labels import Placement, no_labels, taxon_labels
from repae.data.taxonomy import Taxonomy
from repae.files import read_tsv, write_json, write_tsv
from repae.progress import log

# An input that a data set lacks is passed as empty text.
OptionalPath = Annotated[str, Option()]


def main(
    rows: Annotated[Path, Option()],
    names: Annotated[Path, Option()],
    split: Annotated[Path, Option()],
    labels: Annotated[Path, Option()],
    table: Annotated[Path, Option()],
    sequences: Annotated[Path, Option()],
    dataset: Annotated[Path, Option()],
    limits: Annotated[str, Option(help="LabelLimits, as JSON.")] = "{}",
    database: OptionalPath = "",
    speclist: OptionalPath = "",
    looked_up: OptionalPath = "",
    user_taxids: OptionalPath = "",
    user_labels: OptionalPath = "",
) -> None:
    data, parts = Rows.load(rows), Split.load(split)
    named = taxid_sources.read_names(names)
    least = LabelLimits.model_validate_json(limits)
    count, train_rows = len(named), parts.rows("train")

    coverage: dict[str, Any] = {}
    if data.kind == "protein":
        offered = taxid_sources.stated_taxids(named, user_taxids)
        unused: dict[str, int] = {}
        if looked_up:
            from_uniprot, unused = _looked_up_taxids(named, offered, looked_up, database)
            offered |= from_uniprot
        codes = taxid_sources.read_speclist(Path(speclist)) if speclist else {}
        offered["from_species_code"] = taxid_sources.species_taxids(named["species"], codes)
        given, by_source = taxid_sources.first_given(offered)
        found, taxids, coverage = _by_taxonomy(given, database, speclist, train_rows, least)
        coverage["taxids"] = {**by_source, **coverage["taxids"], **unused}
    else:
        taxids = np.full(count, NO_TAXID)
        found = no_labels(count, "" if user_labels else "no `labels:` table was given")
    if user_labels:
        frame = read_keyed(Path(user_labels), named["id"].tolist())
        found = combine(found, table_labels(frame, train_rows, least.min_sequences))

    labelled = int((found.states != UNKNOWN).any(1)[found.row_class].sum())
    found.save(labels)
    write_tsv(table, _label_table(found, parts))
    listed = {
        "id": named["id"],
        "split": pd.Categorical.from_codes(parts.part, list(PARTS)),
        "taxid": pd.arrays.IntegerArray(taxids, taxids == NO_TAXID),
    }
    write_tsv(sequences, pd.DataFrame(listed))
    summary = {
        "source": data.source,
        "sequences": count,
        "columns": len(data.columns),
        "mapped": labelled,
        "labels": len(found.labels),
        "labelled": labelled,
        "labels_absent": found.absent,
        "split": parts.sizes(),
        "groups": int(parts.group.max()) + 1,
        **coverage,
    }
    left_out = {*summary, "coding"}  # the coding names every column, and has a table of its own
    write_json(dataset, summary | {k: v for k, v in data.facts.items() if k not in left_out})
    if found.labels:
        log.info("%s: %d labels, on %d of %d rows", data.source, len(found.labels), labelled, count)
    else:
        log.warning("%s: no labels: %s", data.source, found.absent)


def _looked_up_taxids(
    named: pd.DataFrame, stated: dict[str, np.ndarray], looked_up: str, database: str
) -> tuple[dict[str, np.ndarray], dict[str, int]]:
    """Each row's taxid from UniProt and from UniParc, and the rows that they could not serve."""
    answers = read_tsv(Path(looked_up), text=("accession", "source")).set_index("accession")
    known = Taxonomy(Path(database)).lineages(answers["taxid"].unique().tolist())
    wanted = taxid_sources.wanted_accessions(named, stated)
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
    given: np.ndarray, database: str, speclist: str, train_rows: np.ndarray, least: LabelLimits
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
        found = taxon_labels(placement, taxonomy, train_rows, least.max_depth, least.min_sequences)
    else:
        found = no_labels(len(given), "the taxdump has none of the taxids; give a newer one")
    return found, current, {"mapped": int(mapped.sum()), "taxids": counts}


def _label_table(found: Labels, parts: Split) -> pd.DataFrame:
    """Each label with its rows in each part, and the rows that are not, or may be, its own."""
    table = pd.DataFrame(
        map(vars, found.labels), columns=["source", "key", "name", "depth", "task"]
    )

    def rows_in(state: int, row_class: np.ndarray) -> np.ndarray:
        sizes = np.bincount(row_class, minlength=len(found.states))
        return np.einsum("c,cl->l", sizes, found.states == state)

    for part in PARTS:
        table[part] = rows_in(YES, found.row_class[parts.rows(part)])
    return table.assign(
        negative=rows_in(NO, found.row_class), unknown=rows_in(UNKNOWN, found.row_class)
    )
