"""The primitives of language models: packed weights, and attention over a cache."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._ir import Instruction
from ..._ir import primitives as ir
from ..._ir.packing import Packing
from .basic import widened


def _unpacked(packing: Packing, words: np.ndarray, *scaling: np.ndarray) -> np.ndarray:
    """From parts with a group along their first axis, the float32 values as (groups, columns, 4)."""
    if packing.encoding == "float32":
        return words.view(np.float32)[:, : packing.columns]
    shifts = np.arange(0, 32, packing.bits, dtype=np.uint32)[:, None]
    codes = (words[:, :, None] >> shifts & 2**packing.bits - 1).reshape(len(words), -1, 4)
    codes = codes[:, : packing.columns]
    if packing.encoding == "float16":
        return codes.astype(np.uint16).view(np.float16).astype(np.float32)
    if packing.encoding == "bfloat16":
        return (codes << 16).view(np.float32)
    blocks = np.arange(packing.columns) // packing.block
    scales, *zeros = (part.astype(np.float32).take(blocks, axis=1) for part in scaling)
    values: np.ndarray = (
        codes.astype(np.float32) - (zeros[0] if zeros else 2 ** (packing.bits - 1))
    ) * scales
    return values


def _packed_matmul(step: Instruction, x: np.ndarray, *parts: np.ndarray) -> np.ndarray:
    packing = step.op.packing
    groups = _unpacked(packing, *(x.swapaxes(1, 2).reshape(4 * len(x), -1, 4) for x in parts))
    if len(x) == 1 and step.op.transposed:  # quicker than putting the rows in order
        return (widened(x) @ groups).reshape(1, -1)[:, : packing.rows]
    matrix = groups.transpose(0, 2, 1).reshape(-1, packing.columns)[: packing.rows]
    return widened(x) @ (matrix.T if step.op.transposed else matrix)


def _packed_rows(step: Instruction, index: np.ndarray, *parts: np.ndarray) -> np.ndarray:
    group, lane = np.divmod(index.clip(0, step.op.packing.rows - 1), 4)
    chosen = [part[group // 4, :, group % 4].reshape(len(index), -1, 4) for part in parts]
    return _unpacked(step.op.packing, *chosen)[np.arange(len(index)), :, lane]


def _attend(step: Instruction, *inputs: np.ndarray) -> np.ndarray:
    query, keys, values, position, *bias = map(widened, inputs)
    op, (_, heads, count, _), (_, shared, capacity, _) = step.op, query.shape, keys.shape
    result = np.full(step.shape, np.nan, np.float32)
    for item, start in enumerate(position.tolist()):
        if op.causal and not 0 <= start <= capacity - count:
            continue
        for row in range(count):
            end = start + row + 1 if op.causal else capacity
            seen = slice(max(0, end - op.window) if op.window else 0, end)
            asking = query[item, :, row].reshape(shared, heads // shared, -1)
            scores = asking @ keys[item, :, seen].swapaxes(1, 2) * np.float32(op.scale)
            if bias:
                scores += bias[0][item, :, row, seen].reshape(scores.shape)
            powers = np.exp(scores - scores.max(-1, keepdims=True, initial=np.finfo(np.float32).min))
            weights = powers / np.maximum(powers.sum(-1, keepdims=True), 1)
            result[item, :, row] = (weights @ values[item, :, seen]).reshape(heads, -1)
    return result


PRIMITIVES: dict[type, Callable[..., Any]] = {
    ir.PackedMatmul: _packed_matmul,
    ir.PackedRows: _packed_rows,
    ir.Attend: _attend,
}
