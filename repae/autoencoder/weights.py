"""The weights of a stack of S networks, and their products with a batch of B rows.

A layer is (S, inputs, outputs), padded with zeros to sizes that matrix units like. The first
padding input is always 1, so that row of the layer holds the biases.
"""

from abc import ABC, abstractmethod

import torch
from torch import Tensor
from torch.nn import functional

from repae.autoencoder.recipe import Layers, Recipe
from repae.autoencoder.stack import TrainingRows

_ALIGNMENT = 32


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
    """The parts of a step, in plain torch. A subclass updates, and may put kernels under the rest.

    Products read the `working` copy; updates add up in the float32 `master`.
    """

    keeps_copy = True  # False if products round the master as they read it

    def __init__(
        self, master: list[Tensor], working: list[Tensor], data: TrainingRows, recipe: Recipe
    ) -> None:
        assert isinstance(recipe.form, Layers)
        self.master, self.data, self.recipe, self.form = master, data, recipe, recipe.form
        self.widths = recipe.widths(data.sites.width)
        self.working, self.dtype = working, working[0].dtype

    def _padded(self, tensor: Tensor) -> Tensor:
        width = tensor.shape[-1]
        return functional.pad(tensor.to(self.dtype), (0, padded(width) - width))

    def read(self, rows: Tensor) -> Tensor:
        """The first layer's inputs, for the training rows numbered `rows` (S, B)."""
        sites = self.data.sites
        inputs = sites.inputs(self.data.values[rows])
        room = self._padded(inputs.sub_(sites.mean) if self.form.from_data else inputs)
        room[..., sites.width].fill_(1)
        return room

    def forward(self, layer: int, inputs: Tensor) -> Tensor:
        """A layer's outputs: logits from the last, and rectified from the others."""
        outputs = inputs @ self.working[layer]
        return outputs.relu_() if layer < len(self.master) - 1 else outputs

    def error_slope(self, logits: Tensor, rows: Tensor) -> Tensor:
        sites, values = self.data.sites, self.data.values[rows]
        return self._padded(
            sites.error_slope(logits[..., : sites.width], values, self.recipe.error)
        )

    def backward(self, layer: int, slope: Tensor, inputs: Tensor, push: Tensor | None) -> Tensor:
        """Carry the loss's slope back through a layer, add `push`, and go on through the ReLU."""
        weights = self.working[layer].mT
        # Added after the product is rounded, a small push would be lost.
        slope = slope @ weights if push is None else push.to(self.dtype).baddbmm(slope, weights)
        slope.mul_(inputs.sign())  # only units that fired pass it on
        slope[..., self.widths[layer]].zero_()  # and the constant 1 is not learnt
        return slope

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
