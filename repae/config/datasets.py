"""The data sets that autoencoders train on."""

from pydantic import Field

from repae.config.base import Name, Section, UserPath


class Family(Section):
    name: Name
    alignment: UserPath
    record: str | None = None
    taxids: UserPath | None = None
    labels: UserPath | None = None


class Taxonomy(Section):
    taxdump: str = "latest"
    speclist: str = "latest"
    online: bool = True


class LabelLimits(Section):
    max_depth: int = Field(5, ge=1)
    min_sequences: int = Field(20, ge=1)
