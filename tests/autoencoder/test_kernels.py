"""Each fast way to take a step against autograd, at sizes that fill several tiles."""

import weakref
from dataclasses import replace

import numpy as np
import pytest
import torch

from repae.autoencoder import layered
from repae.autoencoder.recipe import Layers, recipe_for
from repae.autoencoder.sgd import BoundedSgd
from repae.autoencoder.sites import Sites, frequencies
from repae.autoencoder.stack import Run, TrainingRows
from tests.autoencoder.reference import train_plainly


def some_rows(kind):
    generator = np.random.default_rng(1)
    if kind == "protein":
        return generator.integers(0, 21, (90, 13), dtype=np.uint8)
    return generator.choice(np.array([0, 1, 255], np.uint8), (90, 300), p=[0.8, 0.15, 0.05])


def wide(kind, **changes):
    """Widths that end inside a tile, and on its edge."""
    settings = {"steps": 20, "hidden": 330, "units": 128, "learning_rate": 1e-3, "step_bound": 0.03}
    return recipe_for("paper", kind, **settings | changes)


def new_stack(kind, recipe, device, replicas=1):
    values = np.asfortranarray(some_rows(kind))  # as pandas would hand them over
    sites = Sites(kind, torch.tensor(frequencies(values, kind), device=device))
    data = TrainingRows(torch.tensor(values, device=device), sites, None)
    return layered.LayeredStack(data, recipe, [Run(0.05, 0)], replicas)


def one_round(kind, recipe, device, replicas=1):
    stack = new_stack(kind, recipe, device, replicas)
    start = stack.kept(0).on_cpu().layers
    stack.train_round(0)
    return start, stack.kept(0).on_cpu().layers


def worst_gap(kind, recipe, device, replicas=1):
    """The largest distance of a layer from autograd's, as a share of how far that moved."""
    expected = train_plainly(some_rows(kind), kind, recipe, 0.05, 0, replicas, 20)
    layers = zip(*one_round(kind, recipe, device, replicas), expected, strict=True)
    gaps = [(end - wanted).norm() / (wanted - start).norm() for start, end, wanted in layers]
    return torch.stack(gaps).max()


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-3), ("bfloat16", 0.1)])
@pytest.mark.parametrize(
    ("kind", "batch"), [("binary", 50), ("binary", 1), ("protein", 64), ("protein", 7)]
)
def test_kernels_follow_autograd(kind, batch, precision, tolerance, device):
    assert worst_gap(kind, wide(kind, batch=batch, precision=precision), device) < tolerance


def test_adam_kernels_follow_autograd(device):
    recipe = recipe_for("tuned", "binary", steps=20, units=150, batch=70, precision="float32")
    assert worst_gap("binary", recipe, device) < 1e-3


def test_kernels_leave_only_the_top_units(device):
    recipe = wide("binary", form=Layers(deep=True, top=9), precision="float32")
    assert worst_gap("binary", recipe, device) < 1e-3


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-3), ("bfloat16", 0.1)])
def test_a_batch_too_large_for_the_kernels_takes_the_portable_path(precision, tolerance, device):
    recipe = wide("protein", batch=65, precision=precision, pull_start=200.0)
    assert type(new_stack("protein", recipe, device).weights[0]) is BoundedSgd
    assert worst_gap("protein", recipe, device, replicas=2) < tolerance


def test_an_unbounded_step_differs_from_a_bounded_one():
    """Or the cases above would not test the step's length."""
    recipe, cpu = wide("protein", batch=64, precision="float32"), torch.device("cpu")
    start, bounded = one_round("protein", recipe, cpu)
    _, free = one_round("protein", replace(recipe, step_bound=1e9), cpu)
    assert (free[-1] - start[-1]).norm() > 1.2 * (bounded[-1] - start[-1]).norm()


@pytest.mark.parametrize("precision", ["float32", "auto"])
def test_the_number_of_threads_changes_no_weight(precision):
    before, ends = torch.get_num_threads(), []
    try:
        for threads in (1, 2):
            torch.set_num_threads(threads)
            ends.append(one_round("binary", wide("binary", precision=precision), "cpu")[1])
            assert torch.get_num_threads() == threads
    finally:
        torch.set_num_threads(before)
    for a, b in zip(*ends, strict=True):
        torch.testing.assert_close(a, b, atol=0, rtol=0)


def test_a_dropped_stack_is_freed_at_once(device):
    """If it waited for the garbage collector, its CUDA graph could die during another's capture."""
    stack = new_stack("binary", wide("binary"), device)
    stack.train_round(0)
    dropped = weakref.ref(stack)
    del stack
    assert dropped() is None
