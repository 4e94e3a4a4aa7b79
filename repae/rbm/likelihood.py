"""Sampling from dense machines, and their likelihood by annealed importance sampling (AIS)."""

import numpy as np
import pandas as pd

from repae.data.rows import MISSING
from repae.rbm.compute import blocks
from repae.rbm.kernels import Units
from repae.rbm.machines import Machines, softplus
from repae.rbm.sample import distinct_rows

_CHAINS = 100


def base_bias(values: np.ndarray) -> np.ndarray:
    """The log odds of each trait alone: where every chain starts."""
    return np.log(((values == 1).sum(0) + 0.5) / ((values == 0).sum(0) + 0.5)).astype(np.float32)


def _start(count: int, chains: int, base: np.ndarray, seed: int) -> tuple[Units, np.ndarray]:
    units = Units([np.random.default_rng([seed, machine]) for machine in range(count)])
    field = np.zeros((count, chains, len(base)), np.float32)
    return units, units(field, np.tile(base, (count, 1, 1)))[1]


def generate(machines: Machines, base: np.ndarray, rows: int, steps: int, seed: int) -> np.ndarray:
    """Rows from independent chains, an equal share from each machine."""
    units, visible = _start(len(machines), -(-rows // len(machines)), base, seed)
    for _ in range(steps):
        _, hidden = units(visible @ machines.weights, machines.hidden_bias)
        _, visible = units(hidden @ machines.weights.mT, machines.visible_bias)
    return visible.swapaxes(0, 1).reshape(-1, len(base))[:rows].astype(np.uint8)


def log_partition(
    machines: Machines, base: np.ndarray, steps: int, seed: int, chains: int = _CHAINS
) -> tuple[np.ndarray, np.ndarray]:
    """log Z of each machine and its standard error, annealing from independent traits."""
    weights, hidden_bias = machines.weights, machines.hidden_bias
    change = machines.visible_bias - base
    units, visible = _start(len(machines), chains, base, seed)
    log_ratio = np.zeros((len(machines), chains))
    for step in range(steps):
        before, beta = step / steps, (step + 1) / steps
        field = visible @ weights
        inputs = field + hidden_bias
        log_ratio += (softplus(beta * inputs) - softplus(before * inputs)).sum(axis=-1)
        log_ratio += (visible @ change.mT)[..., 0] / steps
        _, hidden = units(beta * field, beta * hidden_bias)
        _, visible = units(beta * (hidden @ weights.mT), base + beta * change)
    top = log_ratio.max(axis=1)
    ratio = np.exp(log_ratio - top[:, None])
    at_start = softplus(base).sum() + weights.shape[2] * np.log(2)
    error = ratio.std(axis=1) / ratio.mean(axis=1) / np.sqrt(chains)
    return at_start + top + np.log(ratio.mean(axis=1)), error


def likelihoods(
    history: dict[int, Machines], values: np.ndarray, steps: int, seed: int
) -> pd.DataFrame:
    """Each machine's mean log likelihood and KL(data ‖ machine) in nats, over complete rows."""
    base, complete = base_bias(values), values[values.max(axis=1) != MISSING]
    first, counts = distinct_rows(complete)
    shares = counts / max(len(complete), 1)
    entropy = -shares @ np.log(shares)
    tables = []
    for updates, machines in history.items():
        log_z, error = log_partition(machines, base, steps, seed)
        mean = -log_z if len(complete) else np.full(len(machines), np.nan)
        for part in blocks(len(first), 256):
            rows = complete[first[part]].astype(np.float32)
            mean = mean + machines.log_weight(rows) @ shares[part]
        columns = {
            "log_z": log_z,
            "log_z_error": error,
            "log_likelihood": mean,
            "kl": -entropy - mean,
        }
        tables.append(
            pd.DataFrame({"updates": updates, "machine": range(len(machines)), **columns})
        )
    return pd.concat(tables, ignore_index=True)
