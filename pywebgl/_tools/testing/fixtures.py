"""The host's fixtures. Registered late, so `playwright` replaces pytest-playwright's."""

from collections.abc import Callable
from typing import Any

import pytest
from playwright.sync_api import Playwright

from .browsers import BROWSERS
from .places import place_of


@pytest.fixture
def driver(request: pytest.FixtureRequest) -> str:
    """Where this test runs: `numpy`, `swiftshader`, `mesa`, `gpu`, `firefox` or `webkit`."""
    return place_of(request.node).driver


@pytest.fixture(scope="session")
def host() -> Callable[..., Any]:
    """`host(function, *args, **kwargs)` runs a module-level function in the host's Python."""
    return lambda function, /, *args, **kwargs: function(*args, **kwargs)


@pytest.fixture(scope="session")
def playwright(pytestconfig: pytest.Config) -> Playwright:
    """A thread can start Playwright only once, so a project that uses pytest-playwright shares ours."""
    return pytestconfig.stash[BROWSERS].playwright
