"""Linear quantisation. Integer products accumulate in int32, so they are exact."""

import numpy as np

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.indexing import as_index, gather_block
from ..._arrays.shapes import as_axis, with_size
from ..._ir.dtypes import FLOAT32, INT32, INTEGER_RANGES, UINT8
from .attributes import Count, Counts, Size, Sizes
from .common import along, broadcast_into, check_shape
from .convolution import AUTO_PADS, conv, with_bias
from .element_types import NARROW_BITS, element_type, type_attributes
from .index import OWN_DOMAIN
from .matrices import Matrix
from .registry import operator


def _spread(parameter: Array, x: Array, axis: int, block_size: int = 0) -> Array:
    """A scale or zero point, whether for the tensor, an axis or blocks of it, shaped to broadcast."""
    if parameter.size == 1:
        return core.reshape(parameter, ())
    axis = as_axis("axis", axis, x.ndim)
    size = x.shape[axis]
    shape = with_size(x.shape, axis, -(-size // block_size)) if block_size else (size,)
    check_shape("a scale or zero point", parameter, shape)
    if block_size:
        return pw.repeat(parameter, min(block_size, size), axis=axis)[(*[slice(None)] * axis, slice(size))]
    return along(parameter, axis, x.ndim)


def _centred(x: Array, zero: Array | None) -> Array:
    return core.cast(x, INT32) if zero is None else core.cast(x, INT32) - core.cast(zero, INT32)


def _saturated(x: Array, zero: Array | None, dtype: np.dtype) -> Array:
    rounded = pw.round(core.cast(x, FLOAT32))
    shifted = rounded if zero is None else rounded + core.cast(zero, FLOAT32)
    return core.cast(pw.clip(shifted, *map(float, INTEGER_RANGES[dtype])), dtype)


@operator(
    "QuantizeLinear",
    10,
    "number number' quantized",
    check=type_attributes("f", "precision"),
    choices={"output_dtype": (0, 2, 3, 4, 5, *NARROW_BITS)},
)
def quantize_linear(
    x: Array,
    scale: Array,
    zero: Array | None = None,
    *,
    axis: int = 1,
    block_size: Size = 0,
    output_dtype: int = 0,
    precision: int = 0,
    saturate: int = 1,  # only for 8-bit floats
) -> Array:
    dtype = zero.dtype if zero is not None else element_type(output_dtype) if output_dtype else UINT8
    if output_dtype and element_type(output_dtype) != dtype:
        raise TypeError(f"output_dtype is {element_type(output_dtype)}, but the zero point {dtype}")
    working = element_type(precision) if precision else FLOAT32
    scaled = core.cast(x, working) / core.cast(_spread(scale, x, axis, block_size), working)
    y = _saturated(scaled, None if zero is None else _spread(zero, x, axis, block_size), dtype)
    if bits := NARROW_BITS.get(output_dtype):
        lowest = -(2 ** (bits - 1)) if dtype.kind == "i" else 0
        return pw.clip(y, lowest, lowest + 2**bits - 1)
    return y


@operator(
    "DequantizeLinear", 10, "int float int", narrow=["scale"], check=type_attributes("f", "output_dtype")
)
def dequantize_linear(
    x: Array,
    scale: Array,
    zero: Array | None = None,
    *,
    axis: int = 1,
    block_size: Size = 0,
    output_dtype: int = 0,
) -> Array:
    steps = core.cast(_centred(x, None if zero is None else _spread(zero, x, axis, block_size)), FLOAT32)
    result = steps * core.cast(_spread(scale, x, axis, block_size), FLOAT32)
    return core.cast(result, element_type(output_dtype) if output_dtype else scale.dtype)


def dequantized_slices(
    x: Array, indices: Array, scale: Array, zero: Array | None, along: int, axis: int, block_size: int
) -> Array:
    """`take` along one axis, of what is quantised along `axis`. Only the slices taken are widened."""
    index = as_index("Gather", indices, x.shape[along], x)
    line = pw.reshape(index, (index.size,))

    def chosen(parameter: Array) -> Array:
        spread = _spread(parameter, x, axis, block_size)  # which checks its shape
        if parameter.size == 1 or not (block_size or along == axis):
            return spread
        if not block_size:
            return gather_block(spread, 0, 1, line)
        part = gather_block(parameter, along, along + 1, line // block_size if along == axis else line)
        return part if along == axis else _spread(part, codes, axis, block_size)

    codes = gather_block(x, along, along + 1, line)
    y = core.cast(_centred(codes, None if zero is None else chosen(zero)), FLOAT32) * chosen(scale)
    return pw.reshape(y, (*x.shape[:along], *index.shape, *x.shape[along + 1 :]))


@operator("DequantizeRows", 1, "int index float int", domain=OWN_DOMAIN, narrow=["scale"])
def dequantize_rows(
    x: Array, indices: Array, scale: Array, zero: Array | None = None, *, axis: int, block_size: int
) -> Array:
    return dequantized_slices(x, indices, scale, zero, 0, axis, block_size)


@operator("DynamicQuantizeLinear", 11)
def dynamic_quantize_linear(x: Array) -> tuple[Array, Array, Array]:
    lowest, highest = (pw.minimum(pw.min(x), 0.0), pw.maximum(pw.max(x), 0.0)) if x.size else (pw.sum(x),) * 2
    scale = pw.where(highest == lowest, 1.0, (highest - lowest) / 255.0)
    zero = _saturated(-lowest / scale, None, UINT8)
    return _saturated(x / scale, zero, UINT8), scale, zero


def _for_rows(parameter: Array) -> Array:
    if parameter.size == 1:
        return core.reshape(parameter, ())
    return parameter[:, None] if parameter.ndim == 1 else parameter


@operator("MatMulInteger", 10, "quantized[_,*] quantized'[_,*] quantized quantized'")
def matmul_integer(
    a: Array, b: Array | Matrix, a_zero: Array | None = None, b_zero: Array | None = None
) -> Array:
    a_zero = None if a_zero is None else _for_rows(a_zero)
    broadcast_into(a, a_zero)
    if isinstance(b, Matrix):
        return b.exact_product(_centred(a, a_zero), 8 * a.itemsize)
    broadcast_into(b, b_zero)
    return _centred(a, a_zero) @ _centred(b, b_zero)


@operator(
    "QLinearMatMul", 10, "quantized[_,*] float quantized quantized'[_,*] float quantized' float quantized''"
)
def qlinear_matmul(
    a: Array,
    a_scale: Array,
    a_zero: Array,
    b: Array,
    b_scale: Array,
    b_zero: Array,
    scale: Array,
    zero: Array,
) -> Array:
    a_scale, b_scale, scale = (core.cast(x, FLOAT32) for x in (a_scale, b_scale, scale))
    factor = _for_rows(a_scale) * b_scale / _for_rows(scale)
    total = matmul_integer(a, b, a_zero, b_zero)
    broadcast_into(total, factor, _for_rows(zero))
    return _saturated(total * factor, _for_rows(zero), zero.dtype)


@operator(
    "ConvInteger", 10, "quantized[_,_,_,*] quantized'[_,_,_,*] quantized[] quantized'", choices=AUTO_PADS
)
def conv_integer(
    x: Array,
    weight: Array,
    x_zero: Array | None = None,
    weight_zero: Array | None = None,
    *,
    auto_pad: str = "NOTSET",
    dilations: Counts = (),
    group: Count = 1,
    kernel_shape: Counts = (),
    pads: Sizes = (),
    strides: Counts = (),
) -> Array:
    return conv(
        _centred(x, None if x_zero is None else _spread(x_zero, x, 1)),
        _centred(weight, None if weight_zero is None else _spread(weight_zero, weight, 0)),
        auto_pad=auto_pad,
        dilations=dilations,
        group=group,
        kernel_shape=kernel_shape,
        pads=pads,
        strides=strides,
    )


@operator(
    "QLinearConv",
    10,
    "quantized float[] quantized[] quantized'[M,*] float quantized' float[] quantized''[] int[M]",
    choices=AUTO_PADS,
)
def qlinear_conv(
    x: Array,
    x_scale: Array,
    x_zero: Array,
    weight: Array,
    weight_scale: Array,
    weight_zero: Array,
    scale: Array,
    zero: Array,
    bias: Array | None = None,
    *,
    auto_pad: str = "NOTSET",
    dilations: Counts = (),
    group: Count = 1,
    kernel_shape: Counts = (),
    pads: Sizes = (),
    strides: Counts = (),
) -> Array:
    total = conv_integer(
        *(x, weight, x_zero, weight_zero),
        auto_pad=auto_pad,
        dilations=dilations,
        group=group,
        kernel_shape=kernel_shape,
        pads=pads,
        strides=strides,
    )
    factor = _spread(x_scale, x, 1) * _spread(weight_scale, total, 1) / _spread(scale, x, 1)
    return _saturated(with_bias(total, bias) * factor, _spread(zero, x, 1), zero.dtype)
