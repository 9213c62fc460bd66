"""The operators that onnxruntime's optimisers and quantisers most often leave in a model."""

import functools
from collections.abc import Callable

import pywebgl as pw

from ..._arrays import Array, core
from ..._primitives.dtypes import FLOAT32, INT32
from .activations import gelu, swish
from .attributes import Count, Counts, Flag
from .common import (
    along,
    broadcast_into,
    check_shape,
    entries,
    in_float32,
    merge_heads,
    split_heads,
    steps,
)
from .normalization import layer_norm, rms_norm
from .quantized import dequantize_linear, dynamic_quantize_linear, matmul_integer, quantize_linear
from .registry import Unsupported, operator

contrib = functools.partial(operator, domain="com.microsoft")

contrib("Gelu")(gelu)
contrib("QuantizeLinear", 1, "float float quantized")(quantize_linear)
contrib("DequantizeLinear", 1, "int float int")(dequantize_linear)


def _biased(x: Array, bias: Array | None) -> Array:
    return x if bias is None else x + bias


@contrib("BiasGelu", 1, "float[*,C] float[C]")
def bias_gelu(x: Array, bias: Array) -> Array:
    return gelu(x + bias)


@contrib("FastGelu", 1, "float[*,C] float[C]")
def fast_gelu(x: Array, bias: Array | None = None) -> Array:
    return gelu(_biased(x, bias), approximate="tanh")


@contrib("QuickGelu")
def quick_gelu(x: Array, *, alpha: float = 1.702) -> Array:
    return swish(x, alpha=alpha)


@contrib("FusedMatMul", choices={"transBatchA": (0,), "transBatchB": (0,)})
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
    return (a.mT if transA and a.ndim > 1 else a) @ (b.mT if transB and b.ndim > 1 else b) * alpha


# onnxruntime has these two in the default domain, the first since before ONNX did.
operator("LayerNormalization")(layer_norm)
operator("SimplifiedLayerNormalization", 1, "float float'")(rms_norm)


@contrib("SkipLayerNormalization", 1, "float[*,C] float[*,C] float[C]")
@in_float32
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
    total = _biased(x, bias) + skip
    return *layer_norm(total, scale, shift, epsilon=epsilon), total


@contrib("SkipSimplifiedLayerNormalization", 1, "float[*,C] float[*,C] float[C]")
@in_float32
def skip_rms_norm(
    x: Array, skip: Array, scale: Array, bias: Array | None = None, *, epsilon: float = 1e-12
) -> tuple[Array, ...]:
    broadcast_into(x, skip)
    total = _biased(x, bias) + skip
    inverse = 1 / pw.sqrt(pw.mean(total * total, axis=-1, keepdims=True) + epsilon)
    return total * inverse * scale, pw.zeros_like(inverse), inverse, total


