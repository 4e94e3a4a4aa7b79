"""The `tuned` recipe: growing a sparse machine, and testing every pair and triple around it.

The working model holds every pair under a narrow prior. Each round fits it, tests all pairs and
triples, widens the prior of the pairs discovered and adds the best triples. Nothing ever leaves
it, so the last tests allow for every rival that was once plausible.
"""

import math
from collections import Counter
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from repae.checkpoint import Checkpoint, fingerprint
from repae.data.interactions import Interactions
from repae.progress import log
from repae.rbm.compute import Compute
from repae.rbm.couplings import all_sets
from repae.rbm.intervals import Verdict, judge
from repae.rbm.pseudolikelihood import WIDE, Derivatives, Regressions, with_diagonal
from repae.rbm.recipes import Tuned
from repae.rbm.sample import Sample
from repae.rbm.scores import Scores, omitted_variance, triple_places

_NARROW = 0.5
_FINAL_SPREADS = (_NARROW, 0.15, 0.04, 0.0)
_PREFERENCE_FOR_ZERO = 5.0  # in units of log pseudolikelihood
_MAX_ROUNDS = 10
_SETTLED, _MARGINAL = 1.05, 30  # growth, and χ² of a new triple, that need no further round
_MAX_REFILLS = 12
_SAVED = ("theta", "wide", "history", "without_triples")


@dataclass(frozen=True)
class Grown:
    """Everything in the user's coding. Arrays by order follow `all_sets`."""

    model: Interactions
    covariate_weights: np.ndarray  # (terms, traits)
    couplings: dict[int, np.ndarray]
    verdicts: dict[int, Verdict]
    without_triples: np.ndarray  # each pair as ordinary logistic regression would give it
    history: np.ndarray  # (rounds, pairs), the last being the final couplings


