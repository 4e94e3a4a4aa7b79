"""How much of the information in completed rows was really observed."""

import numpy as np

from repae.data.interactions import sigmoid
from repae.rbm.sample import Sample


class Observed:
    """Shares of information, for the regression of trait j on a partner k or on a product.

    Cells drawn from the model agree with the model, so they dilute a score by the observed share
    and add noise of their own. `discount` undoes the one and counts the other.
    """

    def __init__(self, sample: Sample) -> None:
        self.sample, traits = sample, sample.traits

        def work(part: slice) -> list[np.ndarray]:
            values, missing = sample.values[part], sample.missing[part]
            states = np.hstack([1 - values, values], dtype=np.float32)
            seen = states * np.tile(~missing, 2)
            weighted = seen * sample.weights[part, None]
            gaps = sample.features_of(part)
            gaps[:, :traits], gaps[:, traits:-1] = missing, 0
            return [
                (states * sample.weights[part, None]).T @ states,
                weighted.T @ states,
                weighted.T @ seen,
                sample.moments(gaps, sample.weights_of(part)),
            ]

        def variance(counts: np.ndarray) -> np.ndarray:
            """Of a log odds ratio, which rests on the smallest of its four cells."""
            return (1 / (counts + 0.5)).reshape(2, traits, 2, traits).sum(axis=(0, 2))

        completed, half_seen, seen, self._gaps = sample.total(work)
        self.of_partner = variance(half_seen) / variance(seen)  # [j, k]
        self._of_pair = variance(completed) / variance(seen)

    def of_product(self, trait: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        gaps, place = self._gaps[:, trait], self.sample.place
        either = gaps[place[first, -1]] + gaps[place[second, -1]] - gaps[place[first, second]]
        shares = [
            1 - either / gaps[place[-1, -1]],
            self._of_pair[first, second],
            self.of_partner[trait, first] * self.of_partner[trait, second],
        ]
        return np.maximum(np.min(shares, axis=0), 1e-6)

    def discount(
        self, share: np.ndarray, step: np.ndarray, information: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        noise = share + (1 - share) / self.sample.copies
        return step / share, information * share**2 / noise

    def leaked_variance(self, pairs: np.ndarray, information: np.ndarray) -> np.ndarray:
        """What K_jk inherits from errors in K_jm, through filled cells of a trait m tied to k."""
        mean = self.sample.mean
        without = np.log(mean / (1 - mean)) - pairs * mean[:, None]
        leak = (1 - self.sample.observed_share) * (sigmoid(without + pairs) - sigmoid(without))
        return (1 / np.maximum(information, 1)) @ (leak**2).T
