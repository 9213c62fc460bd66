"""Graphs run at their declared types."""

import numpy as np
import pytest
from model_text import agrees, build, int64

import pywebgl as pw
from pywebgl.onnx import InferenceSession

MOST = 2**63 - 1


@pytest.mark.backends
def test_a_graph_that_computes_with_int64_max_is_exact(host):
    text = """g (int64[4] x) => (int64[4] gap, int64[4] kept, int64[4] days, int64 least) {
        gap = Sub(most, x)
        late = Greater(x, day)
        kept = Where(late, most, x)
        days = Div(x, day)
        least = ReduceMin<keepdims = 0>(gap)
    }"""
    x = [0, 7, 1_700_000_000_123, MOST - 1]
    session = InferenceSession(host(build, text, most=int64(MOST), day=int64(86_400_000)))
    assert [y.tolist() for y in session.run(None, {"x": int64(x)})] == [
        *([MOST - n for n in x], [0, 7, MOST, MOST], [n // 86_400_000 for n in x], 1)
    ]


@pytest.mark.backends
def test_doubles_and_unsigned_integers_keep_their_bits(host):
    text = """g (double[3] t, uint64[3] n) => (double[3] y, uint64[3] m) {
        y = Sub(t, start)
        m = Mul(n, n)
    }"""
    feed = {"t": 1.7e9 + np.arange(3) / 1024, "n": np.array([3, 2**31 + 1, 2**32 - 1], np.uint64)}
    agrees(host, text, feed, atol=0, start=np.array(1.7e9))


@pytest.mark.parametrize("dtype", ["int64", "uint64", "int32"])
def test_a_mean_is_exact_though_its_sum_does_not_fit(dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    rows = [[high, high - 1, high - 7], [low, low + 1, low + 7], [low, high, 2]]
    model = build(f"g ({dtype}[3,3] x) => ({dtype}[3,1] y) {{ y = ReduceMean<axes = [1]>(x) }}", 13)
    (y,) = InferenceSession(model).run(None, {"x": np.array(rows, dtype)})
    assert y.ravel().tolist() == [abs(sum(row)) // 3 * (1 if sum(row) > 0 else -1) for row in rows]


@pytest.mark.parametrize("index", [2**32, -(2**32), 2**32 + 1])
@pytest.mark.parametrize(
    "node", ["y = Gather(x, i)", 'y = NegativeLogLikelihoodLoss<reduction = "none">(x, i)']
)
def test_a_large_index_does_not_wrap_into_range(node, index):
    session = InferenceSession(build(f"g (float[1,2] x, int64[1] i) => (float[] y) {{ {node} }}"))
    with pytest.raises(IndexError):
        session.run(None, {"x": [[1.0, 2.0]], "i": [index]})


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_complex_numbers_can_be_moved(dtype):
    text = f"""g ({dtype}[2,3] x) => ({dtype}[3,4] y) {{
        a = Transpose(x)
        b = Transpose(w)
        y = Concat<axis = 1>(a, b)
    }}"""
    x = (np.arange(6).reshape(2, 3) * (0.1 + 2j)).astype(dtype)
    (y,) = InferenceSession(build(text, w=-x)).run(None, {"x": x})
    np.testing.assert_array_equal(y, np.hstack([x.T, -x.T]), strict=True)


def test_arrays_of_the_default_types_suit_any_width():
    text = "g (int32[2] n, double[2] x) => (int32[2] m, double[2] y) { m = Neg(n)\n y = Neg(x) }"
    session = InferenceSession(build(text))
    m, y = session.run(None, {"n": pw.asarray([1, 2]), "x": pw.asarray([1.0, 2.0])}, device_outputs=True)
    assert (m.dtype, y.dtype, m.tolist(), y.tolist()) == (pw.int32, pw.float64, [-1, -2], [-1, -2])
    with pytest.raises(OverflowError, match="'n' holds a value"):
        session.run(None, {"n": pw.asarray([1, 2**40]), "x": [1.0, 2.0]})


def bfloat16_values(x):
    import ml_dtypes

    return x.astype(ml_dtypes.bfloat16).astype(np.float32)


@pytest.mark.backends
def test_bfloat16_rounds_where_its_type_shows(host):
    text = "g (float[6] x) => (bfloat16[6] y, float[6] z) { y = Cast<to = 16>(x)\n z = Cast<to = 1>(y) }"
    x = np.float32([1 + 2**-8, 1 + 3 * 2**-8, -0.1, 3.4e38, np.nan, 1e30])
    for y in InferenceSession(host(build, text)).run(None, {"x": x}):
        np.testing.assert_array_equal(y.astype(np.float32), host(bfloat16_values, x))


@pytest.mark.parametrize(
    "text",
    [
        "g (string[2] x) => (float[2] y) { y = Cast<to = 1>(x) }",
        "g (int4[2] x) => (int4[2] y) { y = Add(x, x) }",
        "g (float[2] x) => (int4[2] y) { y = Cast<to = 22>(x) }",
    ],
)
def test_a_type_is_never_taken_for_the_one_that_holds_it(text):
    with pytest.raises(NotImplementedError, match=r"string|int4"):
        InferenceSession(build(text, 21))
