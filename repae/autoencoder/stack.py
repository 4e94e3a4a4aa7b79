"""One block of several runs, trained together as batched tensors.

The stack holds S = runs × R networks, each run's replicas side by side; an S-AE has R = 1. The
loss is L_err + γ L_reg, summed over a batch of B rows, and its slopes are worked out by hand.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from repae.autoencoder import replicas, schedule
from repae.autoencoder.adam import Adam
from repae.autoencoder.draws import Draws
from repae.autoencoder.model import Network, keep_top_
from repae.autoencoder.recipe import Recipe
from repae.autoencoder.schedule import ROUND
from repae.autoencoder.sgd import BoundedSgd, steps_to_hold
from repae.autoencoder.sites import Sites
from repae.autoencoder.weights import Weights, pad_layer, padded, working_type
from repae.hardware import replayed


@dataclass(frozen=True)
class Run:
    gamma: float
    seed: int


@dataclass(frozen=True)
class TrainingRows:
    values: Tensor  # (M, L), on the device
    sites: Sites
    weights: np.ndarray | None  # how often to draw each row


class Stack:
    def __init__(
        self, data: TrainingRows, recipe: Recipe, block: int, runs: list[Run], count: int
    ) -> None:
        self.data, self.recipe, self.runs, self.count = data, recipe, runs, count
        self.block = recipe.blocks[block]
        self.widths = recipe.layers(data.sites.width)[block]
        self.rounds = schedule.count_rounds(recipe, len(data.values))
        device = data.values.device

        # Networks that differ in γ alone share their draws; `source` says whose each one takes.
        keys = [(run.seed, replica) for run in runs for replica in range(count)]
        distinct = list(dict.fromkeys(keys))
        self.draws = [Draws(seed, block, replica) for seed, replica in distinct]
        self.source = torch.tensor([distinct.index(key) for key in keys], device=device)
        gammas = torch.tensor([run.gamma for run in runs], device=device)
        self.gammas = gammas.repeat_interleave(count)[:, None, None]

        self.weights = self._start_weights()
        self.members = [layer.unflatten(0, (len(runs), count)) for layer in self.weights.master]
        self.centres = [layer.mean(1, keepdim=True) for layer in self.members] if count > 1 else []

        # What a round reads stays in place, so that a GPU can replay it.
        shape = (ROUND, len(self.draws), recipe.batch)
        masked = data.values.shape[1] if self.block.mask else 0
        self.rows = torch.zeros(shape, dtype=torch.int64, device=device)
        self.shown = torch.zeros((*shape, masked), dtype=torch.bool, device=device)
        self.rates_and_ramps = torch.zeros(ROUND, 2, device=device)
        self.pull_shares = torch.zeros(2, device=device)
        self._round = replayed(self._steps_then_pull, device)

    def _start_weights(self) -> Weights:
        recipe, device = self.recipe, self.source.device
        origins = [replace(d, replica=0) if recipe.shared_start else d for d in self.draws]
        starts = [list(map(torch.from_numpy, draws.layers(self.widths))) for draws in origins]
        if recipe.from_data:
            for layers in starts:
                layers[-1][-1] = self.data.sites.mean_logits()
        last = len(self.widths) - 2
        master = [
            torch.stack([pad_layer(start[i], i == last) for start in starts]).to(device)[
                self.source
            ]
            for i in range(last + 1)
        ]
        dtype = working_type(recipe.precision, device)
        if recipe.optimiser == "adam":
            return Adam(master, dtype)
        hold = steps_to_hold(master, recipe.batch, ROUND)
        return BoundedSgd(master, dtype, recipe.batch, hold, recipe.step_bound)

    def train_round(self, index: int) -> None:
        recipe, (rows, columns) = self.recipe, self.data.values.shape
        drawn = [draws.rows(index, recipe.batch, rows, self.data.weights) for draws in self.draws]
        pull = schedule.pull_per_step(recipe, index, rows)
        given = [
            (self.rows, np.stack(drawn, 1)),
            (self.rates_and_ramps, schedule.rates_and_ramps(recipe, index, self.rounds)),
            (self.pull_shares, np.array(replicas.pull_shares(pull, self.count, ROUND))),
        ]
        if self.block.mask:
            shown = [
                draws.shown(index, recipe.batch, columns, self.block.mask) for draws in self.draws
            ]
            given.append((self.shown, np.stack(shown, 1)))
        for tensor, array in given:
            tensor.copy_(torch.from_numpy(array))
        self._round()

    def _steps_then_pull(self) -> None:
        for step in range(ROUND):
            values = self.data.values[self.rows[step]]
            inputs = self._inputs(values, self.shown[step])
            rate, ramp = self.rates_and_ramps[step]
            self._step(inputs[self.source], values[self.source], rate, self.gammas * ramp)
        if self.centres:
            for members, centre in zip(self.members, self.centres, strict=True):
                replicas.pull_(members, centre, self.pull_shares)
            self.weights.refresh()

    def _inputs(self, values: Tensor, shown: Tensor) -> Tensor:
        sites = self.data.sites
        inputs = sites.inputs(values)
        if self.recipe.from_data:
            inputs -= sites.mean
        if self.block.mask:
            inputs *= sites.spread(shown / (1 - self.block.mask))
        room = self._padded(inputs)
        room[..., sites.width] = 1
        return room

    def _padded(self, tensor: Tensor) -> Tensor:
        width = tensor.shape[-1]
        return functional.pad(tensor.to(self.weights.dtype), (0, padded(width) - width))

    def _step(self, first: Tensor, targets: Tensor, rate: Tensor, gammas: Tensor) -> None:
        weights, widths, code = self.weights, self.widths, len(self.widths) // 2
        last = len(widths) - 2
        inputs = [first]
        for layer in range(last):
            inputs.append(weights.forward(layer, inputs[-1]).relu_())
            if layer + 1 == code:
                keep_top_(inputs[code][..., : widths[code]], self.block.top)
        logits = weights.forward(last, inputs[-1])[..., : widths[-1]]

        slopes = [self._padded(self.data.sites.error_slope(logits, targets, self.recipe.error))]
        push, decay = self._penalty_slopes(inputs[code], gammas)
        for layer in range(last, 0, -1):
            slope = weights.backward(layer, slopes[0], push if layer == code else None)
            slope.mul_(inputs[layer].sign())  # only units that fired pass it on
            slope[..., widths[layer]] = 0  # and the constant 1 is not learnt
            slopes.insert(0, slope)
        weights.update(inputs, slopes, rate, decay)

    def _penalty_slopes(self, code: Tensor, gammas: Tensor) -> tuple[Tensor, Tensor | None]:
        """The slope of γ L_reg by the code, and by each decoder row as a multiple of that row."""
        if self.block.penalty == "l1":
            return gammas.to(code.dtype), None
        middle = len(self.widths) // 2
        lengths = self.weights.master[middle].norm(dim=2)[:, None].clamp_(min=1e-12)
        common = gammas / (code * lengths).add_(1)
        decay = (common * code).sum(1, keepdim=True).div_(lengths)
        decay[..., self.widths[middle] :] = 0
        return common.mul_(lengths).to(code.dtype), decay.mT

    def state(self) -> list[Tensor]:
        return [*self.weights.state(), *self.centres]

    def restore(self, arrays: list[np.ndarray]) -> None:
        for tensor, array in zip(self.state(), arrays, strict=True):
            tensor.copy_(torch.from_numpy(array))
        self.weights.refresh()

    def distances(self) -> list[float]:
        """Each run's mean distance from replica to centre."""
        if not self.centres:
            return [0.0] * len(self.runs)
        return replicas.distance(self.members, self.centres).tolist()

    def kept(self, run: int) -> Network:
        """A copy of the run's centre, or of its only replica, that takes uncentred input."""
        stacked = zip(self.centres or self.members, pairwise(self.widths), strict=True)
        layers = [layer[run, 0, : n + 1, :m].clone() for layer, (n, m) in stacked]
        if self.recipe.from_data:
            layers[0][-1] -= self.data.sites.mean @ layers[0][:-1]
        return Network(layers, self.block.top)
