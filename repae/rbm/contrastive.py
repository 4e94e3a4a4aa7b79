"""Training a stack of dense machines by contrastive divergence (CD-k, or PCD)."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from repae.checkpoint import Checkpoint, fingerprint
from repae.data.cohort import prevalence
from repae.data.rows import MISSING
from repae.errors import UserError
from repae.progress import Progress
from repae.rbm.compute import Compute, blocks
from repae.rbm.kernels import Units
from repae.rbm.machines import Machines
from repae.rbm.recipes import Paper, Stage

Array = Any  # NumPy's on a CPU, torch's on a GPU
Sampler = Callable[[Array, Array], tuple[Array, Array]]

_ROUND = 500  # updates between chances to save
_GROUP = 10  # machines that a core updates together; more would fall out of its cache
_FILLING_STEPS = 3
# The shares of training at which the talk shows couplings: epochs 10 to 4,000 of 5,000.
_SNAPSHOTS = (0.002, 0.004, 0.01, 0.02, 0.05, 0.2, 0.6, 1.0)


@dataclass
class Stack:
    """The state of training, in the shapes of `Machines`."""

    weights: Array
    visible_bias: Array
    hidden_bias: Array
    chains: Array  # (machines, batch, traits): where the last Gibbs steps ended

    def update(self, batch: Array, stage: Stage, persistent: bool, units: Sampler) -> None:
        """One step of SGD on the batch mean of ⟨vh⟩_data − ⟨vh⟩_model."""
        weights = self.weights
        given_data, hidden = units(batch @ weights, self.hidden_bias)
        if persistent:
            _, hidden = units(self.chains @ weights, self.hidden_bias)
        for _ in range(stage.gibbs_steps):
            _, visible = units(hidden @ weights.mT, self.visible_bias)
            given_model, hidden = units(visible @ weights, self.hidden_bias)
        if persistent:
            self.chains[:] = visible
        step = stage.rate / batch.shape[1]
        weights += step * (batch.mT @ given_data - visible.mT @ given_model)
        self.visible_bias += step * (batch - visible).sum(axis=1, keepdims=True)
        self.hidden_bias += step * (given_data - given_model).sum(axis=1, keepdims=True)

    def fill(self, batch: Array, start: Array, units: Sampler) -> Array:
        """Draw a batch's missing cells by Gibbs steps that hold the observed ones still."""
        missing = batch == MISSING
        observed, visible = batch * ~missing, start
        for _ in range(_FILLING_STEPS):
            _, hidden = units((observed + missing * visible) @ self.weights, self.hidden_bias)
            _, visible = units(hidden @ self.weights.mT, self.visible_bias)
        return observed + missing * visible


class _CpuTrainer:
    def __init__(self, values: np.ndarray, stack: Stack, recipe: Paper, compute: Compute) -> None:
        self.values, self.stack, self.recipe, self.compute = values, stack, recipe, compute
        self.prevalence = _prevalence_if_incomplete(values)

    def run(self, stage: Stage, updates: int, seed: list[int]) -> None:
        machines = range(self.recipe.machines)
        shares = self.compute.shares(len(machines))
        work = partial(self._run_share, stage, updates, seed)
        list(self.compute.map(work, [machines[share] for share in shares]))

    def _run_share(self, stage: Stage, updates: int, seed: list[int], machines: range) -> None:
        for part in blocks(len(machines), _GROUP):
            group = machines[part]
            stack = Stack(*(array[group.start : group.stop] for array in vars(self.stack).values()))
            streams = [np.random.default_rng([*seed, machine]) for machine in group]
            shape = (updates, self.recipe.batch)
            picks = np.stack([stream.integers(len(self.values), size=shape) for stream in streams])
            units = Units(streams)
            for update in range(updates):
                batch = self.values.take(picks[:, update], axis=0).astype(np.float32)
                if self.prevalence is not None:
                    batch = stack.fill(batch, self.prevalence, units)
                stack.update(batch, stage, self.recipe.persistent, units)


