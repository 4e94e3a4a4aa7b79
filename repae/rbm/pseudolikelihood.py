"""Fitting couplings by pseudolikelihood: each trait's logistic regression on the others.

The regressions share their couplings. With z = v − mean(v), trait j has the log odds
Σ_k K_jk v_k + Σ_kl K_jkl z_k z_l + its covariate effects and intercept. Centring the triples
makes K_jk the pair's coupling averaged over rows, whichever way the other traits are coded.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from repae.data.interactions import Interactions, sigmoid
from repae.rbm.couplings import pair_matrix
from repae.rbm.machines import softplus
from repae.rbm.sample import Sample

# Standard deviations of Gaussian priors. The wide one only keeps separated traits finite.
WIDE = 3.0
_INTERCEPT = 30.0
_FIXED = 1e-5

_MAX_STEPS = 100
_TOLERANCE = 0.02  # of the Newton decrement, in units of log pseudolikelihood

Products = dict[int, np.ndarray]  # by trait: (its products, rows)


@dataclass(frozen=True)
class Derivatives:
    """Each trait's log likelihood without the prior, by its own slots."""

    loss: float
    score: np.ndarray  # (traits, slots)
    information: np.ndarray  # (traits, slots, slots)


class Regressions:
    """The regressions that hold all pairs and the given triples.

    The parameters are one vector: pairs, each trait's own effects, triples, and a last entry
    that stays 0. A trait's *slots* are the features, then the products of its triples' other two
    members; `index` (traits, slots) says which parameter fills each.
    """

    def __init__(self, sample: Sample, triples: np.ndarray) -> None:
        self.sample, self.triples = sample, triples
        traits, features = sample.traits, sample.features
        self.pairs = slice(0, traits * (traits - 1) // 2)
        self.own = slice(self.pairs.stop, self.pairs.stop + traits * (features - traits))
        self.higher = slice(self.own.stop, self.own.stop + len(triples))
        self.size = self.higher.stop + 1

        # Each triple gives one product to each of its members; products are sorted by that owner.
        turned = np.concatenate([np.roll(triples, shift, axis=1) for shift in range(3)])
        order = np.argsort(turned[:, 0], kind="stable")
        self.owner, self.first, self.second = turned[order].T
        bounds = np.searchsorted(self.owner, np.arange(traits + 1))
        self.owned = [slice(start, end) for start, end in pairwise(bounds)]
        self.slot = features + np.arange(len(order)) - bounds[self.owner]

        self.index = np.full((traits, features + np.diff(bounds).max()), self.size - 1)
        self.index[:, :traits] = pair_matrix(np.arange(self.pairs.stop), traits)
        np.fill_diagonal(self.index[:, :traits], self.size - 1)
        self.index[:, traits:features] = np.r_[self.own].reshape(traits, -1)
        self.index[self.owner, self.slot] = np.tile(np.r_[self.higher], 3)[order]
        self.used = self.index != self.size - 1

    def independent(self) -> np.ndarray:
        """The parameters under which no trait depends on another."""
        theta, mean = np.zeros(self.size), self.sample.mean
        theta[self.index[:, self.sample.features - 1]] = np.log(mean / (1 - mean))
        return theta

    def model(self, theta: np.ndarray) -> tuple[Interactions, np.ndarray]:
        """The couplings as a polynomial in z, and the covariate effects (terms, traits)."""
        pairs = pair_matrix(theta[self.pairs], self.sample.traits)
        own = theta[self.own].reshape(self.sample.traits, -1).T
        bias = own[-1] + pairs @ self.sample.mean
        return Interactions(bias, pairs, self.triples, theta[self.higher]), own[:-1]

    def regressors(self, part: slice) -> tuple[np.ndarray, Products]:
        """Features (rows, features), and the products of each trait that has any."""
        centred = np.subtract(
            self.sample.values[part].T, self.sample.mean[:, None], dtype=np.float32, order="C"
        )
        return self.sample.features_of(part), {
            trait: centred[self.first[owned]] * centred[self.second[owned]]
            for trait, owned in enumerate(self.owned)
            if owned.stop > owned.start
        }

    def predict(self, by_slot: np.ndarray, features: np.ndarray, products: Products) -> np.ndarray:
        """Σ_slots coefficient × regressor: (rows, traits)."""
        by_slot, width = by_slot.astype(np.float32), features.shape[1]
        odds = features @ by_slot[:, :width].T
        for trait, own in products.items():
            odds[:, trait] += by_slot[trait, width : width + len(own)] @ own
        return odds

    def derivatives(self, theta: np.ndarray) -> Derivatives:
        sample, by_slot = self.sample, theta[self.index]
        width = sample.features

        def work(part: slice) -> list[np.ndarray]:
            features, products = self.regressors(part)
            odds = self.predict(by_slot, features, products)
            seen, weights = features[:, : sample.traits], sample.weights_of(part)
            chance = sigmoid(odds)
            residual, variance = weights * (seen - chance), weights * chance * (1 - chance)
            product_score = np.empty(len(self.owner))
            product_rows = np.zeros((len(self.owner), self.index.shape[1]))
            for trait, own in products.items():
                owned, weighted = self.owned[trait], own * variance[:, trait].copy()
                product_score[owned] = own @ residual[:, trait]
                product_rows[owned, :width] = weighted @ features
                product_rows[owned, width : width + len(own)] = weighted @ own.T
            return [
                (weights * softplus(odds * (1 - 2 * seen))).sum(dtype=np.float64),
                residual.T @ features,
                product_score,
                sample.moments(features, variance),
                product_rows,
            ]

        loss, feature_score, product_score, moments, product_rows = sample.total(work)
        score = np.zeros(self.index.shape)
        score[:, :width], score[self.owner, self.slot] = feature_score, product_score
        information = np.zeros(self.index.shape + self.index.shape[1:])
        information[:, :width, :width] = moments.T[:, sample.place]
        information[self.owner, self.slot] = information[self.owner, :, self.slot] = product_rows
        information *= self.used[:, :, None] & self.used[:, None, :]
        return Derivatives(float(loss), score * self.used, information)

    def precision(self, pair_spread: np.ndarray | float) -> np.ndarray:
        """The prior's precision in each slot. A pair whose spread is 0 is held at 0."""
        spread = np.full(self.size, WIDE)
        spread[self.pairs] = np.maximum(pair_spread, _FIXED)
        spread[self.index[:, self.sample.features - 1]] = _INTERCEPT
        return spread[self.index] ** -2.0

    def minimise(
        self,
        theta: np.ndarray,
        precision: np.ndarray,
        at: Derivatives | None = None,
    ) -> tuple[np.ndarray, Derivatives]:
        """Newton's method on the loss plus the prior, which is convex. `at` belongs to `theta`."""

        def cost(point: np.ndarray, found: Derivatives) -> float:
            return found.loss + float((precision * point[self.index] ** 2).sum()) / 2

        at = at or self.derivatives(theta)
        for _ in range(_MAX_STEPS):
            step, decrement = self.newton_step(theta, precision, at)
            while True:
                if not decrement > _TOLERANCE:
                    return theta, at
                trial = self.derivatives(theta + step)
                if cost(theta + step, trial) < cost(theta, at):
                    break
                step, decrement = step / 3, decrement / 3
            theta, at = theta + step, trial
        return theta, at

    def newton_step(
        self, theta: np.ndarray, precision: np.ndarray, at: Derivatives
    ) -> tuple[np.ndarray, float]:
        """The step and its decrement, by conjugate gradients: the whole Hessian is never formed."""

        def gather(by_slot: np.ndarray) -> np.ndarray:
            return np.bincount(self.index[self.used], by_slot[self.used], self.size)

        def through(blocks: np.ndarray, scale: np.ndarray | float) -> LinearOperator:
            def apply(x: np.ndarray) -> np.ndarray:
                return scale * gather((blocks @ (scale * x)[self.index, None])[..., 0])

            return LinearOperator((self.size, self.size), apply, dtype=np.float64)

        hessians = with_diagonal(at.information, precision)
        descent = gather(at.score - precision * theta[self.index])
        share = 1 / np.maximum(gather(np.ones(self.index.shape)), 1)
        # Each regression's own inverse, averaged, is nearly the inverse of their sum.
        guess = through(np.linalg.inv(hessians), share)
        step, _ = cg(through(hessians, 1.0), descent, rtol=1e-4, maxiter=60, M=guess)
        return step, float(step @ descent)


def with_diagonal(blocks: np.ndarray, added: np.ndarray | float) -> np.ndarray:
    """A copy of (traits, slots, slots) with more on each diagonal.

    The diagonal also grows by the rounding error of single precision, to stay positive definite.
    """
    result, slots = blocks.copy(), np.arange(blocks.shape[1])
    result[:, slots, slots] = blocks[:, slots, slots] * (1 + 2e-6) + added
    return result
