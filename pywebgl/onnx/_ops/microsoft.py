"""The operators that onnxruntime's optimisers and quantisers most often leave in a model."""

import functools
from collections.abc import Callable
from typing import Any

import pywebgl as pw

from ..._arrays import Array, core
from ..._ir.dtypes import FLOAT32, INT32
from ...nn.functional._attention import attention_scores
from .activations import gelu, swish
from .attributes import Count, Counts, Flag, Size
from .common import (
    along,
    broadcast_into,
    check_shape,
    entries,
    merge_heads,
    split_heads,
    steps,
)
from .inputs import widened
from .normalization import layer_norm, rms_norm
from .quantized import dequantize_linear, dynamic_quantize_linear, matmul_integer, quantize_linear
from .registry import operator

contrib = functools.partial(operator, domain="com.microsoft")

contrib("Gelu")(gelu)
contrib("QuantizeLinear", 1, "float float quantized")(quantize_linear)
contrib("DequantizeLinear", 1, "int float int", narrow=["scale"])(dequantize_linear)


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
    return (a.mT if transA and a.ndim > 1 else a) @ (b.mT if transB and b.ndim > 1 else b) * alpha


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
    total = _biased(x, bias) + skip
    return *layer_norm(total, scale, shift, epsilon=epsilon), total


@contrib("SkipSimplifiedLayerNormalization", 1, "float[*,C] float[*,C] float[C]")
def skip_rms_norm(
    x: Array, skip: Array, scale: Array, bias: Array | None = None, *, epsilon: float = 1e-12
) -> tuple[Array, ...]:
    broadcast_into(x, skip)
    total = _biased(x, bias) + skip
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
    "Attention",
    1,
    "float[B,S,C] float[C,W] float[W] index float[2,B,_,_,_] float[_,_,S,_] index[]",
    narrow=["weight"],
    choices={"do_rotary": (0,), "past_present_share_buffer": (0,)},
)
def self_attention(
    x: Array,
    weight: Array,
    bias: Array | None = None,
    mask: Array | None = None,
    past: Array | None = None,
    score_bias: Array | None = None,
    past_length: Array | None = None,  # only for a shared buffer
    *,
    num_heads: Count,
    qkv_hidden_sizes: Counts = (),
    scale: float = 0.0,
    unidirectional: Flag = 0,
    mask_filter_value: float = -10000.0,
    do_rotary: int = 0,
    past_present_share_buffer: int = 0,
    rotary_embedding_dim: Size = 0,  # only for do_rotary
    outputs: int,
) -> tuple[Array, ...]:
    width, key_width, value_width = entries("qkv_hidden_sizes", qkv_hidden_sizes, 3, weight.shape[1] // 3)
    if not 0 < width == key_width or 2 * width + value_width != weight.shape[1]:
        raise ValueError(f"{weight.shape[1]} columns are not a query, a key as wide, and a value")
    parts = pw.split(_biased(x @ weight, bias), [width, 2 * width], axis=2)
    query, key, value = (split_heads(part, num_heads) for part in parts)
    if past is not None:
        key, value = pw.concat([past[0], key], axis=2), pw.concat([past[1], value], axis=2)
    scores = attention_scores(query, key, scale or None, is_causal=False)
    broadcast_into(scores, score_bias)
    scores = _biased(scores, score_bias)
    # Each of a row's single values would shift all its scores alike.
    if mask is not None and mask.shape not in ((len(x), 1), (1, 1)):
        scores = scores + pw.where(_attended(mask, scores), 0.0, mask_filter_value)
    if unidirectional:
        ahead = core.coordinate(scores, 3) - core.coordinate(scores, 2)
        scores = pw.where(ahead > scores.shape[3] - scores.shape[2], -3.4e38, scores)
    y = merge_heads(pw.softmax(scores, axis=-1) @ value)
    return (y, pw.stack([key, value])) if outputs > 1 else (y,)


def _attended(mask: Array, scores: Array) -> Array:
    """A vector holds each row's end, then perhaps its start. Any other mask is a flag for each key."""
    (batch, _, queries, keys), at = scores.shape, core.coordinate(scores, 3)
    if mask.shape == (2 * batch,):
        return (at < along(mask[:batch], 0, 4)) & (at >= along(mask[batch:], 0, 4))
    if mask.shape in ((batch,), (3 * batch + 2,)):  # the rest of the longer one follows from the ends
        return at < along(mask[:batch], 0, 4)
    if mask.ndim == 4 and mask.shape[:2] == (batch, 1) and mask.shape[2] == mask.shape[3] >= keys:
        return mask[:, :, keys - queries : keys, :keys] > 0
    check_shape("the mask", mask, (batch, keys), (batch, queries, keys))
    return pw.reshape(mask, (batch, 1, 1 if mask.ndim == 2 else queries, keys)) > 0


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
        return _biased(core.filled(0, a, (*a.shape[:-1], N)), bias)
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
)
def qlinear_global_average_pool(
    x: Array, x_scale: Array, x_zero: Array, scale: Array, zero: Array, *, channels_last: Flag = 0
) -> Array:
    axes = tuple(range(2 - channels_last, x.ndim - channels_last))
    mean = pw.mean(dequantize_linear(x, x_scale, x_zero), axis=axes, keepdims=True)
    return quantize_linear(mean, scale, zero)
