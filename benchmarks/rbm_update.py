"""Microseconds for one update of one 64 × 64 machine on a batch of 200, beside its peers.

Needs `pip install '.[bench]'`. Example: python benchmarks/rbm_update.py --threads 2
"""

import argparse
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from hardware import describe, matrix_rate, median_seconds, print_header, print_row
from rbms.bernoulli_bernoulli.classes import BBRBM
from rbms.training.pcd import fit_batch_pcd
from sklearn.neural_network import BernoulliRBM
from threadpoolctl import threadpool_limits

from repae.rbm.compute import Compute
from repae.rbm.contrastive import train_stack
from repae.rbm.recipes import Paper, Stage

UNITS, BATCH, MACHINES, UPDATES, RATE = 64, 200, 20, 500, 0.01
CPU = torch.device("cpu")


def microseconds(train: Callable[[], object], threads: int) -> float:
    with threadpool_limits(threads):
        torch.set_num_threads(threads)
        return median_seconds(train, CPU) / UPDATES * 1e6


def train_rbms(values: np.ndarray, steps: int) -> None:
    """The inner loop of `rbms`, without its writing to disk at every update."""
    model = BBRBM(0.01 * torch.randn(UNITS, UNITS), torch.zeros(UNITS), torch.zeros(UNITS))
    for parameter in model.parameters():
        parameter.grad = torch.zeros_like(parameter)
    optimiser = torch.optim.SGD(model.parameters(), lr=RATE, maximize=True)
    chains, weights = model.init_chains(BATCH), torch.ones(BATCH)
    with torch.no_grad():
        for batch in torch.from_numpy(values).split(BATCH):
            chains, _ = fit_batch_pcd((batch, weights), chains, model, steps, 1.0, centered=False)
            optimiser.step()


def peer_times(values: np.ndarray, steps: int, threads: int) -> dict[str, float]:
    """Each peer that offers so many Gibbs steps, on one thread if that is faster for it."""
    peers = {"rbms": partial(train_rbms, values, steps)}
    if steps == 1:
        machine = BernoulliRBM(UNITS, learning_rate=RATE, batch_size=BATCH, n_iter=1)
        peers["scikit-learn"] = partial(machine.fit, values)
    return {
        name: min(microseconds(train, count) for count in {1, threads})
        for name, train in peers.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=2)
    threads = parser.parse_args().threads
    values = np.random.default_rng(0).integers(2, size=(UPDATES * BATCH, UNITS), dtype=np.uint8)
    torch.set_num_threads(threads)
    with threadpool_limits(threads):
        print(f"RBM update, µs per machine, on {describe(CPU)}\n")
        rate = matrix_rate(CPU, torch.float32)
    ours, names = f"repae, stack of {MACHINES}", ["scikit-learn", "rbms"]
    print_header(["Gibbs steps", ours, *names, "Against the faster peer", "Products at full rate"])
    for steps in (1, 5):
        recipe = Paper(MACHINES, batch=BATCH, stages=(Stage(UPDATES, RATE, steps),))
        train = partial(train_stack, values, recipe, 0, Compute(threads))
        taken = microseconds(train, threads) / MACHINES
        peers = peer_times(values.astype(np.float32), steps, threads)
        cells = [f"{peers[name]:,.0f}" if name in peers else "not offered" for name in names]
        limit = (3 + 2 * steps) * 2 * BATCH * UNITS**2 / rate * 1e6
        gain = min(peers.values()) / taken
        print_row([steps, f"{taken:,.0f}", *cells, f"{gain:.1f}×", f"{limit:.0f}"])


if __name__ == "__main__":
    main()
