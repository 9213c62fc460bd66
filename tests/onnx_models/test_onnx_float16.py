"""float16 models, which compute in float32 between nodes, against onnxruntime."""

import gc

import numpy as np
import pytest
from model_text import agrees, build, normal, reference

import pywebgl as pw
from pywebgl.onnx import InferenceSession


def half(*values):
    return np.array(values, np.float16)


LAYER_NORM = "m = ReduceMean(x) d = Sub(x, m) q = Pow(d, two) v = ReduceMean(q) s = Sqrt(v) y = Div(d, s)"
RMS_NORM = "q = Mul(x, x) v = ReduceMean(q) s = Sqrt(v) r = Reciprocal(s) y = Mul(x, r)"
WEIGHTS = {"two": np.array(2, np.float16), "low": half(-65504), "large": np.full((4, 20), 300, np.float16)}
GRAPHS = {
    "layer norm": (LAYER_NORM, half(600, 0, 0, -200), "float16"),
    "RMS norm": (RMS_NORM, half(300, 1, -2, 4), "float16"),
    "mask": ("m = Add(x, low) y = Softmax(m)", half(-20, -20), "float16"),
    "product": ("p = MatMul(x, large) y = Sqrt(p)", half(300, 300, 200, 100), "float16"),
    "moves": (
        "q = Mul(x, x) c = Concat<axis = 0>(q, x) y = Sqrt(c)",
        half(600, 4),
        "float16",
    ),
    "constants": ("q = Mul(low, low) s = Sqrt(q) y = Div(x, s)", half(65504, 32752), "float16"),
    "cast up": ("q = Mul(x, x) y = Cast<to = 1>(q)", half(600, 1.001), "float"),
    "cast down": ("h = Cast<to = 10>(x) y = Sqrt(h)", np.float32([1e6, 4]), "float16"),
    "round trip": ("h = Cast<to = 10>(x) y = Cast<to = 1>(h)", np.float32([1e6, 1.0003]), "float"),
    "output": ("y = Mul(x, x)", half(600, 1.001), "float16"),
    "overflow test": ("q = Mul(x, x) y = IsInf(q)", half(600, 2), "bool"),
}


@pytest.mark.backends
@pytest.mark.parametrize("name", GRAPHS)
def test_values_between_nodes_are_float32(host, name):
    nodes, x, result = GRAPHS[name]
    given = "float16" if x.dtype == np.float16 else "float"
    weights = {key: value for key, value in WEIGHTS.items() if key in nodes}
    agrees(host, f"g ({given}[n] x) => ({result}[?] y) {{ {nodes} }}", {"x": x}, opset=20, **weights)


def undeclared(text):
    import onnx

    model = onnx.load_model_from_string(build(text))
    for output in model.graph.output:
        output.ClearField("type")
    return model.SerializeToString()


@pytest.mark.backends
def test_undeclared_outputs_have_their_types(host):
    text = """
    g (float16[4] x) => (float16 y, float m, float wide, float16 chosen, int64 at) {
        y, m = LayerNormalization(x, x)
        wide = Cast<to = 1>(y)
        positive = Greater(x, y)
        chosen = Where(positive, x, y)
        at = ArgMax(y)
    }"""
    model, feed = host(undeclared, text), {"x": half(600, 0, 1, -200)}
    session = InferenceSession(model)
    types = [x.dtype for x in host(reference, model, feed)[:4]]
    assert [x.dtype for x in session.run(None, feed)[:4]] == types
    assert [x.dtype for x in session.run(None, feed, device_outputs=True)[:4]] == types


@pytest.mark.backends
def test_a_loop_and_a_shape_from_data_keep_the_range(host):
    text = """
    g (float16[2] x, int64 n) => (float16[2] y, float16[?] z) {
        y = Loop(n, "", x) <body = b (int64 i, bool go, float16[2] a) => (bool on, float16[2] c) {
            on = Identity(go)
            q = Mul(a, a)
            c = Sqrt(q)
        }>
        square = Mul(x, x)
        found = NonZero(x)
        flat = Squeeze(found)
        picked = Gather(square, flat)
        z = Sqrt(picked)
    }"""
    agrees(host, text, {"x": half(600, -300), "n": np.array(2, np.int64)})


WEIGHTED = {
    "MatMul": ("float16[1, 256] x", "y = MatMul(x, w)", (256, 1024)),
    "Gemm": ("float16[1, 256] x", "y = Gemm<transB = 1>(x, w)", (1024, 256)),
    "Transpose": ("float16[1, 256] x", "t = Transpose(w) y = MatMul(x, t)", (1024, 256)),
    "Conv": ("float16[1, 128, 4, 4] x", "y = Conv(x, w)", (128, 128, 4, 4)),
    "Gather": ("int32[1, 2] x", "r = Gather(w, x) y = Neg(r)", (1024, 256)),
}


@pytest.mark.browser
@pytest.mark.one_driver
@pytest.mark.parametrize("name", WEIGHTED)
def test_weights_take_half_the_memory_even_during_a_run(host, name):
    def most_bytes(dtype):
        given, nodes, shape = WEIGHTED[name]
        text = f"g ({given}) => (float16[] y) {{ {nodes} }}"
        text = text if dtype == np.float16 else text.replace("float16", "float")
        model = host(build, text, w=(normal(*shape) / 64).astype(dtype))
        gc.collect()
        pw.set_memory_limit(0)  # empties the pool, which then keeps what a run has used
        pw.set_memory_limit(None)
        before, session = pw.stats()["gpu_bytes"], InferenceSession(model)
        feed = {"x": np.ones(session.get_inputs()[0].shape, np.int32 if name == "Gather" else dtype)}
        (y,) = session.run(None, feed)
        held = pw.stats()["gpu_bytes"] - before
        np.testing.assert_allclose(y, host(reference, model, feed)[0], rtol=1e-3, atol=1e-4)
        return held

    assert most_bytes(np.float16) < 0.55 * most_bytes(np.float32)
