"""Shape arithmetic, shapes that depend on data, subgraphs, functions and quantised models."""

import gc

import numpy as np
import pytest
from model_text import agrees, assert_same, build, int64, normal, reference

import pywebgl as pw
from pywebgl.onnx import InferenceSession, _runner

pytestmark = pytest.mark.backends


@pytest.fixture
def traces(monkeypatch):
    """Where each traced segment began."""
    starts, trace = [], _runner.trace
    monkeypatch.setattr(_runner, "trace", lambda *arguments: starts.append(arguments[1]) or trace(*arguments))
    return starts


@pytest.mark.no_draws
def test_shape_arithmetic_is_exact_in_64_bits_and_traces_once_for_each_shape(host, traces):
    text = """
    g (float[a, b] x) => (float[?, ?] y, int64[2] huge) <int64 big = {4000000000000001}, int64[1] one = {1},
                                                      int64[1] end = {9223372036854775807}> {
        shape = Shape(x)
        huge = Mul(shape, big)
        back = Div(huge, big)
        head = Shape<end = 1>(x)
        tail = Slice(back, one, end)
        swapped = Concat<axis = 0>(tail, head)
        y = Reshape(x, swapped)
    }"""
    agrees(host, text, *[{"x": normal(*shape, seed=at)} for at, shape in enumerate([(2, 3), (4, 5), (2, 3)])])
    assert traces == [0, 0]


def test_a_shape_from_data_splits_the_replay(host, traces):
    text = """
    g (float[n] x) => (float[?] y) <float zero = {0}, int64[1] flat = {-1}> {
        positive = Greater(x, zero)
        places = NonZero(positive)
        indices = Reshape(places, flat)
        chosen = Gather(x, indices)
        y = Exp(chosen)
    }"""
    rows = [[1, -1, 2, -2], [-1, 3, -1, 4], [1, 1, 1, -1], [-1, -1, -1, -1]]
    agrees(host, text, *[{"x": np.array(row, np.float32)} for row in rows])
    assert traces == [0, 2, 2, 2]  # the second feed has as many positives as the first


async def test_a_size_computed_on_the_gpu_is_read(host):
    text = """
    g (int64[a, b] mask) => (int64[?] y) <int64 zero = {0}, int64 one = {1}> {
        total = ReduceSum<keepdims = 0>(mask)
        y = Range(zero, total, one)
    }"""
    session = agrees(host, text, {"mask": int64([[1, 1, 0]])}, {"mask": int64([[1, 1, 1]])})
    assert_same(await session.arun(None, {"mask": int64([[4, 0, 1]])}), [int64(range(5))])


@pytest.mark.no_draws
def test_a_feed_that_is_a_shape_may_be_changed_in_place(host):
    text = "g (float[6] x, int64[2] to) => (float[?, ?] y) { y = Reshape(x, to) }"
    session, shape = InferenceSession(host(build, text)), int64([2, 3])
    for sizes in ([2, 3], [3, 2], [2, 3]):
        shape[:] = sizes
        assert session.run(None, {"x": normal(6), "to": shape})[0].shape == tuple(sizes)
    assert session.run(None, {"x": normal(6), "to": pw.asarray([6, 1])})[0].shape == (6, 1)


def test_plans_are_bounded(host, traces):
    session = InferenceSession(host(build, "g (float[n] x) => (float[n] y) { y = Neg(x) }"))
    for size in [*range(8, 48), 47, 8]:
        assert_same(session.run(None, {"x": normal(size)}), [-normal(size)])
    assert len(traces) == 41


def test_dead_nodes_do_not_run_and_nodes_may_come_in_any_order(host):
    text = """
    g (float[3] x) => (float[3] y, float[7] bad) <int64[1] seven = {7}> {
        y = Neg(grown)
        bad = Reshape(x, seven)
        grown = Exp(x)
    }"""
    session = InferenceSession(host(build, text))
    assert_same(session.run(["y"], {"x": normal(3)}), [-np.exp(normal(3))])
    with pytest.raises(ValueError, match=r"run: the Reshape node 'bad': cannot reshape \(3,\) into \(7,\)"):
        session.run(None, {"x": normal(3)})


