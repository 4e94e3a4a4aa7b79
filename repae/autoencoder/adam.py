"""Adam, for a stack of networks."""

import torch
from torch import Tensor
from torch.optim.adam import adam

from repae.autoencoder.recipe import Recipe
from repae.autoencoder.stack import TrainingRows
from repae.autoencoder.weights import Weights

BETAS = (0.9, 0.99)
EPSILON = 1e-8


class Adam:
    """Fill `gradients`, then call `step`."""

    def __init__(self, master: list[Tensor]) -> None:
        self.master = master
        self.gradients, self.means, self.squares = (
            [torch.zeros_like(layer) for layer in master] for _ in range(3)
        )
        self.counts = [layer.new_zeros(()) for layer in master]

    def step(self, rate: Tensor) -> None:
        adam(
            self.master,
            self.gradients,
            self.means,
            self.squares,
            [],
            self.counts,
            fused=True,
            amsgrad=False,
            beta1=BETAS[0],
            beta2=BETAS[1],
            lr=rate,
            weight_decay=0.0,
            eps=EPSILON,
            maximize=False,
        )

    def state(self) -> list[Tensor]:
        return [*self.means, *self.squares, *self.counts]


class AdamWeights(Weights):
    def __init__(
        self, master: list[Tensor], working: list[Tensor], data: TrainingRows, recipe: Recipe
    ) -> None:
        super().__init__(master, working, data, recipe)
        self.adam = Adam(master)

    def _fill_gradients(self, inputs: list[Tensor], slopes: list[Tensor]) -> None:
        for gradient, a, d in zip(self.adam.gradients, inputs, slopes, strict=True):
            gradient.copy_(a.mT @ d)

    def update(
        self, inputs: list[Tensor], slopes: list[Tensor], rate: Tensor, decay: Tensor | None
    ) -> None:
        self._fill_gradients(inputs, slopes)
        if decay is not None:
            decoder = len(self.master) // 2
            self.adam.gradients[decoder].addcmul_(self.master[decoder], decay)
        self.adam.step(rate)
        self.refresh()

    def state(self) -> list[Tensor]:
        return self.adam.state()
