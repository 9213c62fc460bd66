"""The page's versions of the fixtures that `testing/fixtures.py` describes."""

from collections.abc import Callable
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