class _CudaTrainer:
    def __init__(self, values: np.ndarray, stack: Stack, recipe: Paper, _: Compute) -> None:
        import torch

        from repae.hardware import replayed

        device = torch.device("cuda")
        move = partial(torch.tensor, device=device)
        rows, shares = move(values), _prevalence_if_incomplete(values)
        start = None if shares is None else move(shares)
        self.stack, self.moved = stack, Stack(*map(move, vars(stack).values()))
        self.reseed = torch.cuda.manual_seed

        def units(field: Array, bias: Array) -> tuple[Array, Array]:
            chances = field.add_(bias).sigmoid_()
            return chances, torch.bernoulli(chances)

        def update(stage: Stage) -> None:
            picks = torch.randint(len(rows), (recipe.machines, recipe.batch), device=device)
            batch = rows[picks].float()
            if start is not None:
                batch = self.moved.fill(batch, start, units)
            self.moved.update(batch, stage, recipe.persistent, units)

        self.updates = {stage: replayed(partial(update, stage), device) for stage in recipe.stages}

    def run(self, stage: Stage, updates: int, seed: list[int]) -> None:
        self.reseed(int(np.random.default_rng(seed).integers(2**63)))
        update = self.updates[stage]
        for _ in range(updates):
            update()
        for name, array in vars(self.stack).items():
            array[:] = getattr(self.moved, name).cpu().numpy()


def _prevalence_if_incomplete(values: np.ndarray) -> np.ndarray | None:
    return prevalence(values).astype(np.float32) if values.max() == MISSING else None


def _start(traits: int, recipe: Paper, seed: int) -> dict[str, np.ndarray]:
    random = np.random.default_rng(seed)
    count, hidden = recipe.machines, recipe.hidden or traits
    arrays = {
        "weights": random.normal(0, 0.01, (count, traits, hidden)),
        "visible_bias": np.zeros((count, 1, traits)),
        "hidden_bias": np.zeros((count, 1, hidden)),
        "chains": random.integers(2, size=(count, recipe.batch, traits)),
    }
    return {name: array.astype(np.float32) for name, array in arrays.items()}


def _rounds(stages: tuple[Stage, ...], stops: list[int]) -> Iterator[tuple[Stage, int, int]]:
    """Each round's stage, first update and end. A round ends at every stop."""
    first = 0
    for stage in stages:
        last = first + stage.updates
        while first < last:
            end = min(first + _ROUND, last, *(stop for stop in stops if stop > first))
            yield stage, first, end
            first = end


def train_stack(
    values: np.ndarray,
    recipe: Paper,
    seed: int,
    compute: Compute,
    checkpoint: Checkpoint | None = None,
) -> dict[int, Machines]:
    """The machines after a growing number of updates; the last entry is the trained stack."""
    values = np.ascontiguousarray(values)
    total = sum(stage.updates for stage in recipe.stages)
    stops = sorted({max(round(share * total), 1) for share in _SNAPSHOTS})
    run = fingerprint(values, recipe, seed, compute.cuda)
    start = _start(values.shape[1], recipe, seed)
    saved = (checkpoint and checkpoint.load(run)) or {**start, "done": np.array(0)}
    stack = Stack(**{name: saved[name] for name in start})
    learnt = ("weights", "visible_bias", "hidden_bias")
    trainer = (_CudaTrainer if compute.cuda else _CpuTrainer)(values, stack, recipe, compute)
    progress = Progress("training", sum(s.updates * (s.gibbs_steps + 1) for s in recipe.stages))
    for stage, first, end in _rounds(recipe.stages, stops):
        work = (end - first) * (stage.gibbs_steps + 1)
        if end <= saved["done"]:
            progress.skip(work)
            continue
        trainer.run(stage, end - first, [seed, end])
        if not np.isfinite(stack.weights).all():
            raise UserError("rbm.paper.stages: training diverged; lower the rate")
        if end in stops:
            saved |= {f"{name}_{end}": saved[name].copy() for name in learnt}
        saved["done"] = np.array(end)
        if checkpoint and checkpoint.due():
            checkpoint.save(run, saved)
        progress.advance(work)
    return {stop: Machines(*(saved[f"{name}_{stop}"] for name in learnt)) for stop in stops}
