"""The operators that onnxruntime's optimisers and quantisers most often leave in a model."""

import functools
from collections.abc import Callable, Sequence

import pywebgl as pw

from ..._arrays import Array, core
from ..._primitives.dtypes import FLOAT32, INT32
from .activations import gelu
from .common import along, in_float32, merge_heads, split_heads, steps
from .normalization import layer_norm, rms_norm
from .quantized import dequantize_linear, dynamic_quantize_linear, matmul_integer, quantize_linear
from .registry import Unsupported, operator

contrib = functools.partial(operator, domain="com.microsoft")

contrib("Gelu")(gelu)
contrib("QuantizeLinear")(quantize_linear)
contrib("DequantizeLinear")(dequantize_linear)


def _biased(x: Array, bias: Array | None) -> Array:
    return x if bias is None else x + bias


@contrib("BiasGelu")
def bias_gelu(x: Array, bias: Array) -> Array:
    return gelu(x + bias)


@contrib("FastGelu")
def fast_gelu(x: Array, bias: Array | None = None) -> Array:
    return gelu(_biased(x, bias), approximate="tanh")


@contrib("QuickGelu")
@in_float32
def quick_gelu(x: Array, *, alpha: float = 1.702) -> Array:
    return x * pw.sigmoid(alpha * x)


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
operator("SimplifiedLayerNormalization")(rms_norm)


@contrib("SkipLayerNormalization")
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
    total = _biased(x, bias) + skip
    return *layer_norm(total, scale, shift, epsilon=epsilon), total


@contrib("SkipSimplifiedLayerNormalization")
@in_float32
def skip_rms_norm(
    x: Array, skip: Array, scale: Array, bias: Array | None = None, *, epsilon: float = 1e-12
) -> tuple[Array, ...]:
    total = _biased(x, bias) + skip
    inverse = 1 / pw.sqrt(pw.mean(total * total, axis=-1, keepdims=True) + epsilon)
    return total * inverse * scale, pw.zeros_like(inverse), inverse, total


@contrib("EmbedLayerNormalization", choices={"mask_index_type": (0, 1)})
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
    if segments is not None and segment_table is not None:
        total = total + pw.take(segment_table, segments, axis=0)
    lengths = pw.sum(pw.zeros_like(tokens) if mask is None else mask, axis=1)
    return layer_norm(total, scale, shift, epsilon=epsilon)[0], lengths, total


@contrib("Attention", choices={"do_rotary": (0,), "past_present_share_buffer": (0,)})
@in_float32
def self_attention(
    x: Array,
    weight: Array,
    bias: Array | None = None,
    mask: Array | None = None,
    past: Array | None = None,
    score_bias: Array | None = None,
    *,
    num_heads: int,
    qkv_hidden_sizes: Sequence[int] = (),
    scale: float = 0.0,
    unidirectional: int = 0,
    mask_filter_value: float = -10000.0,
    do_rotary: int = 0,
    past_present_share_buffer: int = 0,
    outputs: int,
) -> Array:
    if past is not None or outputs > 1:
        raise Unsupported("a key-value cache is not supported")
    width = qkv_hidden_sizes[0] if qkv_hidden_sizes else weight.shape[1] // 3
    parts = pw.split(_biased(x @ weight, bias), [width, 2 * width], axis=2)
    query, key, value = (split_heads(part, num_heads) for part in parts)
    scores = _biased(query @ key.mT * (scale or query.shape[3] ** -0.5), score_bias)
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
    return pw.reshape(mask, (batch, 1, -1, length)) > 0


@contrib("MatMulIntegerToFloat")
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
    return core.cast(_biased(total * (a_scale * b_scale), bias), a_scale.dtype)


@contrib("DynamicQuantizeMatMul")
def dynamic_quantize_matmul(
    a: Array, b: Array, b_scale: Array, b_zero: Array | None = None, bias: Array | None = None
) -> Array:
    quantized, a_scale, a_zero = dynamic_quantize_linear(a)
    return matmul_integer_to_float(quantized, b, a_scale, b_scale, a_zero, b_zero, bias)


def _unpacked(packed: Array, bits: int) -> Array:
    """Each row's bytes as integers of that width, lowest bits first."""
    fields = (core.cast(packed, INT32)[..., None] >> steps(8 // bits, -1, packed) * bits) & (2**bits - 1)
    return pw.reshape(fields, (packed.shape[0], -1))


@contrib("MatMulNBits", choices={"bits": (2, 4, 8)})
def matmul_n_bits(
    a: Array,
    packed: Array,
    scales: Array,
    zeros: Array | None = None,
    groups: Array | None = None,
    bias: Array | None = None,
    *,
    K: int,
    N: int,
    block_size: int,
    bits: int = 4,
    accuracy_level: int = 0,  # permits less precision, and we use none of that
) -> Array:
    if groups is not None:
        raise Unsupported("g_idx is not supported")
    blocks = -(-K // block_size)
    levels = pw.reshape(_unpacked(pw.reshape(packed, (N, -1)), bits), (N, blocks, block_size))
    if zeros is None:
        levels = levels - 2 ** (bits - 1)
    else:
        rows = pw.reshape(zeros, (N, -1))
        levels = levels - (rows if rows.dtype.kind == "f" else _unpacked(rows, bits))[:, :blocks, None]
    weight = core.cast(levels, scales.dtype) * pw.reshape(scales, (N, blocks, 1))
    return _biased(a @ pw.reshape(weight, (N, -1))[:, :K].T, bias)


def _register_qlinear(name: str, combine: Callable[[Array, Array], Array]) -> None:
    @contrib(name)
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


@contrib("QLinearGlobalAveragePool", choices={"channels_last": (0,)})
def qlinear_global_average_pool(
    x: Array, x_scale: Array, x_zero: Array, scale: Array, zero: Array, *, channels_last: int = 0
) -> Array:
    mean = pw.mean(dequantize_linear(x, x_scale, x_zero), axis=tuple(range(2, x.ndim)), keepdims=True)
    return quantize_linear(mean, scale, zero)
