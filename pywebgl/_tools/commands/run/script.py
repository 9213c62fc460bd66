"""One run of a script, from the page's boot to the exit status."""

from __future__ import annotations

import contextlib
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...browser.chromium import ChromiumTab
from ...browser.page import Page, PageError, methods
from ...downloads.assets import cache_dir
from ...errors import HostError
from ...sites.folders import folder_files
from ...sites.own_page import LiveFolder
from ...sites.site import Site
from .files import Files, page_path
from .terminal import Terminal

if TYPE_CHECKING:
    from playwright.sync_api import Browser

_RUNTIME = "pywebgl-runtime/"


@dataclass(frozen=True)
class Script:
    name: str  # as typed
    arguments: Sequence[str]
    python: Site
    torch: bool = False


def run_script(browser: Browser, script: Script) -> int:
    """Run `script` in a new page of `browser`, and return its exit status."""
    job = {
        "argv": [script.name, *script.arguments],
        "path": page_path(os.path.join(os.getcwd(), script.name)),
        "folder": page_path(os.getcwd()),
        # The browser is new each time, so downloaded models are kept on this machine's disk.
        "environment": {**os.environ, "PYWEBGL_CACHE": page_path(str(cache_dir()))},
        "torch": script.torch,
        "terminals": [os.isatty(number) for number in range(3)],
    }
    own = script.python | folder_files(Path(__file__).parent / "page")
    # With the current folder at the top of the site, the script's `fetch` finds its files.
    site = LiveFolder({_RUNTIME + name: content for name, content in own.items()}, Path.cwd())
    with contextlib.closing(Files()) as files:
        services = methods("files", files) | methods("terminal", terminal := Terminal())
        with (
            Page(partial(ChromiumTab, browser), site, f"{_RUNTIME}program.js", services) as page,
            _signals_passed_on(terminal, lambda status: page.settle({"value": status})),
        ):
            try:
                status: int = page.call("run", job)
            except PageError as error:
                raise HostError(f"run: {error}") from None
    return status if sys.platform == "win32" else status % 256


@contextlib.contextmanager
def _signals_passed_on(terminal: Terminal, end: Callable[[int], None]) -> Iterator[None]:
    """Ctrl+C goes to the script. It ends the run if the script has not begun, or has not taken the last."""

    def handle(number: int, _: Any) -> None:
        if number != signal.SIGINT or not terminal.interrupt():
            end(128 + number)

    before = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
