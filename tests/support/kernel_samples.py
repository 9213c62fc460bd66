"""Pending work that between it needs every kernel and every function of the GLSL library."""

import gc
import importlib
import itertools
import re

import numpy as np
from lowered import unknown

import pywebgl as pw
import pywebgl.nn.functional as F
from pywebgl._arrays import core
from pywebgl._arrays.elementwise.table import apply_row
from pywebgl._ir import CustomKernel, Elementwise
from pywebgl._ir import primitives as ir

TYPES = ["float32", "float16", "int32", "int8", "uint32", "uint16", "bool"]


def elementwise_rows(types=TYPES):
    """Each row that shaders can be asked for, wherever it is defined, on each kind of operand."""
    importlib.import_module("pywebgl.random")
    rows = [x for x in gc.get_objects() if type(x) is Elementwise]
    for row in sorted(rows, key=lambda row: (row.name, *row.glsl.values())):
        # A kernel's own rows come with that kernel, and rows with no NumPy form belong to other tests.
        if row.numpy is None or "webgl.kernels" in (getattr(row.numpy, "__module__", None) or ""):
            continue
        for dtype in types:
            if text := row.glsl_for("d" if dtype == "float64" else np.dtype(dtype).kind):
                count = 1 + max(map("abcdef".index, re.findall(r"\b[a-f]\b", text)), default=0)
                first = {"ldexp": "int32", "where": "bool"}.get(row.name, dtype)
                operands = [first, *[dtype] * (count - 1)]
                yield apply_row(row, *[unknown(5, dtype=operand) for operand in operands])


def conversions():
    for source, target in itertools.product(TYPES, repeat=2):
        yield unknown(5, dtype=source).astype(target)


def views_and_folds(dtype):
    x, index = unknown(3, 37, 7, dtype=dtype), unknown(70, dtype="int32")
    yield from (
        x.T.ravel(),
        x[:, ::2, 1:],
        x[1, 2],
        pw.take(x, index),
        pw.argsort(x),
        x.max((0, 2)),
        x.min(1),
    )
    yield from (pw.cumsum(x, 1), pw.cumprod(x.ravel()), x.prod(), x.sum(0))
    yield unknown(2**27, dtype=dtype)[::-3]  # in several pages
    for at in (3, unknown(dtype="int32")):  # writes to a row
        table = unknown(300, 1024, dtype=dtype)
        table[at] = unknown(1024, dtype=dtype)
        yield table
    for kind in ("sum", "set", "max"):
        rows = (x[0], index, unknown(70, 7, dtype=dtype))
        yield core.apply(ir.Scatter(kind), *rows)
        for count in (9, 90_000):  # swept, and drawn as points
            rows = (unknown(count, 1, dtype=dtype), index, unknown(70, 1, dtype=dtype))
            yield core.apply(ir.Scatter(kind), *rows)
    yield pw.topk(unknown(50_000, dtype=dtype), 3).values


def writes(dtype):
    base = unknown(900, 64, dtype=dtype)
    for shape in ((1, 64), (1, 3), (800, 60)):
        yield core.apply(ir.Update((1, 0)), base, unknown(*shape, dtype=dtype))
    yield core.apply(ir.Update((0, 0), 0), base, unknown(1, 64, dtype=dtype), unknown(dtype="int32"))


def products(dtype):
    for a, b in [((16, 16), (16, 12)), ((2, 9, 7), (2, 7, 5)), ((1, 9001), (9001, 2)), ((2000, 3), (3, 1))]:
        yield unknown(*a, dtype=dtype) @ unknown(*b, dtype=dtype) + 1
        yield unknown(*a, dtype=dtype) @ unknown(*b[:-2], b[-1], b[-2], dtype=dtype).mT


def windows(dtype):
    def layers(x, wide, narrow, each):
        x = F.relu(F.conv2d(x, wide, padding=1))
        yield F.conv2d(x, narrow, stride=2, dilation=3)
        yield F.conv_transpose2d(x, narrow.swapaxes(0, 1), stride=2)
        yield F.conv2d(x, each, groups=38)
        yield from (F.max_pool2d(x, 3, 2, 1), F.avg_pool2d(x, 9, 1), F.max_pool2d(x, 2, 1, dilation=2))

    shapes = [(2, 33, 28, 28), (38, 33, 3, 3), (3, 38, 2, 5), (38, 1, 3, 3)]
    arrays = [unknown(*shape, dtype=dtype) for shape in shapes]
    yield from layers(*arrays)
    yield F.conv2d(unknown(2, 38, 9, 12, dtype=dtype), arrays[3], padding=1, groups=38)
    yield F.conv2d(F.relu(F.conv2d(*arrays[:2], padding=1)), arrays[1].swapaxes(0, 1), padding=1)
    if dtype in ("float32", "float64"):
        yield from pw.grad(lambda arrays: sum((y * y).sum() for y in layers(*arrays)))(arrays)
    for shape, size in [((1, 5, 4, 5, 6), 2), ((1, 1, 2, 200, 200), (2, 199, 199))]:
        yield from F.max_pool3d(unknown(*shape, dtype=dtype), size, return_indices=True)


def transforms(dtype):
    for shape in ((48,), (5, 35)):
        yield pw.fft.fft(unknown(*shape, dtype=dtype)).real


def decoding():
    for format in ("float32", "float16", "bfloat16", "q8", "q4"):
        weight = pw.nn.PackedWeight((64, 64), np.ones((64, 64), np.float32), format)
        yield from (F.linear(unknown(rows, 64), weight) for rows in (1, 9))
        yield F.embedding(unknown(3, dtype="int32"), weight)
        yield F.linear(F.rms_norm(unknown(1, 64), 64, unknown(64)), weight)
    for keys in (unknown(1, 2, 32, 8), unknown(1, 2, 4096, 8)):
        yield F.cached_attention(unknown(1, 4, 3, 8), keys, keys, unknown(dtype="int32"))
    keys = unknown(1, 2, 32, 8)
    yield F.scaled_dot_product_attention(unknown(1, 4, 9, 8), keys, keys, is_causal=True, enable_gqa=True)
    yield pw.softmax(unknown(1, 32)) @ unknown(32, 5, dtype="float16")


def own_kernels():
    body = "int n = 0; while (n < 3 && bool(a(i, j - n))) n++; return a(i, n + int(t) + shape[0]);"
    for dtype, boundary in zip(TYPES, itertools.cycle(["edge", "wrap", "constant"])):
        for watched, shape in [(False, (3, 5)), (True, (3, 5, 2))]:
            kernel = CustomKernel(body, "", ("i", "j"), ("a",), ("t",), boundary, watched)
            x = unknown(3, 5, dtype=dtype)
            yield core.apply(ir.UserKernel(kernel, shape, x.dtype), x, unknown())
