"""Plain SGD with a bound on the length of each step.

A step changes a layer by aᵀd, of rank B only, yet writing it costs a pass over every weight. So
several steps are held as their factors A and D, and written together. Until then products use
x (W + AᵀD) = x W + (x Aᵀ) D, so the result is that of writing each step at once.
"""

import torch
from torch import Tensor

from repae.autoencoder.weights import Weights, product


def steps_to_hold(layers: list[Tensor], batch: int, round_steps: int) -> int:
    """The most steps, dividing a round, whose factors are still smaller than the weights."""
    weights = sum(layer[0].numel() for layer in layers)
    factors = batch * sum(layer.shape[1] + layer.shape[2] for layer in layers)
    fitting = range(1, min(round_steps, max(1, weights // factors)) + 1)
    return max(steps for steps in fitting if round_steps % steps == 0)


class BoundedSgd(Weights):
    def __init__(
        self, master: list[Tensor], dtype: torch.dtype, batch: int, hold: int, bound: float
    ) -> None:
        super().__init__(master, dtype)
        self.bound, self.capacity, self.held = bound, hold * batch, 0
        self.inputs = [w.new_zeros(len(w), self.capacity, w.shape[1]) for w in self.working]  # A
        self.steps = [w.new_zeros(len(w), self.capacity, w.shape[2]) for w in self.working]  # D

    def _held(self, layer: int) -> tuple[Tensor, Tensor]:
        return self.inputs[layer][:, : self.held], self.steps[layer][:, : self.held]

    def forward(self, layer: int, inputs: Tensor) -> Tensor:
        a, d = self._held(layer)
        pending = product(product(inputs, a.mT), d) if self.held else None
        return product(inputs, self.working[layer], pending)

    def backward(self, layer: int, slope: Tensor, extra: Tensor | None) -> Tensor:
        a, d = self._held(layer)
        pending = product(product(slope, d.mT), a, extra) if self.held else extra
        return super().backward(layer, slope, pending)

    def update(
        self, inputs: list[Tensor], slopes: list[Tensor], rate: Tensor, decay: Tensor | None
    ) -> None:
        assert decay is None, "a held step has no room for weight decay"
        # ‖aᵀd‖² = Σ (aaᵀ ∘ ddᵀ), which needs B × B products only.
        pairs = list(zip(inputs, slopes, strict=True))
        grams = torch.stack([product(a, a.mT).float() * product(d, d.mT) for a, d in pairs])
        length = grams.sum((0, 2, 3)).clamp_(min=0).sqrt_()
        scale = -torch.minimum(rate, self.bound / length)[:, None, None]
        slot = slice(self.held, self.held + inputs[0].shape[1])
        for layer, (a, d) in enumerate(pairs):
            self.inputs[layer][:, slot] = a
            torch.mul(d, scale, out=self.steps[layer][:, slot])
        self.held = slot.stop
        if self.held == self.capacity:
            self._write()

    def _write(self) -> None:
        for master, a, d in zip(self.master, self.inputs, self.steps, strict=True):
            if self.dtype == master.dtype:
                master.baddbmm_(a.mT, d)
            else:
                master.add_(product(a.mT, d))
        self.held = 0
        self.refresh()
