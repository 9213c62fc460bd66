"""Loading: bad files, limits, external weights and URLs."""

import numpy as np
import pytest
from model_text import assert_same, build, normal, parsed

from pywebgl.onnx import InferenceSession

TEXT = "g (float[n, 16] x) => (float[n, 8] y) { y = MatMul(x, w) }"
W, X = normal(16, 8), normal(2, 16, seed=1)
LFS = b"version https://git-lfs.github.com/spec/v1\noid sha256:759c\nsize 90387606\n"


def check(session):
    assert_same(session.run(None, {"x": X}), [X @ W])


def refused(source, message, error=ValueError):
    with pytest.raises(error, match=f"^InferenceSession: .*{message}") as caught:
        InferenceSession(source)
    return str(caught.value)


@pytest.mark.backends
@pytest.mark.no_draws
@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (b"\n<!DOCTYPE html><html><body>404</body></html>", "HTML"),
        (b"\xef\xbb\xbf<html></html>", "HTML"),
        (b'{"error": "Entry not found"}', "JSON"),
        (LFS, "Git LFS pointer"),
        (b"PK\x03\x04" + bytes(99), "zip archive"),
        (b"\x14\0\0\0ORTM" + bytes(99), r"\.ort format"),
        (b"Entry not found", "not an ONNX model"),
    ],
)
def test_what_is_not_a_model_is_named(data, message):
    refused(data, message)


@pytest.mark.backends
@pytest.mark.no_draws
def test_a_file_cut_anywhere_is_refused(host):
    model = host(build, TEXT, w=W)
    unused = model.index(b"\x0a\x05local") - 2  # from here on are opsets that this graph does not use
    for size in range(1, unused):
        refused(model[:size], "truncated")


@pytest.mark.backends
@pytest.mark.no_draws
def test_damaged_bytes_give_only_plain_errors(host):
    model, rng = host(build, TEXT, w=W[:1, :1]), np.random.default_rng(0)
    outcomes = set()
    for _ in range(400):
        damaged = bytearray(model)
        damaged[rng.integers(len(model))] = int(rng.integers(256))
        try:
            InferenceSession(damaged)
            outcomes.add("loads")
        except (ValueError, NotImplementedError) as error:
            outcomes.add(str(error).partition(":")[0])
    assert outcomes == {"loads", "InferenceSession"}


def test_wrong_kinds_of_source(tmp_path):
    refused(tmp_path / "absent.onnx", "absent.onnx", FileNotFoundError)
    refused(parsed(TEXT), "a path or bytes, not ModelProto", TypeError)
    refused("https://models.invalid/model.onnx", "from_url")
    with (tmp_path / "huge.onnx").open("wb") as file:
        file.truncate(2**31)
    refused(tmp_path / "huge.onnx", "the limit for one file is 2147483647")


def test_everything_unsupported_is_listed_at_once():
    text = """
    g (float[2] x, bool c, float8e5m2[1] s) => (float[2] y) {
        a = Frobnicate(x)
        b = other.Mystery(a)
        d = Frobnicate(b)
        e = Relu<colour = 1>(d)
        y = If(c) <then_branch = t () => (float[2] r) { r = Hidden(e) },
                   else_branch = f () => (float[2] r) { r = Neg(e) }>
    }"""
    message = refused(build(text), "does not support", NotImplementedError)
    assert set(message.partition("support: ")[2].split("; ")) == {
        "the element type float8e5m2",
        "Frobnicate",
        "other.Mystery",
        "Relu with the attribute 'colour'",
        "Hidden",
    }
    refused(build(TEXT, 999, w=W), "opset 999", NotImplementedError)


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("a = Add(x, y)\n y = Neg(a)", "cycle, through the nodes '[ay]' -> '[ay]'"),
        ("y = Neg(y)", "cycle"),
        ("y = Add(x, ghost)", "nothing defines 'ghost', an input of the Add node 'y'"),
        ("z = Neg(x)", "nothing defines 'y', an output"),
        ("y = Neg(x)\n y = Abs(x)", "defines the value 'y' twice"),
        ("y = Neg(x, x)", "cannot have 2 inputs"),
        ("y = Cast(x)", "lacks the attribute 'to'"),
    ],
)
def test_a_malformed_graph(nodes, message):
    refused(build(f"g (float[2] x) => (float[2] y) {{ {nodes} }}"), message)


