"""Efficient scores for all pairs and all triples, around a fitted working model.

Each trait's regression is a true conditional likelihood. One Newton step on it alone, with no
prior, removes whatever shrinkage or selection did to the working model. A pair is so measured
twice and a triple three times.
"""

import math
from itertools import combinations

import numpy as np

from repae.data.interactions import sigmoid
from repae.rbm.couplings import all_sets, pair_matrix
from repae.rbm.intervals import Evidence
from repae.rbm.missingness import Observed
from repae.rbm.pseudolikelihood import Derivatives, Products, Regressions, with_diagonal

_RIDGE = 0.01  # only to invert regressions with too few rows
_PARTNERS = 4
_FEW_ROWS = 10  # with less information than this, a squared score has wild tails
_MOMENTS_AT_ONCE = 2**25
_CELL_SIGNS = np.array([1.0, -1.0, -1.0, 1.0])[:, None]  # of the cells 11, 10, 01 and 00


class _Pool:
    """Averages the regressions' measurements as if they were perfectly correlated.

    They nearly are, and any less can only make the interval wider than it need be.
    """

    def __init__(self, count: int) -> None:
        self.sums = np.zeros((4, count))

    def add(
        self, places: np.ndarray, step: np.ndarray, information: np.ndarray, skew: np.ndarray
    ) -> None:
        self.sums[:, places] += information * [np.ones(len(step)), step, skew, information**-0.5]

    def evidence(self, fitted: np.ndarray) -> Evidence:
        step, skew, error = self.sums[1:] / self.sums[0]
        return Evidence(fitted, step, error**-2, skew)


