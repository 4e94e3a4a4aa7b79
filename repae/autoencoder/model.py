"""A trained autoencoder: encoding with it, and storing it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from repae.autoencoder.networks import Network, pack_networks, unpack_networks
from repae.autoencoder.sites import Sites
from repae.data.constants import Kind
from repae.storage import Format

_FORMAT = Format("autoencoder", 1)


@dataclass(frozen=True)
class Autoencoder:
    """An S-AE, or the centre of an R-AE."""

    kind: Kind
    mean: Tensor  # (N,) of the training inputs
    network: Network
    gamma: float
    seed: int
    diverged: bool = False
    about: dict[str, Any] = field(default_factory=dict)  # recipe, columns, how input is read

    @property
    def units(self) -> int:
        return self.network.units

    @property
    def sites(self) -> Sites:
        return Sites(self.kind, self.mean)

    def encode(self, values: np.ndarray) -> np.ndarray:
        """The code (rows, H) of `values` (rows, L)."""
        return self.sites.apply(self.network.encode, values).numpy()


def save_models(path: Path, models: Sequence[Autoencoder]) -> None:
    """Store models of one data set: a grid, or the seeds of a final model, the main one first."""
    arrays, networks = pack_networks([model.network for model in models])
    described = [
        {key: value for key, value in vars(model).items() if key not in ("mean", "network")}
        for model in models
    ]
    info = {"models": described, "networks": networks}
    _FORMAT.save(path, arrays | {"mean": models[0].mean.numpy()}, info)


def load_models(path: Path) -> list[Autoencoder]:
    arrays, info = _FORMAT.load(path)
    mean = torch.from_numpy(arrays["mean"])
    pairs = zip(info["models"], unpack_networks(arrays, info["networks"]), strict=True)
    return [Autoencoder(mean=mean, network=network, **model) for model, network in pairs]
