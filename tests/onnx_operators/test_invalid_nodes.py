"""Each kind of fault that mutated models have shown, and each mismatch with ONNX's documentation."""

import numpy as np
import pytest
from single_nodes import f32, floats, i32, i64, model_of, node

from pywebgl.onnx import InferenceSession

X, IMAGE, FILTER, BYTES = floats(2, 3), floats(1, 2, 4, 4), floats(3, 2, 2, 2), np.zeros((2, 4), np.uint8)
RNN = floats(2, 1, 3), floats(1, 4, 3), floats(1, 4, 4)
HUGE = 2**31 - 1

# The message, and a node that must raise it.
INVALID = [
    # Attributes
    ("'axis' must be of type int", node("Softmax", 13, X, axis=1.0)),
    ("'perm' must be of type ints", node("Transpose", 13, X, perm="10")),
    ("keepdims must be from 0 to 1, not 2", node("ReduceMax", 13, X, keepdims=2)),
    ("blocksize must be from 1", node("DepthToSpace", 13, IMAGE, blocksize=0)),
    ("pads must be from 0", node("Conv", 11, IMAGE, FILTER, pads=[0, -1, 0, 0])),
    ("strides must have 2 entries", node("Conv", 11, IMAGE, FILTER, strides=[2])),
    ("both pads and auto_pad", node("Conv", 11, IMAGE, FILTER, pads=[1] * 4, auto_pad="VALID")),
    ("output_padding .* less than", node("ConvTranspose", 11, IMAGE, FILTER[:2], output_padding=[1, 1])),
    ("lacks the attribute 'axis'", node("Concat", 13, X, X)),
    ("the attribute 'opset'", node("Dropout", 7, X)._replace(attributes={"opset": 12})),
    ("output_dtype=1", node("QuantizeLinear", 21, X, f32(1), output_dtype=1)),
    ("num_outputs=3 must be its number", node("Split", 18, X, axis=1, num_outputs=3, outputs=2)),
    (r"recurrence must have the shape \(1, 5, 5\)", node("RNN", 14, *RNN, hidden_size=5)),
    # Types and missing inputs
    (r"input 1 \(b\) is int32, but input 0 \(a\) is float32", node("Add", 14, X, i32(1))),
    ("must be a float, not int32", node("Sqrt", 13, i32([4]))),
    ("must be an integer, not float32", node("Reshape", 14, X, f32([1.5, 4]))),
    ("must be a sequence", node("SequenceAt", 11, X, i64(0))),
    (r"input 0 \(x\) is missing", node("Gather", 13, None, i64([0]))),
    # Shapes that would broadcast, or be read past their end
    (r"shape \(M\) with M=3, not \(1,\)", node("Conv", 11, IMAGE, FILTER, floats(1))),
    (r"shape \(C\) with C=3", node("NegativeLogLikelihoodLoss", 13, X, i64([0, 2]), floats(2))),
    (r"\(2, 3\) does not broadcast to \(3,\)", node("PRelu", 16, X[0], X)),
    ("must be a single value", node("CumSum", 14, X, i64([0, 1]))),
    (r"updates must have the shape \(1, 3\)", node("ScatterND", 13, X, i64([[0]]), floats(1, 1))),
    (
        r"scale or zero point must have the shape \(2, 2\)",
        node("DequantizeLinear", 21, BYTES, X, block_size=2),
    ),
    ("do not join along axis 0", node("Concat", 13, X, floats(2, 0), axis=0)),
    ("cannot have the repeats", node("Tile", 13, X, i64([2]))),
    ("cannot be resized", node("Resize", 19, floats(0), None, None, i64([4]))),
    # Values
    ("a step other than 0", node("Slice", 13, X, i64([0]), i64([1]), i64([0]), i64([0]))),
    ("is not positive", node("SplitToSequence", 11, X, i64(0))),
    ("lengths: an index is out of range", node("RNN", 14, *RNN, None, i32([3]))),
    ("ReverseSequence.* out of range", node("ReverseSequence", 10, X, i64([1, -1, 2]))),
    # Limits
    ("steps, and the limit", node("MaxPool", 12, IMAGE, kernel_shape=[HUGE, 9], auto_pad="SAME_UPPER")),
    ("steps, and the limit", node("RNN", 14, np.zeros((10**6, 0, 3), np.float32), *RNN[1:])),
    ("on the host, and the limit", node("HannWindow", 17, i64(HUGE))),
    ("on the host, and the limit", node("Resize", 19, floats(1), None, None, i64([HUGE]))),
    ("its other axes pass the limit", node("ConstantOfShape", 9, i64([0, 2**40, 2**40]))),
]


def unchecked_model(single, constant):
    """Shape inference would refuse an invalid node."""
    return model_of(single, constant, infer=False)


def run(host, single, constant):
    return InferenceSession(host(unchecked_model, single, constant)).run(
        None, {} if constant else single.feeds
    )


@pytest.mark.parametrize("constant", [False, True], ids=["fed", "constant"])
@pytest.mark.parametrize("message, single", INVALID, ids=[single.operator for _, single in INVALID])
def test_an_invalid_node_is_named(host, message, single, constant):
    errors = (ValueError, TypeError, IndexError, NotImplementedError)
    with pytest.raises(errors, match=f"(?=.*{single.operator}).*{message}"):
        run(host, single, constant)


def test_a_constant_integer_divided_by_zero(host):
    with pytest.raises(ValueError, match="Div.* divided by zero"):
        run(host, node("Div", 14, i64([4]), i64([0])), True)


@pytest.mark.backends
def test_what_the_documentation_says_and_onnxruntime_does_not(host):
    (hot,) = run(host, node("OneHot", 9, i64([1, -1]), i64(2), f32([0, 1])), False)
    assert hot.tolist() == [[0, 1], [0, 0]]
    (total,) = run(
        host, node("ScatterND", 29, X, np.zeros((2, 0), np.int64), f32([X, X]), reduction="add"), False
    )
    np.testing.assert_allclose(total, 3 * X, rtol=1e-6)
    (wide,) = run(host, node("LRN", 13, IMAGE, size=HUGE, alpha=float(HUGE), beta=1.0), False)
    np.testing.assert_allclose(wide, IMAGE / (1 + (IMAGE**2).sum(1)), rtol=1e-5)
