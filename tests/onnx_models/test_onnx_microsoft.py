"""onnxruntime's own operators, against onnxruntime."""

import numpy as np
import pytest
from microsoft_nodes import CASES, CODES, FUSED_CASES, SKIP, TOKENS, X, one_node
from model_text import assert_same, normal, reference

from pywebgl.onnx import InferenceSession


@pytest.mark.backends
@pytest.mark.parametrize("case", CASES, ids=[case[0] for case in CASES])
def test_agrees_with_onnxruntime(host, case):
    model, feed = host(one_node, *case), {"x0": case[1][0]}
    assert_same(InferenceSession(model).run(None, feed), host(reference, model, feed))


@pytest.mark.parametrize("case", FUSED_CASES, ids=[case[0] for case in FUSED_CASES])
def test_fused_operators_on_numpy(case):
    test_agrees_with_onnxruntime(lambda function, *arguments: function(*arguments), case)


@pytest.mark.slow
@pytest.mark.browser
@pytest.mark.one_driver
def test_one_case_of_each_fused_operator(host):
    for case in {case[0]: case for case in [*FUSED_CASES[:-1], FUSED_CASES[1]]}.values():
        test_agrees_with_onnxruntime(host, case)


def test_a_quantised_table_with_three_axes():
    inputs = [CODES.reshape(6, 2, 16), TOKENS, normal(6, 2, 2), CODES[:, :2, None]]
    test_fused_operators_on_numpy(
        ("GatherBlockQuantized", inputs, {"block_size": 16, "quantize_axis": 2}, [0])
    )


def test_packed_heads_give_what_separate_ones_do():
    """onnxruntime takes these forms only on CUDA."""
    q, k, v = (x.reshape(2, 5, 2, 4) for x in (X, SKIP, -SKIP))
    expected = reference(one_node("MultiHeadAttention", [X, SKIP, -SKIP], {"num_heads": 2}, [0]), {"x0": X})
    for inputs in ([np.stack([q, k, v], 3)], [X, np.stack([k, v], 3)]):
        session = InferenceSession(one_node("MultiHeadAttention", inputs, {"num_heads": 2}, [0]))
        assert_same(session.run(None, {"x0": inputs[0]}), expected)
