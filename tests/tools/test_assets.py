"""The download cache, against a local server that misbehaves on request."""

import hashlib
import io
import signal
import socket
import subprocess
import sys
import tarfile
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from command_line import ROOT

from pywebgl._tools.downloads import assets
from pywebgl._tools.downloads.assets import AssetError, asset, fetch
from pywebgl._tools.downloads.pins import PINS, Pin
from pywebgl._tools.sites.server import Server

CONTENT = bytes(range(256)) * 4096


def pin(url, content=CONTENT):
    return Pin(url, hashlib.sha256(content).hexdigest())


def files_in(folder):
    return [path.name for path in folder.rglob("*") if path.is_file()]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PYWEBGL_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_second_fetch_needs_no_server(capsys):
    with Server({"model.bin": CONTENT}) as server:
        model = pin(f"{server.url}model.bin")
        assert fetch(model).read_bytes() == CONTENT
    assert "Fetching model.bin" in capsys.readouterr().err
    assert fetch(model).read_bytes() == CONTENT


def test_wrong_hash_is_refused_and_not_kept(cache):
    with Server({"model.bin": CONTENT + b"!"}) as server, pytest.raises(AssetError, match="is pinned"):
        fetch(pin(f"{server.url}model.bin"))
    assert files_in(cache) == []


def test_missing_file_names_its_url():
    with Server({}) as server, pytest.raises(AssetError, match=r"could not download .*model\.bin.*404"):
        fetch(pin(f"{server.url}model.bin"))


def test_dropped_connection_leaves_nothing_and_a_retry_works(cache):
    lengths = [len(CONTENT) // 2, len(CONTENT)]

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()
            self.wfile.write(CONTENT[: lengths.pop(0)])

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=lambda: [server.handle_request() for _ in range(2)], daemon=True).start()
        model = pin(f"http://127.0.0.1:{server.server_port}/model.bin")
        with pytest.raises(AssetError, match="cut short"):
            fetch(model)
        assert files_in(cache) == []
        assert fetch(model).read_bytes() == CONTENT


def test_ctrl_c_leaves_nothing(cache):
    with pytest.raises(KeyboardInterrupt), assets.atomic_write(cache / "model.bin") as file:
        file.write(CONTENT)
        assert not (cache / "model.bin").exists()
        raise KeyboardInterrupt
    assert list(cache.iterdir()) == []


def host_python(code, *arguments, **options):
    imports = "import os, pathlib, serve, sys; assets = serve.host_module('downloads.assets')"
    return subprocess.Popen(
        [sys.executable, "-S", "-c", f"{imports}; {code}", *arguments], cwd=ROOT, **options
    )


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL], ids=["term", "kill"])
def test_a_fetch_that_is_killed_leaves_nothing(cache, ending):
    code = "assets.fetch(assets.Pin(sys.argv[1], '0' * 64))"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/model.bin"
        with host_python(code, url) as process, listener.accept()[0] as connection:
            connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 99999999\r\n\r\n" + CONTENT * 8)
            process.send_signal(ending)
            assert process.wait() == -ending
    assert list(cache.glob("*/*")) == []


def test_a_fetch_clears_up_after_dead_writers_and_not_live_ones(cache):
    code = "w = assets.atomic_write(pathlib.Path(sys.argv[1])); w.__enter__(); os._exit(0)"
    assert host_python(code, cache / "dead/file").wait() == 0
    assert files_in(cache) == ["data"]
    with assets.atomic_write(cache / "live/other"), Server({"model.bin": CONTENT}) as server:
        fetch(pin(f"{server.url}model.bin"))
    assert sorted(path.name for path in cache.glob("*/*")) == ["model.bin", "other"]


def test_threads_and_processes_share_one_download(cache):
    requests, all_started = [], threading.Event()

    def content():
        requests.append(1)
        all_started.wait(60)
        return CONTENT

    with Server({"model.bin": content}) as server, ThreadPoolExecutor(8) as pool:
        model = pin(f"{server.url}model.bin")
        code = "print(flush=True); assets.fetch(assets.Pin(*sys.argv[1:]))"
        others = [host_python(code, model.url, model.sha256, stdout=subprocess.PIPE) for _ in range(2)]
        paths = [pool.submit(fetch, model) for _ in range(8)]
        assert all(other.stdout.readline() for other in others)
        threading.Timer(0.2, all_started.set).start()
        assert all(path.result().read_bytes() == CONTENT for path in paths)
        assert [(other.communicate()[0], other.returncode) for other in others] == [(b"", 0)] * 2
    assert (len(requests), [path.name for path in cache.glob("*/*")]) == (1, ["model.bin"])


def npm_tarball():
    buffer, entry = io.BytesIO(), tarfile.TarInfo("package/dist/a.js")
    entry.size = len(CONTENT)
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        tar.addfile(entry, io.BytesIO(CONTENT))
    return buffer.getvalue()


def wheel():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("dist/a.js", CONTENT)
    return buffer.getvalue()


@pytest.mark.parametrize(("filename", "make"), [("a.tgz", npm_tarball), ("a.whl", wheel)])
def test_files_inside_archives(monkeypatch, filename, make):
    archive = make()
    with Server({filename: archive}) as server:
        monkeypatch.setitem(PINS, "a", pin(server.url + filename, archive))
        assert asset("a/dist/a.js").read_bytes() == CONTENT
    with pytest.raises(AssetError, match="has no file 'b.js'"):
        asset("a/b.js")
    with pytest.raises(AssetError, match="is outside"):
        asset(f"a/../{filename}")


def test_unknown_name_lists_the_known_ones():
    with pytest.raises(AssetError, match="no pin is named 'resnet'.*resnet18"):
        asset("resnet")
