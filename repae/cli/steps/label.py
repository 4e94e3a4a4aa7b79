"""Label a family's or a matrix's rows, and describe the data set."""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
from typer import Option

from repae.config.datasets import LabelLimits
from repae.data.family_labels import label_family
from repae.data.label_tables import combine, read_keyed, table_labels
from repae.data.labels import NO, UNKNOWN, YES, Labels
from repae.data.rows import Rows
from repae.data.split import PARTS, Split
from repae.data.taxids import NO_TAXID, read_names
from repae.data.taxon_labels import no_labels
from repae.files import write_json, write_tsv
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
    named = read_names(names)
    least = LabelLimits.model_validate_json(limits)
    count, train_rows = len(named), parts.rows("train")

    coverage: dict[str, Any] = {}
    if data.kind == "protein":
        found, taxids, coverage = label_family(
            named,
            train_rows,
            (least.max_depth, least.min_sequences),
            database=database,
            speclist=speclist,
            looked_up=looked_up,
            user_taxids=user_taxids,
        )
    else:
        taxids = np.full(count, NO_TAXID)
        found = no_labels(count, "" if user_labels else "no `labels:` table was given")
    if user_labels:
        frame = read_keyed(Path(user_labels), named["id"].tolist())
        found = combine(found, table_labels(frame, train_rows, least.min_sequences))

    labelled = int(found.known.sum())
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
