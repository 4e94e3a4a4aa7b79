"""Several runs trained together as batched tensors.

A stack holds S = runs × R networks, each run's replicas side by side; an S-AE has R = 1.
"""

import weakref
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor

from repae.autoencoder import replicas, schedule
from repae.autoencoder.draws import Draws
from repae.autoencoder.lanes import side_by_side, split_lanes
from repae.autoencoder.networks import Network
from repae.autoencoder.recipe import Recipe
from repae.autoencoder.schedule import ROUND
from repae.autoencoder.sites import Sites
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


class Stack(ABC):
    """Rounds of steps, and the pull after each. A subclass says what a step is."""

    gpu_lanes = 1

    def __init__(self, data: TrainingRows, recipe: Recipe, runs: list[Run], count: int) -> None:
        self.data, self.recipe, self.runs, self.count = data, recipe, runs, count
        self.rounds = schedule.count_rounds(recipe, len(data.values))
        self.device = device = data.values.device

        # Networks that differ in γ alone share their draws; `source` says whose each one takes.
        keys = [(run.seed, replica) for run in runs for replica in range(count)]
        distinct = list(dict.fromkeys(keys))
        self.draws = [Draws(*key) for key in distinct]
        self.source = torch.tensor([distinct.index(key) for key in keys], device=device)
        gammas = torch.tensor([run.gamma for run in runs], device=device)
        self.gammas = gammas.repeat_interleave(count)[:, None, None]
        self.lanes = split_lanes(len(keys), self.gpu_lanes, device)

        self.master = [torch.stack(same).to(device)[self.source] for same in self._starts()]
        self.members = [layer.unflatten(0, (len(runs), count)) for layer in self.master]
        pulled = self.members if count > 1 and recipe.pull_start else []
        self.centres = [layer.mean(1, keepdim=True) for layer in pulled]
        self.given: dict[str, Tensor] = {}  # what a round reads stays in place, for a GPU to replay
        # No reference cycle: a dropped stack frees its memory and its graph at once.
        this = weakref.proxy(self)
        self._round = replayed(lambda: this._steps_then_pull(), device)

    def _starts(self) -> list[tuple[Tensor, ...]]:
        origins = [Draws(d.seed, 0) if self.recipe.shared_start else d for d in self.draws]
        starts = {key: self._start(Draws(*key)) for key in {(d.seed, d.replica) for d in origins}}
        return list(zip(*(starts[d.seed, d.replica] for d in origins), strict=True))

    @abstractmethod
    def _start(self, draws: Draws) -> list[Tensor]:
        """One network's first weights."""

    @abstractmethod
    def _step(self, step: int, rate: Tensor, gammas: Tensor, lane: int) -> None:
        """Take this step of the round, for every network of the lane."""

    @abstractmethod
    def kept(self, run: int) -> Network:
        """A copy of what the run would keep if it stopped now."""

    @abstractmethod
    def _optimiser_state(self) -> list[Tensor]:
        """What the optimiser carries from one round to the next."""

    def _weights_moved(self) -> None:  # noqa: B027
        """Called when something other than a step has changed `master`."""

    def _draw(self, draws: Draws, index: int) -> dict[str, np.ndarray]:
        """One replica's random choices for a round, each (ROUND, B, ...)."""
        rows = len(self.data.values)
        return {"rows": draws.rows(index, self.recipe.batch, rows, self.data.weights)}

    def train_round(self, index: int) -> None:
        drawn = [self._draw(draws, index) for draws in self.draws]
        arrays = {key: np.stack([each[key] for each in drawn], 1) for key in drawn[0]}
        pull = schedule.pull_per_step(self.recipe, index, len(self.data.values))
        arrays["shares"] = np.array(replicas.pull_shares(pull, self.count, ROUND), np.float32)
        arrays["schedule"] = schedule.rates_and_ramps(self.recipe, index, self.rounds)
        for key, array in arrays.items():
            if key in self.given:
                self.given[key].copy_(torch.from_numpy(array), non_blocking=True)
            else:
                self.given[key] = torch.tensor(array, device=self.device)
        self._round()

    def _steps_then_pull(self) -> None:
        self._steps()
        if self.centres:
            self._pull()

    def _steps(self) -> None:
        self.rows = self.given["rows"].index_select(1, self.source)  # (ROUND, S, B)
        rates, ramps = self.given["schedule"].T
        gammas = (self.gammas * ramps[:, None, None, None]).contiguous()

        def steps(lane: int) -> None:
            for step, both in enumerate(zip(rates, gammas[:, self.lanes[lane]], strict=True)):
                self._step(step, *both, lane)

        side_by_side([partial(steps, lane) for lane in range(len(self.lanes))], self.device)

    def _pull(self) -> None:
        for members, centre in zip(self.members, self.centres, strict=True):
            replicas.pull_(members, centre, self.given["shares"])
        self._weights_moved()

    def state(self) -> list[Tensor]:
        return [*self.master, *self.centres, *self._optimiser_state()]

    def restore(self, arrays: list[np.ndarray]) -> None:
        for tensor, array in zip(self.state(), arrays, strict=True):
            tensor.copy_(torch.from_numpy(array))
        self._weights_moved()

    def distances(self) -> list[float]:
        """Each run's mean distance from replica to centre; without a pull, to their mean."""
        centres = self.centres or [layer.mean(1, keepdim=True) for layer in self.members]
        return replicas.distance(self.members, centres).tolist()

    def finished(self, run: int) -> Network:
        """The kept network, with any touches that only the end of training needs."""
        return self.kept(run)
