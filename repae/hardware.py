"""The device to train on, and what it can do."""

import os
from collections.abc import Callable

import torch

from repae.errors import UserError


def choose_device(name: str) -> torch.device:
    """Resolve the `device` setting: auto, cpu or cuda."""
    if name == "cpu":
        return torch.device("cpu")
    if torch.cuda.is_available():
        return torch.device("cuda")
    if name == "cuda":
        raise UserError(
            "device is cuda, but torch finds no usable GPU; install a CUDA build of torch "
            "or set `device: cpu`"
        )
    if os.environ.get("SLURM_JOB_GPUS") or os.environ.get("SLURM_STEP_GPUS"):
        raise UserError(
            "Slurm gave this job a GPU that torch cannot use; install a CUDA build of torch "
            "(envs/cuda.yaml) or set `device: cpu`"
        )
    return torch.device("cpu")


def replayed(work: Callable[[], None], device: torch.device) -> Callable[[], None]:
    """On a GPU, run `work` plainly once and from then on as a CUDA graph, free of launch costs.

    `work` must read and write only tensors that stay in place, and never wait for the GPU.
    """
    if device.type != "cuda":
        return work
    graph: torch.cuda.CUDAGraph | None = None

    def run() -> None:
        nonlocal graph
        if graph is not None:
            graph.replay()
            return
        work()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            work()

    return run
