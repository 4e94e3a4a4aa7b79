"""Bounded SGD on a CPU, where the time goes on arithmetic.

A layer's product, its gradient and the slope it passes back all involve only the inputs that are
not zero: one in 21 of a one-hot row, and about half of the ReLU units. The kernels skip the rest.
"""

import numpy as np
import torch
from torch import Tensor

from repae.autoencoder import cpu_kernels as kernels
from repae.autoencoder.cpu_batches import CpuBatches
from repae.autoencoder.recipe import Recipe
from repae.autoencoder.stack import TrainingRows
from repae.autoencoder.vectors import offers


class SparseSgd(CpuBatches):
    def __init__(
        self, master: list[Tensor], working: list[Tensor], data: TrainingRows, recipe: Recipe
    ) -> None:
        super().__init__(master, working, data, recipe)
        paired = recipe.precision != "float32" and offers("avx512bf16")
        self.cells = np.empty(0, np.uint32 if paired else np.float32)
        self.layers = [layer.squeeze(0).numpy() for layer in master]
        self.outputs = [torch.zeros(1, recipe.batch, layer.shape[2]) for layer in master]
        self.slopes = [torch.zeros(1, recipe.batch, layer.shape[1]) for layer in master]
        self.halves = [torch.zeros(2, *out.shape[1:]).numpy() for out in self.outputs]
        self.fired = [np.zeros(len(layer) + 4 * kernels.DEEP, np.int64) for layer in self.layers]

    def forward(self, layer: int, inputs: Tensor) -> Tensor:
        out, rectify = self.outputs[layer], layer < len(self.layers) - 1
        given = inputs.numpy()[0], self.fired[layer], self.layers[layer], self.halves[layer]
        kernels.forward(*given, out.numpy()[0], rectify, self.cells)
        return out

    def backward(self, layer: int, slope: Tensor, inputs: Tensor, push: Tensor | None) -> Tensor:
        out, added = self.slopes[layer], 0.0 if push is None else push.item()
        given = slope.numpy()[0], self.fired[layer], self.layers[layer]
        kernels.backward(*given, out.numpy()[0], added, self.widths[layer], self.cells)
        return out

    def update(
        self, inputs: list[Tensor], slopes: list[Tensor], rate: Tensor, decay: Tensor | None
    ) -> None:
        a, d = ([factor.numpy()[0] for factor in factors] for factors in (inputs, slopes))
        grams = np.zeros((2 * len(a), self.recipe.batch, self.recipe.batch), np.float32)
        kernels.lower_grams((*a, *d), grams, self.cells)
        with np.errstate(all="ignore"):  # a diverging model is reported when training ends
            lower = np.einsum("lij,lij->ij", grams[: len(a)], grams[len(a) :])
            length = np.sqrt(np.maximum(2 * lower.sum() - lower.trace(), 0))
            scale = -np.minimum(rate.item(), self.recipe.step_bound / length)
        for layer in zip(a, self.fired, d, self.layers, strict=True):
            kernels.update(*layer, scale, self.cells)
