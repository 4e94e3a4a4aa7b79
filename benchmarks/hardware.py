"""What this machine can do, and how benchmarks time and print: `python benchmarks/hardware.py`."""

import platform
import statistics
import time
from collections.abc import Callable, Sequence

import torch


def wait(device: torch.device) -> None:
    if device.type == "cuda":
        torch.cuda.synchronize(device)


def median_seconds(work: Callable[[], object], device: torch.device, repeats: int = 5) -> float:
    """The median wall time of `work`, after one call to warm up."""
    times = []
    for _ in range(repeats + 1):
        wait(device)
        start = time.perf_counter()
        work()
        wait(device)
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def matrix_rate(device: torch.device, dtype: torch.dtype) -> float:
    """FLOP/s in a large square product; on a CPU, the better of torch's and NumPy's."""
    size = 8192 if device.type == "cuda" else 1536
    a, b = torch.randn(2, size, size, device=device).to(dtype)
    seconds = median_seconds(lambda: a @ b, device)
    if device.type == "cpu" and dtype == torch.float32:
        seconds = min(seconds, median_seconds(lambda: a.numpy() @ b.numpy(), device))
    return 2 * size**3 / seconds


def memory_bandwidth(device: torch.device) -> float:
    """Bytes read and written per second, in a copy far larger than any cache."""
    source = torch.ones(2**29 if device.type == "cuda" else 2**26, device=device)
    target = torch.empty_like(source)
    return 2 * source.nbytes / median_seconds(lambda: target.copy_(source), device)


def describe(device: torch.device) -> str:
    """One line: the device and its measured limits."""
    if device.type == "cuda":
        name = torch.cuda.get_device_name(device)
    else:
        name = torch.cpu.get_capabilities().get("cpu_name", platform.machine())
        name = f"{name}, {torch.get_num_threads()} threads"
    single, half = (matrix_rate(device, dtype) / 1e9 for dtype in (torch.float32, torch.bfloat16))
    return (
        f"{name}, torch {torch.__version__}: {single:,.0f} GFLOP/s in float32, "
        f"{half:,.0f} in bfloat16; memory {memory_bandwidth(device) / 1e9:,.0f} GB/s"
    )


def print_row(cells: Sequence[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(names: Sequence[str]) -> None:
    print_row(names)
    print_row(["---"] * len(names))


if __name__ == "__main__":
    for name in ["cpu", "cuda"][: 1 + torch.cuda.is_available()]:
        print(describe(torch.device(name)))