def functions(count, body):
    header = '<domain: "local", opset_import: ["": 18, "local": 1]>'
    chain = [f"{header} F{at} (x) => (y) {{ {body.format(f'local.F{at + 1}')} }}" for at in range(count)]
    last = f"{header} F{count} (x) => (y) {{ y = Neg(x) }}"
    return build("\n".join(["g (float[2] x) => (float[2] y) { y = local.F0(x) }", *chain, last]))


def nested_ifs(depth):
    model = parsed("g (float[2] x, bool c) => (float[2] y) {}")
    graph = model.graph
    for _ in range(depth):
        node = graph.node.add(op_type="If", input=["c"], output=["y"])
        other, graph = (node.attribute.add(name=f"{name}_branch", type=5).g for name in ("else", "then"))
        other.output.add(name="x")
        graph.output.add(name="y")
    graph.node.add(op_type="Neg", input=["x"], output=["y"])
    return model.SerializeToString()


def test_limits_on_nesting_and_inlining():
    x = normal(2)
    assert_same(InferenceSession(nested_ifs(24)).run(None, {"x": x, "c": np.array(True)}), [-x])
    assert_same(InferenceSession(functions(23, "y = {}(x)")).run(None, {"x": x}), [-x])
    for model in (nested_ifs(25), nested_ifs(200), functions(24, "y = {}(x)")):
        refused(model, "limit.* 24")
    refused(functions(1, "y = local.F0(x)"), "'F0' calls itself")
    refused(functions(22, "a = {0}(x)\n b = {0}(a)\n y = {0}(b)"), "more nodes than the limit")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"dims": [16, 8], "raw_data": bytes(500)}, "takes 512 bytes, but its data has 500"),
        ({"dims": [16, 8], "float_data": [1.0]}, "takes 128 values, but its data has 1"),
        ({"dims": [2**20, 2**20]}, "limits are"),
        ({"dims": [-16, -8], "raw_data": bytes(512)}, "cannot be negative"),
    ],
)
def test_a_tensor_that_disagrees_with_its_data(fields, message):
    model = parsed(TEXT)
    model.graph.initializer.add(name="w", data_type=1, **fields)
    refused(model.SerializeToString(), f"the tensor 'w' .*{message}")


@pytest.mark.parametrize(
    "dtype", ["bool", "int8", "uint16", "int32", "uint32", "int64", "uint64", "float16", "float32", "float64"]
)
@pytest.mark.parametrize("raw", [False, True])
def test_both_encodings_of_each_type(dtype, raw):
    import onnx

    values = np.array([0, 1.5, -3 if dtype[0] in "if" else 200]).astype(dtype)
    code = onnx.helper.np_dtype_to_tensor_dtype(values.dtype)
    model = parsed("g () => (y) { y = Identity(w) }")
    model.graph.initializer.append(
        onnx.helper.make_tensor("w", code, [3], values.tobytes() if raw else values, raw)
    )
    assert_same(InferenceSession(model.SerializeToString()).run(None, {}), [values])


def test_a_sparse_initializer():
    from onnx.numpy_helper import from_array

    model, order = parsed(TEXT), np.arange(W.size)[::-1]
    model.graph.sparse_initializer.add(
        values=from_array(W.flat[order], "w"), indices=from_array(order), dims=W.shape
    )
    check(InferenceSession(model.SerializeToString()))


def with_external_weight(location, offset="0"):
    model = parsed(TEXT)
    tensor = model.graph.initializer.add(name="w", data_type=1, dims=W.shape, data_location=1)
    for key, value in {"location": location, "offset": offset, "length": str(W.nbytes)}.items():
        tensor.external_data.add(key=key, value=value)
    return model.SerializeToString()


