"""The data sets that autoencoders train on."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from repae.config.autoencoders import Trained
from repae.config.base import Section, UserPath


class AlignmentReading(Section):
    record: str | None = None
    max_gap_fraction: float | None = Field(None, ge=0, le=1)


def _pfam_accession(given: str) -> str:
    accession = given.strip().upper()
    if not re.fullmatch(r"PF[0-9]{5}(\.[0-9]+)?", accession):
        raise ValueError(
            f"{given!r} is not a Pfam accession such as PF00196 or PF00196.19; "
            "for a file of your own write {name: mine, alignment: FILE}"
        )
    return accession


class Published(Section):
    """A family's size in a paper, to set beside the size that was read."""

    sequences: int = Field(ge=1)
    columns: int = Field(ge=1)


class Family(AlignmentReading, Trained):
    """A Pfam family to download, or a local alignment."""

    accession: Annotated[str, AfterValidator(_pfam_accession)] | None = None
    alignment_type: Literal["full", "seed"] = "full"
    alignment: UserPath | None = None
    taxids: UserPath | None = None
    labels: UserPath | None = None
    look_up: bool = True
    reference: str | None = Field(None, min_length=1)  # the sequence whose numbering cards use
    published: Published | None = None
    mark: str | None = None  # families with a mark are circled in the figure of Q

    @model_validator(mode="before")
    @classmethod
    def _named_after_accession(cls, given: Any) -> Any:
        if isinstance(given, str | int):
            if re.match(r"[a-z_]+:\S", str(given)):
                raise ValueError(f"{given!r}: put a space after each colon")
            given = {"accession": given}
        if isinstance(given, dict) and given.get("accession") and given.get("name") is None:
            return given | {"name": _pfam_accession(str(given["accession"])).partition(".")[0]}
        return given

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if (self.accession is None) == (self.alignment is None):
            raise ValueError("give either `accession:` (from Pfam) or `alignment:` (a local file)")
        if self.alignment and self.alignment_type != "full":
            raise ValueError("`alignment_type` chooses what to download; remove it")
        return self

    def reading_json(self) -> str:
        return self.model_dump_json(include=set(AlignmentReading.model_fields))


class LabelLimits(Section):
    max_depth: int = Field(5, ge=1)
    min_sequences: int = Field(20, ge=1)
