"""The paper's synthetic data sets."""

import math
from typing import Any, Self

from pydantic import Field, model_validator

from repae.config.autoencoders import Trained
from repae.config.base import Section

_MOST_CELLS = 4e9  # of the rows and their planted coefficients, one byte each


def _feature_rate(given: dict[str, Any]) -> float:
    """The paper's 0.01, lowered for large D so that rows do not fill up."""
    return min(0.01, 3.2 / given.get("features", 1))


class Composite(Section):
    features: int = Field(ge=4)  # D
    columns: int = Field(784, ge=2)  # N
    rows: int = Field(75_000, ge=30)  # leaves 60,000 to train on, as in the paper
    feature_rate: float = Field(default_factory=_feature_rate, gt=0, lt=1)  # p_d
    bit_rate: float = Field(0.1, gt=0, lt=1)  # p_v

    @model_validator(mode="after")
    def _fits_in_memory(self) -> Self:
        if max(self.rows, self.features) * (self.columns + self.features) > _MOST_CELLS:
            raise ValueError(f"rows × (columns + features) is limited to {_MOST_CELLS:,.0f}")
        return self


class Synthetic(Composite, Trained):
    def code_units(self) -> int:
        """Unless given, the paper's H scaled to N, or 1.25 D if that is more."""
        return self.units or max(round(self.columns * 400 / 784), math.ceil(1.25 * self.features))

    def composite_json(self) -> str:
        return self.model_dump_json(include=set(Composite.model_fields))