def triple_places(triples: np.ndarray, traits: int) -> np.ndarray:
    """Where each triple, its members in any order, stands in `all_sets(traits, 3)`."""
    a, b, c = traits - 1 - np.sort(triples, axis=1).T.astype(np.int64)
    return math.comb(traits, 3) - 1 - (a * (a - 1) * (a - 2) // 6 + b * (b - 1) // 2 + c)


def omitted_variance(triples: Evidence, traits: int) -> np.ndarray:
    """For each pair [j, k], the mean square of its triples that are fitted as 0.

    By the method of moments. Such triples gather round strong pairs, so each pair has its own
    estimate. That rests on few scores, so it may not fall below the estimate from all triples.
    """
    weights = (triples.fitted == 0) * triples.information / (triples.information + _FEW_ROWS)
    terms = weights * (triples.information * triples.step**2 - 1), weights * triples.information
    sums = np.zeros((2, traits, traits))
    for pair in combinations(all_sets(traits, 3).T, 2):
        for total, term in zip(sums, terms, strict=True):
            np.add.at(total, pair, term)
    excess, information = sums + sums.mT
    overall = max(terms[0].sum() / max(terms[1].sum(), 1), 0)
    return np.maximum(excess / np.maximum(information, 1), overall)


class Scores:
    def __init__(self, regressions: Regressions, theta: np.ndarray, at: Derivatives) -> None:
        self.regressions, self.sample, self.theta, self.at = (
            regressions,
            regressions.sample,
            theta,
            at,
        )
        self.observed = Observed(self.sample) if self.sample.incomplete else None
        inverse = np.linalg.inv(with_diagonal(at.information, _RIDGE))
        self.newton = (inverse @ at.score[..., None])[..., 0]  # (traits, slots)
        ridged = 1 / np.einsum("jss->js", inverse)
        self.information = np.maximum(ridged - _RIDGE, 1e-9)
        self.step = self.newton * ridged / self.information

    def _cumulants(self, part: slice) -> tuple[np.ndarray, Products, np.ndarray]:
        """Features, products, and the first three cumulants of each residual (3, rows, traits)."""
        features, products = self.regressions.regressors(part)
        by_slot = self.theta[self.regressions.index]
        chance = sigmoid(self.regressions.predict(by_slot, features, products))
        weights = self.sample.weights_of(part)
        variance = weights * chance * (1 - chance)
        residual = weights * (features[:, : self.sample.traits] - chance)
        residual -= variance * self.regressions.predict(self.newton, features, products)
        return features, products, np.stack([residual, variance, variance * (1 - 2 * chance)])

    def pairs(self, omitted: np.ndarray | float = 0.0) -> Evidence:
        """`omitted` is the mean square of each pair's triples that the model leaves out."""
        traits, fitted = self.sample.traits, self.theta[self.regressions.pairs]

        def work(part: slice) -> list[np.ndarray]:
            features, _, cumulants = self._cumulants(part)
            return [cumulants[1:].mT @ features]

        (sums,) = self.sample.total(work)
        ones = sums[..., :traits]
        cells = np.stack([ones, sums[..., -1:] - ones], axis=1).reshape(2, 2, -1)
        skew = _contrast(*cells)[2].reshape(traits, traits)
        step, information = self.step[:, :traits], self.information[:, :traits]
        if self.observed:
            step, information = self.observed.discount(self.observed.of_partner, step, information)
            leaked = self.observed.leaked_variance(pair_matrix(fitted, traits), information)
            information = 1 / (1 / information + leaked)
        information = 1 / (1 / information + omitted * self._exposure())
        pool, upper = _Pool(len(fitted)), np.triu_indices(traits, 1)
        for side in (upper, upper[::-1]):
            pool.add(np.arange(len(fitted)), step[side], information[side], skew[side])
        return pool.evidence(fitted)

    def _exposure(self) -> np.ndarray:
        """Σ_l (the bias in K_jk from a unit triple jkl that is left out)², as [j, k].

        A pair is measured mostly on the rows where its traits occur, and those are not the average
        row: the bias is the mean of z_l over them.
        """
        traits, regressions = self.sample.traits, self.regressions
        constant, exposure = self.sample.features - 1, np.empty((traits, traits))
        for trait, gram in enumerate(self.at.information):
            ones = gram[:traits, : constant + 1]
            cells = np.stack([ones, gram[constant, : constant + 1] - ones])  # [v_k, k, l]
            sizes = np.maximum(cells[..., -1:], 1e-6)
            means = (cells[..., :traits] / sizes * sizes[::-1]).sum(axis=0) / sizes.sum(axis=0)
            bias, owned = np.clip(means, 0, 1) - self.sample.mean, regressions.owned[trait]
            first, second = regressions.first[owned], regressions.second[owned]
            bias[first, second] = bias[second, first] = bias[:, trait] = 0
            np.fill_diagonal(bias, 0)
            exposure[trait] = (bias**2).sum(axis=1)
        return exposure

    def triples(self, adjusted: bool) -> Evidence:
        """Scores are always orthogonal to every slot. Their information allows for the triple's
        own pairs and, if `adjusted`, for each trait's fitted triples and strongest partners.
        Allowing for less makes a test stricter, which is enough for screening.
        """
        traits, regressions = self.sample.traits, self.regressions
        slots = [
            self._rival_slots(trait) if adjusted else np.empty(0, int) for trait in range(traits)
        ]
        pool = _Pool(math.comb(traits, 3))
        ends = np.cumsum([3 + len(rivals) for rivals in slots])
        group_of = ends * self.sample.products // _MOMENTS_AT_ONCE
        for group in np.unique(group_of):
            members = {int(trait): slots[trait] for trait in np.flatnonzero(group_of == group)}
            for trait, moments in zip(members, self._moments(members), strict=True):
                self._measure(trait, slots[trait], moments, pool)
        fitted = np.zeros(math.comb(traits, 3))
        fitted[triple_places(regressions.triples, traits)] = self.theta[regressions.higher]
        return pool.evidence(fitted)

    def _rival_slots(self, trait: int) -> np.ndarray:
        traits = self.sample.traits
        fitted = self.theta[self.regressions.index[trait, :traits]]
        strength = fitted**2 * self.information[trait, :traits]
        strength[trait] = -1
        partners = np.argsort(-strength)[: min(_PARTNERS, traits - 1)]
        return np.concatenate([partners, self.regressions.slot[self.regressions.owned[trait]]])

    def _moments(self, slots: dict[int, np.ndarray]) -> list[np.ndarray]:
        """For each trait, the moments of its cumulants and of variance × each rival slot."""
        traits, width = list(slots), self.sample.features

        def work(part: slice) -> list[np.ndarray]:
            features, products, cumulants = self._cumulants(part)
            columns = []
            for trait, rivals in slots.items():
                own, variance = cumulants[:, :, trait], cumulants[1, :, trait].copy()
                columns += [own, features.T[rivals[rivals < width]] * variance]
                if (rivals >= width).any():
                    columns.append(products[trait] * variance)
            return [self.sample.moments(features, np.vstack(columns).T.copy())]

        (sums,) = self.sample.total(work)
        return np.split(sums.T, np.cumsum([3 + len(slots[trait]) for trait in traits])[:-1])

    def _measure(self, trait: int, rivals: np.ndarray, moments: np.ndarray, pool: _Pool) -> None:
        """Add what one trait's regression says of each triple that holds it."""
        regressions, place, traits = self.regressions, self.sample.place, self.sample.traits
        others = np.delete(np.arange(traits), trait)
        first, second = (others[side] for side in np.triu_indices(traits - 1, 1))
        both, singles = moments[:, place[first, second]], moments[:, place[-1]]
        left, right = singles[:, first] - both, singles[:, second] - both
        cells = np.stack([both, left, right, singles[:, -1:] - both - left - right], axis=1)
        contrast, information, skew = _contrast(cells[1], cells[2])
        score = (cells[0] * contrast).sum(axis=0)
        if len(rivals):
            overlap = (cells[3:] * contrast).sum(axis=1)
            shared = _explained(self.at.information[trait], rivals, first, second, overlap, place)
            information = np.maximum(information - shared, 1e-9)
        step = score / information

        places = triple_places(np.stack([np.full_like(first, trait), first, second], 1), traits)
        owned = regressions.owned[trait]
        fitted = regressions.triples[
            regressions.index[trait, regressions.slot[owned]] - regressions.higher.start
        ]
        exact = np.searchsorted(places, triple_places(fitted, traits))
        step[exact] = self.step[trait, regressions.slot[owned]]
        information[exact] = self.information[trait, regressions.slot[owned]]
        if self.observed:
            share = self.observed.of_product(trait, first, second)
            step, information = self.observed.discount(share, step, information)
        pool.add(places, step, information, skew)


def _contrast(second: np.ndarray, third: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From the cumulants in each of 2 or 4 cells (cells, count): the interaction's regressor,
    made orthogonal to the cells' margins; its information; and its skew.
    """
    second = np.maximum(second, 1e-6)
    information = 1 / (1 / second).sum(axis=0)
    contrast = _CELL_SIGNS[: len(second)] * information / second
    skew = (contrast * np.abs(contrast) * np.clip(third / second, -1, 1)).sum(axis=0)
    return contrast, information, skew


def _explained(
    gram: np.ndarray,
    rivals: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    overlap: np.ndarray,
    place: np.ndarray,
) -> np.ndarray:
    """The information of each contrast that the rival slots take, beyond its own two members.

    `overlap` (rivals, count) holds inner products with the contrasts. The members differ for each
    contrast, so they enter by a 2 × 2 Schur complement.
    """
    constant = len(place) - 1
    centred = gram - np.outer(gram[constant], gram[constant]) / (gram[constant, constant] + _RIDGE)
    centred += np.diag(_RIDGE + 1e-5 * np.diag(gram))
    inverse = np.linalg.inv(centred[np.ix_(rivals, rivals)])
    fit = inverse @ centred[rivals]
    left = centred - centred[:, rivals] @ fit
    left += np.diag(1e-4 * np.diag(centred))  # a member that is itself a rival has nothing left
    x, y = ((fit[:, member] * overlap).sum(axis=0) for member in (first, second))
    xx, yy, xy = left[first, first], left[second, second], left[first, second]
    members = (x * x * yy - 2 * x * y * xy + y * y * xx) / (xx * yy - xy * xy)
    return (overlap * (inverse @ overlap)).sum(axis=0) + members
