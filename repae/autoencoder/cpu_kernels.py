"""Numba kernels under `SparseSgd`, for one network. None does any work for a silent input.

Weights are (inputs, outputs) and a batch is (B ≤ 64, units), all float32. Bit b of `fired[i]` says
that input i is not zero in row b. Columns go in strips as wide as the registers hold, and what a
strip reads many times is first copied side by side, to stay in the fastest cache. These copies
take the type of `cells`, so with bfloat16 each product covers two terms of a sum.

No sum depends on the number of threads.
"""

from typing import Any

import numpy as np
from numba import njit, prange

from repae.autoencoder import vectors
from repae.autoencoder.vectors import (
    Vector,
    add_times,
    as_cells,
    dot,
    load,
    lowest_bit,
    per_cell,
    store,
)

Array = np.ndarray

WIDE = 128 if vectors.offers("avx512f") else 64  # cells across a strip
DEEP = 32  # cells down a tile of weights; every width is a multiple of this
_HALVES = 2  # of the inputs, so that two threads get equal shares of any layer
_BLOCKS = 8  # of the inputs, in `backward`
_AHEAD = 6  # rows of weights fetched before they are needed

_signed: Any = np.int64  # prange counts unsigned, and unsigned with signed makes a float
_part = njit(error_model="numpy", forceinline=True)
_kernel = njit(cache=True, error_model="numpy", parallel=True)


@_part
def _count(total: int, size: int) -> int:
    return (total + size - 1) // size


@_part
def _share(number: int, shares: int, total: int) -> tuple[int, int]:
    return total * number // shares, total * (number + 1) // shares


