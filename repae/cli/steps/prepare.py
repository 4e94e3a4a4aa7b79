"""Reduce a family's alignment to its match columns, and build their profile HMM."""

from pathlib import Path
from typing import Annotated

import pandas as pd
from typer import Option

from repae.config.datasets import AlignmentReading
from repae.data.alignments import read_alignment
from repae.data.headers import parse_headers
from repae.data.profile import with_profile
from repae.files import write_tsv
from repae.progress import log


def main(
    alignment: Annotated[Path, Option()],
    rows: Annotated[Path, Option()],
    names: Annotated[Path, Option()],
    reading: Annotated[str, Option(help="AlignmentReading, as JSON.")] = "{}",
) -> None:
    settings = AlignmentReading.model_validate_json(reading)
    found = read_alignment(alignment, settings.record, settings.max_gap_fraction)
    with_profile(found).save(rows)
    write_tsv(names, pd.DataFrame(parse_headers(found.headers)))
    log.info(
        "%s: %d sequences, %d of %d columns kept, %d residues recoded",
        alignment,
        *found.rows.values.shape,
        found.rows.facts["raw_width"],
        sum(found.rows.facts["recoded"].values()),
    )
