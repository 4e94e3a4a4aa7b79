"""The one trainer, for S-AE and R-AE: stack after stack, watched and checkpointed."""

import time
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import torch

from repae.autoencoder import memory
from repae.autoencoder.measures import measure
from repae.autoencoder.model import Autoencoder, Network
from repae.autoencoder.recipe import Kind, Recipe
from repae.autoencoder.schedule import ROUND, count_rounds
from repae.autoencoder.sites import Sites, frequencies
from repae.autoencoder.stack import Run, Stack, TrainingRows
from repae.checkpoint import Checkpoint, fingerprint
from repae.progress import Progress

CURVE_COLUMNS = ["run", "block", "step", "train_loss", "validation_loss", "distance"]
_CURVE_POINTS = 20
_WATCHED_ROWS = 500
_DIVERGED = 2.0  # a last training loss this many times the first


@dataclass(frozen=True)
class Training:
    models: list[Autoencoder]  # one for each run
    curves: pd.DataFrame
    model_steps: int  # steps taken, summed over every network
    seconds: float


def train(
    values: np.ndarray,
    validation: np.ndarray,
    kind: Kind,
    recipe: Recipe,
    runs: list[Run],
    replicas: int,
    device: torch.device,
    *,
    weights: np.ndarray | None = None,
    checkpoint: Checkpoint | None = None,
    task: str = "training",
) -> Training:
    """Train one model for each run on `values` (rows, L). `validation` only feeds the curves."""
    mean = torch.from_numpy(frequencies(values, kind))
    data = TrainingRows(torch.tensor(values, device=device), Sites(kind, mean.to(device)), weights)
    watched = [_spread_sample(rows).to(device) for rows in (values, validation)]
    rounds = count_rounds(recipe, len(values))
    stacks = _plan_stacks(recipe, len(mean), len(runs), replicas, device)
    job = fingerprint(values, validation, weights, kind, recipe, runs, replicas, stacks)
    record = _Record(job, checkpoint)
    progress = Progress(task, rounds * len(runs) * len(recipe.blocks))
    watch_at = set(np.linspace(0, rounds, _CURVE_POINTS + 1).round().astype(int))

    for number, (block, members) in enumerate(stacks):
        done = int(np.clip(record.rounds - number * rounds, 0, rounds))
        progress.skip(done * len(members))
        if done == rounds:
            continue
        stack = Stack(data, recipe, block, [runs[run] for run in members], replicas)
        if done:
            stack.restore(record.take_state())
        else:
            record.curves += _watch(stack, watched, block, members, 0)
        for index in range(done, rounds):
            stack.train_round(index)
            progress.advance(len(members))
            if index + 1 in watch_at:
                record.curves += _watch(stack, watched, block, members, (index + 1) * ROUND)
            if index + 1 == rounds:
                for position, run in enumerate(members):
                    record.keep(run, block, stack.kept(position))
            record.end_round(stack)
        del stack  # before the next one takes its room

    curves = pd.DataFrame(record.curves, columns=CURVE_COLUMNS)
    models = [
        _finish(Autoencoder(kind, mean, record.networks(i, recipe), **vars(run)), curves, i)
        for i, run in enumerate(runs)
    ]
    steps = rounds * ROUND * len(runs) * len(recipe.blocks) * replicas
    return Training(models, _name_runs(curves, runs), steps, record.seconds())


def _plan_stacks(
    recipe: Recipe, inputs: int, runs: int, replicas: int, device: torch.device
) -> list[tuple[int, list[int]]]:
    """Each stack's block and runs."""
    stacks = []
    for block, widths in enumerate(recipe.layers(inputs)):
        size = memory.runs_per_stack(recipe, widths, replicas, device)
        stacks += [(block, list(range(runs))[i : i + size]) for i in range(0, runs, size)]
    return stacks


def _spread_sample(values: np.ndarray) -> torch.Tensor:
    return torch.tensor(values[:: max(1, len(values) // _WATCHED_ROWS)][:_WATCHED_ROWS])


def _watch(
    stack: Stack, watched: list[torch.Tensor], block: int, members: list[int], step: int
) -> list[list[float]]:
    """One row of the curves for each run of the stack."""
    rows = []
    for position, (run, distance) in enumerate(zip(members, stack.distances(), strict=True)):
        network, sites = stack.kept(position), stack.data.sites
        losses = [measure(network, sites, [part], stack.recipe.error).loss for part in watched]
        rows.append([run, block, step, *losses, distance])
    return rows


def _finish(model: Autoencoder, curves: pd.DataFrame, run: int) -> Autoencoder:
    losses = [part.to_numpy() for _, part in curves[curves.run == run].groupby("block").train_loss]
    sound = all(loss[-1] <= _DIVERGED * loss[0] for loss in losses)
    finite = all(layer.isfinite().all() for block in model.blocks for layer in block.layers)
    return replace(model, diverged=not (sound and finite))


def _name_runs(curves: pd.DataFrame, runs: list[Run]) -> pd.DataFrame:
    curves = curves.astype({"run": int, "block": int, "step": int}).sort_values(CURVE_COLUMNS[:3])
    named = pd.DataFrame(map(vars, runs), columns=["gamma", "seed"]).join(curves.set_index("run"))
    return named.reset_index(drop=True)


class _Record:
    """What a job has done so far, which is also what its checkpoint holds."""

    def __init__(self, job: str, checkpoint: Checkpoint | None) -> None:
        self.job, self.checkpoint = job, checkpoint
        self.arrays = (checkpoint.load(job) if checkpoint else None) or {}
        self.rounds = int(self.arrays.pop("rounds", 0))
        self.curves = np.asarray(self.arrays.pop("curves", [])).tolist()
        self.started = time.monotonic() - float(self.arrays.pop("seconds", 0))
        self.state = [self.arrays.pop(key) for key in list(self.arrays) if key.startswith("state")]

    def seconds(self) -> float:
        return time.monotonic() - self.started

    def take_state(self) -> list[np.ndarray]:
        state, self.state = self.state, []
        return state

    def keep(self, run: int, block: int, network: Network) -> None:
        for i, layer in enumerate(network.layers):
            self.arrays[f"{run}.{block}.{i}"] = layer.cpu().numpy()

    def networks(self, run: int, recipe: Recipe) -> list[Network]:
        def layers(block: int) -> list[torch.Tensor]:
            prefix = f"{run}.{block}."
            return [torch.from_numpy(a) for k, a in self.arrays.items() if k.startswith(prefix)]

        return [Network(layers(i), block.top) for i, block in enumerate(recipe.blocks)]

    def end_round(self, stack: Stack) -> None:
        self.rounds += 1
        if self.checkpoint and self.checkpoint.due():
            state = {f"state{i}": tensor.cpu().numpy() for i, tensor in enumerate(stack.state())}
            counts = {"rounds": self.rounds, "seconds": self.seconds(), "curves": self.curves}
            self.checkpoint.save(self.job, self.arrays | state | counts)
