"""How a user's table is read and turned into 0/1."""

import re
from dataclasses import replace
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from repae.config.autoencoders import Trained
from repae.config.base import Section, UserPath, as_list
from repae.data.coding_rules import CodingRules, ColumnRule


def _listed(given: Any) -> Any:
    """Let one value stand for a list of one. YAML reads a bare yes or no as a boolean."""
    if isinstance(given, dict):
        raise ValueError("give a value or a list; one column's settings go under `columns`")
    if isinstance(given, str) and "," in given:
        raise ValueError(f'write [{given}] for several values, or ["{given}"] for one')
    values = as_list(given)
    return [("yes" if value else "no") if isinstance(value, bool) else value for value in values]


Values = Annotated[list[str], BeforeValidator(_listed)]


class _Binarising(Section):
    positive: Values = []
    threshold: float | None = None
    quantile: float | None = Field(None, gt=0, lt=1)
    missing: Values | None = None

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if bool(self.positive) + (self.threshold is not None) + (self.quantile is not None) > 1:
            raise ValueError(
                "give only one of positive, threshold and quantile; "
                "a column that needs another goes under `columns`"
            )
        for code in self.missing or ():
            if re.fullmatch(r"-?\d+([ ;]+-?\d+)+", code):
                raise ValueError(f"write missing: [{re.sub('[ ;]+', ', ', code)}], with commas")
        if both := set(self.positive).intersection(self.missing or ()):
            raise ValueError(f"{min(both)} is both positive and missing")
        return self

    def _rule(self) -> ColumnRule:
        missing = None if self.missing is None else tuple(self.missing)
        return ColumnRule(tuple(self.positive), self.threshold, self.quantile, missing)


class ColumnCoding(_Binarising):
    """One column's settings, which replace those given for the whole table."""

    categorical: bool = ColumnRule.categorical

    def _rule(self) -> ColumnRule:
        return replace(super()._rule(), categorical=self.categorical)


class Coding(_Binarising):
    traits: Values = []
    exclude: Values = []
    columns: dict[str, ColumnCoding] = {}
    id_column: str | None = CodingRules.id_column
    header: bool | None = CodingRules.header
    min_count: int = Field(CodingRules.min_count, ge=1)

    def rules(self) -> CodingRules:
        return CodingRules(
            shared=self._rule(),
            columns={name: column._rule() for name, column in self.columns.items()},
            traits=tuple(self.traits),
            exclude=tuple(self.exclude),
            id_column=self.id_column,
            header=self.header,
            min_count=self.min_count,
        )


class Matrix(Coding, Trained):
    table: UserPath
    labels: UserPath | None = None
    transpose: bool = CodingRules.transpose

    @model_validator(mode="after")
    def _keeps_rare_columns(self) -> Self:
        if self.min_count != CodingRules.min_count:
            raise ValueError("min_count is for cohorts; a matrix keeps its rare columns")
        return self

    def rules(self) -> CodingRules:
        return replace(super().rules(), transpose=self.transpose)