def test_a_branch_on_a_shape_stays_in_the_trace(host, traces):
    text = """
    g (float[n] x) => (float[n] y) <int64 two = {2}> {
        size = Size(x)
        long = Greater(size, two)
        z = If(long) <then_branch = a () => (float[n] r) { r = Neg(x) },
                      else_branch = b () => (float[n] r) { r = Exp(x) }>
        y = Abs(z)
    }"""
    agrees(host, text, {"x": normal(2)}, {"x": normal(3)})
    assert traces == [0, 0]


async def test_branches_on_data_nest_and_hold_shapes_from_data(host):
    text = """
    g (float[n] x) => (float[?] y) <float zero = {0}, int64 one = {1}> {
        total = ReduceSum<keepdims = 0>(x)
        positive = Greater(total, zero)
        shifted = Add(x, total)
        size = Size(x)
        long = Greater(size, one)
        y = If(long) <
            then_branch = a () => (float[?] r) {
                r = If(positive) <
                    then_branch = c () => (float[?] s) { k = Greater(x, zero)\n s = Compress(shifted, k) },
                    else_branch = d () => (float[?] s) { s = Identity(shifted) }>
            },
            else_branch = b () => (float[?] r) { r = Constant<value = float[2] {7, 8}>() }>
    }"""
    feeds = [{"x": np.array(row, np.float32)} for row in ([1, -2, 3], [1, -9, 3], [5], [1, 2, 3])]
    session = agrees(host, text, *feeds)
    assert_same(await session.arun(None, feeds[0]), [np.array([3, 5], np.float32)])


def test_a_loop_traces_its_body_once(host, traces):
    text = """
    g (float[4] x, int64 most) => (float[4] y, float[?] sums) <float limit = {1000}, bool go = {1}> {
        y, sums = Loop(most, go, x)
        <body = b (int64 i, bool c, float[4] v) => (bool more, float[4] u, float s) {
            round = Cast<to = 1>(i)
            doubled = Add(v, v)
            lifted = Add(doubled, x)
            u = Add(lifted, round)
            s = ReduceSum<keepdims = 0>(u)
            more = Less(s, limit)
        }>
    }"""
    agrees(host, text, *[{"x": np.abs(normal(4)), "most": int64(most)} for most in (3, 50, 0)])
    assert traces == [0]


def test_a_loop_can_slice_by_its_round_and_fill_a_sequence(host):
    text = """
    g (float[n] x) => (float[?] y, seq(float[?]) parts) <int64[1] zero = {0}, int64[1] one = {1}> {
        count = Size(x)
        empty = SequenceEmpty()
        parts = Loop(count, "", empty)
        <body = b (int64 i, bool c, seq(float[?]) s) => (bool d, seq(float[?]) t) {
            d = Identity(c)
            at = Unsqueeze(i, zero)
            end = Add(at, one)
            head = Slice(x, zero, end)
            t = SequenceInsert(s, head)
        }>
        y = ConcatFromSequence<axis = 0>(parts)
    }"""
    agrees(host, text, {"x": normal(3)}, {"x": normal(1)})


def test_scan_follows_axes_and_directions(host):
    text = """
    g (float[2] start, float[2, n] x) => (float[2] end, float[2, n] y) {
        end, y = Scan<num_scan_inputs = 1, scan_input_axes = [1], scan_input_directions = [1],
                      scan_output_axes = [-1], scan_output_directions = [1],
                      body = b (float[2] s, float[2] v) => (float[2] t, float[2] u) {
            t = Sub(v, s)
            u = Abs(t)
        }>(start, x)
    }"""
    agrees(host, text, {"start": normal(2), "x": normal(2, 5)})


def test_functions_pass_attributes_on_and_have_defaults(host):
    text = """
    g (float[4] x) => (float[4] y) { t = local.Outer<slope = 0.5>(x)\n y = local.Inner(t) }
    <domain: "local", opset_import: ["": 18, "local": 1]>
    Outer <slope> (x) => (y) { t = local.Inner<rate: float = @slope>(x)\n y = Neg(t) }
    <domain: "local", opset_import: ["": 18]>
    Inner <rate: float = 0.25> (x) => (y) { y = LeakyRelu<alpha: float = @rate>(x) }
    """
    agrees(host, text, {"x": np.array([-4, -1, 1, 4], np.float32)})