@contrib(
    "EmbedLayerNormalization",
    1,
    "index[B,S] index[B,S] float[_,C] float[_,C] float[_,C] float[C] float[C] index[B,S] index[_,S]",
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
    total = pw.take(token_table, tokens, axis=0) + pw.take(position_table, places, axis=0)
    if (segments is None) != (segment_table is None):
        raise ValueError("the segments and their table go together")
    if segments is not None and segment_table is not None:
        total = total + pw.take(segment_table, segments, axis=0)
    lengths = pw.sum(pw.zeros_like(tokens) if mask is None else mask == 1, axis=1)
    return layer_norm(total, scale, shift, epsilon=epsilon)[0], lengths, total


@contrib(
    "Attention",
    1,
    "float[B,S,C] float[C,W] float[W] index float float[_,_,S,S]",
    choices={"do_rotary": (0,), "past_present_share_buffer": (0,)},
)
@in_float32
def self_attention(
    x: Array,
    weight: Array,
    bias: Array | None = None,
    mask: Array | None = None,
    past: Array | None = None,
    score_bias: Array | None = None,
    *,
    num_heads: Count,
    qkv_hidden_sizes: Counts = (),
    scale: float = 0.0,
    unidirectional: Flag = 0,
    mask_filter_value: float = -10000.0,
    do_rotary: int = 0,
    past_present_share_buffer: int = 0,
    outputs: int,
) -> Array:
    if past is not None or outputs > 1:
        raise Unsupported("a key-value cache is not supported")
    width, key_width, value_width = entries("qkv_hidden_sizes", qkv_hidden_sizes, 3, weight.shape[1] // 3)
    if not 0 < width == key_width or 2 * width + value_width != weight.shape[1]:
        raise ValueError(f"{weight.shape[1]} columns are not a query, a key as wide, and a value")
    parts = pw.split(_biased(x @ weight, bias), [width, 2 * width], axis=2)
    query, key, value = (split_heads(part, num_heads) for part in parts)
    scores = query @ key.mT * (scale or query.shape[3] ** -0.5)
    broadcast_into(scores, score_bias)
    scores = _biased(scores, score_bias)
    if mask is not None:
        scores = scores + pw.where(_attended(mask, scores), 0.0, mask_filter_value)
    if unidirectional:
        scores = pw.where(core.coordinate(scores, 3) > core.coordinate(scores, 2), -3.4e38, scores)
    return merge_heads(pw.softmax(scores, axis=-1) @ value)


def _attended(mask: Array, scores: Array) -> Array:
    """A mask is each row's length, a flag for each key, or a flag for each query and key."""
    batch, _, length, _ = scores.shape
    if mask.shape == (batch,):
        return core.coordinate(scores, 3) < along(mask, 0, 4)
    if mask.shape not in ((batch, length), (batch, length, length)):
        raise Unsupported(f"a mask of shape {mask.shape} is not supported")
    return pw.reshape(mask, (batch, 1, 1 if mask.ndim == 2 else length, length)) > 0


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
    return core.cast(_biased(total * (a_scale * b_scale), bias), a_scale.dtype)


@contrib("DynamicQuantizeMatMul", 1, "float[_,*] quantized[*,N] float quantized float[N]")
def dynamic_quantize_matmul(
    a: Array, b: Array, b_scale: Array, b_zero: Array | None = None, bias: Array | None = None
) -> Array:
    quantized, a_scale, a_zero = dynamic_quantize_linear(a)
    return matmul_integer_to_float(quantized, b, a_scale, b_scale, a_zero, b_zero, bias)


def _unpacked(packed: Array, bits: int) -> Array:
    """Each row's bytes as integers of that width, lowest bits first."""
    fields = (core.cast(packed, INT32)[..., None] >> steps(8 // bits, -1, packed) * bits) & (2**bits - 1)
    return pw.reshape(fields, (packed.shape[0], -1))


@contrib("MatMulNBits", 1, "float quantized float any index float[_]", choices={"bits": (2, 4, 8)})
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
) -> Array:
    if groups is not None:
        raise Unsupported("g_idx is not supported")
    if packed.dtype != pw.uint8 or (zeros is not None and zeros.dtype not in (pw.uint8, scales.dtype)):
        raise TypeError("the weights must be uint8, and the zero points uint8 or of the scales' type")
    check_shape("the bias", bias, (N,))
    blocks = -(-K // block_size)
    levels = pw.reshape(_unpacked(pw.reshape(packed, (N, -1)), bits), (N, blocks, block_size))
    if zeros is None:
        levels = levels - 2 ** (bits - 1)
    else:
        rows = pw.reshape(zeros, (N, -1))
        check_shape(
            "the zero points", rows, (N, blocks if rows.dtype.kind == "f" else -(-blocks * bits // 8))
        )
        levels = levels - (rows if rows.dtype.kind == "f" else _unpacked(rows, bits))[:, :blocks, None]
    weight = core.cast(levels, scales.dtype) * pw.reshape(scales, (N, blocks, 1))
    return _biased(a @ pw.reshape(weight, (N, -1))[:, :K].T, bias)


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
    choices={"channels_last": (0,)},
)
def qlinear_global_average_pool(
    x: Array, x_scale: Array, x_zero: Array, scale: Array, zero: Array, *, channels_last: int = 0
) -> Array:
    mean = pw.mean(dequantize_linear(x, x_scale, x_zero), axis=tuple(range(2, x.ndim)), keepdims=True)
    return quantize_linear(mean, scale, zero)
