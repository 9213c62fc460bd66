"""A real pytest session in the page, which runs one test whenever the host asks."""

import contextlib
import functools
import inspect
import io
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest
from _pytest.config import _prepareconfig
from _pytest.runner import call_and_report, collect_one_node

from . import common, fixtures

_ARGUMENTS = """
    -o addopts= -o required_plugins= --capture=no --color=no
    -p no:cacheprovider -p no:faulthandler -p no:junitxml -p no:pywebgl.pytest_plugin
"""


class PageSession:
    def __init__(
        self, driver: str, arguments: list[str], markers: list[str], options: dict[str, Any]
    ) -> None:
        self._host_options = options
        # Each node is collected once, because a conftest.py's fixtures belong to its folder's node.
        self._collect = functools.cache(collect_one_node)
        self._awaited_error: BaseException | None = None
        # The host prints the reports, so this session's reporter is given a stream that nobody reads.
        with contextlib.redirect_stdout(io.StringIO()):
            self._config = _prepareconfig([*_ARGUMENTS.split(), *arguments], [common, fixtures, self])
            self._config.stash[fixtures.DRIVER] = driver
            vars(self._config.option).update(self._host_options)
            for marker in markers:
                self._config.addinivalue_line("markers", marker)
            self._config._do_configure()
            self._session = pytest.Session.from_config(self._config)
            self._config.hook.pytest_sessionstart(session=self._session)
        self._root = pytest.Dir.from_parent(self._session, path=self._config.rootpath)

    @pytest.hookimpl(tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> None:
        """The project's own options take the host's values, while pytest's stay as this session has them."""
        for name in vars(early_config.known_args_namespace):
            self._host_options.pop(name, None)

    async def run(self, path: str, function: str, name: str, case: list[int]) -> dict[str, Any]:
        """Run one case, and return its setup, call and teardown reports with what it printed."""
        with contextlib.redirect_stdout(io.StringIO()) as output, contextlib.redirect_stderr(output):
            item = self._find(path, function, name, *case)
            reports = [item] if isinstance(item, pytest.CollectReport) else await self._run_item(item)
        return {"reports": [report._to_json() for report in reports], "output": output.getvalue()}

    def _find(self, path: str, function: str, name: str, index: int, count: int) -> Any:
        """The item, or the report that says why its file could not be collected."""
        node: Any = self._root
        for part in Path(path).parts:
            report = self._collect(node)
            if not report.passed:
                return report
            node = next((child for child in report.result if child.name == part), None)
            if node is None:
                return pytest.CollectReport(function, "failed", f"{path} is not under page_paths", [])
        if not (report := self._collect(node)).passed:
            return report
        cases = [item for item in self._items(node) if item.nodeid.partition("[")[0] == function]
        # Ids can differ between the two Pythons, so the position decides when no id matches.
        found = [item for item in cases if item.name == name]
        found += [item for item in cases if item.stash[common.CASE] == (index, count)]
        if found:
            return found[0]
        message = f"{function} has {count} cases on the host and {len(cases)} in the page"
        return pytest.CollectReport(function, "failed", message, [])

    def _items(self, node: Any) -> list[pytest.Item]:
        if isinstance(node, pytest.Item):
            return [node]
        return [item for child in self._collect(node).result for item in self._items(child)]

    async def _run_item(self, item: Any) -> list[pytest.TestReport]:
        # Wider fixtures stay up until a test from elsewhere arrives.
        self._session._setupstate.teardown_exact(item)
        if not item._request:
            item._initrequest()
        with _protocol_wrappers(item):
            reports = [call_and_report(item, "setup", log=False)]
            if reports[0].passed:
                if inspect.iscoroutinefunction(item.obj):
                    await self._await_body(item)
                reports.append(call_and_report(item, "call", log=False))
            reports.append(call_and_report(item, "teardown", log=False, nextitem=item.parent))
        item._request, item.funcargs = False, None
        return reports

    async def _await_body(self, item: pytest.Function) -> None:
        """Hooks cannot await, so the body runs first and `pytest_pyfunc_call` replays its outcome."""
        capture: Any = self._config.pluginmanager.getplugin("capturemanager")
        capture.activate_fixture()
        try:
            await item.obj(**{name: item.funcargs[name] for name in item._fixtureinfo.argnames})
        except BaseException as error:
            self._awaited_error = error
        finally:
            capture.deactivate_fixture()

    @pytest.hookimpl(tryfirst=True)
    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> bool | None:
        if not inspect.iscoroutinefunction(pyfuncitem.obj):
            return None
        if self._awaited_error is not None:
            try:
                raise self._awaited_error
            finally:
                self._awaited_error = None
        return True

    @pytest.hookimpl(wrapper=True)
    def pytest_pycollect_makeitem(self) -> Generator[None, Any, Any]:
        collected = yield
        common.number_cases(collected)
        return collected


@contextlib.contextmanager
def _protocol_wrappers(item: pytest.Item) -> Iterator[None]:
    """What plugins put around a test, such as warning filters and assertion diffs. Hooks cannot await."""
    arguments = {"item": item, "nextitem": None}
    with contextlib.ExitStack() as stack:
        for hook in reversed(item.ihook.pytest_runtest_protocol.get_hookimpls()):
            if hook.wrapper:
                wrapper: Any = hook.function
                stack.enter_context(contextlib.contextmanager(wrapper)(*map(arguments.get, hook.argnames)))
        yield
