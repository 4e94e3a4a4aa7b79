"""A distribution over 0/1 traits given by its couplings, and Gibbs sampling from it."""

from dataclasses import dataclass
from itertools import permutations
from pathlib import Path

import numpy as np

from repae.storage import Format

_FORMAT = Format("interactions", 1)
_CHAINS = 8192


@dataclass(frozen=True)
class Interactions:
    """log p(v) = Σ b_j v_j + Σ_{j<k} J_jk v_j v_k + Σ T_jkl v_j v_k v_l + a constant."""

    bias: np.ndarray  # b: (traits,)
    pairs: np.ndarray  # J: (traits, traits), symmetric with a zero diagonal
    triples: np.ndarray  # (count, 3), each row ascending
    strengths: np.ndarray  # T: (count,)

    def shifted(self, offset: np.ndarray) -> "Interactions":
        """The same polynomial in u, where v = u + offset."""
        bias, pairs = self.bias + self.pairs @ offset, self.pairs.copy()
        for j, k, m in permutations(self.triples.T):
            np.add.at(pairs, (j, k), self.strengths * offset[m])
            np.add.at(bias, j, self.strengths * offset[k] * offset[m] / 2)
        return Interactions(bias, pairs, self.triples, self.strengths)

    def averaged_pairs(self, prevalence: np.ndarray) -> np.ndarray:
        """Each pair's coupling, averaged over rows in which the traits are this common."""
        return self.shifted(prevalence).pairs

    def log_odds(self, trait: int, rows: np.ndarray) -> np.ndarray:
        """Of one trait being 1, given the others in each row."""
        partners = np.flatnonzero(self.pairs[trait])
        odds = rows[:, partners] @ self.pairs[trait, partners].astype(np.float32)
        holding = (self.triples == trait).any(axis=1)
        if holding.any():
            members = self.triples[holding]
            first, second = members[members != trait].reshape(-1, 2).T
            odds += (rows[:, first] * rows[:, second]) @ self.strengths[holding].astype(np.float32)
        return odds + np.float32(self.bias[trait])

    def sweep(
        self, rows: np.ndarray, random: np.random.Generator, offsets: np.ndarray | None = None
    ) -> None:
        """Redraw each trait of each row in turn. `offsets`, shaped as `rows`, adds to the bias."""
        for trait in range(len(self.bias)):
            odds = self.log_odds(trait, rows)
            rows[:, trait] = draw(odds if offsets is None else odds + offsets[:, trait], random)

    def sample(self, count: int, spacing: int, random: np.random.Generator) -> np.ndarray:
        """Rows from many chains, `spacing` sweeps apart within a chain."""
        shape = (min(count, _CHAINS), len(self.bias))
        chains = np.asfortranarray(random.integers(2, size=shape), np.float32)
        kept = []
        for stretch in range(-4, -(-count // _CHAINS)):  # the first four are burn-in
            for _ in range(spacing):
                self.sweep(chains, random)
            if stretch >= 0:
                kept.append(chains.astype(np.uint8, order="C"))
        return np.concatenate(kept)[:count]

    def save(self, path: Path) -> None:
        _FORMAT.save(path, vars(self), {})

    @classmethod
    def load(cls, path: Path) -> "Interactions":
        return cls(**_FORMAT.load(path)[0])


def sigmoid(odds: np.ndarray) -> np.ndarray:
    """Several times faster than `scipy.special.expit`."""
    return 1 / (1 + np.exp(-np.maximum(odds, -60)))


def draw(odds: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """True with these log odds."""
    return random.random(odds.shape, np.float32) < sigmoid(odds)
