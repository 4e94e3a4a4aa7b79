"""The data sets that autoencoders train on."""

from pydantic import Field

from repae.config.autoencoders import Trained
from repae.config.base import Section, UserPath


class AlignmentReading(Section):
    record: str | None = None
    max_gap_fraction: float | None = Field(None, ge=0, le=1)


class Family(AlignmentReading, Trained):
    alignment: UserPath
    taxids: UserPath | None = None
    labels: UserPath | None = None

    def reading_json(self) -> str:
        return self.model_dump_json(include=set(AlignmentReading.model_fields))


class Taxonomy(Section):
    taxdump: str = "latest"
    speclist: str = "latest"
    online: bool = True


class LabelLimits(Section):
    max_depth: int = Field(5, ge=1)
    min_sequences: int = Field(20, ge=1)
