"""One browser with a tab for each contender."""

import argparse
import io
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from functools import cache, partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from playwright.sync_api import Browser, Playwright

from pywebgl._tools.browser import chromium
from pywebgl._tools.browser.page import Page, PageError
from pywebgl._tools.downloads.assets import asset
from pywebgl._tools.sites import server, site
from pywebgl._tools.sites.folders import folder_files

from .contenders import PYWEBGL, Contender
from .job import Job
from .results import Kernel, Result

ROOT = Path(__file__).parent.parent
PAGE_FILES = folder_files(ROOT / "benchmarks/page")

_JAX_FILES = ("index.js", "rolldown-runtime-D7D4PA-g.js", "backend-CnjgxpXq.js", "webgl-d1MbwhuX.js")
_ORT_WASM_FILES = ("ort.wasm.min.js", "ort-wasm-simd-threaded.mjs", "ort-wasm-simd-threaded.wasm")
_LIBRARIES = {
    "bare": [],
    "tfjs": ["tfjs/dist/tf.min.js"],
    "ort": ["onnxruntime-web/dist/ort.all.min.js"],
    "ort-wasm": [f"onnxruntime-web/dist/{name}" for name in _ORT_WASM_FILES],
    "jax": [f"jax-js/dist/{name}" for name in _JAX_FILES],
}


def other_checkout(text: str) -> Path:
    """The value of `--checkout`."""
    if not Path(text, "pywebgl/__init__.py").is_file():
        raise argparse.ArgumentTypeError(f"{text} has no pywebgl package in it")
    return Path(text)


@cache
def library_files(module: str, checkout: Path | None = None) -> site.Site:
    """Fetched when first needed, so a run without a peer does not download it.

    The package in another `checkout` goes into the page's working folder, where it is found first.
    """
    if module != "python":
        return {name: asset(name) for name in _LIBRARIES[module]}
    sources = io.BytesIO()
    with zipfile.ZipFile(sources, "w") as archive:
        for path in (ROOT / "benchmarks").rglob("*.py"):
            archive.write(path, path.relative_to(ROOT))
        for path in [*(ROOT / "examples").glob("*.py"), site.DEMO / "python/resnet.py"]:
            archive.write(path, path.name)
        for path in (checkout / "pywebgl").rglob("*") if checkout else ():
            if not {"__pycache__", "_tools"} & set(path.relative_to(checkout).parts):
                archive.write(path, path.relative_to(checkout))
    return site.python_files(precompile=True) | {"sources.zip": sources.getvalue()}


@contextmanager
def isolated_pages() -> Iterator[None]:
    """WebAssembly gets threads only from a server that sends these headers."""
    end_headers = server._Handler.end_headers

    def with_isolation(handler: Any) -> None:
        handler.send_header("Cross-Origin-Opener-Policy", "same-origin")
        handler.send_header("Cross-Origin-Embedder-Policy", "require-corp")
        end_headers(handler)

    with patch.object(server._Handler, "end_headers", with_isolation):
        yield


def open_page(browser: Browser, files: site.Site, program: str, **services: Callable[..., Any]) -> Page:
    """On the main thread, which every peer supports."""
    return Page(partial(chromium.ChromiumTab, browser), files, program, services, thread="main")


class Stage:
    """Pyodide's tab lasts, because it is slow to boot. A peer gets a new tab for each job."""

    def __init__(self, browser: Browser, tabs: ExitStack, checkout: Path | None) -> None:
        self.browser, self._tabs, self._checkout = browser, tabs, checkout
        self._files: site.Site = dict(PAGE_FILES)
        self._posted: list[bytes] = []
        self._python_tabs: dict[str, Page] = {}
        self.import_times: dict[str, float] = {}  # ms, by module, in pywebgl's tab

    @contextmanager
    def enter(self, contender: Contender, job: Job) -> Iterator["Entrant"]:
        """`contender` with `job`'s arrays in its memory, and nothing yet on the device."""
        files = job.files(contender)
        if files is None:
            yield Entrant(Result(contender, "n/a"), job, None, self._posted)
            return
        self._files.update(library_files(contender.library or contender.module, self._checkout) | files)
        with isolated_pages() if contender.threaded else nullcontext():
            tab = self._python_tabs.pop(contender.name, None) or self._open(contender)
            entrant = Entrant(Result(contender), job, tab, self._posted)
            entrant.ask("load")
            yield entrant
        if contender.module == "python" and entrant.result.status != "fails":
            tab.call("release")
            self._python_tabs[contender.name] = tab
        else:
            tab.close()

    def _open(self, contender: Contender) -> Page:
        tab = open_page(self.browser, self._files, "main.js", output=self._posted.append)
        self._tabs.enter_context(tab)
        tab.call("open", contender.module, dict(contender.settings))
        if contender is PYWEBGL:
            self.import_times = tab.call("importTimes")
        return tab


class Entrant:
    """One contender on one job. Once it has failed or been wrong, it does nothing more."""

    def __init__(self, result: Result, job: Job, tab: Page | None, posted: list[bytes]) -> None:
        self.result = result
        self._job, self._tab, self._posted = job, tab, posted

    def ask(self, method: str, *arguments: object) -> Any:
        """Call a function of page/main.js."""
        if self._tab is None or self.result.status != "ok":
            return None
        try:
            return self._tab.call(method, *arguments)
        except PageError as error:
            message = str(error).strip()
            self.result.status = "n/a" if "Unsupported: " in message else "fails"
            self.result.reason = message
            return None

    def start(self) -> None:
        """Put the weights on the device, make the first call and check it."""
        self.result.first = self.ask("start")
        self.check()

    def turn(self, budget: float) -> list[float]:
        """The times of one call, and of more for as long as `budget` ms last."""
        return self.ask("turn", budget) or []

    def check(self) -> None:
        """Compare the latest call's outputs with the reference."""
        self._posted.clear()
        if calls := self.ask("postOutputs"):
            outputs = [np.frombuffer(body, np.float64) for body in self._posted]
            if reason := self._job.mismatch(self.result.contender, outputs, calls):
                self.result.status, self.result.reason = "wrong", reason
        self.result.counters = self.ask("counters") or {}

    def profile(self) -> None:
        """Time pywebgl's kernels one by one, and the driver's ceiling."""
        if found := self.ask("profile"):
            self.result.kernels = [Kernel(*kernel) for kernel in found["kernels"]]
            self.result.ceiling = found["ceiling"]


@contextmanager
def open_stage(playwright: Playwright, driver: str, checkout: Path | None = None) -> Iterator[Stage]:
    """A new browser on `driver`, with an empty profile."""
    with chromium.launch(playwright, driver) as browser, ExitStack() as tabs:
        yield Stage(browser, tabs, checkout)
