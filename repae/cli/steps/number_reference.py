"""Number a family's columns by its reference sequence."""

from pathlib import Path
from typing import Annotated

from typer import Option

from repae.config.datasets import AlignmentReading
from repae.data.reference import reference_numbering
from repae.data.sequence_files import open_sequences
from repae.files import write_tsv


def main(
    alignment: Annotated[Path, Option()],
    reference: Annotated[str, Option(help="The id of one of its sequences.")],
    numbering: Annotated[Path, Option()],
    reading: Annotated[str, Option(help="AlignmentReading, as JSON.")] = "{}",
) -> None:
    file = open_sequences(alignment, AlignmentReading.model_validate_json(reading).record)
    write_tsv(numbering, reference_numbering(file, reference))
