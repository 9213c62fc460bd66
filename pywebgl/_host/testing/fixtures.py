"""The host's fixtures. Registered late, so `playwright` and `browser` replace pytest-playwright's."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
from playwright.sync_api import Browser, Playwright

from .. import assets
from .browsers import BROWSERS
from .places import place_of


@pytest.fixture
def driver(request: pytest.FixtureRequest) -> str:
    """Where this test runs: `numpy`, `swiftshader`, `mesa` or `gpu`."""
    return place_of(request.node).driver


@pytest.fixture(scope="session")
def host() -> Callable[..., Any]:
    """`host(function, *args, **kwargs)` runs a module-level function in the host's Python."""
    return lambda function, /, *args, **kwargs: function(*args, **kwargs)


@pytest.fixture(scope="session")
def asset() -> Callable[[str], Path]:
    """`asset(name)` is the path of a pinned download, wherever the test runs."""
    return assets.asset


@pytest.fixture(scope="session")
def playwright(pytestconfig: pytest.Config) -> Playwright:
    return pytestconfig.stash[BROWSERS].playwright


@pytest.fixture
def browser(pytestconfig: pytest.Config, driver: str) -> Browser:
    """Chromium on this run's driver. A test that uses it, or `page`, runs once per driver."""
    return pytestconfig.stash[BROWSERS].browser(driver)
