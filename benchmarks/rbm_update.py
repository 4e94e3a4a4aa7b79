"""Microseconds for one update of one 64 × 64 machine on a batch of 200, beside its peers.

Needs `pip install rbms` for that peer. Example: python benchmarks/rbm_update.py --threads 2
"""

import argparse
import statistics
import time
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec

import numpy as np
import torch
from sklearn.neural_network import BernoulliRBM
from threadpoolctl import threadpool_limits

from repae.rbm.compute import Compute
from repae.rbm.contrastive import train_stack
from repae.rbm.recipes import Paper, Stage

UNITS, BATCH, MACHINES, UPDATES, RATE = 64, 200, 20, 500, 0.01


def microseconds(work: Callable[[], object], machines: int = 1) -> float:
    """The median of three runs, after one to warm up."""
    seconds = []
    for _ in range(4):
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds[1:]) / UPDATES / machines * 1e6


def train_rbms(values: np.ndarray, steps: int) -> None:
    """The inner loop of `rbms`, without its writing to disk at every update."""
    from rbms.bernoulli_bernoulli.classes import BBRBM
    from rbms.training.pcd import fit_batch_pcd

    model = BBRBM(0.01 * torch.randn(UNITS, UNITS), torch.zeros(UNITS), torch.zeros(UNITS))
    for parameter in model.parameters():
        parameter.grad = torch.zeros_like(parameter)
    optimiser = torch.optim.SGD(model.parameters(), lr=RATE, maximize=True)
    chains, weights = model.init_chains(BATCH), torch.ones(BATCH)
    with torch.no_grad():
        for batch in torch.from_numpy(values).split(BATCH):
            chains, _ = fit_batch_pcd((batch, weights), chains, model, steps, 1.0, centered=False)
            optimiser.step()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    compute = Compute.on(options.device, options.threads)
    torch.set_num_threads(options.threads)
    threadpool_limits(options.threads)
    values = np.random.default_rng(0).integers(2, size=(UPDATES * BATCH, UNITS), dtype=np.uint8)
    floats = values.astype(np.float32)
    for steps in (1, 5):
        recipe = Paper(MACHINES, stages=(Stage(UPDATES, RATE, steps),))
        times = {"repae": microseconds(partial(train_stack, values, recipe, 0, compute), MACHINES)}
        if steps == 1:
            peer = BernoulliRBM(UNITS, learning_rate=RATE, batch_size=BATCH, n_iter=1)
            times["scikit-learn"] = microseconds(partial(peer.fit, floats))
        if find_spec("rbms"):
            times["rbms"] = microseconds(partial(train_rbms, floats, steps))
        print(f"k = {steps}:", ", ".join(f"{name} {taken:.0f} µs" for name, taken in times.items()))


if __name__ == "__main__":
    main()
