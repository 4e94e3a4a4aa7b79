"""Time one model to 99% retrieval at D = 320: `python benchmarks/retrieval_speed.py`.

Both learning rates decay towards a planned end, so each side climbs a ladder of step counts and is
timed at the first where the median seed gets there. A time runs from the table of bits to the
finished model. The peer is the TopK autoencoder of Gao et al. (2024), as `dictionary_learning`
trains it, with the k, rate and batch that got it there soonest in a search against the truth.
"""

import statistics
import time
from collections.abc import Callable

import numpy as np
import torch
from hardware import describe, print_header, print_row
from torch import Tensor, nn
from torch.nn import functional

from repae.autoencoder.recipe import recipe_for
from repae.autoencoder.stack import Run
from repae.autoencoder.trainer import train
from repae.data.synthetic import simulate_composite
from repae.evaluation.units import retrieved

CPU = torch.device("cpu")
TRAINING_ROWS, HELD_OUT_ROWS, UNITS = 60_000, 7_500, 400
LADDER = (100, 140, 200, 280, 400, 560, 800, 1100, 1500, 2200, 3000)
SEEDS = range(3)
GOAL = 0.99

Encoder = Callable[[np.ndarray], np.ndarray]


def fit_ours(
    values: np.ndarray, steps: int, seed: int, gamma: float = 4.0, **changes: float
) -> Encoder:
    recipe = recipe_for("tuned", "binary", steps=steps, **changes)
    training = train(values, values[:500], "binary", recipe, [Run(gamma, seed)], 1, CPU)
    return training.models[0].encode


def fit_top_k(
    values: np.ndarray, steps: int, seed: int, k: int = 16, rate: float = 0.015, batch: int = 250
) -> Encoder:
    """Unit decoder rows, tied start, clipped gradients, and a decoder that reads k rows only."""
    torch.manual_seed(seed)
    rows = torch.from_numpy(values)
    decoder = nn.Parameter(functional.normalize(torch.randn(UNITS, rows.shape[1])))
    encoder, bias = nn.Parameter(decoder.detach().clone()), nn.Parameter(torch.zeros(UNITS))
    centre = nn.Parameter(rows[:2000].float().mean(0))
    parameters = [encoder, bias, decoder, centre]
    optimiser = torch.optim.Adam(parameters, rate, fused=True)

    def top(inputs: Tensor) -> tuple[Tensor, Tensor]:
        return functional.linear(inputs - centre, encoder, bias).relu().topk(k, sorted=False)

    for step in range(steps):
        done = (step + 0.5) / steps
        optimiser.param_groups[0]["lr"] = rate * min(done / 0.05, 1, (1 - done) / 0.2)
        inputs = rows[torch.randint(len(rows), (batch,))].float()
        sizes, units = top(inputs)
        output = functional.embedding_bag(units, decoder, per_sample_weights=sizes, mode="sum")
        optimiser.zero_grad()
        (functional.mse_loss(output + centre, inputs, reduction="sum") / batch).backward()
        with torch.no_grad():
            decoder.grad.addcmul_((decoder.grad * decoder).sum(1, keepdim=True), decoder, value=-1)
            nn.utils.clip_grad_norm_(parameters, 1.0)
            optimiser.step()
            decoder.div_(decoder.norm(dim=1, keepdim=True))

    @torch.no_grad()
    def encode(new: np.ndarray) -> np.ndarray:
        sizes, units = top(torch.from_numpy(new).float())
        return torch.zeros(len(new), UNITS).scatter_(1, units, sizes).numpy()

    return encode


def main() -> None:
    values, truth = simulate_composite(TRAINING_ROWS + HELD_OUT_ROWS, 784, 320, 0.01, 0.1, seed=0)
    training, held_out = np.split(values, [TRAINING_ROWS])
    print(f"One model to {GOAL:.0%} retrieval at D = 320. {describe(CPU)}\n")
    print_header(["model", "steps", "retrieved", "seconds"])
    for name, fit in {"repae `tuned`": fit_ours, "TopK": fit_top_k}.items():
        fit(training, 20, 0)  # warms up
        for steps in LADDER:
            shares, seconds = [], []
            for seed in SEEDS:
                start = time.perf_counter()
                encode = fit(training, steps, seed)
                seconds.append(time.perf_counter() - start)
                shares.append(retrieved(encode(held_out), truth[TRAINING_ROWS:]))
                if shares[0] < 0.9:  # too far off to be worth more seeds
                    break
            if statistics.median(shares) >= GOAL:
                break
        share = f"{statistics.median(shares):.1%}"
        print_row([name, steps, share, f"{statistics.median(seconds):.2f}"])


if __name__ == "__main__":
    main()