def test_old_forms_of_the_shape_operators(host):
    text = """
    g (float[2, 1, 6] x) => (float[?, ?, ?] y, float[?, ?] z) {
        flat = Squeeze<axes = [1]>(x)
        left, right = Split<axis = 1, split = [2, 4]>(flat)
        z = Slice<starts = [-3], ends = [1000], axes = [1]>(right)
        y = Unsqueeze<axes = [0]>(left)
    }"""
    agrees(host, text, {"x": normal(2, 1, 6)}, opset=7)


@pytest.mark.parametrize("bounds", [(-9, -99, -1), (9, -99, -2), (1, 9, -1), (-99, 3, 2), (4, 1, -(2**62))])
def test_slices_clamp_as_onnxruntime_does(host, bounds):
    text = "g (float[5] x) => (float[?] y, float[5] z) { z = Neg(x)\n y = Slice(z, start, end, axis, step) }"
    start, end, step = (int64([bound]) for bound in bounds)
    agrees(host, text, {"x": normal(5)}, start=start, end=end, step=step, axis=int64([0]))


def test_a_float16_model(host):
    text = "g (float16[n, 16] x) => (float16[n, 8] y) { p = MatMul(x, w)\n y = Softmax(p) }"
    agrees(host, text, {"x": normal(3, 16).astype(np.float16)}, atol=2e-3, w=normal(16, 8).astype(np.float16))


def quantized(*shape):
    """Seven bits, because with AVX2 onnxruntime's sums of pairs saturate at 16."""
    return np.random.default_rng(0).integers(-64, 64, shape, dtype=np.int8)


DYNAMIC = """
g (float[n, k] x) => (float[n, k] y) <int8 zero = {3}, float unit = {0.001}> {
    q, scale, q_zero = DynamicQuantizeLinear(x)
    total = MatMulInteger(q, w, q_zero, zero)
    real = Cast<to = 1>(total)
    both = Mul(scale, unit)
    y = Mul(real, both)
}"""
QDQ = """
g (float[n, k] x) => (float[n, k] y) <uint8 zero = {128}, float unit = {0.03125}, float tiny = {0.001}> {
    q = QuantizeLinear(x, unit, zero)
    rounded = DequantizeLinear(q, unit, zero)
    weight = DequantizeLinear(w, tiny)
    y = MatMul(rounded, weight)
}"""


@pytest.mark.parametrize("text", [DYNAMIC, QDQ], ids=["dynamic", "qdq"])
def test_quantised_models(host, text):
    feeds = [{"x": x} for x in (normal(5, 32), np.abs(normal(1, 32)), np.zeros((5, 32), np.float32))]
    agrees(host, text, *feeds, w=quantized(32, 32))


@pytest.mark.parametrize("text", [DYNAMIC, QDQ], ids=["dynamic", "qdq"])
def test_quantised_weights_stay_8_bit(host, text):
    weight, before = quantized(512, 512), bytes_held()
    session = agrees(host, text, {"x": normal(5, 512)}, atol=1e-4, w=weight)
    assert bytes_held() - before < 2.5 * weight.nbytes  # as loaded, and perhaps reordered
    del session


def bytes_held():
    gc.collect()
    pw.set_memory_limit(0)  # empties the pool
    pw.set_memory_limit(None)
    return pw.stats()["gpu_bytes"]


def test_a_quantised_convolution_with_a_scale_for_each_filter(host):
    text = """
    g (uint8[1, 4, 6, 6] x) => (uint8[1, 3, 6, 6] y)
        <float a = {0.5}, uint8 zero = {100}, float[3] b = {0.25, 0.125, 0.5}, int8[3] none = {0, 0, 0},
         float c = {128}, int32[3] bias = {-500, 0, 9000}> {
        y = QLinearConv<pads = [1, 1, 1, 1]>(x, a, zero, w, b, none, c, zero, bias)
    }"""
    agrees(host, text, {"x": quantized(1, 4, 6, 6).view(np.uint8)}, w=quantized(3, 4, 3, 3))


def test_integer_products_are_exact_past_float32(host):
    model = host(build, "g (uint8[1, k] a, uint8[k, 1] b) => (int32[1, 1] y) { y = MatMulInteger(a, b) }")
    feed = {"a": np.full((1, 1001), 255, np.uint8), "b": np.full((1001, 1), 253, np.uint8)}
    assert_same(InferenceSession(model).run(None, feed), host(reference, model, feed))
