"""The weights of a stack of S networks, and their products with a batch of B rows.

A layer is (S, inputs, outputs), padded with zeros to sizes that matrix units like. The first
padding input is always 1, so that row of the layer holds the biases.
"""

from abc import ABC, abstractmethod

import torch
from torch import Tensor

_ALIGNMENT = 16


def padded(width: int) -> int:
    """The room taken by `width` units and the constant 1."""
    return (width // _ALIGNMENT + 1) * _ALIGNMENT


def pad_layer(layer: Tensor, last: bool) -> Tensor:
    """Pad (inputs + 1, outputs). Hidden layers hand the constant 1 on to the next."""
    inputs, outputs = layer.shape[0] - 1, layer.shape[1]
    room = torch.zeros(padded(inputs), padded(outputs))
    room[: inputs + 1, :outputs] = layer
    room[inputs, outputs] = 0 if last else 1
    return room


def working_type(precision: str, device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware multiplies it natively, unless the recipe says otherwise."""
    if precision != "auto":
        return getattr(torch, precision)
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


class Weights(ABC):
    """Products read the `working` copy; updates add up in the float32 `master`."""

    def __init__(self, master: list[Tensor], dtype: torch.dtype) -> None:
        self.master = master
        self.working = [layer.to(dtype) for layer in master]
        self.dtype = dtype

    def forward(self, layer: int, inputs: Tensor) -> Tensor:
        return product(inputs, self.working[layer])

    def backward(self, layer: int, slope: Tensor, extra: Tensor | None) -> Tensor:
        """Carry the loss's slope from a layer's outputs to its inputs, and add `extra`."""
        return product(slope, self.working[layer].mT, extra)

    def refresh(self) -> None:
        """Bring the working copy up to date with the master."""
        for working, master in zip(self.working, self.master, strict=True):
            working.copy_(master)

    @abstractmethod
    def update(
        self, inputs: list[Tensor], slopes: list[Tensor], rate: Tensor, decay: Tensor | None
    ) -> None:
        """Take one step. Layer l's gradient is inputs[l]ᵀ slopes[l].

        The gradient of each row of the first decoder layer gains `decay` times that row.
        """

    def state(self) -> list[Tensor]:
        """What carries over from one round of steps to the next, beside the master."""
        return []


def product(left: Tensor, right: Tensor, start: Tensor | None = None) -> Tensor:
    """start + left @ right, rounded once: added afterwards, a small `start` would be lost."""
    return torch.bmm(left, right) if start is None else torch.baddbmm(start, left, right)
