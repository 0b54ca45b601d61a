"""Run small neural networks in compiled code, with the same result on every machine.

Weights are multiples of 1/256, inputs of 1/16, and each layer's outputs are rounded to multiples
of 1/64. While a layer's terms add up to less than 1,024 in size, no sum needs more than a 32-bit
float's 24 bits. So the order of adding, which depends on the processor, makes no difference.

Numba's arrays live on the heap, and its loops don't keep sums in registers. For one small layer
that costs more than the arithmetic. So a layer's values are a *vector*, a type of fixed length that
exists only in compiled code. The functions here are intrinsics: they run at compile time, and write
LLVM's instructions for the types that they are given.
"""

import itertools
import operator
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.errors import TypingError
from numpy.typing import NDArray

Vector = Any
"""Floats in compiled code. `vector[n]` reads one."""
WEIGHT_SCALE = 256
OUTPUT_SCALE = 64

_FLOAT, _INT32, _INT64 = ir.FloatType(), ir.IntType(32), ir.IntType(64)
_CACHE_LINE = 64
_CHUNK = 16
"""A vector is made of LLVM vectors of this size, which fill the widest registers."""
_FUSED = ("contract",)
# A float of this size has no bits below 1/64, so adding and subtracting it rounds to that.
_ROUNDER = 1.5 * 2**23 / OUTPUT_SCALE


