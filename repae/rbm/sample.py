"""A cohort as `tuned` sees it: weighted, completed rows, and sums over pairs of their columns."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from repae.data.cohort import prevalence
from repae.data.interactions import Interactions, draw
from repae.data.rows import MISSING
from repae.rbm.compute import Compute, blocks

_MAX_COPIES = 3
_COPIED_ROWS = 100_000
_SWEEPS = 2


class Sample:
    """Rows with each trait's rarer state as 1, which makes them sparse.

    Identical rows become one row of greater weight. A row with missing cells becomes `copies`
    rows of less weight, each filled in separately. A row's *features* are its traits, its
    covariate terms and a constant 1.
    """

    def __init__(self, values: np.ndarray, terms: np.ndarray, compute: Compute) -> None:
        self.compute, self.traits = compute, values.shape[1]
        self.features = self.traits + terms.shape[1] + 1
        missing = values == MISSING
        self.observed_share = 1 - missing.mean(axis=0)
        ones = prevalence(values)
        self.flipped = ones > 0.5
        self.signs = np.where(self.flipped, -1, 1)
        self.mean = np.minimum(ones, 1 - ones)

        has_gaps = missing.any(axis=1)
        incomplete, complete = np.flatnonzero(has_gaps), np.flatnonzero(~has_gaps)
        first, counts = distinct_rows(values[complete], terms[complete])
        complete = complete[first]
        self.copies = int(np.clip(_COPIED_ROWS // max(len(incomplete), 1), 1, _MAX_COPIES))
        rows = np.concatenate([np.tile(incomplete, self.copies), complete])
        self.incomplete = len(rows) - len(complete)  # these come first
        shares = np.full(self.incomplete, 1 / self.copies)
        self.weights = np.concatenate([shares, counts]).astype(np.float32)
        self.missing, self.terms = missing[rows], terms[rows]
        self.values = (values[rows] & 1) ^ self.flipped

        # A pair of features is stored once, under the sparser of the two.
        self._order = np.concatenate([np.argsort(self.mean), range(self.traits, self.features)])
        self._order = self._order.astype(int)
        first, second = (self._order[side] for side in np.triu_indices(self.features))
        self.place = np.empty((self.features, self.features), int)
        self.place[first, second] = self.place[second, first] = range(len(first))
        self.products = len(first)

    @cached_property
    def _parts(self) -> list[slice]:
        return blocks(len(self.values), max(4096, self.products // 2))

    def features_of(self, part: slice) -> np.ndarray:
        values = self.values[part]
        constant = np.ones((len(values), 1))
        return np.concatenate([values, self.terms[part], constant], axis=1, dtype=np.float32)

    def weights_of(self, part: slice) -> np.ndarray:
        """(rows, traits): a row counts only towards predicting the traits that it holds."""
        return self.weights[part, None] * ~self.missing[part]

    def total(self, work: Callable[[slice], Sequence[np.ndarray]]) -> list[np.ndarray]:
        """Sum `work` over blocks of rows, in double precision and in a fixed order."""
        results = self.compute.map(work, self._parts)
        totals = [np.array(term, np.float64) for term in next(results)]
        for result in results:
            for total, term in zip(totals, result, strict=True):
                total += term
        return totals

    def moments(self, features: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Σ_rows feature k × feature l × column, in row `place[k, l]`: (products, columns).

        Nearly all the arithmetic of a fit is here.
        """
        ordered = features.take(self._order, axis=1)
        if self.compute.cuda:
            return _moments_on_gpu(ordered, columns)
        sums, start = np.empty((self.products, columns.shape[1]), np.float32), 0
        for k, present in enumerate(np.ascontiguousarray((ordered != 0).T)):
            rows = present.nonzero()[0]
            later = ordered[rows, k:]
            if self._order[k] >= self.traits:  # a covariate term, which need not be 1
                later = later * later[:, :1]
            end = start + later.shape[1]
            np.matmul(later.T, columns.take(rows, axis=0), out=sums[start:end])
            start = end
        return sums

    def impute(self, model: Interactions, effects: np.ndarray, seed: list[int]) -> None:
        """Redraw the missing cells given all else in their rows. `effects` is (terms, traits)."""

        def redraw(part: slice) -> None:
            random = np.random.default_rng([*seed, part.start])
            values, offsets = self.values[part], self.terms[part] @ effects
            gaps = [np.flatnonzero(column) for column in self.missing[part].T]
            for trait, rows in list(enumerate(gaps)) * _SWEEPS:
                odds = model.log_odds(trait, values.take(rows, axis=0))
                values[rows, trait] = draw(odds + offsets[rows, trait], random)

        list(self.compute.map(redraw, blocks(self.incomplete, 2**15)))


def distinct_rows(*tables: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each distinct row of a 0/1 table and any others beside it first stands; its count."""
    as_bytes = [np.ascontiguousarray(table).view(np.uint8) for table in tables[1:] if table.size]
    packed = np.ascontiguousarray(np.hstack([np.packbits(tables[0], axis=1), *as_bytes]))
    keys = packed.view(f"V{packed.shape[1]}").ravel()
    _, first, counts = np.unique(keys, return_index=True, return_counts=True)
    return first, counts


def _moments_on_gpu(features: np.ndarray, columns: np.ndarray) -> np.ndarray:
    import torch

    left, right = (torch.from_numpy(array).cuda() for array in (features.T, columns))
    left = left.contiguous()
    pairs = torch.triu_indices(len(left), len(left), device="cuda")
    shares = pairs.split(max(2**27 // len(features), 1), dim=1)
    return (
        torch.cat([(left[first] * left[second]) @ right for first, second in shares]).cpu().numpy()
    )
