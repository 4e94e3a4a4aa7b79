"""Every random choice of training.

Each is a pure function of the seed and the replica. So a model does not depend on its
neighbours in the stack, all values of γ see the same draws, and resuming needs no stored state.
"""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from repae.autoencoder.schedule import ROUND

_START, _ORDER, _NOISE, _WALK = range(4)
NOISE_STEP = (12 / (255**2 - 1)) ** 0.5


@dataclass
class Draws:
    seed: int
    replica: int
    _epoch: tuple[int, np.ndarray] | None = field(default=None, repr=False)

    def _generator(self, purpose: int, index: int = 0) -> np.random.Generator:
        return np.random.default_rng([self.seed, self.replica, purpose, index])

    def layers(self, widths: list[int]) -> list[np.ndarray]:
        """PyTorch's default start: weights and biases uniform within 1 / √inputs."""
        uniform = self._generator(_START).random
        return [
            (2 * uniform((inputs + 1, outputs), dtype=np.float32) - 1) * inputs**-0.5
            for inputs, outputs in pairwise(widths)
        ]

    def founders(self, sizes: list[int], rows: int) -> np.ndarray:
        """A row for each unit, different ones within a level as far as the rows go."""
        generator = self._generator(_START)
        return np.concatenate([generator.choice(rows, n, replace=n > rows) for n in sizes])

    def noise(self, index: int, shape: tuple[int, ...]) -> np.ndarray:
        """Uniform noise with a spread of 1, as bytes in steps of NOISE_STEP."""
        return self._generator(_NOISE, index).integers(-127, 128, shape, np.int8)

    def walk(self, index: int, rows: np.ndarray, neighbours: np.ndarray, steps: int) -> np.ndarray:
        """Where each of `rows` ends up after `steps` moves to a random neighbour."""
        generator = self._generator(_WALK, index)
        for _ in range(steps):
            rows = neighbours[rows, generator.integers(neighbours.shape[1], size=rows.shape)]
        return rows

    def _order(self, epoch: int, rows: int, weights: np.ndarray | None) -> np.ndarray:
        if self._epoch is None or self._epoch[0] != epoch:
            generator = self._generator(_ORDER, epoch)
            if weights is None:
                self._epoch = epoch, generator.permutation(rows)
            else:
                self._epoch = epoch, generator.choice(rows, rows, p=weights / weights.sum())
        return self._epoch[1]

    def rows(self, index: int, batch: int, rows: int, weights: np.ndarray | None) -> np.ndarray:
        """The rows (ROUND, batch) of a round, cut from one shuffled epoch after another."""
        start, stop = index * ROUND * batch, (index + 1) * ROUND * batch
        pieces = [
            self._order(epoch, rows, weights)[max(start - epoch * rows, 0) : stop - epoch * rows]
            for epoch in range(start // rows, (stop - 1) // rows + 1)
        ]
        return np.concatenate(pieces).reshape(ROUND, batch)
