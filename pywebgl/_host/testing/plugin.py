"""The host's half of the plugin: options, one item per place, and reports relayed from the page."""

import asyncio
import inspect
import time
from collections import defaultdict
from collections.abc import Generator
from typing import Any

import pytest

from .. import assets
from ..chromium import DRIVERS, DriverError, present_drivers
from . import fixtures
from .browsers import BROWSERS, Browsers
from .page import common
from .places import PAGE_JOB, PROFILES, place_of, spread
from .runner import PageError

_NOTE = pytest.StashKey[str]()
_PLACES = ("numpy", *DRIVERS)


def pytest_addoption(parser: pytest.Parser) -> None:
    common.pytest_addoption(parser)
    add = parser.getgroup("pywebgl", "tests in the browser").addoption
    add("--driver", action="append", choices=_PLACES, help="where to run; repeatable (default: all present)")
    add("--profile", choices=PROFILES, default="native", help="device limits for browser tests")
    add("--quick", action="store_true", help="NumPy and one driver, without the added small-device runs")


def pytest_configure(config: pytest.Config) -> None:
    common.pytest_configure(config)
    config.stash[BROWSERS] = Browsers(config)
    config.add_cleanup(config.stash[BROWSERS].close)
    config.pluginmanager.register(fixtures)
    config.stash[_NOTE] = ""
    if not config.option.driver:
        present = present_drivers()
        if "gpu" not in present:
            config.stash[_NOTE] = " (no GPU on this machine: software drivers only)"
        config.option.driver = ["numpy", *(present[-1:] if config.option.quick else present)]
    config.option.driver = [name for name in _PLACES if name in config.option.driver]


@pytest.hookimpl(wrapper=True)
def pytest_pycollect_makeitem() -> Generator[None, Any, Any]:
    collected = yield
    cases = common.number_cases(collected)
    return [item for case in cases for item in spread(case)] if cases else collected


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    # Host tests go first: once Playwright has started, it owns this thread's event loop.
    items.sort(
        key=lambda item: (_PLACES.index(place_of(item).driver), PAGE_JOB in item.stash, place_of(item))
    )


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> bool | None:
    if not inspect.iscoroutinefunction(pyfuncitem.obj):
        return None
    asyncio.run(
        pyfuncitem.obj(**{name: pyfuncitem.funcargs[name] for name in pyfuncitem._fixtureinfo.argnames})
    )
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
    except (DriverError, PageError, assets.AssetError) as error:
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
    console = runner.console() if any(report.failed for report in reports) else ""
    for title, text in (("Captured stdout call", result["output"]), ("Browser console", console)):
        for report in reports if text else ():
            report.sections.append((title, text))
    if item.config.option.capture == "no":
        print(result["output"], end="")
    return reports


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter, config: pytest.Config) -> None:
    seconds: dict[str, float] = defaultdict(float)
    for reports in terminalreporter.stats.values():
        for report in reports:
            if isinstance(report, pytest.TestReport):
                seconds[report.fspath] += report.duration
    if len(seconds) > 1:
        terminalreporter.section("seconds per file")
        for path in sorted(seconds, key=seconds.__getitem__, reverse=True):
            terminalreporter.line(f"{seconds[path]:7.1f}  {path}")
    terminalreporter.line(f"drivers: {', '.join(config.option.driver)}{config.stash[_NOTE]}")
