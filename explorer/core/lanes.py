"""What numba does not do by itself in a kernel: sixteen numbers as one value, and asking memory ahead.

numba only vectorises long simple loops. The hot loops here are short and keep their sums in
registers, so they say it outright. LLVM maps the vectors to whatever the processor has.
Offsets count elements of a C-contiguous array as if it were flat, and are not checked.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from explorer.core.parallel import kernel

WIDTH = 16


def aligned(array: np.ndarray) -> np.ndarray:
    """A copy that begins on a cache line, so that no vector straddles two."""
    room = np.empty(array.nbytes + 64, np.uint8)
    copy = room[-room.ctypes.data % 64 :][: array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), WIDTH))


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array = signature.args[0]
    offset = context.cast(builder, args[1], signature.args[1], types.intp)
    element = builder.gep(context.make_array(array)(context, builder, args[0]).data, [offset])
    return builder.bitcast(element, context.get_value_type(Lanes(array.dtype)).as_pointer())


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=1)

    return (Lanes(array.dtype)(array, offset), emit) if array.layout == "C" else None


@intrinsic
def store(_: Any, array: Any, offset: Any, values: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=1)

    fits = array.layout == "C" and array.mutable and array.dtype == values.dtype
    return (types.void(array, offset, values), emit) if fits else None


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Have memory send an element's cache line ahead of its use. An offset past the end does no harm."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        place = builder.bitcast(_address(context, builder, signature, args), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [place.type, *[cgutils.int32_t] * 3])
        to_read_into_all_caches = map(cgutils.int32_t, (0, 3, 1))
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [place, *to_read_into_all_caches])

    return types.void(array, offset), emit


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """The same number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        empty = ir.Constant(context.get_value_type(signature.return_type), ir.Undefined)
        first = builder.insert_element(empty, args[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(ir.IntType(32), WIDTH), None))

    return Lanes(value)(value), emit


@intrinsic
def sqrt(_: Any, values: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(args[0].type, [args[0].type])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{WIDTH}f32"), args)

    return (values(values), emit) if values.dtype == types.float32 else None


@intrinsic
def any_below(_: Any, values: Any, limits: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<", *args), ir.IntType(WIDTH))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(values, limits), emit


@kernel
def read_ahead(array: np.ndarray, offset: int) -> None:
    """For a loop through a large array, which the processor itself follows only to the end of each page."""
    prefetch(array, np.int64(offset) + 1024)


@kernel
def prefetch_row(array: np.ndarray, start: int) -> None:
    """As many entries as a cell's row of a graph usually has."""
    for line in range(4):
        prefetch(array, np.int64(start) + line * WIDTH)


def _define(function: Callable[..., Any], on_floats: str, on_integers: str) -> None:
    @type_callable(function)
    def infer(context: Any) -> Any:
        return lambda a, b: a if isinstance(a, Lanes) and a == b else None

    @lower_builtin(function, Lanes, Lanes)
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if isinstance(signature.return_type.dtype, types.Float):
            return getattr(builder, on_floats)(*args, flags=["contract"])
        return getattr(builder, on_integers)(*args)


_define(operator.add, "fadd", "add")
_define(operator.sub, "fsub", "sub")
_define(operator.mul, "fmul", "mul")
_define(operator.truediv, "fdiv", "sdiv")
_define(operator.and_, "and_", "and_")
