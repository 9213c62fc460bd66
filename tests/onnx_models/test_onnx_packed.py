"""Narrow weights stay packed, and give onnxruntime's results."""

import gc

import numpy as np
import pytest
from model_text import assert_same, build, normal, reference

import pywebgl as pw
from pywebgl.onnx import InferenceSession

DEQUANTIZED = "v = DequantizeLinear{}(w, s, z)\n"
PRODUCT, LOOKUP = "y = MatMul(x, v)", "y = Gather(v, i)"
# The nodes, the weight's type, and the axes of its scales: "" for one, or else "rows", "columns" or "blocks".
CASES = {
    "float16": ("v = Cast<to = 1>(w)\n" + PRODUCT, "float16", ""),
    "float16 lookup": ("v = Cast<to = 1>(w)\n" + LOOKUP, "float16", ""),
    "bfloat16 gemm": ("v = Cast<to = 1>(w)\n y = Gemm<transB = 1, alpha = 0.5>(x, v, x)", "bfloat16", ""),
    "int8 cast": ("v = Cast<to = 1>(w)\n" + PRODUCT, "int8", ""),
    "uint8": (DEQUANTIZED.format("") + PRODUCT, "uint8", ""),
    "int8 by column": (DEQUANTIZED.format("") + PRODUCT, "int8", "columns"),
    "int8 by row": (DEQUANTIZED.format("<axis = 0>") + PRODUCT, "int8", "rows"),
    "int8 lookup by row": (DEQUANTIZED.format("<axis = 0>") + LOOKUP, "int8", "rows"),
    "int8 lookup by column": (DEQUANTIZED.format("") + LOOKUP, "int8", "columns"),
    "int8 lookup across blocks": (
        DEQUANTIZED.format("<axis = 0, block_size = 32>") + LOOKUP,
        *("int8", "row blocks"),
    ),
    "int4": (DEQUANTIZED.format("<axis = 0, block_size = 32>") + PRODUCT, "int4", "row blocks"),
    "uint4 lookup": (DEQUANTIZED.format("<block_size = 32>") + LOOKUP, "uint4", "blocks"),
    "uint4 transposed": (
        DEQUANTIZED.format("<block_size = 32>") + "t = Transpose(v)\n y = MatMul(x, t)",
        *("uint4", "blocks"),
    ),
    "tied": (
        """c = Gather(w, i)
        e = DequantizeLinear(c, s, z)
        t = Transpose(w)
        v = DequantizeLinear(t, s, z)
        y = MatMul(e, v)""",
        *("uint8", ""),
    ),
    "block lookup": ("y = com.microsoft.GatherBlockQuantized<block_size = 32>(w, i, s, z)", "int4", "blocks"),
    "integers": (
        "q, k, o = DynamicQuantizeLinear(x)\n n = MatMulInteger(q, w, o, z)\n y = Cast<to = 1>(n)",
        *("uint8", ""),
    ),
    "qlinear": (
        """q, k, o = DynamicQuantizeLinear(x)
        n = QLinearMatMul(q, k, o, w, s, z, unit, o)
        y = Cast<to = 1>(n)""",
        *("uint8", ""),
    ),
    "dynamic": ("y = com.microsoft.DynamicQuantizeMatMul(x, w, s, z)", "uint8", "columns"),
    "n bits": (
        "y = com.microsoft.MatMulNBits<K = {0}, N = {0}, bits = 4, block_size = 32>(x, w, s)",
        *("pairs", "blocks"),
    ),
}


