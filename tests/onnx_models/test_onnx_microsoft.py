"""onnxruntime's own operators, against onnxruntime."""

import pytest
from microsoft_nodes import CASES, FUSED_CASES, one_node
from model_text import assert_same, reference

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
    from microsoft_nodes import CODES, TOKENS, normal

    inputs = [CODES.reshape(6, 2, 16), TOKENS, normal(6, 2, 2), CODES[:, :2, None]]
    test_fused_operators_on_numpy(
        ("GatherBlockQuantized", inputs, {"block_size": 16, "quantize_axis": 2}, [0])
    )
