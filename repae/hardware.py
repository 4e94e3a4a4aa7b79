"""The device to train on, and what it can do."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import torch

from repae.errors import UserError
from repae.progress import log


def choose_device(name: str) -> torch.device:
    """Resolve the `device` setting: auto, cpu or cuda."""
    if name == "cpu":
        return torch.device("cpu")
    fault = _gpu_fault()
    if not fault:
        return torch.device("cuda")
    remedy = "install a CUDA build of torch that suits the GPU (envs/cuda.yaml)"
    if name == "cuda":
        raise UserError(f"device is cuda, but {fault}; {remedy} or set `device: cpu`")
    if os.environ.get("SLURM_JOB_GPUS") or os.environ.get("SLURM_STEP_GPUS"):
        raise UserError(f"Slurm gave this job a GPU, but {fault}; {remedy} or set `device: cpu`")
    if torch.cuda.is_available():
        log.warning("training on the CPU, as %s", fault)
    return torch.device("cpu")


def _gpu_fault() -> str | None:
    """Why no GPU can be used. Torch also lists GPUs that it has no kernels for, so try one."""
    if not torch.cuda.is_available():
        return f"torch {torch.__version__} finds no usable GPU"
    try:
        torch.ones(1, device="cuda").item()
    except RuntimeError as error:
        return f"torch cannot run on the GPU ({str(error).splitlines()[0]})"
    return None


def host_memory(root: Path = Path("/")) -> float:
    """In bytes, the least of the machine's memory, Slurm's grant and any control group's limit."""
    limits = [float(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))]
    if granted := int(os.environ.get("SLURM_MEM_PER_NODE", 0)):  # 0 stands for the whole node
        limits.append(granted * 2**20)
    for file in _limit_files(root):
        with suppress(OSError, ValueError):  # "max" where there is no limit
            limits.append(float(file.read_text()))
    return min(limits)


def _limit_files(root: Path) -> Iterator[Path]:
    """Those of this process's control groups, version 2 and version 1, and of their parents."""
    mount, own = root / "sys/fs/cgroup", root / "proc/self/cgroup"
    for line in own.read_text().splitlines() if own.exists() else []:
        group = Path(line.split(":", 2)[2].lstrip("/"))
        for folder in [group, *group.parents]:
            if line.startswith("0::"):
                yield mount / folder / "memory.max"
            elif ":memory:" in line:
                yield mount / "memory" / folder / "memory.limit_in_bytes"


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
