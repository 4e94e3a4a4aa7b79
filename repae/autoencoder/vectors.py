"""Short vectors that numba keeps in registers, as it never does an array.

They are LLVM's own vector type, which it splits to fit whatever processor it compiles for. A cell
has 32 bits: a float32, or a pair of bfloat16 typed as uint32, which AVX-512 multiplies at the
same rate. Places count cells from the start of a contiguous array, and are not checked.
"""

# numba calls an intrinsic with types, and its `code` with LLVM values: neither can be annotated.
# ruff: noqa: ANN001, ANN002, ANN201, ANN202
# mypy: allow-untyped-defs, allow-incomplete-defs

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import models, register_model

intrinsic: Any = extending.intrinsic  # its own hints count the typing context as an argument
_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_LINE = 16  # cells in a cache line, and in an AVX-512 register


def offers(feature: str) -> bool:
    """Whether the processor that numba compiles for has this feature."""
    _, _, features = cpu_target.target_context.codegen().magic_tuple()
    return f"+{feature}" in features.split(",")


class Vector(types.Type):
    def __init__(self, size: int, cell: types.Type = types.float32) -> None:
        self.size, self.paired = size, cell == types.uint32
        self.llvm = ir.VectorType(_INT if self.paired else _FLOAT, size)
        super().__init__(f"Vector({size}, {cell})")


@register_model(Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager, vector) -> None:
        super().__init__(manager, vector, vector.llvm)


def _call(builder, name, result, *arguments):
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _pointer(context, builder, signature, arguments, target):
    """The first two arguments, an array and a place in it, as a pointer to `target`."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), target.as_pointer())


def _shuffle(builder, cells, *vectors):
    chosen = ir.VectorType(_INT, len(cells))(list(cells))
    return builder.shuffle_vector(vectors[0], vectors[-1], chosen)


def _spread(builder, number, size):
    single = builder.insert_element(ir.VectorType(number.type, 1)(None), number, _INT(0))
    return _shuffle(builder, [0] * size, single)


def _split(builder, vector, size=_LINE):
    starts = range(0, vector.type.count, size)
    return [_shuffle(builder, range(start, start + size), vector) for start in starts]


def _join(builder, parts):
    if len(parts) == 1:
        return parts[0]
    halves = _join(builder, parts[: len(parts) // 2]), _join(builder, parts[len(parts) // 2 :])
    return _shuffle(builder, range(2 * halves[0].type.count), *halves)


def _multiply_add(builder, total, left, right):
    """total + left × right, for one line. Both products of a pair are added."""
    if left.type.element == _INT:
        return _call(builder, "llvm.x86.avx512bf16.dpbf16ps.512", total.type, total, left, right)
    return _call(builder, "llvm.fmuladd.v16f32", total.type, left, right, total)


def _first(builder, count, size):
    """A mask of the first `count` cells."""
    numbers = ir.VectorType(_INT, size)(list(range(size)))
    return builder.icmp_signed("<", numbers, _spread(builder, builder.trunc(count, _INT), size))


@intrinsic(prefer_literal=True)
def zeros(_, size):
    vector = Vector(size.literal_value)
    return vector(size), lambda *_: vector.llvm(None)


@intrinsic
def per_cell(_, array):
    """How many numbers each cell of the array holds."""
    count = 2 if array.dtype == types.uint32 else 1
    return types.intp(array), lambda context, *_: context.get_constant(types.intp, count)


@intrinsic(prefer_literal=True)
def load(_, array, place, size):
    vector = Vector(size.literal_value, array.dtype)

    def code(context, builder, signature, arguments):
        return builder.load(_pointer(context, builder, signature, arguments, vector.llvm), align=4)

    return vector(array, types.intp, size), code


@intrinsic
def store(_, array, place, vector):
    def code(context, builder, signature, arguments):
        pointer = _pointer(context, builder, signature, arguments, vector.llvm)
        builder.store(arguments[2], pointer, align=4)

    return types.void(array, types.intp, vector), code


@intrinsic(prefer_literal=True)
def load_some(_, array, place, count, size):
    """`count` floats, and zeros for the rest."""
    vector = Vector(size.literal_value)

    def code(context, builder, signature, arguments):
        pointer = _pointer(context, builder, signature, arguments, vector.llvm)
        mask, name = _first(builder, arguments[2], vector.size), f"v{vector.size}f32.p0"
        given = pointer, _INT(4), mask, vector.llvm(None)
        return _call(builder, f"llvm.masked.load.{name}", vector.llvm, *given)

    return vector(array, types.intp, types.intp, size), code


@intrinsic
def store_some(_, array, place, count, vector):
    def code(context, builder, signature, arguments):
        pointer = _pointer(context, builder, signature, arguments, vector.llvm)
        mask, name = _first(builder, arguments[2], vector.size), f"v{vector.size}f32.p0"
        given = arguments[3], pointer, _INT(4), mask
        _call(builder, f"llvm.masked.store.{name}", ir.VoidType(), *given)

    return types.void(array, types.intp, types.intp, vector), code


@intrinsic(prefer_literal=True)
def prefetch(_, array, place, size):
    """Ask for the cache lines of `size` cells. A place beyond the array does no harm."""

    def code(context, builder, signature, arguments):
        pointer = _pointer(context, builder, signature, arguments, _FLOAT)
        for cell in range(0, size.literal_value, _LINE):
            line = builder.gep(pointer, [_INT(cell)])
            _call(builder, "llvm.prefetch.p0", ir.VoidType(), line, _INT(0), _INT(3), _INT(1))

    return types.void(array, types.intp, size), code


@intrinsic
def as_cells(_, array, first, second):
    """Floats as the array's cells: `first` alone, or both rounded and paired."""
    cells = Vector(first.size, array.dtype)

    def code(context, builder, signature, arguments):
        if not cells.paired:
            return arguments[1]
        half, shift, top = (cells.llvm([number] * cells.size) for number in (2**15, 16, -(2**16)))
        low, high = (builder.add(builder.bitcast(each, cells.llvm), half) for each in arguments[1:])
        return builder.or_(builder.lshr(low, shift), builder.and_(high, top))

    return cells(array, first, first), code


