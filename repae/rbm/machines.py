"""A stack of restricted Boltzmann machines with 0/1 units."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from repae.storage import Format

_FORMAT = Format("rbm", 1)


def softplus(x: np.ndarray) -> np.ndarray:
    """log(1 + eˣ), several times faster than `np.logaddexp`."""
    return np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))


@dataclass(frozen=True)
class Machines:
    """p(v, h) ∝ exp(b·v + c·h + vᵀWh) for each machine."""

    weights: np.ndarray  # W: (machines, traits, hidden)
    visible_bias: np.ndarray  # b: (machines, 1, traits)
    hidden_bias: np.ndarray  # c: (machines, 1, hidden)
    covariate_weights: np.ndarray | None = None  # (machines, terms, traits), added to b

    def __len__(self) -> int:
        return len(self.weights)

    def __getitem__(self, chosen: slice) -> "Machines":
        return Machines(**{name: array[chosen] for name, array in self.arrays().items()})

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: array for name, array in vars(self).items() if array is not None}

    def log_weight(self, rows: np.ndarray) -> np.ndarray:
        """log Σ_h exp(−E(v, h)) of each row v, with covariate terms at 0: (machines, rows)."""
        hidden = softplus(rows @ self.weights + self.hidden_bias).sum(axis=-1, dtype=np.float64)
        return hidden + (rows @ self.visible_bias.mT)[..., 0]

    def save(self, path: Path, info: Mapping[str, Any]) -> None:
        _FORMAT.save(path, self.arrays(), info)

    @classmethod
    def load(cls, path: Path) -> tuple["Machines", dict[str, Any]]:
        arrays, info = _FORMAT.load(path)
        return cls(**arrays), info
