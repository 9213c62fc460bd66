"""The server and `python serve.py`."""

import contextlib
import http.client
import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path
from urllib.request import urlopen

import pytest

from pywebgl._host.server import Server
from pywebgl._host.site import demo_site, folder_files, read

ROOT = Path(__file__).parents[2]


@pytest.fixture
def server(tmp_path):
    site = tmp_path / "site"
    site.mkdir()
    for name in ("index.html", "app.mjs", "a b.wasm", ".env", "../secret.txt"):
        (site / name).write_text(name)
    (site / "link.txt").symlink_to(tmp_path / "secret.txt")
    (site / "up").symlink_to(tmp_path)
    with Server(folder_files(site)) as server:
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


OUTSIDE = r"/../secret.txt /%2e%2e/secret.txt /..%2fsecret.txt /..\secret.txt /{folder}/secret.txt"


@pytest.mark.parametrize("path", [*OUTSIDE.split(), "/link.txt", "/up/secret.txt", "/.env", "/%00"])
def test_nothing_outside_the_site_is_served(server, tmp_path, path):
    assert get(server, path.format(folder=tmp_path))[0] == 404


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
        assert urlopen(url).read() == (ROOT / "pywebgl/_host/demo/index.html").read_bytes()
        assert json.load(urlopen(f"{url}models/labels.json"))[967] == "espresso"
    assert process.returncode == 0


def test_first_start_without_a_network_says_so(tmp_path):
    with serve_offline(tmp_path, PYWEBGL_CACHE=str(tmp_path)) as process:
        output = process.communicate()[0]
    assert process.returncode == 1
    assert "could not download https://" in output and "Traceback" not in output


def test_taken_port_is_explained(tmp_path, server):
    demo_site()
    with serve_offline(tmp_path, "--port", str(server.server_port)) as process:
        assert f"cannot listen on port {server.server_port}" in process.communicate()[0]
    assert process.returncode == 1
