"""After a loss, compiled functions, ONNX sessions and training rebuild, or say what to reload."""

import asyncio

import numpy as np
import pytest
from gl_faults import lose_context

import pywebgl as pw
import pywebgl.nn.functional as F
from pywebgl import nn, optim

pytestmark = pytest.mark.browser

X = np.arange(32, dtype=np.float32).reshape(8, 4) % 5
LABELS = np.arange(8, dtype=np.int32) % 3


async def test_a_function_uploads_its_own_constants_again():
    shifted = pw.compile(lambda x: x + pw.asarray([1.0, 2.0, 3.0, 4.0]))
    for loss in range(4):
        if loss == 2:
            await shifted.warm_up(X)
        np.testing.assert_array_equal(shifted(X).numpy(), X + [1, 2, 3, 4])
        lose_context()


def test_a_function_names_what_to_reload():
    scale, tables, whole = pw.asarray(X), {"shift": pw.asarray(X[0])}, pw.asarray(X)

    def shifted(x):
        return x + tables["shift"]

    apply = pw.compile(lambda x, y: shifted(x) * scale + y + whole)
    old = pw.asarray(X)
    apply(X, old)
    lose_context()
    whole[...] = X
    with pytest.raises(pw.ContextLostError, match=r"float32\[4\].*Reload argument 2, scale, tables, with"):
        apply(X, old)
    scale[...] = X
    with pytest.raises(pw.ContextLostError, match=r"needs: float32\[4\]\. Reload tables, with"):
        apply(X, X)
    tables["shift"] = pw.asarray(X[1])  # a new array serves too
    np.testing.assert_array_equal(apply(X, X).numpy(), (X + X[1]) * X + 2 * X)


def test_random_numbers_go_on_and_do_not_repeat():
    rng = pw.random.default_rng(0)
    draw = pw.compile(lambda x: x + rng.integers(2**30, size=4))
    zeros, seen = np.zeros(4, np.int32), []
    for compiled in (True, True, False):
        for _ in range(2):
            seen += (draw(zeros) if compiled else pw.asarray(zeros) + rng.integers(2**30, size=4)).tolist()
        lose_context()
    assert len(set(seen)) == len(seen)


@pytest.mark.parametrize("wrap", [pw.compile, lambda step: step], ids=["compiled", "plain"])
def test_training_resumes_from_a_checkpoint(wrap):
    pw.random.seed(0)
    model = nn.Sequential(nn.Linear(4, 8, bias=False), nn.BatchNorm1d(8), nn.Dropout(0.3), nn.Linear(8, 3))
    opt = optim.Adam(model.parameters(), lr=0.01)
    schedule = optim.lr_scheduler.CosineAnnealingLR(opt, 20)

    @wrap
    def step(x, labels):
        loss, grads = pw.value_and_grad(lambda m: F.cross_entropy(m(x), labels))(model)
        opt.step(grads)
        return loss

    def epoch(seed):
        pw.random.seed(seed)
        losses = []
        for _ in range(3):
            losses.append(step(pw.asarray(X), pw.asarray(LABELS)).item())
            schedule.step()
        return losses, pw.save_safetensors(model)

    epoch(0)
    checkpoint = [(part, pw.save_safetensors(part)) for part in (model, opt, schedule)]
    undisturbed = epoch(1)
    lose_context()
    with pytest.raises(pw.ContextLostError, match="Reload model, opt," if wrap is pw.compile else "reload"):
        epoch(1)
    for part, saved in checkpoint:
        part.load_state_dict(pw.load_safetensors(saved))
    assert epoch(1) == undisturbed


def affine_model(width, folder_file=False):
    """The bytes of a model of `x * w + b`, and of its weight file if it is to have one."""
    from onnx import external_data_helper, numpy_helper, parser

    text = '<ir_version: 10, opset_import: ["": 18]> f (float[N, K] x) => (float[N, K] y)'
    model = parser.parse_model(text + "{ t = Mul(x, w) y = Add(t, b) }")
    weights = {"w": np.arange(width, dtype=np.float32), "b": np.float32([[1], [2]])}
    model.graph.initializer.extend(numpy_helper.from_array(x, name) for name, x in weights.items())
    if folder_file:
        external_data_helper.set_external_data(model.graph.initializer[0], "weights.bin")
        model.graph.initializer[0].ClearField("raw_data")
    return model.SerializeToString(), weights["w"].tobytes()


def session_of(source):
    from pywebgl.onnx import InferenceSession

    return InferenceSession(source)


def feed(width, value=2):
    return {"x": np.full((2, width), value, np.float32)}


def assert_affine(outputs, width, value=2):
    np.testing.assert_array_equal(outputs[0], value * np.arange(width) + [[1], [2]])


async def test_a_session_reloads_from_its_file(host, tmp_path):
    model, weights = host(affine_model, 100, True)
    (tmp_path / "model.onnx").write_bytes(model)
    (tmp_path / "weights.bin").write_bytes(weights)
    session = session_of(tmp_path / "model.onnx")
    for _ in range(2):
        lose_context()
        assert_affine(session.run(None, feed(100)), 100)
    runs = asyncio.gather(*(session.arun(None, feed(100, value)) for value in range(3)))
    asyncio.get_running_loop().call_soon(lose_context)
    for value, outputs in enumerate(await runs):
        assert_affine(outputs, 100, value)

    on_gpu = {"x": pw.asarray(feed(100)["x"])}
    lose_context()
    with pytest.raises(pw.ContextLostError, match=r"run: .*the inputs \['x'\]"):
        session.run(None, on_gpu)
    assert_affine(session.run(None, feed(100)), 100)

    (tmp_path / "weights.bin").write_bytes(bytes(404))
    lose_context()
    with pytest.raises(pw.ContextLostError, match="model.onnx' or a weight file has changed"):
        session.run(None, feed(100))


def test_a_session_from_bytes_rebuilds_or_asks_to_be_made_again(host):
    model, _ = host(affine_model, 100)
    small, large = session_of(host(affine_model, 4)[0]), session_of(model)
    assert_affine(small.run(None, feed(4)), 4)
    lose_context()
    assert_affine(small.run(None, feed(4)), 4)
    for _ in range(2):
        with pytest.raises(pw.ContextLostError, match="run: .*weights. Make a new InferenceSession"):
            large.run(None, feed(100))
    assert_affine(session_of(model).run(None, feed(100)), 100)


async def test_overlapping_and_cancelled_runs_keep_their_own_results(host):
    session = session_of(host(affine_model, 100)[0])
    for _ in range(2):  # while its programs link, and once they have
        runs = [asyncio.ensure_future(session.arun(None, feed(100, value))) for value in range(6)]
        await asyncio.sleep(0)
        assert runs[0].cancel() and runs[3].cancel()
        assert_affine(session.run(None, feed(100, 9)), 100, 9)
        for value in (1, 2, 4, 5):
            assert_affine(await runs[value], 100, value)
