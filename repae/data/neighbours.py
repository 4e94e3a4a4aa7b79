"""Kernels that compare rows 64 columns at a time.

`planes` is uint64 (bits of a symbol, words, rows): five bits for proteins, one for binary rows.
`slack[n]` is how many mismatches two neighbours may have among n compared columns.
"""

from typing import Any

import numpy as np
from numba import int64, njit
from numba.extending import intrinsic

_SYMBOL_BITS = 5
_TILE = 512  # rows that stay in the cache while others are compared with them


def pack(values: np.ndarray, binary: bool) -> np.ndarray:
    rows, width = values.shape
    planes = np.empty((1 if binary else _SYMBOL_BITS, -(-width // 64), rows), np.uint64)
    padded = np.zeros((rows, 8 * planes.shape[1]), np.uint8)
    for bit, plane in enumerate(planes):
        padded[:, : -(-width // 8)] = np.packbits(values == 1 if binary else values & 1 << bit, 1)
        plane[:] = padded.view(np.uint64).T
    return planes


def slack(width: int, identity: float) -> np.ndarray:
    # The small term keeps a pair at exactly the threshold from being lost to rounding.
    return ((1 - identity) * np.arange(width + 1) + 1e-9).astype(np.int64)


def _population_count(context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return int64(word), generate


_ones: Any = intrinsic(_population_count)


@njit(cache=True, inline="always")
def _excess(
    one: np.ndarray, planes: np.ndarray, start: int, stop: int, slack: np.ndarray, out: np.ndarray
) -> None:
    """Mismatches beyond the slack, of `one` (bits, words) with each row from start to stop."""
    n = stop - start
    if len(planes) == 1:
        out[:n] = 0
        for word in range(planes.shape[1]):
            a, b = one[0, word], planes[0, word, start:stop]
            for j in range(n):
                out[j] += (_ones(a | b[j]) << 32) + _ones(a ^ b[j])
        for j in range(n):
            out[j] = (out[j] & 0xFFFFFFFF) - slack[out[j] >> 32]
        return
    out[:n] = -slack[-1]
    for word in range(planes.shape[1]):
        a0, b0 = one[0, word], planes[0, word, start:stop]
        a1, b1 = one[1, word], planes[1, word, start:stop]
        a2, b2 = one[2, word], planes[2, word, start:stop]
        a3, b3 = one[3, word], planes[3, word, start:stop]
        a4, b4 = one[4, word], planes[4, word, start:stop]
        for j in range(n):
            out[j] += _ones(a0 ^ b0[j] | a1 ^ b1[j] | a2 ^ b2[j] | a3 ^ b3[j] | a4 ^ b4[j])


@njit(cache=True)
def count(
    planes: np.ndarray, others: np.ndarray, copies: np.ndarray, slack: np.ndarray
) -> np.ndarray:
    """For each row of `planes`, the summed `copies` of its neighbours among `others`."""
    counts, excess = np.zeros(planes.shape[2], np.int64), np.empty(_TILE, np.int64)
    for start in range(0, len(copies), _TILE):
        tile = copies[start : start + _TILE]
        for i in range(len(counts)):
            _excess(planes[:, :, i], others, start, start + len(tile), slack, excess)
            near = 0
            for j in range(len(tile)):
                near += tile[j] * (excess[j] <= 0)
            counts[i] += near
    return counts


@njit(cache=True, inline="always")
def _root(parent: np.ndarray, row: int) -> int:
    while parent[row] != row:
        parent[row] = parent[parent[row]]
        row = parent[row]
    return row


@njit(cache=True)
def link(
    planes: np.ndarray, rows: np.ndarray, window: int, slack: np.ndarray, parent: np.ndarray
) -> None:
    """In the forest `parent`, join each of `rows` to its neighbours among the next `window`."""
    excess = np.empty(_TILE, np.int64)
    for tile in range(0, len(rows), _TILE):
        end = min(tile + _TILE, len(rows))
        roots = np.array([_root(parent, row) for row in rows[tile:end]])
        for i in range(max(tile - window, 0), end - 1):
            start, stop = max(tile, i + 1), min(end, i + 1 + window)
            _excess(planes[:, :, i], planes, start, stop, slack, excess)
            own, theirs, found = _root(parent, rows[i]), roots[start - tile :], 0
            for j in range(stop - start):
                found += (excess[j] <= 0) & (theirs[j] != own)
            for j in range(stop - start if found else 0):
                if excess[j] <= 0 and theirs[j] != own:
                    other = _root(parent, theirs[j])
                    parent[max(own, other)] = min(own, other)
                    own = theirs[j] = min(own, other)


@njit(cache=True)
def sort_keys(values: np.ndarray, columns: np.ndarray, binary: bool) -> np.ndarray:
    """Each row's first 12 symbols along `columns`; if binary, where its first 12 ones lie."""
    keys = np.zeros(len(values), np.int64)
    for row in range(len(values)):
        shift = 11 * _SYMBOL_BITS
        for rank, column in enumerate(columns):
            if binary and values[row, column] != 1:
                continue
            keys[row] |= (rank % (1 << _SYMBOL_BITS) if binary else values[row, column]) << shift
            shift -= _SYMBOL_BITS
            if shift < 0:
                break
    return keys
