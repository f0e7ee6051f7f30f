"""Several float32 values as one number, for use inside numba kernels.

LLVM vectorises a long loop by itself, but will not keep a short row of sums in registers. These
vectors do, and LLVM lowers them to whatever the processor has (AVX, SSE or NEON). They support
`+`, `-`, `*`, `/` and `abs`. Indices count elements of a C-contiguous array, unchecked.

`load` and `splat` make vectors of `LANES` values, and `of_width` gives the same pair for others.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, models, overload, register_model

from kdviewer.core.arrays import Floats

LANES = 8
CACHE_LINE = 16  # In float32 values.
_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
WIDEST = 16 if "+avx512f" in _FEATURES else LANES  # The most values that one instruction takes.
_INT = ir.IntType(32)


class _Vector(types.Type):  # type: ignore[misc]
    def __init__(self, lanes: int) -> None:
        super().__init__(f"float32x{lanes}")
        self.lanes = lanes


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, _floats(vector.lanes))


def _floats(lanes: int) -> Any:
    return ir.VectorType(ir.FloatType(), lanes)


def _ints(lanes: int) -> Any:
    return ir.VectorType(_INT, lanes)


def _bits(builder: Any, vector: Any) -> Any:
    return builder.bitcast(vector, _ints(vector.type.count))


def padded(count: int, multiple: int = LANES) -> int:
    """The least such multiple that holds `count` values."""
    return -(-count // multiple) * multiple


def aligned_rows(n_rows: int, length: int, multiple: int = CACHE_LINE) -> Floats:
    """Empty rows that start on cache lines, padded with zeros to a multiple of `multiple`."""
    width = padded(length, multiple)
    memory = np.empty(n_rows * width + CACHE_LINE, np.float32)
    skip = -(memory.ctypes.data // memory.itemsize) % CACHE_LINE
    rows = memory[skip : skip + n_rows * width].reshape(-1, width)
    rows[:, length:] = 0
    return rows


def _is_buffer(array: Any) -> bool:
    return isinstance(array, types.Array) and array.dtype == types.float32 and array.layout == "C"


def _alike(*vectors: Any) -> Any:
    """The signature that takes these vectors and gives another, if all have one width."""
    return (
        vectors[0](*vectors) if isinstance(vectors[0], _Vector) and len({*vectors}) == 1 else None
    )


def _address(context: Any, builder: Any, signature: Any, args: Any, kind: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), kind.as_pointer())


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    kind = ir.FunctionType(result, [each.type for each in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), args)


def _on_lanes(builder: Any, name: str, *vectors: Any) -> Any:
    return _call(builder, f"{name}.v{vectors[0].type.count}f32", vectors[0].type, *vectors)


def _llvm_function(name: str) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _on_lanes(builder, name, *args)

    return generate


def of_width(lanes: int) -> tuple[Any, Any]:
    """`load` and `splat` for vectors of so many values, which may fill several registers."""

    @intrinsic
    def load(typing: Any, array: Any, index: Any) -> Any:
        """`array.flat[index : index + lanes]`."""

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            address = _address(context, builder, signature, args, _floats(lanes))
            return builder.load(address, align=4)

        return (_Vector(lanes)(array, types.intp), generate) if _is_buffer(array) else None

    @intrinsic
    def splat(typing: Any, value: Any) -> Any:
        """The value in every lane."""

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            first = builder.insert_element(_floats(lanes)(ir.Undefined), args[0], _INT(0))
            return builder.shuffle_vector(first, first, _ints(lanes)(None))

        return _Vector(lanes)(types.float32), generate

    return load, splat


load, splat = of_width(LANES)


@intrinsic
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    """`array.flat[index : index + len(vector)] = vector`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args, args[2].type), align=4)

    return (types.void(array, types.intp, vector), generate) if _is_buffer(array) else None


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start to bring `array.flat[index]` into the cache. Any index is safe."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, signature, args, ir.IntType(8))
        to_read, into_nearest_cache, as_data = _INT(0), _INT(3), _INT(1)
        _call(builder, "prefetch.p0", ir.VoidType(), address, to_read, into_nearest_cache, as_data)

    return types.void(array, types.intp), generate


