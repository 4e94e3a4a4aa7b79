"""Time one SGD step of one `paper` model: `python benchmarks/autoencoder_step.py [cpu|cuda]`.

Ours is timed through `Stack.train_round`, with its draws, step bound and pull. The peers are
spared the bound and the pull, and are handed their batches ready on the device.
"""

import sys
from collections.abc import Callable
from itertools import count, pairwise

import numpy as np
import torch
from hardware import describe, median_seconds, print_header, print_row
from torch import Tensor, nn
from torch.nn import functional

from repae.autoencoder.layered import LayeredStack
from repae.autoencoder.recipe import Recipe, recipe_for
from repae.autoencoder.schedule import ROUND
from repae.autoencoder.sites import Sites, frequencies
from repae.autoencoder.stack import Run, TrainingRows
from repae.data.constants import Kind
from repae.data.synthetic import simulate_composite
from repae.hardware import choose_device, replayed

ROWS = 20_000
GAMMA = 0.03
SETTLING_STEPS = 2000
SIZES: dict[str, Kind] = {"synthetic": "binary", "protein": "protein"}


def training_rows(kind: Kind, device: torch.device) -> TrainingRows:
    """The paper's synthetic data, or 71 columns of mutated copies of 200 sequences."""
    if kind == "binary":
        values = simulate_composite(ROWS, 784, 320, 0.01, 0.1, seed=0)[0]
    else:
        generator = np.random.default_rng(0)
        founders = generator.integers(0, 21, (200, 71), dtype=np.uint8)
        values = founders[generator.integers(0, 200, ROWS)]
        mutated = generator.random(values.shape) < 0.2
        values[mutated] = generator.integers(0, 21, mutated.sum())
    mean = torch.tensor(frequencies(values, kind), device=device)
    return TrainingRows(torch.tensor(values, device=device), Sites(kind, mean), None)


def settled_weights(data: TrainingRows, recipe: Recipe) -> list[np.ndarray]:
    """Silent units cost a CPU nothing, and in the first steps unusually many are silent."""
    stack = LayeredStack(data, recipe, [Run(GAMMA, 0)], 1)
    for index in range(SETTLING_STEPS // ROUND):
        stack.train_round(index)
    return [layer.cpu().numpy() for layer in stack.master]


def our_round(
    data: TrainingRows, recipe: Recipe, runs: list[Run], replicas: int, start: list[np.ndarray]
) -> Callable[[], None]:
    stack, rounds = LayeredStack(data, recipe, runs, replicas), count(SETTLING_STEPS // ROUND)
    stack.restore(start * 2 if stack.centres else start)
    return lambda: stack.train_round(next(rounds))


def peer_loss(code: Tensor, logits: Tensor, inputs: Tensor, protein: bool) -> Tensor:
    if protein:
        error = -(logits.float().unflatten(1, (21, -1)).log_softmax(1).flatten(1) * inputs).sum()
    else:
        error = (logits.float().sigmoid() - inputs).square().sum()
    return error + GAMMA * code.float().abs().sum()


def peer_batches(data: TrainingRows, *shape: int) -> Tensor:
    return data.sites.inputs(data.values[torch.randint(ROWS, (ROUND, *shape))])


def plain_round(data: TrainingRows, recipe: Recipe) -> Callable[[], None]:
    """nn.Sequential, autograd and optim.SGD. Several models would take turns."""
    sizes = pairwise(recipe.widths(data.sites.width))
    a, b, c, d = (nn.Linear(*size, device=data.values.device) for size in sizes)
    encoder, decoder = nn.Sequential(a, nn.ReLU(), b, nn.ReLU()), nn.Sequential(c, nn.ReLU(), d)
    parameters = [*encoder.parameters(), *decoder.parameters()]
    optimiser = torch.optim.SGD(parameters, recipe.learning_rate)
    batches = peer_batches(data, recipe.batch)

    def work() -> None:
        for inputs in batches:
            optimiser.zero_grad()
            code = encoder(inputs)
            peer_loss(code, decoder(code), inputs, data.sites.protein).backward()
            optimiser.step()

    return work


def vmap_round(data: TrainingRows, recipe: Recipe, networks: int, half: bool) -> Callable[[], None]:
    """vmap of grad and the update, compiled as one and replayed as a CUDA graph.

    Products are in TF32, or if `half` in bfloat16.
    """
    device, protein = data.values.device, data.sites.protein
    dtype = torch.bfloat16 if half else torch.float32
    parameters = [
        (2 * torch.rand(networks, *shape, device=device) - 1) * inputs**-0.5
        for inputs, outputs in pairwise(recipe.widths(data.sites.width))
        for shape in ((outputs, inputs), (outputs,))
    ]
    batches = peer_batches(data, networks, recipe.batch)

    def loss(weights: list[Tensor], inputs: Tensor) -> Tensor:
        w = [weight.to(dtype) for weight in weights]
        code = functional.linear(functional.linear(inputs.to(dtype), *w[:2]).relu(), *w[2:4]).relu()
        logits = functional.linear(functional.linear(code, *w[4:6]).relu(), *w[6:])
        return peer_loss(code, logits, inputs, protein)

    @torch.compile(dynamic=False)
    def step(weights: list[Tensor], inputs: Tensor) -> None:
        slopes = torch.vmap(torch.func.grad(loss))(weights, inputs)
        for weight, slope in zip(weights, slopes, strict=True):
            weight.sub_(recipe.learning_rate * slope)

    def work() -> None:
        torch.set_float32_matmul_precision("high")
        for inputs in batches:
            step(parameters, inputs)
        torch.set_float32_matmul_precision("highest")

    return replayed(work, device)


def step_time(round_: Callable[[], None], networks: int, device: torch.device) -> float:
    """Microseconds for one step of one network."""
    rounds = 10 if device.type == "cuda" else 1
    seconds = median_seconds(lambda: [round_() for _ in range(rounds)], device, repeats=7)
    return 1e6 * seconds / (rounds * ROUND * networks)


def main(device: torch.device) -> None:
    gpu = device.type == "cuda"
    print(f"`paper` step, in µs for each network. {describe(device)}\n")
    peer_names = ["plain PyTorch", "compiled vmap, TF32", "compiled vmap, bfloat16"][: 1 + 2 * gpu]
    print_header(["size", "networks", "repae", *peer_names, "against the fastest"])
    for size, kind in SIZES.items():
        data, recipe = training_rows(kind, device), recipe_for("paper", kind)
        runs = [Run(gamma, 0) for gamma in (recipe.gammas if gpu else [GAMMA])]
        start = settled_weights(data, recipe)
        for replicas in (1, recipe.replicas):
            networks = len(runs) * replicas
            ours = step_time(our_round(data, recipe, runs, replicas, start), networks, device)
            peers = [step_time(plain_round(data, recipe), 1, device)]
            for half in (False, True) if gpu else ():
                peers.append(step_time(vmap_round(data, recipe, networks, half), networks, device))
            times = (f"{time:,.1f}" for time in (ours, *peers))
            print_row([size, f"{len(runs)} × {replicas}", *times, f"{min(peers) / ours:.1f}×"])


if __name__ == "__main__":
    main(choose_device(sys.argv[1] if sys.argv[1:] else "auto"))