def pack(layers: Mapping[str, NDArray[Any]]) -> NDArray[np.void]:
    """Return an array of one record, with each layer as a field. Its type then has their shapes.

    A layer has a row for each input and a last row of biases, as integers in 256ths.
    """
    # Sorted, since Numba warns about a record whose first fields are all those of another.
    layers = dict(sorted(layers.items()))
    # Start each on a cache line, or most loads would need two.
    sizes = [-(-4 * layer.size // _CACHE_LINE) * _CACHE_LINE for layer in layers.values()]
    formats = [(np.float32, layer.shape) for layer in layers.values()]
    offsets = [*itertools.accumulate(sizes[:-1], initial=0)]
    record = np.dtype({"names": [*layers], "formats": formats, "offsets": offsets})
    memory = np.zeros(record.itemsize + _CACHE_LINE, np.uint8)
    packed = memory[-memory.ctypes.data % _CACHE_LINE :][: record.itemsize].view(record)
    for name, layer in layers.items():
        packed[name] = layer / WEIGHT_SCALE
    return packed


def layer(inputs: Any, weights: Any, biases: Vector | None = None) -> Vector:
    """Apply a field of `pack`'s record. `inputs` are numbers and vectors, in tuples of any depth.

    Any `biases` take the place of the layer's own.
    """
    return _layer(inputs, weights, biases)


@extending.intrinsic
def relu(context: Any, vector: Any) -> Any:
    """Return a vector with 0 in place of each negative value."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def rectify(chunk: Any) -> Any:
            zeros = chunk.type(None)
            return builder.select(builder.fcmp_ordered(">", chunk, zeros), chunk, zeros)

        return _join(builder, map(rectify, _split(builder, args[0])))

    return vector(vector), generate


@extending.intrinsic
def quarters(context: Any, counts: Any) -> Any:
    """Return a vector of a record's field of up to 16 bytes, each divided by 4."""
    (size,) = counts.shape

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = _load(builder, _data(context, builder, counts, args[0]), ir.IntType(8), size)
        floats = builder.uitofp(values, _floats(size))
        return _join(builder, [builder.fmul(floats, floats.type([0.25] * size))])

    return _VectorType(size)(counts), generate


@extending.intrinsic
def card_flags(context: Any, cards: Any) -> Any:
    """Return a vector of 52 values: 1 for each card of a set, and otherwise 0."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def chunk(start: int, size: int) -> Any:
            bits = builder.trunc(builder.lshr(args[0], _INT64(start)), ir.IntType(size))
            flags = builder.bitcast(bits, ir.VectorType(ir.IntType(1), size))
            return builder.uitofp(flags, _floats(size))

        return _join(builder, itertools.starmap(chunk, _spans(52)))

    return _VectorType(52)(types.int64), generate


@extending.intrinsic
def write(context: Any, inputs: Any, row: Any) -> Any:
    """Write what `layer` takes, or gives, into an array of 32-bit floats of just that length."""
    if row != types.float32[::1]:
        raise TypingError("write takes a contiguous row of 32-bit floats")

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = context.make_array(row)(context, builder, args[1])
        with builder.if_then(builder.icmp_signed("!=", array.nitems, _INT64(_length(inputs)))):
            context.call_conv.return_user_exc(builder, ValueError, ("the row's length is wrong",))
        _store(context, builder, inputs, args[0], array.data)
        return context.get_dummy_value()

    return types.none(inputs, row), generate


@extending.intrinsic
def _layer(context: Any, inputs: Any, weights: Any, biases: Any) -> Any:
    size, width = _length(inputs), weights.shape[1]
    if weights.shape[0] != size + 1:
        raise TypingError(f"this layer takes {weights.shape[0] - 1} inputs, not {size}")

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        rows = _data(context, builder, weights, args[1])

        def row(number: Any) -> list[Any]:
            first = builder.gep(rows, [builder.mul(number, _INT64(width))])
            return _load_chunks(builder, first, width)

        values = cgutils.alloca_once(builder, _FLOAT, size)
        _store(context, builder, inputs, args[0], values)
        sums = _split(builder, args[2]) if isinstance(biases, _VectorType) else row(_INT64(size))
        if width == 1:
            sums = [_add_dot_product(builder, sums[0], values, rows, size)]
        else:
            for start, part in _spans(size, 64):
                sums = _add_rows(builder, sums, values, row, range(start, start + part))
        rounders = [each.type([_ROUNDER] * len(each.type)) for each in sums]
        return _join(builder, map(builder.fsub, map(builder.fadd, sums, rounders), rounders))

    return _VectorType(width)(inputs, weights, biases), generate


def _add_rows(builder: Any, sums: Any, values: Any, row: Any, inputs: range) -> list[Any]:
    """Add each of up to 64 inputs times its row of weights. Skip zeros, which most inputs are."""
    nonzero, start = _INT64(0), _INT64(inputs.start)
    for nth, chunk in enumerate(_load_chunks(builder, builder.gep(values, [start]), len(inputs))):
        flags = builder.fcmp_ordered("!=", chunk, chunk.type(None))
        bits = builder.zext(builder.bitcast(flags, ir.IntType(len(chunk.type))), _INT64)
        nonzero = builder.or_(nonzero, builder.shl(bits, _INT64(_CHUNK * nth)))
    left, *totals = (cgutils.alloca_once_value(builder, each) for each in (nonzero, *sums))
    with cgutils.for_range(builder, builder.ctpop(nonzero)):
        bits = builder.load(left)
        builder.store(builder.and_(bits, builder.sub(bits, _INT64(1))), left)
        number = builder.add(builder.cttz(bits, ir.IntType(1)(1)), start)
        value = builder.load(builder.gep(values, [number]))
        for total, chunk in zip(totals, row(number), strict=True):
            single = builder.insert_element(chunk.type(None), value, _INT32(0))
            firsts = ir.VectorType(_INT32, len(chunk.type))(None)
            term = builder.fmul(builder.shuffle_vector(single, single, firsts), chunk, flags=_FUSED)
            builder.store(builder.fadd(builder.load(total), term, flags=_FUSED), total)
    return [*map(builder.load, totals)]


def _add_dot_product(builder: Any, bias: Any, values: Any, weights: Any, size: int) -> Any:
    terms = builder.fmul(*(_load(builder, each, _FLOAT, size) for each in (values, weights)))
    signature = ir.FunctionType(_FLOAT, [_FLOAT, terms.type])
    name = f"llvm.vector.reduce.fadd.v{size}f32"
    add_up = cgutils.get_or_insert_function(builder.module, signature, name)
    start = builder.extract_element(bias, _INT32(0))
    total = builder.call(add_up, [start, terms], fastmath=["reassoc"])
    return builder.insert_element(bias, total, _INT32(0))


class _VectorType(types.Type):
    def __init__(self, size: int) -> None:
        super().__init__(f"vector of {size}")
        self.size = size


@extending.register_model(_VectorType)
class _VectorModel(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _VectorType) -> None:
        chunks = [_floats(size) for _, size in _spans(vector.size)]
        super().__init__(manager, vector, ir.LiteralStructType(chunks))


@extending.overload(operator.getitem, strict=False)
def _getitem(vector: Any, position: Any) -> Any:
    if isinstance(vector, _VectorType):
        return lambda vector, position: _element(vector, position)
    return None


@extending.intrinsic
def _element(context: Any, vector: Any, position: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = cgutils.alloca_once(builder, _FLOAT, vector.size)
        _store(context, builder, vector, args[0], values)
        return builder.load(builder.gep(values, [args[1]]))

    return types.float32(vector, types.int64), generate


def _floats(size: int) -> Any:
    return ir.VectorType(_FLOAT, size)


def _spans(size: int, most: int = _CHUNK) -> list[tuple[int, int]]:
    return [(start, min(most, size - start)) for start in range(0, size, most)]


def _split(builder: Any, vector: Any) -> list[Any]:
    return [builder.extract_value(vector, nth) for nth in range(len(vector.type))]


def _join(builder: Any, chunks: Iterable[Any]) -> Any:
    return cgutils.make_anonymous_struct(builder, [*chunks])


def _length(inputs: Any) -> int:
    if isinstance(inputs, types.BaseTuple):
        return sum(map(_length, inputs))
    return inputs.size if isinstance(inputs, _VectorType) else 1


def _data(context: Any, builder: Any, array_type: Any, array: Any) -> Any:
    return context.make_array(array_type)(context, builder, array).data


def _load(builder: Any, start: Any, element: Any, size: int) -> Any:
    pointer = builder.bitcast(start, ir.VectorType(element, size).as_pointer())
    return builder.load(pointer, align=1)


def _load_chunks(builder: Any, first: Any, size: int) -> list[Any]:
    return [
        _load(builder, builder.gep(first, [_INT64(start)]), _FLOAT, part)
        for start, part in _spans(size)
    ]


def _store(context: Any, builder: Any, inputs: Any, value: Any, start: Any) -> None:
    """Write the numbers and vectors of nested tuples to memory, one after another."""
    offset = 0
    for part in _flatten(context, builder, inputs, value):
        pointer = builder.bitcast(builder.gep(start, [_INT64(offset)]), part.type.as_pointer())
        builder.store(part, pointer, align=4)
        offset += len(part.type) if isinstance(part.type, ir.VectorType) else 1


def _flatten(context: Any, builder: Any, inputs: Any, value: Any) -> Iterator[Any]:
    if isinstance(inputs, types.BaseTuple):
        for position, part in enumerate(inputs):
            yield from _flatten(context, builder, part, builder.extract_value(value, position))
    elif isinstance(inputs, _VectorType):
        yield from _split(builder, value)
    else:
        yield context.cast(builder, value, inputs, types.float32)
