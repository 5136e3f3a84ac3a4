"""Sixteen float32 numbers as one value inside a kernel.

Numba leaves loops this short unvectorized, and vectorizes sums only when it may reorder them. With this type every
operation is one vector instruction in the order written, so each lane's result is the same wherever it sits.
Wherever an operation takes lanes, a plain number stands for sixteen copies of itself.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import NDArray

WIDTH = 16
ROUNDER = 1.5 * 2**23  # adding this rounds a float32 to a whole number, which its last bits then hold
Float32s = NDArray[np.float32]
Lanes = Any  # exists only in compiled code

_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = _LanesType()
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(ir.IntType(32), len(order)), order))


def _as_vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _LANES:
        return value
    number = context.cast(builder, value, kind, types.float32)
    return _shuffled(builder, builder.insert_element(_FLOATS(None), number, ir.IntType(32)(0)), [0] * WIDTH)


def _lanewise(operands: int, emit: Callable[..., Any], result: Any = _LANES) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(
            builder, *(_as_vector(context, builder, *typed) for typed in zip(values, signature.args, strict=True))
        )

    by_operands = {
        1: lambda _, a: (result(a), generate),
        2: lambda _, a, b: (result(a, b), generate),
        3: lambda _, a, b, c: (result(a, b, c), generate),
    }
    return intrinsic(by_operands[operands])


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *vectors: Any) -> Any:
        kind = ir.FunctionType(_FLOATS, [_FLOATS] * len(vectors))
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f32"), vectors)

    return emit


def _emit_total(builder: Any, vector: Any) -> Any:
    while (half := vector.type.count // 2) > 0:
        vector = builder.fadd(*(_shuffled(builder, vector, list(range(at, at + half))) for at in (0, half)))
    return builder.extract_element(vector, ir.IntType(32)(0))


def _emit_doubled(builder: Any, value: Any, times: Any) -> Any:
    exponent_bits = builder.shl(builder.bitcast(times, _INTEGERS), _INTEGERS([23] * WIDTH))
    return builder.bitcast(builder.add(builder.bitcast(value, _INTEGERS), exponent_bits), _FLOATS)


spread = _lanewise(1, lambda builder, a: a)
sqrt = _lanewise(1, _llvm("sqrt"))
doubled = _lanewise(2, _emit_doubled)  # as many times as the second operand lies above ROUNDER
total = _lanewise(1, _emit_total, types.float32)
minimum = _lanewise(2, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
maximum = _lanewise(2, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
is_below = _lanewise(2, lambda builder, a, b: builder.uitofp(builder.fcmp_ordered("<", a, b), _FLOATS))  # 1 or 0
multiply_add = _lanewise(3, _llvm("fmuladd"))


def _define_operator(symbol: Callable[..., Any], instruction: str) -> None:
    apply = _lanewise(2, lambda builder, a, b: getattr(builder, instruction)(a, b))
    overload(symbol)(lambda a, b: (lambda a, b: apply(a, b)) if _LANES in (a, b) else None)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define_operator(getattr(operator, _name), _instruction)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    return builder.gep(builder.bitcast(array.data, _FLOATS.as_pointer()), [values[1]], source_etype=_FLOATS)


def _is_packed(array: Any) -> bool:
    return isinstance(array, types.Array) and array.dtype == types.float32 and array.layout == "C"


def _load(_: Any, array: Any, row: Any) -> Any:
    """A row of a contiguous array, taken as rows of sixteen."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=4, typ=_FLOATS)

    return (_LANES(array, types.intp), generate) if _is_packed(array) else None


def _store(_: Any, array: Any, row: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, signature, values), align=4)

    return (types.void(array, types.intp, _LANES), generate) if _is_packed(array) else None


load: Any = intrinsic(_load)  # called without the first argument, which Numba supplies
store: Any = intrinsic(_store)
