"""An app's packages and models, from a folder of wheels and a hub on this machine."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from static_host import only_index, write_wheel

import pywebgl.torch
from pywebgl._tools.errors import HostError
from pywebgl._tools.sites import requirements
from pywebgl._tools.sites.hub import model_files
from pywebgl._tools.sites.packages import lock_file, stock_lock
from pywebgl._tools.sites.requirements import Requirements, resolve
from pywebgl._tools.sites.script_source import script_requirements
from pywebgl._tools.sites.server import Server
from pywebgl._tools.sites.site import read

FOR_PYODIDE = "cp314-cp314-pyemscripten_2026_0_wasm32"


@pytest.fixture
def index(tmp_path, monkeypatch):
    for name, value in only_index(tmp_path / "index").items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(requirements, "cache_dir", lambda: tmp_path / "cache")
    monkeypatch.setattr(requirements, "_DISTRIBUTION", (tmp_path / "distribution").as_uri() + "/")
    return tmp_path / "index"


def versions(packages):
    return {package.name: package.version for package in packages}


def test_dependencies_are_those_of_the_page_and_are_kept(index, tmp_path):
    needs = [
        "web; sys_platform == 'emscripten'",
        "desk; sys_platform == 'linux'",
        "old; python_version < '3.14'",
    ]
    mine = write_wheel(tmp_path, "mine", requires=[*needs, "numpy>=1.26", "torch>=2"])
    write_wheel(index, "web", "1", requires=["mine"], tag=FOR_PYODIDE)
    write_wheel(index, "web", "2", tag="cp314-cp314-manylinux_2_17_x86_64")
    for name in ("plain", "desk", "pywebgl", "torch", "numpy"):
        write_wheel(index, name, "99")
    listed = tmp_path / "requirements.txt"
    listed.write_bytes(
        (
            "Plain  # a note\r\npywebgl[onnx] @ git+file:///no/clone\r\n-e git+file:///no@1#egg=pywebgl\r\n"
        ).encode("utf-16")
    )
    wanted = Requirements(files=[listed], wheels=[mine])

    found = resolve(wanted)
    ours = versions([*requirements.usual_packages(), requirements.torch_package()])
    assert versions(found) == {"mine": "1", "web": "1", "plain": "99", **ours}
    assert ours["torch"] == pywebgl.torch.__version__.partition("+")[0]
    lock = json.loads(lock_file(found, found, {}))["packages"]
    assert (lock["mine"]["depends"], lock["web"]["depends"]) == (["numpy", "torch", "web"], [])  # no circle

    for wheel in index.iterdir():
        wheel.unlink()
    assert resolve(wanted) == found


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("native", "built for this Pyodide.*No matching distribution found for native"),
        ("numpy<2", r"always has numpy 2\.6.*numpy<2"),
        ("ancient", r"always has numpy 2\.6.*ancient 1 depends on numpy<2"),
        ("torch==1.4", "stands for pywebgl.torch.*torch==1.4"),
        ("what is this", "Invalid requirement"),
    ],
)
def test_what_cannot_be_met_is_explained(index, line, said):
    write_wheel(index, "native", tag="cp314-cp314-manylinux_2_17_x86_64")
    write_wheel(index, "ancient", requires=["numpy<2"])
    write_wheel(index, "numpy", "1.26")
    with pytest.raises(HostError, match=f"(?s){said}"):
        resolve(Requirements([line]))


@pytest.mark.slow
def test_source_code_is_refused_and_not_run(index, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/setup.py").write_text("open('ran', 'w')\n__import__('setuptools').setup(name='mine')")
    with pytest.raises(HostError, match="mine.* is source code"):
        resolve(Requirements([f"mine @ {(tmp_path / 'mine').as_uri()}"]))
    assert not (tmp_path / "mine/ran").exists()


@pytest.mark.slow
def test_no_deps_takes_only_what_is_named(index, tmp_path):
    mine = write_wheel(tmp_path, "mine", requires=["absent"])
    assert versions(resolve(Requirements(wheels=[mine], with_dependencies=False))) == {"mine": "1"}


@pytest.mark.slow
def test_a_wheel_of_pyodides_distribution_brings_its_library(index, tmp_path, monkeypatch):
    files = {
        "blas.zip": b"a library",
        (path := write_wheel(tmp_path, "sci", tag=FOR_PYODIDE)).name: read(path),
    }
    blas, sci = ({"file_name": k, "sha256": hashlib.sha256(v).hexdigest()} for k, v in files.items())
    entries = {
        "blas": blas | {"version": "3", "depends": [], "package_type": "shared_library"},
        "sci": sci | {"version": "1", "depends": ["blas"], "package_type": "package"},
    }
    monkeypatch.setattr(requirements, "stock_lock", lambda: stock_lock() | {"packages": entries})
    with Server(files) as server:
        monkeypatch.setattr(requirements, "_DISTRIBUTION", server.url)
        found = resolve(Requirements(["sci"]))
    lock = json.loads(lock_file(found, found, {}))["packages"]
    assert (lock["sci"]["depends"], lock["blas"]["install_dir"]) == (["blas"], "dynlib")


@pytest.mark.parametrize(
    ("name", "said"),
    [("a-1-py3-none-any.whl", "is damaged"), ("a-1-cp311-cp311-win32.whl", "not a wheel for")],
)
def test_a_wrong_wheel_is_named(tmp_path, name, said):
    with pytest.raises(HostError, match="there is no file"):
        resolve(Requirements(wheels=[tmp_path / name]))
    (tmp_path / name).write_text("text")
    with pytest.raises(HostError, match=f"{name} .*{said}"):
        resolve(Requirements(wheels=[tmp_path / name]))


def test_a_scripts_header(tmp_path):
    header = '# /// script\n# requires-python = ">=3.11"\n#\n'
    header += '# dependencies = [\n#   "a>1",\n#   "b",\n# ]\n# ///\n'
    script = tmp_path / "app.py"
    for text in (
        f"#!/usr/bin/env python\n{header}# more\nx = 1",
        "\ufeff" + header.replace("\n", "\r\n").strip(),
    ):
        script.write_bytes(text.encode())
        assert script_requirements(script) == ["a>1", "b"]
    script.write_bytes(f"# coding: cp1252\n{header}# é".encode("cp1252"))
    assert script_requirements(script) == ["a>1", "b"]
    for encoding in ("utf-16", "cp1252"):  # which Python refuses too
        script.write_bytes(f"{header}'é'".encode(encoding))
        with pytest.raises(HostError, match="app.py .*Save it as UTF-8"):
            script_requirements(script)
    script.write_text("# /// other\n# x\n# ///\n")
    assert script_requirements(script) == []
    for text in (header.replace("]", ""), f"{header}\n{header}", header.replace('"b"', '"--pre"')):
        script.write_text(text)
        with pytest.raises(HostError, match="header of .*app.py is wrong"):
            script_requirements(script)


class Hub(BaseHTTPRequestHandler):
    """As the real one, it sends weights from another origin, and names their hash."""

    def do_GET(self):
        hub, name = self.server, self.path.rpartition("/")[2]
        hub.requests.append((self.command, self.path, self.headers["Authorization"]))
        body = hub.files.get(name)
        tag = hashlib.sha256(body or b"").hexdigest()
        status, headers = hub.status or (404 if body is None else 200), {"ETag": f'"{tag}"'}
        if status == 200 and name.endswith(".safetensors") and not self.path.startswith("/store"):
            elsewhere = f"http://localhost:{hub.server_port}/store/{name}"
            status, headers = 302, {"Location": elsewhere, "X-Linked-Etag": f'"{hub.claimed or tag}"'}
        self.send_response(status)
        for header in (headers | {"X-Repo-Commit": "c" * 40}).items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body if status == 200 and self.command == "GET" else b"")

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    index = json.dumps({"weight_map": {"a": "1.safetensors", "b": "2.safetensors"}}).encode()
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files = {name: name.encode() for name in ("config.json", "tokenizer.json", "1.safetensors")}
        server.files |= {"2.safetensors": b"2", "model.safetensors.index.json": index}
        server.requests, server.status, server.claimed = [], None, None
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_TOKEN", "made-up")
        monkeypatch.setenv("PYWEBGL_CACHE", str(tmp_path))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def bundled(name="me/tiny"):
    return {path: read(content) for path, content in model_files([name]).items()}


def test_a_model_comes_from_one_commit_and_is_downloaded_once(hub):
    expected = {f"models/me/tiny/{name}": content for name, content in hub.files.items()}
    expected["libraries/models.json"] = b'{"me/tiny": "models/me/tiny/"}'
    assert bundled() == expected
    assert [path for _, path, _ in hub.requests if "/main/" in path] == ["/me/tiny/resolve/main/config.json"]
    assert {(path[:3], token) for _, path, token in hub.requests} == {
        ("/me", "Bearer made-up"),
        ("/st", None),
    }

    hub.requests.clear()
    hub.files["config.json"] = expected["models/me/tiny/config.json"] = b"new"
    assert bundled() == expected
    assert [path[-11:] for method, path, _ in hub.requests if method == "GET"] == ["config.json"]
    hub.status = 503
    assert bundled() == expected


def test_a_model_that_cannot_be_bundled_is_explained(hub):
    hub.claimed = "0" * 64
    with pytest.raises(HostError, match="1.safetensors has SHA-256"):
        bundled()
    del hub.files["model.safetensors.index.json"]
    for name, status, said in [
        ("me/tiny", None, "has no model.safetensors"),
        ("../up", None, "not a hub name"),
        ("me/tiny", 401, "status 401. Check the name"),
        ("me/tiny", 503, "status 503"),
    ]:
        hub.status = status
        with pytest.raises(HostError, match=said):
            bundled(name)
