"""The page's versions of the fixtures that `testing/fixtures.py` describes."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from .link import request

DRIVER = pytest.StashKey[str]()


@pytest.fixture(scope="session")
def driver(pytestconfig: pytest.Config) -> str:
    return pytestconfig.stash[DRIVER]


@pytest.fixture(scope="session")
def host() -> Callable[..., Any]:
    return lambda function, /, *args, **kwargs: request("call", function, args, kwargs)


@pytest.fixture(scope="session")
def asset() -> Callable[[str], Path]:
    @functools.cache
    def copy_in(name: str) -> Path:
        filename, data = request("read_asset", name)
        path = Path("/assets", name, filename)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        return path

    return copy_in
