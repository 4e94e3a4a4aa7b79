"""Triton kernels under `HeldSgd` and the pull. No sum depends on the order programs run in.

The last axis of every grid is the network. Its held factors are (slots, B, width), and a batch
is read as one tile of `ROWS` rows, those past B masked.
"""

# Triton takes an annotation as an order on how to compile that argument.
# ruff: noqa: ANN001, ANN201, ANN202
# mypy: allow-untyped-defs, allow-incomplete-defs

import triton
import triton.language as tl
from triton.language.extra.cuda import gdc_launch_dependents, gdc_wait

from repae.data import rows as alphabet

ROWS = tl.constexpr(64)
_SYMBOLS = tl.constexpr(len(alphabet.ALPHABET))
_MISSING = tl.constexpr(alphabet.MISSING)


@triton.jit
def _tile(matrix, rows, columns, height, width):
    """Part of a contiguous matrix, with zeros beyond its edges."""
    inside = (rows[:, None] < height) & (columns[None, :] < width)
    return tl.load(matrix + rows[:, None] * width + columns[None, :], inside, other=0.0)


@triton.jit
def _put(matrix, rows, columns, height, width, tile):
    inside = (rows[:, None] < height) & (columns[None, :] < width)
    tl.store(matrix + rows[:, None] * width + columns[None, :], tile, inside)


@triton.jit
def _dot(left, right, total):
    return tl.dot(left, right, total, input_precision="tf32x3")  # as good as float32, if given it


@triton.jit
def _row_products(left, right, batch, width, DEPTH: tl.constexpr):
    """left rightᵀ, of two (B, width) matrices."""
    rows = tl.arange(0, ROWS)
    total = tl.zeros((ROWS, ROWS), tl.float32)
    for start in range(0, width, DEPTH):
        inner = start + tl.arange(0, DEPTH)
        other = _tile(right, rows, inner, batch, width)
        total = _dot(_tile(left, rows, inner, batch, width), other.T, total)
    return total


@triton.jit(do_not_specialize=["held"])
def overlap(
    factors, scales, overlaps, gram, held, slots, batch, width,
    EAGER: tl.constexpr, DEPTH: tl.constexpr,
):  # fmt: skip
    """The newest factor against each held one, times that step's scale; and against itself.

    If `EAGER`, the product that follows starts at once, and waits only when it needs these.
    """
    if EAGER:
        gdc_launch_dependents()
    slot, network = tl.program_id(0), tl.program_id(1).to(tl.int64)
    first, size = network * slots, batch * width
    newest, other = factors + (first + held) * size, factors + (first + slot) * size
    total = _row_products(newest, other, batch, width, DEPTH)
    rows = tl.arange(0, ROWS)
    if slot == held:
        _put(gram + network * ROWS * ROWS, rows, rows, ROWS, ROWS, total)
    else:
        total *= tl.load(scales + first + slot)
        _put(overlaps + (first + slot) * ROWS * ROWS, rows, rows, ROWS, ROWS, total)


@triton.jit
def _product(
    near, weights, overlaps, far, columns, held, slots, batch, depth, width,
    TRANSPOSED: tl.constexpr, EAGER: tl.constexpr, DEPTH: tl.constexpr,
):  # fmt: skip
    """Some `columns` of x W + Σ overlap × far factor, where x is the newest `near` factor."""
    network = tl.program_id(1).to(tl.int64)
    first, rows = network * slots, tl.arange(0, ROWS)
    near += (first + held) * batch * depth
    weights += network * depth * width
    total = tl.zeros((ROWS, columns.shape[0]), tl.float32)
    for start in range(0, depth, DEPTH):
        inner = start + tl.arange(0, DEPTH)
        if TRANSPOSED:
            part = _tile(weights, columns, inner, width, depth).T
        else:
            part = _tile(weights, inner, columns, depth, width)
        total = _dot(_tile(near, rows, inner, batch, depth), part, total)
    if EAGER:
        gdc_wait()
    for slot in range(held):
        left = _tile(overlaps + (first + slot) * ROWS * ROWS, rows, rows, ROWS, ROWS)
        right = _tile(far + (first + slot) * batch * width, rows, columns, batch, width)
        total = _dot(left, right, total)
    return total


