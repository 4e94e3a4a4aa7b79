"""Where a fit runs, and how its work is spread over cores."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Part = TypeVar("Part")
Result = TypeVar("Result")

_controller = cache(ThreadpoolController)


@dataclass(frozen=True)
class Compute:
    threads: int = 1
    cuda: bool = False

    @classmethod
    def on(cls, device: str, threads: int) -> "Compute":
        """Resolve the `device` setting. The CPU paths use NumPy, and are spared loading torch."""
        if device == "cpu":
            return cls(threads)
        from repae.hardware import choose_device

        return cls(threads, choose_device(device).type == "cuda")

    def map(self, work: Callable[[Part], Result], parts: Sequence[Part]) -> Iterator[Result]:
        """Results in order, a core to each part: the products are too small for BLAS to share."""
        with _controller().limit(limits=1, user_api="blas"):
            if min(self.threads, len(parts)) <= 1:
                yield from map(work, parts)
                return
            with ThreadPoolExecutor(self.threads) as pool:
                for first in range(0, len(parts), self.threads):  # in waves, to bound memory
                    yield from pool.map(work, parts[first : first + self.threads])

    def shares(self, total: int) -> list[slice]:
        return blocks(total, -(-total // self.threads))


def blocks(total: int, size: int) -> list[slice]:
    size = max(size, 1)
    return [slice(first, min(first + size, total)) for first in range(0, total, size)]
