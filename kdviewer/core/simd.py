"""Eight float32 values as one number, for use inside numba kernels.

LLVM vectorises a long loop by itself, but will not keep a short row of sums in registers. These
vectors do, and LLVM lowers them to whatever the processor has (AVX, SSE or NEON). They support
`+`, `-`, `*`, `/` and `abs`. Indices count elements of a C-contiguous array, unchecked.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 8
_IR_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_IR_INDICES = ir.VectorType(ir.IntType(32), LANES)


class _VectorType(types.Type):  # type: ignore[misc]
    pass


_VECTOR = _VectorType(f"float32x{LANES}")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _IR_VECTOR)


def padded(count: int) -> int:
    """The least multiple of `LANES` that holds `count` values."""
    return -(-count // LANES) * LANES


def _is_buffer(array: Any) -> bool:
    return isinstance(array, types.Array) and array.dtype == types.float32 and array.layout == "C"


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), _IR_VECTOR.as_pointer())


def _llvm_function(name: str) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(_IR_VECTOR, [_IR_VECTOR] * len(args))
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
        return builder.call(function, args)

    return generate


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """`array.flat[index : index + LANES]`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4)

    return (_VECTOR(array, types.intp), generate) if _is_buffer(array) else None


@intrinsic
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    """`array.flat[index : index + LANES] = vector`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=4)

    return (types.void(array, types.intp, _VECTOR), generate) if _is_buffer(array) else None


@intrinsic
def splat(typing: Any, value: Any) -> Any:
    """The value in every lane."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(_IR_VECTOR(ir.Undefined), args[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, _IR_INDICES(None))

    return _VECTOR(types.float32), generate


@intrinsic
def fma(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """`a * b + c`, in one instruction where the processor has it."""
    return _VECTOR(_VECTOR, _VECTOR, _VECTOR), _llvm_function("fmuladd")


@intrinsic
def sqrt(typing: Any, vector: Any) -> Any:
    return _VECTOR(_VECTOR), _llvm_function("sqrt")


@intrinsic
def if_greater(typing: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`np.where(a > b, then, otherwise)`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *args[:2]), *args[2:])

    return _VECTOR(_VECTOR, _VECTOR, _VECTOR, _VECTOR), generate


@intrinsic
def tagged(typing: Any, vector: Any, first: Any) -> Any:
    """`abs(vector)`, its last five bits replaced by tags that count up from `first`.

    A maximum of such values remembers which of 32 places it came from: see `tag_of_largest`.
    Values closer than 4 parts in a million may tie, and then the lowest tag wins.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        tags = _IR_INDICES([31 - first.literal_value - lane for lane in range(LANES)])
        size = builder.and_(builder.bitcast(args[0], _IR_INDICES), _IR_INDICES(0x7FFFFFE0))
        return builder.bitcast(builder.or_(size, tags), _IR_VECTOR)

    return (_VECTOR(_VECTOR, first), generate) if isinstance(first, types.Literal) else None


@intrinsic
def larger(typing: Any, a: Any, b: Any) -> Any:
    """`np.maximum(a, b)`, unless both are negative: it compares bits, which is quickest."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first, second = (builder.bitcast(vector, _IR_INDICES) for vector in args)
        bits = builder.select(builder.icmp_signed(">", first, second), first, second)
        return builder.bitcast(bits, _IR_VECTOR)

    return _VECTOR(_VECTOR, _VECTOR), generate


@intrinsic
def tag_of_largest(typing: Any, vector: Any) -> Any:
    """The tag, from 0 to 31, of the largest among `tagged` values."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(ir.IntType(32), [_IR_INDICES])
        name = f"llvm.vector.reduce.smax.v{LANES}i32"
        reduce = cgutils.get_or_insert_function(builder.module, kind, name)
        largest = builder.call(reduce, [builder.bitcast(args[0], _IR_INDICES)])
        return builder.and_(builder.not_(largest), ir.IntType(32)(31))

    return types.uint32(_VECTOR), generate


@intrinsic
def _absolute(typing: Any, vector: Any) -> Any:
    return _VECTOR(_VECTOR), _llvm_function("fabs")


@overload(abs)
def _overload_abs(vector: Any) -> Any:
    def implementation(vector: Any) -> Any:
        return _absolute(vector)

    return implementation if vector == _VECTOR else None


def _define_operator(python_operator: Any, instruction: str) -> None:
    @intrinsic
    def apply(typing: Any, a: Any, b: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return getattr(builder, instruction)(*args)

        return _VECTOR(_VECTOR, _VECTOR), generate

    @overload(python_operator)
    def _overload(a: Any, b: Any) -> Any:
        def implementation(a: Any, b: Any) -> Any:
            return apply(a, b)

        return implementation if a == b == _VECTOR else None


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


# 2**f for f in [-1/2, 1/2], by Chebyshev interpolation; highest power first.
_EXP2_SERIES = (0.00133908634, 0.00967603192, 0.0555035711, 0.240221075, 0.693147188, 1.00000008)
_EXP2_FLOOR = -60.0  # So that neither the result nor a product of two is denormal, and slow.


@intrinsic
def exp2(typing: Any, vector: Any) -> Any:
    """`2 ** vector` to 2e-7, for exponents up to 127. Results stop falling at 1e-18."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def call(name: str, *operands: Any) -> Any:
            return _llvm_function(name)(context, builder, signature, operands)

        floor = _IR_VECTOR([_EXP2_FLOOR] * LANES)
        exponent = builder.select(builder.fcmp_ordered(">", args[0], floor), args[0], floor)
        whole = call("rint", exponent)
        fraction = builder.fsub(exponent, whole)
        power = _IR_VECTOR([_EXP2_SERIES[0]] * LANES)
        for coefficient in _EXP2_SERIES[1:]:
            power = call("fmuladd", power, fraction, _IR_VECTOR([coefficient] * LANES))
        shift = builder.shl(builder.fptosi(whole, _IR_INDICES), _IR_INDICES([23] * LANES))
        return builder.bitcast(builder.add(builder.bitcast(power, _IR_INDICES), shift), _IR_VECTOR)

    return _VECTOR(_VECTOR), generate
