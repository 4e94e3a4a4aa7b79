"""The one trainer, for S-AE and R-AE: stack after stack, watched and checkpointed."""

import json
import time
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch

from repae.autoencoder import memory
from repae.autoencoder.layered import LayeredStack
from repae.autoencoder.measures import measure
from repae.autoencoder.mixture import LinkedRows, MixtureStack, link_rows
from repae.autoencoder.model import Autoencoder
from repae.autoencoder.networks import Network, pack_networks, unpack_networks
from repae.autoencoder.recipe import Levels, Recipe
from repae.autoencoder.schedule import ROUND, count_rounds
from repae.autoencoder.sites import Sites, frequencies
from repae.autoencoder.stack import Run, Stack, TrainingRows
from repae.checkpoint import Checkpoint, fingerprint
from repae.data.constants import Kind
from repae.progress import Progress

CURVE_COLUMNS = ["run", "step", "train_loss", "validation_loss", "distance"]
_CURVE_POINTS = (8, 20)  # the fewest and most; between them, one for every 100 steps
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
    if isinstance(recipe.form, Levels) and runs:
        data = link_rows(data, recipe.form)
    watched = [_sample(values, weights).to(device), _sample(validation, None).to(device)]
    rounds = count_rounds(recipe, len(data.values))
    size = min(memory.runs_per_stack(recipe, len(mean), replicas, device), len(runs) or 1)
    job = fingerprint(values, validation, weights, kind, recipe, runs, replicas, size, device.type)
    record = _Record(job, checkpoint)
    progress = Progress(task, rounds * len(runs))
    points = np.clip(rounds * ROUND // 100, *_CURVE_POINTS)
    watch_at = set(np.linspace(0, rounds, points + 1).round().astype(int))

    for first in range(0, len(runs), size):
        members = runs[first : first + size]
        done = int(np.clip(record.rounds - first // size * rounds, 0, rounds))
        progress.skip(done * len(members))
        if done == rounds:
            continue
        stack = _new_stack(data, recipe, members, replicas)
        if done:
            stack.restore(record.take_state())
        else:
            record.curves += _watch(stack, watched, first, 0)
        for index in range(done, rounds):
            stack.train_round(index)
            progress.advance(len(members))
            if index + 1 in watch_at:
                record.curves += _watch(stack, watched, first, (index + 1) * ROUND)
            if index + 1 == rounds:
                record.networks += [stack.finished(run).on_cpu() for run in range(len(members))]
            record.end_round(stack)
        del stack  # before the next one takes its room

    curves = pd.DataFrame(record.curves, columns=CURVE_COLUMNS).astype({"run": int, "step": int})
    curves = curves.sort_values(["run", "step"]).set_index("run")
    models = [
        Autoencoder(kind, mean, network, run.gamma, run.seed, _diverged(network, curves.loc[i]))
        for i, (run, network) in enumerate(zip(runs, record.networks, strict=True))
    ]
    curves = pd.DataFrame(map(vars, runs), columns=["gamma", "seed"]).join(curves)
    steps = rounds * ROUND * len(runs) * replicas
    return Training(models, curves.reset_index(drop=True), steps, record.seconds())


def _new_stack(data: TrainingRows, recipe: Recipe, runs: list[Run], replicas: int) -> Stack:
    if isinstance(data, LinkedRows):
        return MixtureStack(data, recipe, runs, replicas)
    return LayeredStack(data, recipe, runs, replicas)


def _sample(values: np.ndarray, weights: np.ndarray | None) -> torch.Tensor:
    """Rows spread evenly over the total weight."""
    total = np.cumsum(np.ones(len(values)) if weights is None else weights)
    count = min(len(values), _WATCHED_ROWS)
    return torch.tensor(values[total.searchsorted((np.arange(count) + 0.5) * total[-1] / count)])


def _watch(stack: Stack, watched: list[torch.Tensor], first: int, step: int) -> list[list[float]]:
    """One row of the curves for each run of the stack."""
    rows = []
    for run, distance in enumerate(stack.distances()):
        network, sites = stack.kept(run), stack.data.sites
        losses = [measure(network, sites, [part], stack.recipe.error).loss for part in watched]
        rows.append([first + run, step, *losses, distance])
    return rows


def _diverged(network: Network, curve: pd.DataFrame) -> bool:
    settled = curve.train_loss.iloc[-1] <= _DIVERGED * curve.train_loss.iloc[0]
    return not (settled and all(layer.isfinite().all() for layer in network.layers))


class _Record:
    """What a job has done so far, which is also what its checkpoint holds."""

    def __init__(self, job: str, checkpoint: Checkpoint | None) -> None:
        self.job, self.checkpoint = job, checkpoint
        saved = (checkpoint.load(job) if checkpoint else None) or {}
        self.rounds = int(saved.get("rounds", 0))
        self.curves = np.asarray(saved.get("curves", [])).tolist()
        self.started = time.monotonic() - float(saved.get("seconds", 0))
        self.state = [array for key, array in saved.items() if key.startswith("state")]
        self.networks = unpack_networks(saved, json.loads(str(saved.get("networks", "[]"))))

    def seconds(self) -> float:
        return time.monotonic() - self.started

    def take_state(self) -> list[np.ndarray]:
        state, self.state = self.state, []
        return state

    def end_round(self, stack: Stack) -> None:
        self.rounds += 1
        if self.checkpoint and self.checkpoint.due():
            arrays, described = pack_networks(self.networks)
            arrays |= {f"state{i}": tensor.cpu().numpy() for i, tensor in enumerate(stack.state())}
            counts = {"rounds": self.rounds, "seconds": self.seconds(), "curves": self.curves}
            self.checkpoint.save(self.job, arrays | counts | {"networks": json.dumps(described)})