@intrinsic
def fma(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """`a * b + c`, in one instruction where the processor has it."""
    return _alike(a, b, c), _llvm_function("fmuladd")


@intrinsic
def sqrt(typing: Any, vector: Any) -> Any:
    return _alike(vector), _llvm_function("sqrt")


@intrinsic
def sum_of_lanes(typing: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.extract_element(_folded(builder, args[0], 1, builder.fadd), _INT(0))

    return types.float32(vector), generate


def _folded(builder: Any, vector: Any, lanes: int, combine: Callable[[Any, Any], Any]) -> Any:
    """Combine a vector's halves until `lanes` values are left."""
    while (half := vector.type.count // 2) >= lanes:
        places = (_ints(half)(list(range(start, start + half))) for start in (0, half))
        vector = combine(*(builder.shuffle_vector(vector, vector, each) for each in places))
    return vector


@intrinsic
def if_greater(typing: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`np.where(a > b, then, otherwise)`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *args[:2]), *args[2:])

    return _alike(a, b, then, otherwise), generate


def _larger_bits(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.icmp_signed(">", first, second), first, second)


@intrinsic
def tagged_peaks(typing: Any, vector: Any) -> Any:
    """Of up to 32 values, the largest magnitude among those `WIDEST` places apart.

    The last five bits of each tell its place: see `tag_of_largest`. Values closer than 4 parts in
    a million may tie, and then the first wins.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        ints = _ints(vector.lanes)
        sizes = builder.and_(_bits(builder, args[0]), ints(0x7FFFFFE0))
        tagged = builder.or_(sizes, ints([31 - place for place in range(vector.lanes)]))
        peaks = _folded(builder, tagged, WIDEST, partial(_larger_bits, builder))
        return builder.bitcast(peaks, _floats(WIDEST))

    return _Vector(WIDEST)(vector), generate


@intrinsic
def larger(typing: Any, a: Any, b: Any) -> Any:
    """`np.maximum(a, b)`, unless both are negative: it compares bits, which is quickest."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = _larger_bits(builder, *(_bits(builder, vector) for vector in args))
        return builder.bitcast(bits, args[0].type)

    return _alike(a, b), generate


@intrinsic
def tag_of_largest(typing: Any, vector: Any) -> Any:
    """The place, from 0 to 31, that the largest among `tagged_peaks` came from."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        name = f"vector.reduce.smax.v{vector.lanes}i32"
        return builder.and_(
            builder.not_(_call(builder, name, _INT, _bits(builder, args[0]))), _INT(31)
        )

    return types.uint32(vector), generate


@intrinsic
def _absolute(typing: Any, vector: Any) -> Any:
    return _alike(vector), _llvm_function("fabs")


@overload(abs)
def _overload_abs(vector: Any) -> Any:
    def implementation(vector: Any) -> Any:
        return _absolute(vector)

    return implementation if _alike(vector) else None


def _define_operator(python_operator: Any, instruction: str) -> None:
    @intrinsic
    def apply(typing: Any, a: Any, b: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return getattr(builder, instruction)(*args)

        return _alike(a, b), generate

    @overload(python_operator)
    def _overload(a: Any, b: Any) -> Any:
        def implementation(a: Any, b: Any) -> Any:
            return apply(a, b)

        return implementation if _alike(a, b) else None


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


def _polynomial(builder: Any, coefficients: tuple[float, ...], x: Any) -> Any:
    total, *rest = map(x.type, coefficients)
    for coefficient in rest:
        total = _on_lanes(builder, "fmuladd", total, x, coefficient)
    return total


# 2**f for f in [-1/2, 1/2], by Chebyshev interpolation; highest power first.
_EXP2_SERIES = (0.00133908634, 0.00967603192, 0.0555035711, 0.240221075, 0.693147188, 1.00000008)
_EXP2_FLOOR = -60.0  # So that neither the result nor a product of two is denormal, and slow.


@intrinsic
def exp2(typing: Any, vector: Any) -> Any:
    """`2 ** vector` to 2e-7, for exponents up to 127. Results stop falling at 1e-18."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        floats, ints = _floats(vector.lanes), _ints(vector.lanes)
        floor = floats(_EXP2_FLOOR)
        exponent = builder.select(builder.fcmp_ordered(">", args[0], floor), args[0], floor)
        whole = _on_lanes(builder, "rint", exponent)
        power = _polynomial(builder, _EXP2_SERIES, builder.fsub(exponent, whole))
        shift = builder.shl(builder.fptosi(whole, ints), ints(23))
        return builder.bitcast(builder.add(builder.bitcast(power, ints), shift), floats)

    return _alike(vector), generate


# log2(m) / t in powers of t², where t = (m − 1) / (m + 1); highest power first.
_LOG2_SERIES = tuple(float(2 / np.log(2) / odd) for odd in (7, 5, 3, 1))
_ROOT_HALF_BITS = 0x3F3504F3


@intrinsic
def log2(typing: Any, vector: Any) -> Any:
    """Of positive values, to float32's precision. Zero and denormals give about −127."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        floats, ints, bits = _floats(vector.lanes), _ints(vector.lanes), _bits(builder, args[0])
        # The value is m · 2**whole, with m between √½ and √2.
        whole = builder.ashr(builder.sub(bits, ints(_ROOT_HALF_BITS)), ints(23))
        m = builder.bitcast(builder.sub(bits, builder.shl(whole, ints(23))), floats)
        t = builder.fdiv(builder.fsub(m, floats(1)), builder.fadd(m, floats(1)))
        series = _polynomial(builder, _LOG2_SERIES, builder.fmul(t, t))
        return builder.fadd(builder.fmul(series, t), builder.sitofp(whole, floats))

    return _alike(vector), generate