@triton.jit(do_not_specialize=["held"])
def forward(
    inputs, weights, overlaps, slopes, out, out_stride, held, slots, batch, depth, width,
    RELU: tl.constexpr, EAGER: tl.constexpr, COLUMNS: tl.constexpr, DEPTH: tl.constexpr,
):  # fmt: skip
    network = tl.program_id(1).to(tl.int64)
    columns = tl.program_id(0) * COLUMNS + tl.arange(0, COLUMNS)
    total = _product(
        inputs, weights, overlaps, slopes, columns, held, slots, batch, depth, width,
        False, EAGER, DEPTH,
    )  # fmt: skip
    if RELU:
        total = tl.where(total < 0, 0.0, total)
    _put(out + network * out_stride, tl.arange(0, ROWS), columns, batch, width, total)


@triton.jit(do_not_specialize=["held", "units"])
def backward(
    slopes, weights, overlaps, inputs, out, push, units, held, slots, batch, depth, width,
    EAGER: tl.constexpr, COLUMNS: tl.constexpr, DEPTH: tl.constexpr,
):  # fmt: skip
    """The slope, plus the network's `push` if any, at those of the `units` that fired."""
    network, rows = tl.program_id(1).to(tl.int64), tl.arange(0, ROWS)
    columns = tl.program_id(0) * COLUMNS + tl.arange(0, COLUMNS)
    total = _product(
        slopes, weights, overlaps, inputs, columns, held, slots, batch, depth, width,
        True, EAGER, DEPTH,
    )  # fmt: skip
    if push is not None:
        total += tl.load(push + network)
    newest = (network * slots + held) * batch * width
    fired = (_tile(inputs + newest, rows, columns, batch, width) > 0) & (columns[None, :] < units)
    _put(out + newest, rows, columns, batch, width, tl.where(fired, total, 0.0))


@triton.jit(do_not_specialize=["held"])
def scale_step(
    slopes, grams, scales, rate, bound, held, slots, batch, width,
    LAYERS: tl.constexpr, DEPTH: tl.constexpr,
):  # fmt: skip
    """−min(η, bound / length). `grams` (layers, 2, S, ROWS, ROWS) lacks the first layer's ddᵀ."""
    network, rows = tl.program_id(0).to(tl.int64), tl.arange(0, ROWS)
    newest = slopes + (network * slots + held) * batch * width
    grams += network * ROWS * ROWS
    size = tl.num_programs(0) * ROWS * ROWS
    total = _row_products(newest, newest, batch, width, DEPTH)
    total *= _tile(grams, rows, rows, ROWS, ROWS)
    for layer in tl.static_range(1, LAYERS):
        of_inputs = _tile(grams + 2 * layer * size, rows, rows, ROWS, ROWS)
        total += of_inputs * _tile(grams + (2 * layer + 1) * size, rows, rows, ROWS, ROWS)
    length = tl.sqrt(tl.maximum(tl.sum(total), 0.0))
    tl.store(scales + network * slots + held, -tl.minimum(tl.load(rate), bound / length))