@intrinsic
def add_times(_, total, cell, vector):
    """total + cell × vector"""

    def code(context, builder, signature, arguments):
        spread = _spread(builder, arguments[1], _LINE)
        lines = zip(_split(builder, arguments[0]), _split(builder, arguments[2]), strict=True)
        return _join(builder, [_multiply_add(builder, a, spread, b) for a, b in lines])

    return total(total, types.uint32 if vector.paired else types.float32, vector), code


@intrinsic
def dot(_, left, right):
    def code(context, builder, signature, arguments):
        sums = [ir.VectorType(_FLOAT, _LINE)(None)] * 2  # two, so that neither waits on the other
        for pair in zip(*(_split(builder, each) for each in arguments), strict=True):
            sums.append(_multiply_add(builder, sums.pop(0), *pair))
        total = builder.fadd(*sums)
        while total.type.count > 1:
            total = builder.fadd(*_split(builder, total, total.type.count // 2))
        return builder.extract_element(total, _INT(0))

    return types.float32(left, left), code


@intrinsic
def nonzero(_, vector):
    """A bit for each cell, of at most 64: set unless all its own bits are 0."""

    def code(context, builder, signature, arguments):
        cells = builder.bitcast(arguments[0], ir.VectorType(_INT, vector.size))
        flags = builder.icmp_unsigned("!=", cells, cells.type(None))
        return builder.zext(builder.bitcast(flags, ir.IntType(vector.size)), ir.IntType(64))

    return types.int64(vector), code


@intrinsic
def lowest_bit(_, bits):
    def code(context, builder, signature, arguments):
        return builder.cttz(arguments[0], cgutils.true_bit)

    return types.int64(types.int64), code
