"""The `asset` fixture: pinned downloads, on the host and in the page."""

import functools
import sys
from pathlib import Path

import pytest


def fetch(name):
    from pywebgl._tools.downloads import assets

    return assets.asset(name)


def read(name):
    path = fetch(name)
    return path.name, path.read_bytes()


@pytest.fixture(scope="session")
def asset(host):
    """`asset(name)` is the path of a pinned download, wherever the test runs."""

    @functools.cache
    def copy_in(name):
        filename, data = host(read, name)
        path = Path("/assets", name, filename)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        return path

    return copy_in if sys.platform == "emscripten" else fetch