class _Growth:
    def __init__(self, sample: Sample, recipe: Tuned, seed: int) -> None:
        self.sample, self.recipe, self.seed = sample, recipe, seed
        self.candidates = all_sets(sample.traits, 3)
        self.regressions = Regressions(sample, self.candidates[:0])
        self.theta = self.regressions.independent()
        self.wide = np.zeros(self.regressions.pairs.stop, bool)
        self.history = np.empty((0, len(self.wide)))
        self.without_triples = np.zeros(len(self.wide))
        self._impute(0)

    def state(self) -> dict[str, np.ndarray]:
        filled = self.sample.values[self.sample.missing]
        kept = {name: getattr(self, name) for name in _SAVED}
        return {**kept, "triples": self.regressions.triples, "filled": filled}

    def restore(self, state: dict[str, np.ndarray]) -> None:
        for name in _SAVED:
            setattr(self, name, state[name])
        self.regressions = Regressions(self.sample, state["triples"])
        self.sample.values[self.sample.missing] = state["filled"]

    def _impute(self, turn: int) -> None:
        centred, effects = self.regressions.model(self.theta)
        seed = [self.seed, len(self.history), turn]
        self.sample.impute(centred.shifted(-self.sample.mean), effects, seed)

    def fit(self) -> Scores:
        """Fit the working model; with missing cells, by stochastic EM."""
        regressions = self.regressions
        precision = regressions.precision(np.where(self.wide, WIDE, _NARROW))
        self.theta, at = regressions.minimise(self.theta, precision)
        if self.sample.incomplete:
            # EM's error shrinks by the unobserved share each turn.
            unobserved = 1 - self.sample.observed_share.min() ** 2
            for turn in range(min(math.ceil(math.log(0.05, unobserved)), _MAX_REFILLS)):
                self._impute(turn + 1)
                at = regressions.derivatives(self.theta)
                step, _ = regressions.newton_step(self.theta, precision, at)
                self.theta = self.theta + step / max(np.abs(step).max() / 2, 1)
            self._impute(_MAX_REFILLS + 1)
            at = regressions.derivatives(self.theta)
        self.history = np.vstack([self.history, self.theta[regressions.pairs]])
        return Scores(regressions, self.theta, at)

    def grow(self, scores: Scores) -> bool:
        """Take up this round's discoveries, and say whether another round is needed."""
        level, before = self.recipe.false_discovery_rate, self.wide.sum()
        pairs, held = judge(scores.pairs()), self.regressions.triples
        self.wide = self.wide | (pairs.q_value < level)
        if not len(held):
            self.without_triples = pairs.estimate
        if len(self.history) == 1:  # strong pairs are still shrunk, which could pass for triples
            return True
        screened = judge(scores.triples(adjusted=False))
        triples = self._with_best(held, screened, per_pair=2 ** (len(self.history) - 2))
        self._hold(triples)
        added = screened.statistic[triple_places(triples[len(held) :], self.sample.traits)]
        many = len(triples) > _SETTLED * len(held) or self.wide.sum() > _SETTLED * before
        return many or (added > _MARGINAL).any()

    def _with_best(self, held: np.ndarray, verdict: Verdict, per_pair: float) -> np.ndarray:
        """Add discovered triples, best first. One true triple makes its neighbours look real
        until it is fitted, so only `per_pair` of them may share a pair.
        """
        found = np.flatnonzero(verdict.q_value < self.recipe.false_discovery_rate)
        found = np.setdiff1d(found, triple_places(held, self.sample.traits))
        found = found[np.argsort(-verdict.statistic[found], kind="stable")]
        load, taken, added = Counter(held.ravel().tolist()), Counter[tuple[int, int]](), []
        for place, triple in zip(found, self.candidates[found].tolist(), strict=True):
            pairs = list(combinations(triple, 2))
            full = max(load[trait] for trait in triple) >= self.recipe.triples_per_trait
            if not full and max(taken[pair] for pair in pairs) < per_pair:
                load.update(triple)
                taken.update(pairs)
                added.append(place)
        return np.concatenate([held, self.candidates[added]])

    def _hold(self, triples: np.ndarray) -> None:
        """Make these the model's triples, and free the pairs inside them."""
        old, traits = self.regressions, self.sample.traits
        strengths = np.zeros(len(self.candidates))
        strengths[triple_places(old.triples, traits)] = self.theta[old.higher]
        kept = strengths[triple_places(triples, traits)]
        self.theta = np.concatenate([self.theta[: old.higher.start], kept, [0]])
        self.regressions = new = Regressions(self.sample, triples)
        self.wide[new.index[new.first, new.second]] = True

    def finish(self, verdicts: dict[int, Verdict]) -> None:
        """Refit the discoveries alone. The other pairs share one prior, often exactly 0, whose
        width Akaike's criterion picks: many weak couplings must not be loaded onto a few strong.
        """
        self.wide = verdicts[2].q_value < self.recipe.false_discovery_rate
        self._hold(self._with_best(self.candidates[:0], verdicts[3], per_pair=math.inf))
        regressions, theta, fits = self.regressions, self.theta, []
        at: Derivatives | None = None
        for spread in _FINAL_SPREADS:
            precision = regressions.precision(np.where(self.wide, WIDE, spread))
            if not spread:
                theta, at = theta.copy(), None
                theta[regressions.pairs] *= self.wide
            theta, at = regressions.minimise(theta, precision, at)
            inverse = np.linalg.inv(with_diagonal(at.information, precision))
            freedom = (1 - precision * np.einsum("jss->js", inverse))[regressions.used].sum()
            freedom /= self.sample.observed_share.mean() ** 2  # filled-in cells flatter any fit
            fits.append((at.loss + freedom - _PREFERENCE_FOR_ZERO * (not spread), spread, theta))
        _, spread, self.theta = min(fits, key=lambda fit: fit[0])
        self.theta[regressions.pairs] *= self.wide | bool(spread)
        self.history = np.vstack([self.history, self.theta[regressions.pairs]])

    def result(self, verdicts: dict[int, Verdict]) -> Grown:
        sample, sign = self.sample, self.sample.signs
        signs = {order: sign[all_sets(sample.traits, order)].prod(axis=1) for order in verdicts}
        fitted, effects = self.regressions.model(self.theta)
        centred = Interactions(
            fitted.bias * sign,
            fitted.pairs * np.outer(sign, sign),
            fitted.triples,
            fitted.strengths * sign[fitted.triples].prod(axis=1),
        )
        # A discovery that the machine had no room for keeps its own estimate.
        triples = verdicts[3].estimate * (verdicts[3].q_value < self.recipe.false_discovery_rate)
        triples[triple_places(fitted.triples, sample.traits)] = fitted.strengths
        return Grown(
            centred.shifted(-np.where(sample.flipped, 1 - sample.mean, sample.mean)),
            effects * sign,
            {2: self.history[-1] * signs[2] + 0.0, 3: triples * signs[3] + 0.0},  # never −0.0
            {order: verdict.signed(signs[order]) for order, verdict in verdicts.items()},
            self.without_triples * signs[2],
            self.history * signs[2],
        )


def grow_machine(
    values: np.ndarray,
    terms: np.ndarray,
    recipe: Tuned,
    seed: int,
    compute: Compute,
    checkpoint: Checkpoint | None = None,
) -> Grown:
    """Fit `values` (rows, traits), adjusted for the covariate `terms` (rows, terms)."""
    run = fingerprint(values, terms, recipe, seed, compute.cuda)
    growth = _Growth(Sample(values, terms, compute), recipe, seed)
    if checkpoint and (saved := checkpoint.load(run)):
        growth.restore(saved)
    while True:
        scores = growth.fit()
        if len(growth.history) == _MAX_ROUNDS or not growth.grow(scores):
            break
        counts = len(growth.history), growth.wide.sum(), len(growth.regressions.triples)
        log.info("round %d: %d pairs and %d triples in play", *counts)
        if checkpoint and checkpoint.due():
            checkpoint.save(run, growth.state())
    log.info("finding the intervals of all pairs and triples")
    triples = scores.triples(adjusted=True)
    pairs = scores.pairs(omitted_variance(triples, growth.sample.traits))
    verdicts = {2: judge(pairs), 3: judge(triples)}
    growth.finish(verdicts)
    return growth.result(verdicts)