def example(name, size):
    """The model, a feed, onnxruntime's results, and the bytes of the weight in the file."""
    import ml_dtypes

    nodes, kind, scaled = CASES[name]
    rng, blocks = np.random.default_rng(0), size // 32
    shapes = {"": (), "blocks": (size, blocks), "row blocks": (blocks, size)}
    shape, dtype = shapes.get(scaled, (size,)), getattr(ml_dtypes, kind, "uint8" if kind == "pairs" else kind)

    def values(shape):
        if "float" in kind:
            return np.asarray(rng.standard_normal(shape)).astype(dtype)
        limits = ml_dtypes.iinfo(dtype)
        return np.asarray(rng.integers(limits.min, limits.max + 1, shape)).astype(dtype)

    w = values((size, blocks, 16) if kind == "pairs" else (size, size))
    weights = {
        "w": w,
        "s": np.asarray(rng.random(shape) / 100, np.float32),
        "z": values(shape),
        "unit": np.ones((), np.float32),
    }
    text = f"g (float[2,{size}] x, int64[2] i) => (float[2,{size}] y) {{ {nodes.replace('{0}', str(size))} }}"
    model, feed = build(text, 21, **weights), {"x": normal(2, size), "i": np.int64([5, -1])}
    return model, feed, reference(model, feed), w.nbytes // (2 if "int4" in kind else 1)


def check(results, expected):
    assert_same(results, expected, 1e-5 * abs(expected[0]).max())


@pytest.mark.parametrize("name", CASES)
def test_no_step_widens_the_weight(name):
    model, feed, expected, size = example(name, 128)
    session = InferenceSession(model)
    check(session.run(None, feed), expected)
    assert not {
        "DequantizeLinear",
        "Transpose",
        "MatMul",
        "Gemm",
        "MatMulNBits",
        "MatMulInteger",
    }.intersection(step.operator.name for step in session._graph.steps)
    assert sum(np.prod(x.shape) * x.dtype.itemsize for x in session._constants.values()) < 1.7 * size


@pytest.mark.browser
@pytest.mark.one_driver
@pytest.mark.parametrize("name", ["n bits", "integers", "tied", "int8 lookup by column"])
def test_the_gpu_holds_little_more_than_the_file(host, name):
    model, feed, expected, size = host(example, name, 1024)
    gc.collect()
    pw.set_memory_limit(0)  # empties the pool, which then keeps what a run has used
    pw.set_memory_limit(None)
    before = pw.stats()["gpu_bytes"]
    session = InferenceSession(model)
    check(session.run(None, feed), expected)
    assert size <= pw.stats()["gpu_bytes"] - before < 1.3 * size + 2**17


@pytest.mark.backends
@pytest.mark.parametrize("depth", [200, 3000])
def test_an_integer_product_is_exact_past_the_precision_of_floats(host, depth):
    rng = np.random.default_rng(0)
    x, w = (rng.integers(240, 256, shape, np.uint8) for shape in ((2, depth), (depth, 5)))
    text = f"g (uint8[2,{depth}] x, uint8 z) => (int32[2,5] y) {{ y = MatMulInteger(x, w, z) }}"
    session = InferenceSession(host(build, text, w=w))
    for given, zero in ((x, 0), (255 - x, 255)):
        (y,) = session.run(None, {"x": given, "z": np.array(zero, np.uint8)})
        assert y.tolist() == ((given.astype(np.int64) - zero) @ w).tolist()


def test_a_weight_that_may_be_fed_is_not_packed():
    w = np.ones((16, 16), np.float16)
    text = "g (float[1,16] x, float16[16,16] w) => (float[1,16] y) { v = Cast<to = 1>(w)\n y = MatMul(x, v) }"
    session, x = InferenceSession(build(text, w=w)), np.ones((1, 16), np.float32)
    assert [session.run(None, {"x": x} | more)[0][0, 0] for more in ({}, {"w": 2 * w})] == [16, 32]


def test_codes_that_are_also_read_as_they_are_keep_their_type():
    w = np.arange(-128, 128, dtype=np.int8).reshape(16, 16)
    text = """g (float[1,16] x, int64[1] i) => (float[1,16] y, int8[1,16] row) {
        v = Cast<to = 1>(w)
        y = MatMul(x, v)
        row = Gather(w, i)
    }"""
    model, feed = build(text, w=w), {"x": normal(1, 16), "i": np.int64([3])}
    check(InferenceSession(model).run(None, feed), reference(model, feed))
