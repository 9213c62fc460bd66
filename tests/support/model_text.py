"""Small models written in ONNX's text format, and onnxruntime's answers for them."""

import numpy as np

from pywebgl.onnx import InferenceSession


def parsed(text, opset=18, **weights):
    import onnx

    header = f'<ir_version: 10, opset_import: ["": {opset}, "local": 1, "other": 1, "com.microsoft": 1]>'
    model = onnx.parser.parse_model(header + text)
    model.graph.initializer.extend(onnx.numpy_helper.from_array(x, name) for name, x in weights.items())
    return model


def build(text, opset=18, **weights):
    return parsed(text, opset, **weights).SerializeToString()


def reference(model, feed, outputs=None):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model, options).run(outputs, feed)


def assert_same(results, expected, atol=1e-5):
    assert len(results) == len(expected)
    for result, wanted in zip(results, expected, strict=True):
        if isinstance(wanted, list):
            assert_same(result, wanted, atol)
        elif wanted.dtype.kind == "f":
            np.testing.assert_allclose(result, wanted, rtol=1e-5, atol=atol, strict=True)
        else:
            np.testing.assert_array_equal(result, wanted, strict=True)


def agrees(host, text, *feeds, opset=18, atol=1e-5, **weights):
    """Check one session against onnxruntime on each feed, and return it."""
    model = host(build, text, opset, **weights)
    session = InferenceSession(model)
    for feed in feeds:
        assert_same(session.run(None, feed), host(reference, model, feed), atol)
    return session


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def int64(values):
    return np.array(values, np.int64)
