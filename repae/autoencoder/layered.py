"""Training a stack of ReLU autoencoders.

The loss is L_err + γ L_reg, summed over a batch of B rows, and its slopes are worked out by hand.
"""

from dataclasses import replace
from itertools import pairwise

import torch
from torch import Tensor

from repae.autoencoder.adam import AdamWeights
from repae.autoencoder.draws import Draws
from repae.autoencoder.lanes import has_triton
from repae.autoencoder.networks import Layered, keep_top_
from repae.autoencoder.recipe import Layers, Recipe
from repae.autoencoder.replicas import pull_
from repae.autoencoder.sgd import BoundedSgd
from repae.autoencoder.stack import Run, Stack, TrainingRows
from repae.autoencoder.weights import Weights, pad_layer, working_type

_KERNEL_BATCH = 64  # the rows in one tile of a kernel


def choose_weights(recipe: Recipe, form: Layers, device: torch.device) -> type[Weights]:
    """The fastest way to take this recipe's steps here. Kernels are loaded only if used."""
    adam = recipe.optimiser == "adam"
    plain = not adam and form.penalty == "l1" and not form.from_data
    plain &= recipe.batch <= _KERNEL_BATCH
    if device.type == "cpu" and adam and not form.deep:
        from repae.autoencoder.sparse_adam import SparseAdam

        return SparseAdam
    if device.type == "cpu" and plain:
        from repae.autoencoder.sparse import SparseSgd

        return SparseSgd
    if has_triton(device) and plain:
        from repae.autoencoder.held import HeldSgd

        return HeldSgd
    return AdamWeights if adam else BoundedSgd


class LayeredStack(Stack):
    gpu_lanes = 7  # while one lane's kernel starts or drains, the others keep the memory busy

    def __init__(self, data: TrainingRows, recipe: Recipe, runs: list[Run], count: int) -> None:
        assert isinstance(recipe.form, Layers)
        self.form, self.widths = recipe.form, recipe.widths(data.sites.width)
        data = replace(data, values=data.values.contiguous())  # as kernels read it
        super().__init__(data, recipe, runs, count)
        weights = choose_weights(recipe, self.form, self.device)
        dtype = working_type(recipe.precision if weights.keeps_copy else "float32", self.device)
        self.working = [layer.to(dtype) for layer in self.master]
        self.weights = [
            weights([w[lane] for w in self.master], [w[lane] for w in self.working], data, recipe)
            for lane in self.lanes
        ]

    def _start(self, draws: Draws) -> list[Tensor]:
        layers = list(map(torch.from_numpy, draws.layers(self.widths)))
        if self.form.from_data:
            layers[-1][-1] = self.data.sites.mean_logits()
        return [pad_layer(layer, last=layer is layers[-1]) for layer in layers]

    def _step(self, step: int, rate: Tensor, gammas: Tensor, lane: int) -> None:
        weights, rows = self.weights[lane], self.rows[step, self.lanes[lane]]
        code, last = len(self.widths) // 2, len(self.widths) - 2
        inputs = [weights.read(rows)]
        for layer in range(last):
            inputs.append(weights.forward(layer, inputs[-1]))
            if layer + 1 == code and self.form.top:
                keep_top_(inputs[code][..., : self.widths[code]], self.form.top)
        slopes = [weights.error_slope(weights.forward(last, inputs[-1]), rows)]
        push, decay = self._penalty_slopes(inputs[code], weights.master[code], gammas)
        for layer in range(last, 0, -1):
            added = push if layer == code else None
            slopes.insert(0, weights.backward(layer, slopes[0], inputs[layer], added))
        weights.update(inputs, slopes, rate, decay)

    def _penalty_slopes(
        self, code: Tensor, decoder: Tensor, gammas: Tensor
    ) -> tuple[Tensor, Tensor | None]:
        """The slope of γ L_reg by the code, and by each decoder row as a multiple of that row."""
        if self.form.penalty == "l1":
            return gammas, None
        lengths = decoder.norm(dim=2)[:, None].clamp_(min=1e-12)
        common = gammas / (code * lengths).add_(1)
        decay = (common * code).sum(1, keepdim=True).div_(lengths)
        decay[..., self.widths[len(self.widths) // 2] :].zero_()
        return common.mul_(lengths), decay.mT

    def _pull(self) -> None:
        for members, centre, working in zip(self.members, self.centres, self.working, strict=True):
            copy = None if working.dtype == members.dtype else working
            pull_(members, centre, self.given["shares"], copy)

    def _optimiser_state(self) -> list[Tensor]:
        return [tensor for weights in self.weights for tensor in weights.state()]

    def _weights_moved(self) -> None:
        for weights in self.weights:
            weights.refresh()

    def kept(self, run: int) -> Layered:
        """The run's centre, or its only replica."""
        weights = [layer[run, 0] for layer in self.centres or self.members]
        sized = zip(weights, pairwise(self.widths), strict=True)
        layers = [layer[: inputs + 1, :outputs].clone() for layer, (inputs, outputs) in sized]
        if self.form.from_data:  # the kept network takes uncentred input
            layers[0][-1] -= self.data.sites.mean @ layers[0][:-1]
        return Layered(layers, self.form.top)