@pytest.mark.backends
def test_external_weights(host, tmp_path):
    path, weights = tmp_path / "model.onnx", tmp_path / "my weights" / "w.bin"
    path.write_bytes(host(with_external_weight, "./my weights/w.bin", "3"))
    refused(path, "'my weights/w.bin' is not in", FileNotFoundError)
    refused(path.read_bytes(), "load it from its path")
    weights.parent.mkdir()
    weights.write_bytes(LFS)
    refused(path, "Git LFS pointer")
    weights.write_bytes(W.tobytes())
    refused(path, "takes 512 bytes, but its external data has 509")
    weights.write_bytes(b"abc" + W.tobytes() + b"more")
    check(InferenceSession(path))


def test_external_weights_come_only_from_the_models_folder(tmp_path):
    (outside := tmp_path / "w.bin").write_bytes(W.tobytes())
    (folder := tmp_path / "model").mkdir()
    (folder / "link.bin").symlink_to(outside)
    for location in ("../w.bin", "..\\w.bin", "a/../../w.bin", str(outside), "C:w.bin", "", "link.bin"):
        (folder / "model.onnx").write_bytes(with_external_weight(location))
        refused(folder / "model.onnx", "the model's own folder")


def test_a_hub_cache_of_links(tmp_path):
    blobs, snapshot = tmp_path / "blobs", tmp_path / "snapshot"
    blobs.mkdir(), snapshot.mkdir()
    for at, (name, data) in enumerate({"model.onnx": with_external_weight("w"), "w": W.tobytes()}.items()):
        (blobs / str(at)).write_bytes(data)
        (snapshot / name).symlink_to(blobs / str(at))
    check(InferenceSession(snapshot / "model.onnx"))


def serve_models():
    """The URL of a server that lasts as long as the test run, and lets any page read it."""
    import gzip
    import threading
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

    whole = build(TEXT, w=W)
    files = {
        "/m/split.onnx?download=/1": with_external_weight("w #1.bin"),
        "/m/w%20%231.bin": W.tobytes(),
        "/m/climbs.onnx": with_external_weight("../m/w #1.bin"),
        "/m/encoded.onnx": with_external_weight("%2e%2e/w.bin"),
        "/w.bin": W.tobytes(),
        "/m/page.onnx": b"<!doctype html><title>Sign in</title>",
        "/m/short.onnx": whole,
        "/m/zipped.onnx": gzip.compress(whole + b"\x32\xff\x7f" + b" " * 16383),  # a long doc_string
    }

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = files.get(self.path, b"")
            self.send_response(200 if body else 404)
            self.send_header("Access-Control-Allow-Origin", "*")
            self.send_header("Content-Length", str(len(body)))
            if "zipped" in self.path:
                self.send_header("Content-Encoding", "gzip")
            self.end_headers()
            self.wfile.write(body[:100] if "short" in self.path else body)

        def log_message(self, *arguments):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}/m/"


@pytest.fixture(scope="module")
def url(host):
    return host(serve_models)


@pytest.mark.backends
async def test_from_url_fetches_weights_and_reports_progress(host, url):
    reports = []
    check(
        await InferenceSession.from_url(url + "split.onnx?download=/1", progress=lambda *r: reports.append(r))
    )
    size = len(host(with_external_weight, "w #1.bin"))
    assert reports == [(size, size), (size + W.nbytes, size + W.nbytes)]


@pytest.mark.browser
async def test_from_url_with_a_compressed_response(url):
    reports = []
    check(
        await InferenceSession.from_url(url + "zipped.onnx", progress=lambda *report: reports.append(report))
    )
    assert all(total is None or received <= total for received, total in reports)
    assert reports[-1][0] == reports[-1][1] > 16383


@pytest.mark.backends
@pytest.mark.no_draws
@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("absent", "404"),
        ("page", "HTML"),
        ("short", "truncated|cut short"),
        ("climbs", "own folder"),
        ("encoded", "%252e%252e.*404"),
    ],
)
async def test_from_url_names_the_cause(url, name, message):
    with pytest.raises((OSError, ValueError), match=f"^from_url: .*({message})"):
        await InferenceSession.from_url(f"{url}{name}.onnx")
