"""The host's half of the plugin: options, one item per place, and reports relayed from the page."""

import asyncio
import inspect
import time
from collections.abc import Generator
from typing import Any

import pytest

from ..browser.chromium import DRIVERS, DriverError, present_drivers
from ..browser.page import PageError
from ..downloads import assets
from . import fixtures
from .browsers import BROWSERS, STOCK_BROWSERS, Browsers
from .page import common
from .places import PAGE_JOB, PROFILES, is_placed, place_of, spread, wants_a_page

_PLACES = ("numpy", *DRIVERS, *STOCK_BROWSERS)
_ADVICE = "Use it through the `host` fixture, or list a wheel for Pyodide in page_paths"
_MARKERS = (
    "backends: run in the host's Python (id `numpy`) and in the browser on each driver",
    "browser: run in the browser on each driver",
    "main_thread: run Python on the page's main thread, not in a worker",
    "small_device: run on the small-device profile as well",
    "page_timeout(seconds): how long the browser may take over this test",
)


def pytest_addoption(parser: pytest.Parser) -> None:
    common.pytest_addoption(parser)
    add = parser.getgroup("pywebgl", "tests in the browser").addoption
    add(
        "--driver",
        action="append",
        choices=_PLACES,
        help="where to run; repeatable (default: all present but firefox and webkit)",
    )
    add("--profile", choices=PROFILES, default="native", help="the device to imitate in browser tests")


def pytest_configure(config: pytest.Config) -> None:
    for marker in _MARKERS:
        config.addinivalue_line("markers", marker)
    config.stash[BROWSERS] = Browsers(config)
    config.add_cleanup(config.stash[BROWSERS].close)
    config.pluginmanager.register(fixtures)
    chosen = config.option.driver or ["numpy", *present_drivers()]
    config.option.driver = [name for name in _PLACES if name in chosen]


@pytest.hookimpl(wrapper=True)
def pytest_pycollect_makeitem() -> Generator[None, Any, Any]:
    collected = yield
    cases = common.number_cases(collected)
    return [item for case in cases for item in spread(case)] if cases else collected


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for item in items:
        # Such a test would pass on the host alone, and nobody would know.
        if wants_a_page(item) and not is_placed(item):
            raise pytest.UsageError(
                f"{item.nodeid} cannot run in a browser: only plain test functions and methods do, "
                "marked in their own file, and not unittest cases or doctests"
            )
    # Host tests go first: once Playwright has started, it owns this thread's event loop.
    items.sort(
        key=lambda item: (_PLACES.index(place_of(item).driver), PAGE_JOB in item.stash, place_of(item))
    )


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> bool | None:
    return run_if_async(pyfuncitem) if wants_a_page(pyfuncitem) else None


def run_if_async(item: pytest.Function) -> bool | None:
    if not inspect.iscoroutinefunction(item.obj):
        return None
    asyncio.run(item.obj(**{name: item.funcargs[name] for name in item._fixtureinfo.argnames}))
    return True


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item, nextitem: pytest.Item | None) -> bool | None:
    if PAGE_JOB not in item.stash:
        return None
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    for report in _run_in_page(item):
        item.ihook.pytest_runtest_logreport(report=report)
    item.session._setupstate.teardown_exact(nextitem)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True


def _run_in_page(item: pytest.Item) -> list[pytest.TestReport]:
    browsers = item.config.stash[BROWSERS]
    marker = item.get_closest_marker("page_timeout")
    timeout = marker.args[0] if marker else item.config.getini("page_timeout")
    own: dict[str, Any] = {
        "nodeid": item.nodeid,
        "location": item.location,
        "keywords": dict.fromkeys(item.keywords, 1),
    }

    def failure(error: Exception) -> list[pytest.TestReport]:
        return [
            pytest.TestReport(**own, when="call", outcome="failed", longrepr=str(error)),
            pytest.TestReport(**own, when="teardown", outcome="passed", longrepr=None),
        ]

    try:
        runner = browsers.runner(place_of(item))
    except (DriverError, PageError, assets.AssetError, pytest.UsageError) as error:
        item.session.shouldfail = f"no page boots on {place_of(item).driver}"
        return failure(error)
    started = time.perf_counter()
    try:
        result = runner.run(item.stash[PAGE_JOB], timeout)
    except PageError as error:
        browsers.restart()
        return failure(error)

    # A file that the page could not collect gives one report, without a phase.
    reports = [pytest.TestReport._from_json({"when": "setup"} | data | own) for data in result["reports"]]
    for report in reports:
        report.duration = 0
        if isinstance(report.longrepr, list):  # a skip's place and reason, which JSON made a list
            report.longrepr = (str(item.path), *report.longrepr[1:])
    reports[len(reports) // 2].duration = time.perf_counter() - started
    console, errors = runner.console(), "".join(report.longreprtext for report in reports if report.failed)
    missing = [why for name, why in runner.unavailable.items() if f"No module named '{name}'" in errors]
    sections = {
        "Captured stdout call": result["output"],
        "Browser console": console if errors else "",
        "Not copied into the page": "".join(f"{why}. {_ADVICE}\n" for why in missing),
    }
    for title, text in sections.items():
        for report in reports if text else ():
            report.sections.append((title, text))
    if item.config.option.capture == "no":
        print(result["output"], end="")
    return reports


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter, config: pytest.Config) -> None:
    drivers = config.option.driver
    terminalreporter.line(f"drivers: {', '.join(drivers)}{'' if 'gpu' in drivers else ' (no real GPU)'}")
