"""A pytest plugin that runs the suite's numerical tests on native GL, and the command that loads it.

It stands in for the browser plugin and for conftest.py, which need Playwright.
"""

import asyncio
import inspect
import itertools
import pickle
import subprocess
import sys
from collections.abc import Callable, Generator, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

import pytest

import pywebgl as pw

from . import plans
from .gl import Context

_ROOT = Path(__file__).parents[2]
_PATHS = "arrays linalg nn optim transforms test_fft.py test_own_kernels.py test_random.py"
_KERNEL_TESTS = "depthwise gpu_plans kernels long_* selection wide_* window_kernels"
_BROWSER_MODULES = ("js", "pyodide", "pyodide_js")
_NEED_A_BROWSER = (
    "test_rebuilding.py::",  # loses the context
    "::test_a_compile_error_names_the_line_and_loses_nothing",  # reads ANGLE's messages
)


def run(device: int, plan: str, answers: Path | None, arguments: Sequence[str]) -> bool:
    """Whether they passed, in a process of their own. Paths among `arguments` replace the usual ones."""
    paths = [f"tests/{path}" for path in _PATHS.split()]
    paths += [f"tests/backends/test_{name}.py" for name in _KERNEL_TESTS.split()]
    command = [
        *(sys.executable, "-m", "pytest", "-q", "-rfEs", "--tb=short", "--noconftest", "-p", __name__),
        *("--disable-plugin-autoload", "-p", "no:cacheprovider", "-o", "addopts="),
        *("-o", f"testpaths={' '.join(paths)}", "-W", "ignore::pytest.PytestWarning"),
        *(f"--native-device={device}", f"--native-plan={plan}"),
        *([f"--native-answers={answers.resolve()}"] if answers else []),
    ]
    return subprocess.run([*command, *arguments], cwd=_ROOT).returncode == 0


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--native-device", type=int, default=0)
    parser.addoption("--native-plan", default=plans.DEFAULT)
    parser.addoption("--native-answers", type=Path)


def pytest_configure(config: pytest.Config) -> None:
    backend = plans.open_backend(Context(config.option.native_device), config.option.native_plan)
    backend.device.pool.poisoned = True  # so that a kernel which reads what it never wrote gives NaN
    config.add_cleanup(plans.using(backend).close)
    try:
        from hypothesis import HealthCheck, settings
    except ModuleNotFoundError:
        return
    settings.register_profile("native", settings.get_profile("ci"), suppress_health_check=list(HealthCheck))
    settings.load_profile("native")


def _skip_if_missing(error: BaseException | None) -> None:
    """A library that this machine lacks is no wrong result. The summary names it."""
    while error is not None and not isinstance(error, ModuleNotFoundError):
        error = error.__cause__
    if error is not None and (name := (error.name or "").partition(".")[0]) not in ("", "pywebgl"):
        pytest.skip(f"needs {'a browser' if name in _BROWSER_MODULES else name}", allow_module_level=True)


class _Module(pytest.Module):
    def _getobj(self) -> Any:
        try:
            return super()._getobj()
        except self.CollectError as error:
            _skip_if_missing(error)
            raise


def pytest_pycollect_makemodule(module_path: Path, parent: pytest.Collector) -> pytest.Module:
    return _Module.from_parent(parent, path=module_path)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    def is_wanted(item: pytest.Item) -> bool:
        marks = {mark.name for mark in item.iter_markers()}
        in_a_page = marks & {"backends", "browser"} and not marks & {"slow", "models"}
        return bool(in_a_page) and not any(part in item.nodeid for part in _NEED_A_BROWSER)

    config.hook.pytest_deselected(items=[item for item in items if not is_wanted(item)])
    items[:] = filter(is_wanted, items)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item: pytest.Item) -> Generator[None, None, None]:
    try:
        return (yield)
    except ModuleNotFoundError as error:
        _skip_if_missing(error)
        raise


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> bool:
    before = pw.stats()["draws"]
    try:
        result = pyfuncitem.obj(
            **{name: pyfuncitem.funcargs[name] for name in pyfuncitem._fixtureinfo.argnames}
        )
        if inspect.iscoroutine(result):
            asyncio.run(result)
    except ModuleNotFoundError as error:
        _skip_if_missing(error)
        raise
    assert pw.stats()["draws"] > before or pyfuncitem.get_closest_marker("no_draws"), "GL drew nothing"
    return True


def pytest_sessionfinish(session: pytest.Session) -> None:
    """A run that skips everything has shown nothing."""
    passed = session.config.pluginmanager.get_plugin("terminalreporter").stats.get("passed")
    if not (session.exitstatus or passed or session.config.option.collectonly):
        session.exitstatus = pytest.ExitCode.NO_TESTS_COLLECTED


@pytest.fixture(scope="session")
def driver() -> str:
    return "native"


@pytest.fixture(scope="session")
def asset() -> Callable[[str], Any]:
    return lambda name: pytest.skip("needs a download")


@pytest.fixture
def host(request: pytest.FixtureRequest) -> Callable[..., Any]:
    """Calls a function on the NumPy backend, and keeps its answer for a machine that lacks its libraries."""
    folder, calls = request.config.option.native_answers, itertools.count()

    def call(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        name = sha256(f"{request.node.nodeid} {next(calls)} {function.__name__}".encode()).hexdigest()
        try:
            with plans.on_numpy():
                answer = function(*args, **kwargs)
        except ModuleNotFoundError:
            if folder and (folder / name).exists():
                return pickle.loads((folder / name).read_bytes())
            raise
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(pickle.dumps(answer))
        return answer

    return call