@triton.jit
def write(
    master, working, inputs, slopes, scales, slots, batch, height, width,
    HEIGHT: tl.constexpr, COLUMNS: tl.constexpr, DEPTH: tl.constexpr,
):  # fmt: skip
    """Add every held step to the master, and copy it to `working`, in one pass."""
    network, held = tl.program_id(2).to(tl.int64), slots * batch
    across = tl.program_id(0) * COLUMNS + tl.arange(0, COLUMNS)
    down = tl.program_id(1) * HEIGHT + tl.arange(0, HEIGHT)
    start = network * height * width
    weights = _tile(master + start, down, across, height, width)  # early, to hide the wait
    total = tl.zeros((HEIGHT, COLUMNS), tl.float32)
    for first in range(0, held, DEPTH):
        inner = first + tl.arange(0, DEPTH)
        a = _tile(inputs + network * held * height, inner, down, held, height)
        d = _tile(slopes + network * held * width, inner, across, held, width)
        scale = tl.load(scales + network * slots + inner // batch, inner < held, other=0.0)
        total = _dot((a.T * scale[None, :]).to(d.dtype), d, total)
    weights += total
    _put(master + start, down, across, height, width, weights)
    _put(working + start, down, across, height, width, weights)


@triton.jit
def _batch_row(values, rows, out, out_stride, columns, width):
    """Where this program's row of a batch starts, in `values` and in `out`; and its number."""
    row, network = tl.program_id(1), tl.program_id(2).to(tl.int64)
    number = network * tl.num_programs(1) + row
    return (
        values + tl.load(rows + number) * columns,
        out + network * out_stride + row * width,
        number,
    )


@triton.jit
def read_inputs(
    values, rows, mean, out, out_stride, columns, width,
    PROTEIN: tl.constexpr, COLUMNS: tl.constexpr,
):  # fmt: skip
    """`Sites.inputs` of some `rows` (S, B). The padding of `out` is left as it is."""
    values, out, _ = _batch_row(values, rows, out, out_stride, columns, width)
    sites = tl.program_id(0) * COLUMNS + tl.arange(0, COLUMNS)
    seen = tl.load(values + sites, sites < columns)
    if PROTEIN:
        symbols = tl.arange(0, 32)
        _put(out, symbols, sites, _SYMBOLS, columns, (seen[None, :] == symbols[:, None]) * 1.0)
    else:
        bits = tl.where(seen == _MISSING, tl.load(mean + sites, sites < columns), seen * 1.0)
        tl.store(out + sites, bits, sites < columns)


@triton.jit
def error_slope(
    values, rows, logits, out, out_stride, columns, width,
    SQUARED: tl.constexpr, PROTEIN: tl.constexpr, COLUMNS: tl.constexpr,
):  # fmt: skip
    """`Sites.error_slope` of some `rows` (S, B). The padding of `out` is left as it is."""
    values, out, number = _batch_row(values, rows, out, out_stride, columns, width)
    logits += number * width
    sites = tl.program_id(0) * COLUMNS + tl.arange(0, COLUMNS)
    seen = tl.load(values + sites, sites < columns)
    if PROTEIN:
        symbols = tl.arange(0, 32)
        field = _tile(logits, symbols, sites, _SYMBOLS, columns)
        field = tl.where(symbols[:, None] < _SYMBOLS, field, -float("inf"))
        odds = tl.exp(field - tl.max(field, 0)[None, :])
        slope = odds / tl.sum(odds, 0)[None, :] - (seen[None, :] == symbols[:, None]) * 1.0
        _put(out, symbols, sites, _SYMBOLS, columns, slope)
    else:
        output = tl.sigmoid(tl.load(logits + sites, sites < columns))
        slope = tl.where(seen == _MISSING, 0.0, output - seen)
        if SQUARED:
            slope *= 2 * output * (1 - output)
        tl.store(out + sites, slope, sites < columns)


@triton.jit
def pull(replicas, centres, copies, shares, size, COUNT: tl.constexpr, BLOCK: tl.constexpr):
    """`replicas.pull_` for layers of `size` weights."""
    run = tl.program_id(1).to(tl.int64)
    cells = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = cells < size
    first = run * COUNT
    centres += run * size
    mean = tl.zeros((BLOCK,), tl.float32)
    for replica in tl.static_range(COUNT):
        mean += tl.load(replicas + (first + replica) * size + cells, inside)
    mean /= COUNT
    centre = tl.load(centres + cells, inside)
    shift = (mean - centre) * (tl.load(shares + 1) / (COUNT + 1))
    for replica in tl.static_range(COUNT):
        places = (first + replica) * size + cells
        weights = tl.load(replicas + places, inside)
        weights += tl.load(shares) * (mean - weights) - shift
        tl.store(replicas + places, weights, inside)
        if copies is not None:
            tl.store(copies + places, weights, inside)
    tl.store(centres + cells, centre + COUNT * shift, inside)