@_part
def _room(size: int, like: Array) -> Array:
    """Scratch that starts on a cache line."""
    room = np.empty(size + 16, like.dtype)
    return room[-(np.int64(room.ctypes.data) // 4) % 16 :]


@_part
def _read(matrix: Array, row: int, column: int) -> Vector:
    """A strip of one row, with zeros beyond the matrix."""
    left = matrix.shape[1] - column if row < len(matrix) else 0
    if left >= WIDE:
        return load(matrix, row * matrix.shape[1] + column, WIDE)
    if left <= 0:
        return vectors.zeros(WIDE)
    return vectors.load_some(matrix, row * matrix.shape[1] + column, left, WIDE)


@_part
def _write(matrix: Array, row: int, column: int, vector: Vector) -> None:
    left = matrix.shape[1] - column
    if left >= WIDE:
        store(matrix, row * matrix.shape[1] + column, vector)
    else:
        vectors.store_some(matrix, row * matrix.shape[1] + column, left, vector)


@_part
def _across(matrix: Array, row: int, column: int, cells: Array) -> Vector:
    """A strip of cells for a sum along the row; if paired, with the strip beside it."""
    return as_cells(cells, _read(matrix, row, column), _read(matrix, row, column + WIDE))


@_part
def _down(matrix: Array, row: int, gap: int, column: int, cells: Array) -> Vector:
    """A strip of cells for a sum over rows; if paired, with the row `gap` further down."""
    return as_cells(cells, _read(matrix, row, column), _read(matrix, row + gap, column))


@_part
def _deep(matrix: Array, row: int, column: int) -> Vector:
    inside = row < len(matrix) and column < matrix.shape[1]
    return load(matrix, row * matrix.shape[1] + column, DEEP) if inside else vectors.zeros(DEEP)


@_part
def _forward_strip(
    tiles: Array, fired: Array, weights: Array, out: Array, first: int, last: int, column: int
) -> None:
    batch, width, span = len(out), weights.shape[1], DEEP * per_cell(tiles)
    tile, totals = _room(DEEP * WIDE, tiles), _room(batch * WIDE, out)
    totals[:] = 0
    for number in range(first, last):
        start = number * span
        for unit in range(start, start + DEEP):
            if fired[unit] | fired[unit + span - DEEP]:
                store(tile, (unit - start) * WIDE, _down(weights, unit, DEEP, column, tiles))
        for row in range(batch):
            for coming in range(start + span + row, start + 2 * span, batch):
                if fired[coming]:
                    vectors.prefetch(weights, coming * width + column, WIDE)
            place = (number * batch + row) * DEEP
            bits, total = vectors.nonzero(load(tiles, place, DEEP)), load(totals, row * WIDE, WIDE)
            while bits:
                cell = lowest_bit(bits)
                value = tiles[np.uint64(place + cell)]
                total = add_times(total, value, load(tile, cell * WIDE, WIDE))
                bits &= bits - 1
            store(totals, row * WIDE, total)
    for row in range(batch):
        _write(out, row, column, load(totals, row * WIDE, WIDE))


@_part
def _forward_tile(inputs: Array, fired: Array, tiles: Array, start: int) -> None:
    span = DEEP * per_cell(tiles)
    marks = fired[start : min(start + span, inputs.shape[1])]
    marks[:] = 0
    for row in range(len(inputs)):
        cells = as_cells(tiles, _deep(inputs, row, start), _deep(inputs, row, start + DEEP))
        store(tiles, (start // span * len(inputs) + row) * DEEP, cells)
        for unit in range(len(marks)):
            marks[unit] |= np.int64(inputs[row, np.uint64(start + unit)] != 0) << row


@_kernel
def forward(
    inputs: Array,
    fired: Array,
    weights: Array,
    halves: Array,
    out: Array,
    rectify: bool,
    cells: Array,
) -> None:
    """out = inputs @ weights. Fills `fired`, which has 4 DEEP spare zeros; `halves` is scratch."""
    (depth, width), span = weights.shape, DEEP * per_cell(cells)
    count, strips = _count(depth, span), _count(width, WIDE)
    tiles = _room(count * len(inputs) * DEEP, cells)  # the inputs as (count, B, DEEP)
    for number in prange(count):
        _forward_tile(inputs, fired, tiles, _signed(number) * span)
    for task in prange(_HALVES * strips):
        half, strip = divmod(_signed(task), strips)
        first, last = _share(half, _HALVES, count)
        _forward_strip(tiles, fired, weights, halves[half], first, last, strip * WIDE)
    for row in prange(len(out)):
        for unit in range(width):
            total = halves[0, row, unit] + halves[1, row, unit]
            out[row, unit] = 0 if rectify and total < 0 else total


@_part
def _backward_block(
    slope: Array,
    fired: Array,
    weights: Array,
    out: Array,
    push: float,
    first: int,
    last: int,
    cells: Array,
) -> None:
    (batch, width), span = slope.shape, WIDE * per_cell(cells)
    strip, totals = _room(batch * WIDE, cells), np.full((last - first, batch), push, np.float32)
    for column in range(0, width, span):
        for row in range(batch):
            store(strip, row * WIDE, _across(slope, row, column, cells))
        for unit in range(first, last):
            if fired[unit + _AHEAD]:
                for start in range(column, column + span, WIDE):
                    vectors.prefetch(weights, (unit + _AHEAD) * width + start, WIDE)
            bits = fired[unit]
            if bits:
                vector = _across(weights, unit, column, cells)
                while bits:
                    row = lowest_bit(bits)
                    part = dot(vector, load(strip, row * WIDE, WIDE))
                    totals[np.uint64(unit - first), np.uint64(row)] += part
                    bits &= bits - 1
    for row in range(batch):
        for unit in range(np.uint64(last - first)):
            place = np.uint64(first) + unit
            out[row, place] = totals[unit, row] if fired[place] >> row & 1 else 0


@_kernel
def backward(
    slope: Array, fired: Array, weights: Array, out: Array, push: float, units: int, cells: Array
) -> None:
    """out = slope @ weightsᵀ + push where an input fired, else 0; for the first `units` only."""
    for block in prange(_BLOCKS):
        first, last = _share(_signed(block), _BLOCKS, units)
        _backward_block(slope, fired, weights, out, push, first, last, cells)


@_part
def _update_strip(
    inputs: Array,
    fired: Array,
    slope: Array,
    weights: Array,
    scale: float,
    first: int,
    last: int,
    column: int,
    cells: Array,
) -> None:
    rows, width = _count(len(slope), per_cell(cells)), weights.shape[1]
    strip, tile = _room(rows * WIDE, cells), _room(rows * DEEP, cells)
    for row in range(rows):
        store(strip, row * WIDE, _down(slope, row, rows, column, cells))
    for start in range(first, last, DEEP):
        for row in range(rows):
            pair = _deep(inputs, row, start), _deep(inputs, row + rows, start)
            store(tile, row * DEEP, as_cells(cells, pair[0], pair[1]))
        for unit in range(start, start + DEEP):
            if fired[unit + _AHEAD]:
                vectors.prefetch(weights, (unit + _AHEAD) * width + column, WIDE)
            bits = fired[unit]
            if per_cell(cells) == 2:
                bits = (bits | bits >> rows) & ((1 << rows) - 1)
            if bits:
                total = vectors.zeros(WIDE)
                while bits:
                    row = lowest_bit(bits)
                    value = tile[np.uint64(row * DEEP + unit - start)]
                    total = add_times(total, value, load(strip, row * WIDE, WIDE))
                    bits &= bits - 1
                _write(weights, unit, column, add_times(_read(weights, unit, column), scale, total))


@_kernel
def update(
    inputs: Array, fired: Array, slope: Array, weights: Array, scale: float, cells: Array
) -> None:
    """weights += scale × inputsᵀ slope"""
    strips = _count(weights.shape[1], WIDE)
    for task in prange(_HALVES * strips):
        half, strip = divmod(_signed(task), strips)
        a, z = _share(half, _HALVES, len(weights) // DEEP)
        _update_strip(inputs, fired, slope, weights, scale, a * DEEP, z * DEEP, strip * WIDE, cells)


@_part
def _lower_gram(matrix: Array, gram: Array, cells: Array) -> None:
    strip = _room(len(matrix) * WIDE, cells)
    for column in range(0, matrix.shape[1], WIDE * per_cell(cells)):
        for row in range(len(matrix)):
            vector = _across(matrix, row, column, cells)
            store(strip, row * WIDE, vector)
            for other in range(row + 1):
                gram[row, other] += dot(vector, load(strip, other * WIDE, WIDE))


@_kernel
def lower_grams(matrices: tuple[Array, ...], grams: Array, cells: Array) -> None:
    """Add the lower triangle of m mᵀ to each of `grams` (matrices, B, B)."""
    for number in prange(len(grams)):
        _lower_gram(matrices[_signed(number)], grams[number], cells)
