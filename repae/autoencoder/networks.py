"""The forms a trained network can take. `inputs` is (rows, N), as `Sites.inputs` gives it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from repae.autoencoder.similarity import place
from repae.autoencoder.sites import Sites

_LEAST_SHARE = 0.01
_TINY = 1e-9  # keeps a likelihood finite where every share is negligible


class Reconstruction(NamedTuple):
    code: Tensor  # (rows, H)
    loss: Tensor  # (rows,) L_err
    logits: Tensor  # (rows, N)


@dataclass(frozen=True)
class Network(ABC):
    layers: list[Tensor]

    @property
    @abstractmethod
    def units(self) -> int: ...

    @abstractmethod
    def encode(self, inputs: Tensor) -> Tensor: ...

    @abstractmethod
    def reconstruct(self, sites: Sites, values: Tensor, error: str) -> Reconstruction: ...

    def on_cpu(self) -> Self:
        return replace(self, layers=[layer.cpu() for layer in self.layers])


def affine(inputs: Tensor, layer: Tensor) -> Tensor:
    """Apply a layer (inputs + 1, outputs), whose last row holds the biases."""
    return torch.addmm(layer[-1], inputs, layer[:-1])


def keep_top_(code: Tensor, top: int | None) -> Tensor:
    """Silence, in place, all but the `top` largest units of each row."""
    if top is None or top >= code.shape[-1]:
        return code
    return code.mul_(code >= code.topk(top, sorted=False).values.amin(-1, keepdim=True))


@dataclass(frozen=True)
class Layered(Network):
    """Affine layers with ReLU between them; the code is the middle one."""

    top: int | None = None

    @property
    def units(self) -> int:
        return len(self.layers[len(self.layers) // 2]) - 1

    def encode(self, inputs: Tensor) -> Tensor:
        for layer in self.layers[: len(self.layers) // 2]:
            inputs = affine(inputs, layer).relu_()
        return keep_top_(inputs, self.top)

    def reconstruct(self, sites: Sites, values: Tensor, error: str) -> Reconstruction:
        code = hidden = self.encode(sites.inputs(values))
        for layer in self.layers[len(self.layers) // 2 : -1]:
            hidden = affine(hidden, layer).relu_()
        logits = affine(hidden, self.layers[-1])
        return Reconstruction(code, sites.error(logits, values, error), logits)


def level_softmax(scores: Tensor, sizes: list[int]) -> Tensor:
    """A softmax within each level, for `scores` (..., units, rows)."""
    return torch.cat([level.softmax(-2) for level in scores.split(sizes, -2)], -2)


def level_shares(encoder: Tensor, points: Tensor, sizes: list[int]) -> Tensor:
    """Each unit's share (units, rows) of its level; a negligible one is 0, for a sparse code."""
    scores = torch.addmm(encoder[:, -1:], encoder[:, :-1], points.T)
    return functional.threshold(level_softmax(scores, sizes), _LEAST_SHARE, 0, inplace=True)


@dataclass(frozen=True)
class Mixture(Network):
    """R replicas' soft clusterings, and H code units that each average some of their units.

    `layers` are the axes (N + 1, D), the encoders (R H, D + 1), the log profiles (R, sizes[0], N)
    of each replica's finest level, and each code unit's partners and their weights, both (H, R).
    """

    sizes: list[int]  # of one replica's levels

    @property
    def units(self) -> int:
        return sum(self.sizes)

    def _shares(self, inputs: Tensor) -> Tensor:
        axes, encoders, profiles = self.layers[:3]
        return level_shares(encoders, place(inputs, axes), self.sizes * len(profiles))

    def combine(self, shares: Tensor) -> Tensor:
        partners, weights = self.layers[3:]
        return functional.embedding_bag(partners, shares, per_sample_weights=weights, mode="sum").T

    def encode(self, inputs: Tensor) -> Tensor:
        return self.combine(self._shares(inputs))

    def reconstruct(self, sites: Sites, values: Tensor, error: str) -> Reconstruction:
        """By all replicas' finest levels, as one mixture: the loss is −log Σ_k h_k p_k(row)."""
        inputs, profiles = sites.inputs(values), self.layers[2].flatten(0, 1)
        shares = self._shares(inputs)
        finest = shares.unflatten(0, (-1, self.units))[:, : self.sizes[0]].flatten(0, 1).T
        finest = functional.normalize(finest + _TINY, p=1)
        loss = -(finest.log() + inputs @ profiles.T).logsumexp(1)
        return Reconstruction(self.combine(shares), loss, (finest @ profiles.exp()).log())


_FORMS: dict[str, type[Network]] = {"Layered": Layered, "Mixture": Mixture}


def pack_networks(networks: Sequence[Network]) -> tuple[dict[str, np.ndarray], list[dict]]:
    """The networks as named arrays and a description fit for JSON."""
    arrays: dict[str, np.ndarray] = {}
    described = []
    for n, network in enumerate(networks):
        arrays |= {f"{n}.{i}": layer.numpy() for i, layer in enumerate(network.layers)}
        form = {"form": type(network).__name__, "layers": len(network.layers)}
        described.append(vars(network) | form)
    return arrays, described


def unpack_networks(arrays: Mapping[str, np.ndarray], described: list[dict]) -> list[Network]:
    networks = []
    for n, fields in enumerate(map(dict, described)):
        layers = [torch.from_numpy(arrays[f"{n}.{i}"]) for i in range(fields.pop("layers"))]
        networks.append(_FORMS[fields.pop("form")](layers, **fields))
    return networks
