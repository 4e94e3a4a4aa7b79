"""The forms a trained network can take. `inputs` is (rows, N), as `Sites.inputs` gives it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from repae.autoencoder.sites import Sites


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


_FORMS: dict[str, type[Network]] = {"Layered": Layered}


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
