"""Training a stack of ReLU autoencoders.

The loss is L_err + γ L_reg, summed over a batch of B rows, and its slopes are worked out by hand.
"""

from itertools import pairwise

import torch
from torch import Tensor
from torch.nn import functional

from repae.autoencoder.adam import AdamWeights
from repae.autoencoder.draws import Draws
from repae.autoencoder.networks import Layered, keep_top_
from repae.autoencoder.recipe import Layers, Recipe
from repae.autoencoder.schedule import ROUND
from repae.autoencoder.sgd import BoundedSgd, steps_to_hold
from repae.autoencoder.stack import Run, Stack, TrainingRows
from repae.autoencoder.weights import Weights, pad_layer, padded, working_type


class LayeredStack(Stack):
    def __init__(self, data: TrainingRows, recipe: Recipe, runs: list[Run], count: int) -> None:
        assert isinstance(recipe.form, Layers)
        self.form, self.widths = recipe.form, recipe.widths(data.sites.width)
        super().__init__(data, recipe, runs, count)
        dtype = working_type(recipe.precision, self.device)
        self.weights: Weights
        if recipe.optimiser == "adam":
            self.weights = AdamWeights(self.master, dtype)
        else:
            hold = steps_to_hold(self.master, recipe.batch, ROUND)
            self.weights = BoundedSgd(self.master, dtype, recipe.batch, hold, recipe.step_bound)

    def _start(self, draws: Draws) -> list[Tensor]:
        layers = list(map(torch.from_numpy, draws.layers(self.widths)))
        if self.form.from_data:
            layers[-1][-1] = self.data.sites.mean_logits()
        return [pad_layer(layer, last=layer is layers[-1]) for layer in layers]

    def _inputs(self, values: Tensor) -> Tensor:
        sites = self.data.sites
        inputs = sites.inputs(values)
        if self.form.from_data:
            inputs -= sites.mean
        room = self._padded(inputs)
        room[..., sites.width] = 1
        return room

    def _padded(self, tensor: Tensor) -> Tensor:
        width = tensor.shape[-1]
        return functional.pad(tensor.to(self.weights.dtype), (0, padded(width) - width))

    def _step(self, step: int, rate: Tensor, gammas: Tensor) -> None:
        weights, widths = self.weights, self.widths
        code, last = len(widths) // 2, len(widths) - 2
        values = self.data.values[self.given["rows"][step]]
        inputs = [self._inputs(values)[self.source]]
        for layer in range(last):
            inputs.append(weights.forward(layer, inputs[-1]).relu_())
            if layer + 1 == code:
                keep_top_(inputs[code][..., : widths[code]], self.form.top)
        logits = weights.forward(last, inputs[-1])[..., : widths[-1]]

        slope = self.data.sites.error_slope(logits, values[self.source], self.recipe.error)
        slopes = [self._padded(slope)]
        push, decay = self._penalty_slopes(inputs[code], gammas)
        for layer in range(last, 0, -1):
            slope = weights.backward(layer, slopes[0], push if layer == code else None)
            slope.mul_(inputs[layer].sign())  # only units that fired pass it on
            slope[..., widths[layer]] = 0  # and the constant 1 is not learnt
            slopes.insert(0, slope)
        weights.update(inputs, slopes, rate, decay)

    def _penalty_slopes(self, code: Tensor, gammas: Tensor) -> tuple[Tensor, Tensor | None]:
        """The slope of γ L_reg by the code, and by each decoder row as a multiple of that row."""
        if self.form.penalty == "l1":
            return gammas.to(code.dtype), None
        middle = len(self.widths) // 2
        lengths = self.master[middle].norm(dim=2)[:, None].clamp_(min=1e-12)
        common = gammas / (code * lengths).add_(1)
        decay = (common * code).sum(1, keepdim=True).div_(lengths)
        decay[..., self.widths[middle] :] = 0
        return common.mul_(lengths).to(code.dtype), decay.mT

    def _optimiser_state(self) -> list[Tensor]:
        return self.weights.state()

    def _weights_moved(self) -> None:
        self.weights.refresh()

    def _network(self, weights: list[Tensor]) -> Layered:
        sized = zip(weights, pairwise(self.widths), strict=True)
        layers = [layer[: inputs + 1, :outputs].clone() for layer, (inputs, outputs) in sized]
        if self.form.from_data:  # the kept network takes uncentred input
            layers[0][-1] -= self.data.sites.mean @ layers[0][:-1]
        return Layered(layers, self.form.top)
