"""Nodes that are alike share the work of tracing, and still each get their own result."""

import numpy as np
import pytest
from model_text import agrees, build, int64, normal

import pywebgl as pw
from pywebgl.onnx import InferenceSession

pytestmark = pytest.mark.backends


def test_an_operator_runs_once_for_all_the_layers(host, monkeypatch):
    layers = " ".join(f"p{at} = MatMul(x{at}, w{at}) x{at + 1} = Softmax(p{at})" for at in range(6))
    weights = {f"w{at}": normal(9, 9, seed=at) for at in range(6)}
    text = f"g (float[n, 9] x0) => (float[n, 9] x6) {{ {layers} }}"
    softmax, calls = pw.softmax, []
    monkeypatch.setattr(pw, "softmax", lambda *arguments: calls.append(1) or softmax(*arguments))
    agrees(host, text, {"x0": normal(2, 9)}, {"x0": normal(3, 9)}, **weights)
    assert len(calls) == 2


def test_nodes_that_are_nearly_alike(host):
    text = """
    g (float[n, 4] x, float[n, 4] y) => (float[n, 4] a, float[n, 4] b, float[n, 4] c, float[?, ?] d,
                                         float[?, ?] e, float[?, ?] f, float[?, ?] g) {
        twice = Add(x, x)
        both = Add(x, y)
        a = Mul(twice, two)
        b = Mul(both, three)
        leaky = LeakyRelu<alpha = 0.5>(x)
        c = LeakyRelu<alpha = 0.25>(leaky)
        turned = Transpose(y)
        first = Shape(x)
        second = Shape(turned)
        d = Reshape(a, first)
        e = Reshape(b, second)
        f = Slice(c, one, none)
        g = Slice(d, one, none)
    }"""
    feeds = [{"x": normal(n, 4), "y": normal(n, 4, seed=1)} for n in (3, 4)]
    constants = {"two": np.float32(2), "three": np.float32(3), "one": int64([1]), "none": int64([0])}
    agrees(host, text, *feeds, **{name: np.asarray(x) for name, x in constants.items()})


def test_random_nodes_that_are_alike_differ(host):
    text = "g (float[8] x) => (float[8] a, float[8] b) { a = RandomNormalLike(x) b = RandomNormalLike(x) }"
    a, b = InferenceSession(host(build, text)).run(None, {"x": normal(8)})
    assert (a != b).all()


def test_each_of_two_gathers_checks_its_own_indices(host):
    text = """
    g (int32[2] i, int32[2] j) => (float[2, 9] a, float[2, 9] b) { a = Gather(w, i) b = Gather(w, j) }"""
    good, bad = np.int32([1, 2]), np.int32([1, 9])
    session = agrees(host, text, {"i": good, "j": good[::-1]}, w=normal(9, 9))
    for feed in ({"i": good, "j": bad}, {"i": bad, "j": good}):
        with pytest.raises(IndexError):
            session.run(None, feed)
