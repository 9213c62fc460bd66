"""The session's surface, its feeds and its outputs."""

import asyncio
import gc
import subprocess
import sys
import weakref

import numpy as np
import pytest
from model_text import agrees, assert_same, build, int64, normal, parsed, reference

import pywebgl as pw
import pywebgl.onnx as ort

backends = pytest.mark.backends

LAYER = """
layer (float[batch, 16] x, int64[?] bonus) => (float[batch, 8] y, int64[batch] best, int64[2] shape) {
    product = MatMul(x, w)
    y = Relu(product)
    peak = ArgMax<axis = 1, keepdims = 0>(y)
    best = Add(peak, bonus)
    shape = Shape(y)
}"""
W = normal(16, 8, seed=1)


def feed(batch=3):
    return {"x": normal(batch, 16, seed=batch), "bonus": int64([2**30])}


@pytest.fixture
def model(host):
    return host(build, LAYER, w=W)


def test_a_script_for_onnxruntime_sees_the_same_session(tmp_path):
    import onnxruntime

    proto = parsed(LAYER, w=W)
    proto.producer_name, proto.doc_string, proto.model_version, proto.domain = "maker", "about", 3, "org"
    proto.metadata_props.add(key="labels", value="a,b")
    (path := tmp_path / "modèle 1.onnx").write_bytes(proto.SerializeToString())

    def script(runtime):
        options = runtime.SessionOptions()
        options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_ENABLE_ALL
        options.execution_mode = runtime.ExecutionMode.ORT_SEQUENTIAL
        options.intra_op_num_threads = 1
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        session = runtime.InferenceSession(path, sess_options=options, providers=["CPUExecutionProvider"])
        assert session.get_providers()[0] in runtime.get_available_providers()
        ports = [(x.name, x.type, x.shape) for x in session.get_inputs() + session.get_outputs()[:2]]
        meta = session.get_modelmeta()
        fields = ("producer_name", "graph_name", "domain", "description", "version", "custom_metadata_map")
        results = session.run(output_names=["best", "y"], input_feed=feed(), run_options=runtime.RunOptions())
        return ports, [getattr(meta, name) for name in fields], results

    ours, theirs = script(ort), script(onnxruntime)
    assert ours[:2] == theirs[:2]
    assert_same(ours[2], theirs[2])


def test_importing_pywebgl_leaves_protobuf_alone():
    code = "import sys, pywebgl; sys.exit('google.protobuf' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@backends
def test_outputs_have_their_declared_types_at_any_batch_size(host):
    agrees(host, LAYER, feed(3), feed(1), feed(0), feed(3), w=W)


@backends
async def test_overlapping_awaited_runs(host, model):
    session = ort.InferenceSession(model)
    results = await asyncio.gather(*[session.arun(None, feed(batch)) for batch in (2, 5, 2)])
    for batch, result in zip((2, 5, 2), results, strict=True):
        assert_same(result, host(reference, model, feed(batch)))


@backends
def test_arrays_go_in_and_come_out_without_a_read(host, model):
    session, read = ort.InferenceSession(model), pw.stats()["read_bytes"]
    results = session.run(None, {name: pw.asarray(x) for name, x in feed().items()}, device_outputs=True)
    session.run(None, feed() | {"x": normal(3, 16, seed=9)}, device_outputs=True)
    assert pw.stats()["read_bytes"] == read
    for result, expected in zip(results, host(reference, model, feed()), strict=True):
        np.testing.assert_allclose(result.numpy(), expected, atol=1e-5)


@backends
def test_a_run_joins_a_compiled_function(host, model):
    session = ort.InferenceSession(model)
    doubled = pw.compile(lambda x: session.run(["y"], feed() | {"x": x}, device_outputs=True)[0] * 2)
    for x in (normal(3, 16, seed=4), normal(3, 16, seed=5)):
        np.testing.assert_allclose(doubled(x).numpy(), 2 * np.maximum(x @ W, 0), atol=1e-5)


@pytest.mark.no_draws
@backends
@pytest.mark.parametrize("device_outputs", [False, True])
def test_changing_a_result_does_not_change_the_model(host, device_outputs):
    text = "g () => (float[16, 8] a, float[2] b) { a = Identity(w)\n b = Identity(v) }"
    session = ort.InferenceSession(host(build, text, w=W, v=W[0, :2]))
    for result in session.run(None, {}, device_outputs=device_outputs):
        result[...] = 0
    assert_same(session.run(None, {}), [W, W[0, :2]])


@backends
def test_an_initializer_that_is_an_input_can_be_fed(host):
    text = "g (float[2] x, float[2] k) => (float[2] y) { twice = Add(k, k)\n y = Mul(x, twice) }"
    x = {"x": normal(2)}
    session = agrees(host, text, x, x | {"k": normal(2, seed=3)}, x, k=W[0, :2])
    assert [port.name for port in session.get_inputs() + session.get_overridable_initializers()] == ["x", "k"]


