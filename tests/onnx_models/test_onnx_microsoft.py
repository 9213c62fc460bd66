"""onnxruntime's own operators, against onnxruntime."""

import pytest
from microsoft_nodes import CASES, one_node
from model_text import assert_same, reference

from pywebgl.onnx import InferenceSession


@pytest.mark.backends
@pytest.mark.parametrize("case", CASES, ids=[case[0] for case in CASES])
def test_agrees_with_onnxruntime(host, case):
    model, feed = host(one_node, *case), {"x0": case[1][0]}
    assert_same(InferenceSession(model).run(None, feed), host(reference, model, feed))
