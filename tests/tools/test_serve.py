"""The server and `python serve.py`."""

import contextlib
import http.client
import json
import os
import re
import socket
import subprocess
import sys
import tracemalloc
import types
from pathlib import Path
from urllib.request import urlopen

import pytest

from pywebgl._tools.commands import serve
from pywebgl._tools.sites.export import export
from pywebgl._tools.sites.folders import folder_files
from pywebgl._tools.sites.own_page import LiveFolder
from pywebgl._tools.sites.server import Server
from pywebgl._tools.sites.site import demo_site, read

ROOT = Path(__file__).parents[2]


@pytest.fixture(params=["listed", "live"])
def server(request, tmp_path):
    site = tmp_path / "site"
    site.mkdir()
    for name in ("index.html", "app.mjs", "a b.wasm", ".env", "../secret.txt"):
        (site / name).write_text(name)
    (site / "link.txt").symlink_to(tmp_path / "secret.txt")
    (site / "up").symlink_to(tmp_path)
    (site / ".git").mkdir()
    (site / ".git/config").write_text("secret")
    (site / "parts").mkdir()
    (site / "parts/a.js").write_text("a")
    links = {"notes.txt": ".env", "repo": ".git", "chain.txt": "notes.txt", "loop": "loop", "broken": "none"}
    for name, target in (links | {"alias": "parts", "b.js": "parts/a.js", "parts/top": ".."}).items():
        (site / name).symlink_to(target)
    with Server(folder_files(site) if request.param == "listed" else LiveFolder({}, site)) as server:
        yield server


def get(server, path, **headers):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", server.server_port)) as connection:
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        return response.status, response.headers["Content-Type"], response.read()


def test_files_are_served_with_their_types_on_loopback(server):
    assert server.server_address[0] == "127.0.0.1"
    assert get(server, "/?x=1") == (200, "text/html", b"index.html")
    assert get(server, "/a%20b.wasm") == (200, "application/wasm", b"a b.wasm")
    assert get(server, "/app.mjs")[1].endswith("/javascript")


FORBIDDEN = r"""
    /../secret.txt /%2e%2e/secret.txt /..%2fsecret.txt /..\secret.txt /{folder}/secret.txt /link.txt
    /up/secret.txt /.env /.git/config /notes.txt /chain.txt /repo/config /parts/top/.env /loop /broken /%00
    /%2f{folder}/site/index.html /%2f{folder}/site/ /parts//a.js /parts/../index.html /parts
"""


def test_nothing_hidden_or_outside_the_site_is_served(server, tmp_path):
    assert [path for path in FORBIDDEN.split() if get(server, path.format(folder=tmp_path))[0] != 404] == []


def test_links_to_public_files_and_folders_are_followed(server):
    assert get(server, "/b.js")[2] == get(server, "/alias/a.js")[2] == b"a"


@pytest.mark.parametrize("stored", ["file", "bytes"])
def test_ranges(tmp_path, stored):
    whole = b"0123456789"
    (tmp_path / "a").write_bytes(whole)
    with (
        Server({"a": tmp_path / "a" if stored == "file" else whole, "empty": b""}) as server,
        contextlib.closing(http.client.HTTPConnection("127.0.0.1", server.server_port)) as connection,
    ):

        def ask(wanted, path="/a", method="GET", **more):  # on one connection, where a stray byte would show
            connection.request(method, path, headers={"Range": wanted, **more})
            response = connection.getresponse()
            return response.status, response.headers["Content-Range"], response.read()

        assert ask("bytes=2-4") == (206, "bytes 2-4/10", b"234")
        assert ask("bytes=0-0") == (206, "bytes 0-0/10", b"0")
        assert ask("bytes=7-") == ask("bytes=7-99") == ask("bytes=-3") == (206, "bytes 7-9/10", b"789")
        assert ask("bytes=-99") == (206, "bytes 0-9/10", whole)
        assert ask("bytes=10-") == ask("bytes=-0") == (416, "bytes */10", b"")
        assert ask("bytes=0-", "/empty") == (416, "bytes */0", b"")
        assert ask("", "/empty") == ask("", method="HEAD") == (200, None, b"")
        for ignored in ("bytes=4-2", "bytes=-", "bytes=0-1,4-5", "lines=1-2", "bytes=" + "9" * 5000 + "-"):
            assert ask(ignored) == (200, None, whole)
        assert ask("bytes=2-4", **{"If-Range": '"old"'}) == (200, None, whole)


def test_large_files_are_served_and_built_in_pieces(tmp_path):
    size = 32 << 20
    with (tmp_path / "model").open("wb") as file:
        file.truncate(size)
    tracemalloc.start()
    try:
        with Server({"model": tmp_path / "model"}) as server, urlopen(f"{server.url}model") as response:
            assert sum(map(len, iter(lambda: response.read(1 << 16), b""))) == size
        assert export({"model": tmp_path / "model"}, tmp_path / "site") == size
        assert tracemalloc.get_traced_memory()[1] < size / 8
    finally:
        tracemalloc.stop()


def test_windows_is_not_asked_to_share_a_port(monkeypatch):
    stand_in = socket.SO_KEEPALIVE  # an option that every system has
    monkeypatch.setattr(socket, "SO_EXCLUSIVEADDRUSE", stand_in, raising=False)
    monkeypatch.setattr("pywebgl._tools.sites.server.sys", types.SimpleNamespace(platform="win32"))
    with Server({}) as server:
        assert not server.socket.getsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR)
        assert server.socket.getsockopt(socket.SOL_SOCKET, stand_in)


def test_another_port_is_taken_when_the_usual_one_is_busy(monkeypatch):
    with Server({}) as first:
        monkeypatch.setattr(serve, "_USUAL_PORT", first.server_port)
        with serve._listen({}, None) as second:
            assert second.server_port != first.server_port


def test_other_host_names_are_refused(server):
    assert get(server, "/", Host="other.invalid")[0] == 403
    assert get(server, "/", Host=f"localhost:{server.server_port}")[0] == 200


@contextlib.contextmanager
def serve_offline(folder, *arguments, **variables):
    """serve.py on a Python without site-packages, whose every download goes to a dead local port."""
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        offline = {"https_proxy": f"http://127.0.0.1:{dead.getsockname()[1]}", "no_proxy": ""}
        command = [sys.executable, "-S", ROOT / "serve.py", *arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        with subprocess.Popen(command, cwd=folder, env=os.environ | offline | variables, **pipes) as process:
            try:
                yield process
            finally:
                process.terminate()


def test_second_start_needs_no_network_and_no_numpy(tmp_path):
    read(demo_site()["models/labels.json"])  # what a first visit fetches
    with serve_offline(tmp_path, "--port", "0") as process:
        url = re.search(r"http://127\.0\.0\.1:\d+/", process.stdout.readline())[0]
        assert urlopen(f"{url}pywebgl-offline.json").read() == b"null"
        assert urlopen(url).read() == (ROOT / "web/index.html").read_bytes()
        assert json.load(urlopen(f"{url}models/labels.json"))[967] == "espresso"
    assert process.returncode == 0


def test_first_start_without_a_network_says_so(tmp_path):
    with serve_offline(tmp_path, PYWEBGL_CACHE=str(tmp_path)) as process:
        output = process.communicate()[0]
    assert process.returncode == 1
    assert "could not download https://" in output and "Traceback" not in output


def test_taken_port_is_explained(tmp_path):
    demo_site()
    with Server({}) as server, serve_offline(tmp_path, "--port", str(server.server_port)) as process:
        assert f"cannot listen on port {server.server_port}" in process.communicate()[0]
    assert process.returncode == 1
