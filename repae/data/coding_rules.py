"""How a table's cells become 0, 1 or missing. Plain data, so that the config can import it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any


@dataclass(frozen=True)
class ColumnRule:
    """At most one of `positive`, `threshold` and `quantile` is set."""

    positive: Sequence[str] = ()  # these levels are 1, and the others 0
    threshold: float | None = None  # values at or above it are 1
    quantile: float | None = None  # values above it are 1
    missing: Sequence[str] | None = None  # an empty list says that every value is an answer
    categorical: bool = False  # for a covariate whose numbers name groups

    @property
    def binarises(self) -> bool:
        return bool(self.positive) or self.threshold is not None or self.quantile is not None


@dataclass(frozen=True)
class CodingRules:
    shared: ColumnRule = ColumnRule()
    columns: Mapping[str, ColumnRule] = field(default_factory=dict)  # these override `shared`
    traits: Sequence[str] = ()  # none: every column but ids, covariates and `exclude`
    exclude: Sequence[str] = ()
    id_column: str | None = None
    header: bool | None = None  # None: tell from the first rows
    min_count: int = 10  # a cohort's trait needs this many 0s and this many 1s
    transpose: bool = False  # a matrix whose file has one line for each of its columns

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "CodingRules":
        """The inverse of `dataclasses.asdict`."""
        columns = {name: ColumnRule(**rule) for name, rule in stored["columns"].items()}
        return cls(**{**stored, "shared": ColumnRule(**stored["shared"]), "columns": columns})

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "CodingRules":
        return cls.from_dict(json.loads(text))
