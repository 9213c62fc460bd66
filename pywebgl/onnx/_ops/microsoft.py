"""The operators that onnxruntime's optimisers and quantisers most often leave in a model."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.shapes import as_axis
from ..._ir.dtypes import FLOAT32, INT32
from ...nn.functional._positions import steps
from .activations import gelu, hard_sigmoid, leaky_relu, relu, swish
from .attributes import Count, Counts, Flag, Sizes
from .common import biased, broadcast_into, check_shape
from .convolution import AUTO_PADS, conv
from .inputs import widened
from .matrices import product
from .normalization import layer_norm, rms_norm
from .quantized import (
    dequantize_linear,
    dequantized_slices,
    dynamic_quantize_linear,
    matmul_integer,
    quantize_linear,
)
from .registry import operator

contrib = functools.partial(operator, domain="com.microsoft")

contrib("Gelu")(gelu)
contrib("QuantizeLinear", 1, "float float quantized")(quantize_linear)
contrib("DequantizeLinear", 1, "int float int", narrow=["scale"])(dequantize_linear)


@contrib("BiasGelu", 1, "float[*,C] float[C]")
def bias_gelu(x: Array, bias: Array) -> Array:
    return gelu(x + bias)


@contrib("FastGelu", 1, "float[*,C] float[C]")
def fast_gelu(x: Array, bias: Array | None = None) -> Array:
    return gelu(biased(x, bias), approximate="tanh")


@contrib("QuickGelu")
def quick_gelu(x: Array, *, alpha: float = 1.702) -> Array:
    return swish(x, alpha=alpha)


@contrib("FusedMatMul", narrow=["b"])
def fused_matmul(
    a: Array,
    b: Array,
    *,
    alpha: float = 1.0,
    transA: int = 0,
    transB: int = 0,
    transBatchA: int = 0,
    transBatchB: int = 0,
) -> Array:
    if transBatchA or transBatchB:
        if not a.ndim == b.ndim > 2:
            raise ValueError(f"the shapes {a.shape} and {b.shape} have no batches to transpose")
        a, b = pw.moveaxis(a, 0, -2) if transBatchA else a, pw.moveaxis(b, 0, -2) if transBatchB else b
    return product(a.mT if transA and a.ndim > 1 else a, b.mT if transB and b.ndim > 1 else b) * alpha


@contrib("SkipLayerNormalization", 1, "float[*,C] float[*,C] float[C]")
def skip_layer_norm(
    x: Array,
    skip: Array,
    scale: Array,
    shift: Array | None = None,
    bias: Array | None = None,
    *,
    epsilon: float = 1e-12,
) -> tuple[Array, ...]:
    broadcast_into(x, skip)
    total = biased(x, bias) + skip
    return *layer_norm(total, scale, shift, epsilon=epsilon), total


@contrib("SkipSimplifiedLayerNormalization", 1, "float[*,C] float[*,C] float[C]")
def skip_rms_norm(
    x: Array, skip: Array, scale: Array, bias: Array | None = None, *, epsilon: float = 1e-12
) -> tuple[Array, ...]:
    broadcast_into(x, skip)
    total = biased(x, bias) + skip
    y, inverse = rms_norm(total, scale, epsilon=epsilon)
    return y, pw.zeros_like(inverse), inverse, total


@contrib(
    "EmbedLayerNormalization",
    1,
    "index[B,S] index[B,S] float[_,C] float[_,C] float[_,C] float[C] float[C] index[B,S] index[_,S]",
    narrow=["token_table", "position_table", "segment_table"],
    choices={"mask_index_type": (0, 1)},
)
def embed_layer_norm(
    tokens: Array,
    segments: Array | None,
    token_table: Array,
    position_table: Array,
    segment_table: Array | None,
    scale: Array,
    shift: Array,
    mask: Array | None = None,
    positions: Array | None = None,
    *,
    epsilon: float = 1e-12,
    mask_index_type: int = 1,
) -> tuple[Array, Array, Array]:
    places = steps(tokens.shape[1], -1, tokens) if positions is None else positions
    total = widened(pw.take(token_table, tokens, axis=0)) + pw.take(position_table, places, axis=0)
    if (segments is None) != (segment_table is None):
        raise ValueError("the segments and their table go together")
    if segments is not None and segment_table is not None:
        total = total + pw.take(segment_table, segments, axis=0)
    lengths = pw.sum(pw.zeros_like(tokens) if mask is None else mask == 1, axis=1, dtype=pw.int32)
    return layer_norm(total, scale, shift, epsilon=epsilon)[0], lengths, total


@contrib(
    "MatMulIntegerToFloat", 1, "quantized[_,*] quantized'[*,N] float float quantized quantized' float[N]"
)
def matmul_integer_to_float(
    a: Array,
    b: Array,
    a_scale: Array,
    b_scale: Array,
    a_zero: Array | None = None,
    b_zero: Array | None = None,
    bias: Array | None = None,
) -> Array:
    total = core.cast(matmul_integer(a, b, a_zero, b_zero), FLOAT32)
    broadcast_into(total, a_scale, b_scale)
    return core.cast(biased(total * (a_scale * b_scale), bias), a_scale.dtype)


@contrib("DynamicQuantizeMatMul", 1, "float[_,*] quantized[*,N] float quantized float[N]")
def dynamic_quantize_matmul(
    a: Array, b: Array, b_scale: Array, b_zero: Array | None = None, bias: Array | None = None
) -> Array:
    quantized, a_scale, a_zero = dynamic_quantize_linear(a)
    return matmul_integer_to_float(quantized, b, a_scale, b_scale, a_zero, b_zero, bias)


def _unpacked(packed: Array, bits: int) -> Array:
    """The bytes along the last axis as integers of that width, lowest bits first."""
    fields = (core.cast(packed, INT32)[..., None] >> steps(8 // bits, -1, packed) * bits) & (2**bits - 1)
    return pw.reshape(fields, (*packed.shape[:-1], packed.shape[-1] * 8 // bits))


@contrib(
    "MatMulNBits",
    1,
    "float quantized float any index[_] float[_]",
    narrow=["scales"],
    choices={"bits": (2, 4, 8), "weight_prepacked": (0,)},
)
def matmul_n_bits(
    a: Array,
    packed: Array,
    scales: Array,
    zeros: Array | None = None,
    groups: Array | None = None,
    bias: Array | None = None,
    *,
    K: Count,
    N: Count,
    block_size: Count,
    bits: int = 4,
    accuracy_level: int = 0,  # permits less precision, and we use none of that
    weight_prepacked: int = 0,
) -> Array:
    if packed.dtype != pw.uint8 or (
        zeros is not None and zeros.dtype.kind != "f" and zeros.dtype != pw.uint8
    ):
        raise TypeError("the weights must be uint8, and the zero points uint8 or of the scales' type")
    check_shape("the bias", bias, (N,))
    if a.shape[-1:] != (K,):
        raise ValueError(f"the input {a.shape} does not have rows of K={K} values")
    if packed.size == 0:  # how a model leaves a projection out
        return biased(core.filled(0, a, (*a.shape[:-1], N)), bias)
    blocks = -(-K // block_size)
    check_shape("g_idx", groups, (K,), (blocks * block_size,))

    def spread(values: Array) -> Array:
        """From one value for each block to one for each weight."""
        if groups is None:
            return values[..., None]
        chosen = pw.pad(groups, (0, blocks * block_size - groups.size))
        return pw.take(values, pw.reshape(chosen, (blocks, block_size)), axis=1)

    levels = pw.reshape(_unpacked(pw.reshape(packed, (N, -1)), bits), (N, blocks, block_size))
    centres: Any = 2 ** (bits - 1)
    if zeros is not None:
        rows = pw.reshape(zeros, (N, -1))
        check_shape(
            "the zero points", rows, (N, blocks if rows.dtype.kind == "f" else -(-blocks * bits // 8))
        )
        centres = spread((rows if rows.dtype.kind == "f" else _unpacked(rows, bits))[:, :blocks])
    weight = core.cast(levels - centres, scales.dtype) * spread(pw.reshape(scales, (N, blocks)))
    return biased(a @ pw.reshape(weight, (N, -1))[:, :K].T, bias)


@contrib(
    "GatherBlockQuantized",
    1,
    "quantized index float quantized",
    narrow=["scales"],
    choices={"bits": (2, 4, 8)},
)
def gather_block_quantized(
    codes: Array,
    indices: Array,
    scales: Array,
    zeros: Array | None = None,
    *,
    bits: int = 4,
    block_size: Count = 128,
    gather_axis: int = 0,
    quantize_axis: int = 1,
    element_code: int = 0,
) -> Array:
    along, axis = (as_axis("GatherBlockQuantized", at, codes.ndim) for at in (gather_axis, quantize_axis))
    if not element_code:  # bytes, with several codes in each
        if codes.dtype != pw.uint8 or scales.ndim != codes.ndim:
            raise TypeError("the data must be of 4 bits or uint8, and of the scales' rank")
        codes = _unpacked(codes, bits)
        middle = core.filled(2 ** (bits - 1), codes, scales.shape)
        zeros = middle if zeros is None else _unpacked(zeros, bits)[..., : scales.shape[-1]]
    return dequantized_slices(codes, indices, scales, zeros, along, axis, block_size)


# Each with the number of its parameters.
_FUSED_ACTIVATIONS: dict[str, tuple[int, Callable[..., Array]]] = {
    "Relu": (0, relu),
    "Tanh": (0, pw.tanh),
    "Sigmoid": (0, pw.sigmoid),
    "LeakyRelu": (1, lambda x, alpha: leaky_relu(x, alpha=alpha)),
    "Clip": (2, pw.clip),
    "HardSigmoid": (2, lambda x, alpha, beta: hard_sigmoid(x, alpha=alpha, beta=beta)),
    "": (0, core.snapshot),
}


@contrib(
    "FusedConv",
    1,
    "float[_,_,_,*] float[M,_,_,*] float[M] float",
    narrow=["weight"],
    choices=AUTO_PADS | {"activation": _FUSED_ACTIVATIONS},
)
def fused_conv(
    x: Array,
    weight: Array,
    bias: Array | None = None,
    residual: Array | None = None,
    *,
    activation: str = "",
    activation_params: Sequence[float] = (),
    auto_pad: str = "NOTSET",
    dilations: Counts = (),
    group: Count = 1,
    kernel_shape: Counts = (),
    pads: Sizes = (),
    strides: Counts = (),
) -> Array:
    path: dict[str, Any] = {"auto_pad": auto_pad, "dilations": dilations, "pads": pads, "strides": strides}
    y = conv(x, weight, bias, group=group, kernel_shape=kernel_shape, **path)
    check_shape("the residual", residual, y.shape)
    count, function = _FUSED_ACTIVATIONS[activation]
    if count and len(activation_params) != count:
        raise ValueError(f"{activation} takes {count} activation_params, not {len(activation_params)}")
    return function(biased(y, residual), *activation_params[:count])


def _register_qlinear(name: str, combine: Callable[[Array, Array], Array]) -> None:
    @contrib(name, 1, "quantized float[] quantized[] quantized float[] quantized[] float[] quantized[]")
    def qlinear(
        a: Array,
        a_scale: Array,
        a_zero: Array | None,
        b: Array,
        b_scale: Array,
        b_zero: Array | None,
        scale: Array,
        zero: Array | None = None,
    ) -> Array:
        real = combine(dequantize_linear(a, a_scale, a_zero), dequantize_linear(b, b_scale, b_zero))
        return quantize_linear(real, scale, pw.zeros_like(scale, dtype=a.dtype) if zero is None else zero)


_register_qlinear("QLinearAdd", pw.add)
_register_qlinear("QLinearMul", pw.multiply)


@contrib(
    "QLinearGlobalAveragePool",
    1,
    "quantized[N,C,_,*] float[] quantized[] float[] quantized[]",
)
def qlinear_global_average_pool(
    x: Array, x_scale: Array, x_zero: Array, scale: Array, zero: Array, *, channels_last: Flag = 0
) -> Array:
    axes = tuple(range(2 - channels_last, x.ndim - channels_last))
    mean = pw.mean(dequantize_linear(x, x_scale, x_zero), axis=axes, keepdims=True)
    return quantize_linear(mean, scale, zero)
