"""Graphs, tensors and loops that are invalid or past a limit, as mutated files have shown them."""

import numpy as np
import pytest
from model_text import agrees, build, int64, normal, parsed

from pywebgl.onnx import InferenceSession
from pywebgl.onnx._ops import limits


def run(nodes, output="y"):
    model = build(f"g (float[2] x) => ({output}) <int64 most = {{{2**62}}}, bool go = {{1}}> {{ {nodes} }}")
    return InferenceSession(model).run(None, {"x": normal(2)})


def loop(inputs, body, outputs="d, u"):
    return f"y = Loop({inputs}, x) <body = b (int64 i, bool c, float[2] v) => ({outputs}) {{ {body} }}>"


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        (loop("most, go", "d = Identity(c)\n u = Neg(v)"), f"needs {2**62} rounds, and the limit is 1000000"),
        (loop('"", go', "u = Neg(v)", "go, u"), "its condition never turns false"),
        (loop("most, go", "d = Not(c)", "d"), "its body has 1 outputs, but must carry 2"),
        (loop("most, go", "d = Neg(v)\n u = Neg(v)"), "must be a single bool"),
        ("y = Softmax<axis = 0, axis = -1>(x)", "has the attribute 'axis' twice"),
        ("y = Softmax<axis: int = @given>(x)", "'given' outside a function"),
        ("y = Constant<value_int = 1, value_float = 2.0>()", "must have one value"),
        ("s = SequenceConstruct(x)\n y = Neg(s)", "must be a tensor"),
        ("s = SequenceConstruct(x)\n y = SequenceInsert(s, go)", "tensors of one type"),
        ("y = If(go) <then_branch = a () => (x, x) {}, else_branch = b () => (x) {}>", "different numbers"),
    ],
)
def test_a_bad_graph_is_named(nodes, message):
    with pytest.raises((ValueError, TypeError), match=message):
        run(nodes)


def test_a_condition_from_data_meets_the_limit_on_rounds(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROUNDS", 20)
    with pytest.raises(ValueError, match="Loop.* needs 21 rounds"):
        run(loop("most, go", "d = Equal(i, i)\n u = Neg(v)"))


def test_an_output_is_not_converted_to_another_declared_type():
    with pytest.raises(TypeError, match=r"declared as tensor\(int32\), but the model computes float32"):
        run("y = Neg(x)", "int32[2] y")


@pytest.mark.backends
def test_a_loop_of_no_rounds_finds_the_type_that_its_body_does_not_declare(host):
    text = """
    g (int32[2, 3] x, int64 n) => (y) {
        none = Loop(n, "") <body = b (int64 i, bool c) => (bool c, u) { u = Neg(x) }>
        y = Add(none, x)
    }"""
    agrees(host, text, *[{"x": np.ones((2, 3), np.int32), "n": int64(n)} for n in (0, 2)])


def test_a_split_counts_an_output_that_has_no_name():
    np.testing.assert_array_equal(run('y, "" = Split<num_outputs = 2>(x)')[0], normal(2)[:1])


def _nameless_input(model):
    model.graph.input.add(name="")


def _value_in_the_wrong_field(model):
    model.graph.node[0].attribute.add(name="alpha", type=1, i=3)


def _negative_sparse_index(model):
    from onnx.numpy_helper import from_array

    model.graph.sparse_initializer.add(
        values=from_array(normal(1), "w"), indices=from_array(int64([-1])), dims=[4]
    )


def _empty_but_vast(model):
    model.graph.initializer.add(name="w", data_type=1, dims=[0, 2**62, 2**62])


def _external_length(model):
    tensor = model.graph.initializer.add(name="w", data_type=1, dims=[2], data_location=1)
    tensor.external_data.add(key="length", value="9" * 5000)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (_nameless_input, "an input or an initializer with no name"),
        (_value_in_the_wrong_field, "'alpha' is of type float, but holds another"),
        (_negative_sparse_index, "'w' has indices that do not fit"),
        (_empty_but_vast, "the limits are"),
        (_external_length, "takes 8 bytes, but has the external offset"),
    ],
)
def test_a_bad_message_is_named(change, message):
    model = parsed("g (float[2] x) => (float[2] y) { y = Elu(x) }")
    change(model)
    with pytest.raises(ValueError, match=f"^InferenceSession: .*{message}"):
        InferenceSession(model.SerializeToString())
