"""The CPU kernel under Gibbs sampling: bias, sigmoid and coin toss in one vectorised pass."""

import numpy as np
from numba import njit

_f32, _u32 = np.float32, np.uint32


@njit(inline="always")
def _sigmoid(x: np.float32) -> np.float32:
    """exp(−x) is (Taylor series at −x/32)³², since a call to exp would not vectorise."""
    t = min(max(x, _f32(-20)), _f32(20)) * _f32(-1 / 32)
    e = _f32(1 / 120) + t * (_f32(1 / 720) + t * _f32(1 / 5040))
    e = _f32(1) + t * (_f32(1) + t * (_f32(1 / 2) + t * (_f32(1 / 6) + t * (_f32(1 / 24) + t * e))))
    for _ in range(5):
        e *= e
    return _f32(1) / (_f32(1) + e)


@njit(inline="always")
def _uniform(counter: np.uint32, key: np.uint32) -> np.float32:
    """A keyed hash of the counter, in [0, 1)."""
    x = _u32(counter * _u32(0x9E3779B1))
    x = _u32(_u32(x ^ (x >> _u32(16)) ^ key) * _u32(0x85EBCA6B))
    x = _u32(_u32(x ^ (x >> _u32(13))) * _u32(0xC2B2AE35))
    return _f32(np.int32(x >> _u32(8))) * _f32(2.0**-24)


@njit(nogil=True, fastmath=True, error_model="numpy", cache=True)
def toss(field: np.ndarray, bias: np.ndarray, keys: np.ndarray, state: np.ndarray) -> None:
    """Turn `field` (machines, rows, units) into σ(field + bias), and draw `state` from that.

    `bias` is (machines, 1, units); `keys` (machines, 2) holds fresh random uint32.
    """
    machines, rows, units = field.shape
    for machine in range(machines):
        for row in range(rows):
            for unit in range(units):
                field[machine, row, unit] += bias[machine, 0, unit]
        chances, states = field[machine].reshape(-1), state[machine].reshape(-1)
        start, key = keys[machine, 0], keys[machine, 1]
        for cell in range(rows * units):
            chance = _sigmoid(chances[cell])
            chances[cell] = chance
            states[cell] = _f32(1) if _uniform(_u32(start + cell), key) < chance else _f32(0)


class Units:
    """Samples a layer of each machine, from that machine's own random stream."""

    def __init__(self, streams: list[np.random.Generator]) -> None:
        self.streams = streams
        self.keys: list[np.ndarray] = []

    def __call__(self, field: np.ndarray, bias: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The units' probabilities, written over `field`, and their states."""
        if not self.keys:
            drawn = [stream.integers(2**32, size=(256, 2), dtype=_u32) for stream in self.streams]
            self.keys = list(np.stack(drawn, axis=1))
        state = np.empty_like(field)
        toss(field, bias, self.keys.pop(), state)
        return field, state
