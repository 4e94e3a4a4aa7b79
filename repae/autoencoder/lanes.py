"""Between pulls networks are independent, so a stack can run as several lanes."""

import os
import shutil
from collections.abc import Callable, Sequence
from functools import cache
from importlib.util import find_spec
from itertools import pairwise

import torch


@cache
def has_triton(device: torch.device) -> bool:
    """Triton needs a GPU of the Ampere generation or later, and a C compiler for its launchers."""
    if device.type != "cuda" or torch.cuda.get_device_capability(device) < (8, 0):
        return False
    compiler = os.environ.get("CC") or shutil.which("gcc") or shutil.which("clang")
    return bool(compiler and find_spec("triton"))


def split_lanes(networks: int, gpu_lanes: int, device: torch.device) -> list[slice]:
    """A CPU takes one network through a whole round, while its weights are in the cache."""
    count = min(networks, gpu_lanes) if device.type == "cuda" else networks
    edges = [networks * lane // count for lane in range(count + 1)]
    return [slice(*pair) for pair in pairwise(edges)]


@cache
def _stream(device: torch.device, lane: int) -> torch.cuda.Stream:
    return torch.cuda.Stream(device)


def side_by_side(works: Sequence[Callable[[], None]], device: torch.device) -> None:
    """Do every work: on a GPU each in its own stream, which a graph keeps as a branch."""
    if device.type != "cuda":
        for work in works:
            work()
        return
    main = torch.cuda.current_stream(device)
    streams = [_stream(device, lane) for lane in range(len(works))]
    for stream, work in zip(streams, works, strict=True):
        stream.wait_stream(main)
        with torch.cuda.stream(stream):
            work()
    for stream in streams:
        main.wait_stream(stream)
