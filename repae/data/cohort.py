"""What an RBM trains on: traits, and covariates as numeric terms."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from repae.data.cohort_limits import MAX_LEVELS, MAX_TRAITS
from repae.data.rows import MISSING
from repae.errors import UserError
from repae.storage import Format

if TYPE_CHECKING:
    import pandas as pd

_FORMAT = Format("cohort", 1)
_KNOTS = (0, 0.02, 0.2, 0.4, 0.6, 0.8, 0.98, 1)


@dataclass(frozen=True)
class CohortRows:
    values: np.ndarray  # (rows, traits) uint8: 0, 1 or MISSING
    names: list[str]
    terms: np.ndarray  # (rows, terms) float32, from 0 to 1
    term_names: list[str]

    @classmethod
    def of(
        cls,
        values: np.ndarray,
        names: list[str],
        covariates: "pd.DataFrame | None" = None,
        source: str = "the table",
    ) -> "CohortRows":
        if len(names) > MAX_TRAITS:
            raise UserError(
                f"{source}: {len(names)} traits have too many triples to test; "
                f"list at most {MAX_TRAITS} under `traits`"
            )
        if constant := np.flatnonzero(~((values == 0).any(0) & (values == 1).any(0))).tolist():
            raise UserError(f"{source}: {names[constant[0]]} never varies; more rows are needed")
        terms = [
            term
            for _, column in (() if covariates is None else covariates.items())
            for term in _terms(column, source)
        ]
        matrix = np.empty((len(values), len(terms)), np.float32)
        for place, (_, term) in enumerate(terms):
            matrix[:, place] = term
        return cls(values, names, matrix, [name for name, _ in terms])

    def save(self, path: Path) -> None:
        arrays = {"values": self.values, "terms": self.terms}
        _FORMAT.save(path, arrays, {"names": self.names, "term_names": self.term_names})
        path.chmod(0o600)  # the one file that holds participants' rows

    @classmethod
    def load(cls, path: Path) -> "CohortRows":
        arrays, info = _FORMAT.load(path)
        return cls(arrays["values"], terms=arrays["terms"], **info)


def prevalence(values: np.ndarray) -> np.ndarray:
    """The share of each trait's observed cells that are 1."""
    return (values == 1).sum(axis=0) / (values != MISSING).sum(axis=0)


def _terms(column: "pd.Series", source: str) -> list[tuple[str, np.ndarray]]:
    """One term for each level, or each knot of a piecewise linear curve, but the best filled.

    A straight line would leave a curved effect of age to pass for couplings.
    """
    known = column.notna().to_numpy()
    if not known.any():
        return []
    if column.dtype.kind in "fiu":
        numbers = column.to_numpy(float, na_value=np.nan)
        levels = np.unique(numbers[known])
        if len(levels) > len(_KNOTS):
            levels = np.unique(np.quantile(numbers[known], _KNOTS, method="nearest"))
        shapes = [
            np.where(known, np.interp(numbers, levels, peak), 0).astype(np.float32)
            for peak in np.eye(len(levels))
        ]
    else:
        codes, levels = column.factorize(sort=True)
        if len(levels) > MAX_LEVELS:
            raise UserError(
                f"{source}: the covariate {column.name} has {len(levels)} levels; "
                f"merge them into at most {MAX_LEVELS}"
            )
        shapes = [codes == code for code in range(len(levels))]
    terms = [(f"{column.name}={level}", shape) for level, shape in zip(levels, shapes, strict=True)]
    del terms[np.argmax([shape.sum() for shape in shapes])]
    return terms if known.all() else [*terms, (f"{column.name} missing", ~known)]
