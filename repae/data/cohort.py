"""What an RBM trains on: traits, and covariates as numeric terms."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from repae.data.constants import MAX_TRAITS, SMALLEST_GROUP
from repae.data.rows import MISSING
from repae.errors import UserError
from repae.progress import log
from repae.storage import Format

if TYPE_CHECKING:
    import pandas as pd

_FORMAT = Format("cohort", 1, private=True)  # the one file that holds participants' rows
_KNOTS = (0, 0.02, 0.2, 0.4, 0.6, 0.8, 0.98, 1)
_COMMON = 0.2  # of the rows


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
        if covariates is not None:
            values, covariates = _with_known_covariates(values, covariates, source)
        if constant := np.flatnonzero(~((values == 0).any(0) & (values == 1).any(0))).tolist():
            raise UserError(f"{source}: {names[constant[0]]} never varies; more rows are needed")
        terms = [
            term
            for _, column in (() if covariates is None else covariates.items())
            for term in _terms(column)
        ]
        matrix = np.empty((len(values), len(terms)), np.float32)
        for place, (_, term) in enumerate(terms):
            matrix[:, place] = term
        return cls(values, names, matrix, [name for name, _ in terms])

    def save(self, path: Path) -> None:
        arrays = {"values": self.values, "terms": self.terms}
        _FORMAT.save(path, arrays, {"names": self.names, "term_names": self.term_names})

    @classmethod
    def load(cls, path: Path) -> "CohortRows":
        arrays, info = _FORMAT.load(path)
        return cls(arrays["values"], terms=arrays["terms"], **info)


def prevalence(values: np.ndarray) -> np.ndarray:
    """The share of each trait's observed cells that are 1."""
    return (values == 1).sum(axis=0) / (values != MISSING).sum(axis=0)


def _with_known_covariates(
    values: np.ndarray, covariates: "pd.DataFrame", source: str
) -> tuple[np.ndarray, "pd.DataFrame"]:
    """A row that lacks a covariate cannot be adjusted, and even a few make false discoveries."""
    known = covariates.notna().all(axis=1).to_numpy()
    if known.all():
        return values, covariates
    gaps = ", ".join(f"{name}: {n}" for name, n in covariates.isna().sum().items() if n)
    if known.mean() < 0.5:
        raise UserError(
            f"{source}: most rows lack a covariate ({gaps}); fill it in, "
            "take it out of `covariates`, or keep only the rows that have it"
        )
    log.warning("%s: skipped %d rows that lack a covariate (%s)", source, (~known).sum(), gaps)
    return values[known], covariates[known]


def _terms(column: "pd.Series") -> list[tuple[str, np.ndarray]]:
    """One term for each level, or each knot of a piecewise linear curve, but the best filled.

    A straight line would leave a curved effect of age to pass for couplings.
    """
    if column.dtype.kind in "fiu":
        numbers = column.to_numpy(float)
        knots = _knots(numbers)
        shapes = [np.interp(numbers, knots, peak).astype(np.float32) for peak in np.eye(len(knots))]
        levels = [_knot_name(knot, numbers) for knot in knots]
    else:
        codes, levels = column.factorize(sort=True)
        shapes = [codes == code for code in range(len(levels))]
    terms = [(f"{column.name}={level}", shape) for level, shape in zip(levels, shapes, strict=True)]
    del terms[np.argmax([shape.sum() for shape in shapes])]
    return terms


def _knots(numbers: np.ndarray) -> np.ndarray:
    """A value that many rows share, as 0 among pack-years, is one knot and takes no others."""
    levels, counts = np.unique(numbers, return_counts=True)
    if len(levels) <= len(_KNOTS):
        return levels
    common = counts > len(numbers) * _COMMON
    spread = np.quantile(levels[~common], _KNOTS, weights=counts[~common], method="inverted_cdf")
    return np.union1d(spread, levels[common])


def _knot_name(knot: float, numbers: np.ndarray) -> str:
    """Names are stored with the results, and the highest age is one person's."""
    shared = (numbers == knot).sum() >= SMALLEST_GROUP
    return str(knot) if shared else f"percentile {100 * (numbers <= knot).mean():.0f}"
