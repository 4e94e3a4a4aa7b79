"""Bounded SGD on a GPU, where the time goes on moving weights to and from memory.

A step changes a layer by s aᵀd, of rank B only, yet writing it costs a pass over every weight. So
several steps are held as their factors a and d, and written together. Until then products use
x (W + Σ s aᵀd) = x W + Σ (s x aᵀ) d, so the result is that of writing each step at once.

Every activation and slope is born in the slot that will hold it, and the kernels read it there.
"""

import torch
from torch import Tensor
from triton import cdiv

from repae.autoencoder import gpu_kernels as kernels
from repae.autoencoder.recipe import Recipe
from repae.autoencoder.schedule import ROUND
from repae.autoencoder.stack import TrainingRows
from repae.autoencoder.weights import Weights

# Tiles are fixed, not tuned at run time, so that a seed always gives the same sums.
_PRODUCT = {"COLUMNS": 64, "DEPTH": 128, "num_warps": 4, "num_stages": 3}
_OVERLAP = {"DEPTH": 128, "num_warps": 4, "num_stages": 3}
_WRITE = {"HEIGHT": 64, "COLUMNS": 64, "DEPTH": 64, "num_warps": 4, "num_stages": 2}
_MOST_HELD = 5  # past this, reading the factors costs more than is saved on writing


def steps_to_hold(layers: list[Tensor], batch: int) -> int:
    """The most steps, dividing a round, whose factors are still smaller than the weights."""
    weights = sum(layer[0].numel() for layer in layers)
    factors = batch * sum(layer.shape[1] + layer.shape[2] for layer in layers)
    fitting = range(1, min(_MOST_HELD, max(1, weights // factors)) + 1)
    return max(steps for steps in fitting if ROUND % steps == 0)


def starts_early(device: torch.device) -> bool:
    """From Hopper on, a kernel may start before the one ahead of it has ended."""
    return device.type == "cuda" and torch.cuda.get_device_capability(device) >= (9, 0)


class HeldSgd(Weights):
    def __init__(
        self, master: list[Tensor], working: list[Tensor], data: TrainingRows, recipe: Recipe
    ) -> None:
        super().__init__(master, working, data, recipe)
        self.eager = starts_early(master[0].device)
        self.count, self.held = len(master[0]), 0
        slots = self.count, steps_to_hold(master, recipe.batch)
        self.sizes = slots[1], recipe.batch
        self.inputs = [w.new_zeros(*slots, recipe.batch, w.shape[1]) for w in self.working]  # a
        self.slopes = [w.new_zeros(*slots, recipe.batch, w.shape[2]) for w in self.working]  # d
        self.inputs[0][..., data.sites.width] = 1
        self.scales = master[0].new_zeros(slots)  # s
        square = kernels.ROWS.value, kernels.ROWS.value
        self.overlaps = self.working[0].new_zeros(*slots, *square)  # s x aᵀ
        self.grams = master[0].new_zeros(len(master), 2, self.count, *square)  # aaᵀ and ddᵀ
        self.logits = master[0].new_zeros(self.count, recipe.batch, master[-1].shape[2])

    def _tiles(self, tiles: dict[str, int]) -> dict[str, int]:
        """Tiles of float32 take twice the shared memory, so fewer are fetched ahead."""
        return tiles | {"num_stages": 1} if self.dtype == torch.float32 else tiles

    def _by_site(
        self, kernel: object, rows: Tensor, given: Tensor, out: Tensor, *flags: bool
    ) -> None:
        values, protein = self.data.values, self.data.sites.protein
        columns, block = values.shape[1], 32 if protein else 1024
        kernel[cdiv(columns, block), self.recipe.batch, self.count](  # type: ignore[index]
            values, rows, given, out, out.stride(0), columns, out.shape[2], *flags, protein, block,
            num_warps=2,
        )  # fmt: skip

    def read(self, rows: Tensor) -> Tensor:
        out = self.inputs[0][:, self.held]
        self._by_site(kernels.read_inputs, rows, self.data.sites.mean, out)
        return out

    def error_slope(self, logits: Tensor, rows: Tensor) -> Tensor:
        out = self.slopes[-1][:, self.held]
        self._by_site(kernels.error_slope, rows, logits, out, self.recipe.error == "squared")
        return out

    def _overlap(self, factors: Tensor, gram: Tensor) -> None:
        kernels.overlap[self.held + 1, self.count](
            factors, self.scales, self.overlaps, gram, self.held, *self.sizes, factors.shape[3],
            self.eager, **self._tiles(_OVERLAP),
        )  # fmt: skip

    def forward(self, layer: int, inputs: Tensor) -> Tensor:
        a, d, weights = self.inputs[layer], self.slopes[layer], self.working[layer]
        hidden = layer < len(self.master) - 1
        out = self.inputs[layer + 1][:, self.held] if hidden else self.logits
        self._overlap(a, self.grams[layer, 0])
        kernels.forward[cdiv(out.shape[2], _PRODUCT["COLUMNS"]), self.count](
            a, weights, self.overlaps, d, out, out.stride(0), self.held, *self.sizes,
            *weights.shape[1:], hidden, self.eager, launch_pdl=self.eager, **self._tiles(_PRODUCT),
        )  # fmt: skip
        return out

    def backward(self, layer: int, slope: Tensor, inputs: Tensor, push: Tensor | None) -> Tensor:
        a, d, out = self.inputs[layer], self.slopes[layer], self.slopes[layer - 1]
        self._overlap(d, self.grams[layer, 1])
        kernels.backward[cdiv(out.shape[3], _PRODUCT["COLUMNS"]), self.count](
            d, self.working[layer], self.overlaps, a, out, push, self.widths[layer], self.held,
            *self.sizes, d.shape[3], a.shape[3], self.eager, launch_pdl=self.eager,
            **self._tiles(_PRODUCT),
        )  # fmt: skip
        return out[:, self.held]

    def update(
        self, inputs: list[Tensor], slopes: list[Tensor], rate: Tensor, decay: Tensor | None
    ) -> None:
        first = self.slopes[0]
        kernels.scale_step[(self.count,)](
            first, self.grams, self.scales, rate, float(self.recipe.step_bound), self.held,
            *self.sizes, first.shape[3], len(self.master), **self._tiles(_OVERLAP),
        )  # fmt: skip
        self.held = (self.held + 1) % self.sizes[0]
        if self.held == 0:
            self._write()

    def _write(self) -> None:
        for layer in zip(self.master, self.working, self.inputs, self.slopes, strict=True):
            height, width = layer[0].shape[1:]
            grid = cdiv(width, _WRITE["COLUMNS"]), cdiv(height, _WRITE["HEIGHT"]), self.count
            kernels.write[grid](
                *layer, self.scales, *self.sizes, height, width, **self._tiles(_WRITE)
            )