@backends
def test_lists_and_int32_are_accepted(host, model):
    loose = {"x": feed()["x"].tolist(), "bonus": np.array([2**30], np.int32)}
    assert_same(ort.InferenceSession(model).run(None, loose), host(reference, model, feed()))


@backends
@pytest.mark.parametrize(
    ("outputs", "change", "error", "message"),
    [
        (["z"], {}, ValueError, r"no output 'z'; the outputs are \['y', 'best', 'shape'\]"),
        ("y", {}, TypeError, "list of output names"),
        (None, {"X": 1}, ValueError, r"no input 'X'; the inputs are \['x', 'bonus'\]"),
        (None, {"x": None}, ValueError, r"lacks the inputs \['x'\]"),
        (None, {"x": np.zeros((1, 16))}, TypeError, "'x' must be float32, not float64"),
        (None, {"x": "text"}, TypeError, "'x' must be float32"),
        (None, {"bonus": [1.5]}, TypeError, "'bonus' must be int64, not float64"),
        (None, {"x": normal(16)}, ValueError, r"shape \['batch', 16\], not \[16\]"),
        (None, {"x": normal(2, 15)}, ValueError, r"shape \['batch', 16\], not \[2, 15\]"),
        (None, {"bonus": int64([1, 2])}, ValueError, r"the Add node 'best'.*\(3,\) and \(2,\)"),
    ],
)
def test_a_bad_feed_is_named_and_harms_nothing(host, model, outputs, change, error, message):
    session = ort.InferenceSession(model)
    with pytest.raises(error, match=f"^run: .*{message}"):
        session.run(outputs, feed() | change)
    assert_same(session.run(None, feed()), host(reference, model, feed()))


@backends
def test_a_token_outside_the_vocabulary_raises(host):
    session = agrees(
        host, "g (int64[n] i) => (float[n, 8] y) { y = Gather(w, i) }", {"i": int64([-16, 15])}, w=W
    )
    with pytest.raises(IndexError, match="range"):
        session.run(None, {"i": int64([3, 16])})


@backends
def test_dropping_a_session_frees_its_weights_without_the_collector(model):
    session = ort.InferenceSession(model)
    session.run(None, feed())
    (weight,) = [weakref.ref(constant.array) for constant in session._constants.values()]
    gc.disable()
    try:
        del session
        assert weight() is None
    finally:
        gc.enable()


@pytest.mark.browser
async def test_a_session_stays_on_its_backend(host, model):
    session = ort.InferenceSession(model)
    pw.set_backend("numpy")
    try:
        assert session.get_providers() == ["WebGLExecutionProvider"]
        assert_same(await session.arun(None, feed()), host(reference, model, feed()))
        with pytest.raises(ValueError, match="not on the session's backend"):
            session.run(None, feed() | {"x": pw.asarray(normal(3, 16))})
    finally:
        pw.set_backend("webgl")


@pytest.mark.browser
def test_a_new_size_uploads_only_the_feed_and_a_known_one_compiles_nothing(host):
    weight = normal(256, 256)
    text = "g (float[n, 256] x) => (float[n, 256] y) { t = Transpose(w)\n y = MatMul(x, t) }"
    session = agrees(host, text, {"x": normal(20, 256)}, atol=1e-4, w=weight)
    before = pw.stats()
    session.run(None, {"x": normal(24, 256)})
    after = pw.stats()
    assert after["uploaded_bytes"] - before["uploaded_bytes"] < weight.nbytes / 4
    session.run(None, {"x": normal(20, 256)})
    assert pw.stats()["programs"] == after["programs"]


@pytest.mark.browser
def test_names_never_reach_a_shader(host):
    name = "*/ #error naïve"
    session = agrees(
        host, f'g (float[3] "{name}") => (float[3] y) {{ y = Exp("{name}") }}', {name: normal(3)}
    )
    (program,) = session._programs.values()
    (source,) = program.segments[0].glsl({program.inputs[0].value: pw.asarray(normal(3))})
    assert "#error" not in source


@pytest.mark.browser
def test_tuning_tries_other_methods_and_keeps_the_answer(host):
    weight, x, before = normal(72, 40), normal(24, 72), pw.export_tuning()
    model = host(build, "g (float[n, 72] x) => (float[n, 40] y) { y = MatMul(x, w) }", w=weight)
    assert_same(ort.InferenceSession(model, tune=0.5).run(None, {"x": x}), [x @ weight])
    assert pw.export_tuning() != before
    with pytest.raises(ValueError, match="InferenceSession: tune"):
        ort.InferenceSession(model, tune=-1)


@pytest.mark.browser
async def test_an_awaited_run_draws_no_more_than_a_blocking_one(model):
    session = ort.InferenceSession(model)
    await session.arun(None, feed())
    before = pw.stats()["draws"]
    session.run(None, feed())
    between = pw.stats()["draws"]
    await session.arun(None, feed())
    assert pw.stats()["draws"] - between == between - before
