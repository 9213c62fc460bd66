"""One run of a script, from the page's boot to the exit status."""

from __future__ import annotations

import contextlib
import errno
import json
import os
import queue
import secrets
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import HostError
from ..own_page import LiveFolder
from ..server import Server
from ..site import Site, folder_files, python_files, read
from .files import Files, page_path
from .terminal import Terminal

if TYPE_CHECKING:
    from playwright.sync_api import Browser, Page

_RUNTIME = "pywebgl-runtime/"


@dataclass(frozen=True)
class Script:
    name: str  # as typed
    arguments: Sequence[str] = ()
    wheels: Sequence[Path] = ()


def run_script(browser: Browser, script: Script) -> int:
    """Run `script` in a new page of `browser`, and return its exit status."""
    ending: queue.SimpleQueue[int | str] = queue.SimpleQueue()  # a status, or what went wrong
    terminal = Terminal()
    runtime = python_files() | {f"extra/{wheel.name}": wheel for wheel in script.wheels}
    wheels = [name for key in ("wheels.json", "onnx-wheels.json") for name in json.loads(read(runtime[key]))]
    job = {
        "wheels": [*wheels, *(name for name in runtime if name.startswith("extra/"))],
        "argv": [script.name, *script.arguments],
        "path": page_path(os.path.join(os.getcwd(), script.name)),
        "folder": page_path(os.getcwd()),
        "environment": dict(os.environ),
        "terminals": [os.isatty(number) for number in range(3)],
    }
    page_files = folder_files(Path(__file__).parent / "page")
    site: Site = {
        **{_RUNTIME + name: content for name, content in (runtime | page_files).items()},
        f"{_RUNTIME}job.json": json.dumps(job).encode(),
        # A worker's relative addresses start from its own, so this puts `fetch` in the current folder.
        "pywebgl-worker.js": f'import "./{_RUNTIME}worker.js";'.encode(),
    }
    # The page can change the user's files, so its address must not be guessable by other pages.
    secret = f"{secrets.token_urlsafe()}/"
    with contextlib.closing(Files()) as files:
        services = {"files": files, "terminal": terminal, "ending": ending}
        endpoints = {f"{secret}{_RUNTIME}{name}": partial(_answer, one) for name, one in services.items()}
        with Server(LiveFolder(site, Path.cwd(), secret), 0, endpoints) as server:
            page = browser.new_page()
            page.on("crash", lambda _: ending.put("the page crashed, perhaps for lack of memory"))
            page.goto(f"{server.url}{secret}{_RUNTIME}index.html", wait_until="commit", timeout=0)
            with _signals_passed_on(terminal, ending.put):
                return _wait(page, ending)


def _answer(service: object, request: bytes) -> bytes:
    """Call a method. A request and its answer are each a line of JSON, then any raw bytes."""
    head, _, data = request.partition(b"\n")
    method, *arguments = json.loads(head)
    try:
        result = getattr(service, method)(*arguments, *[data] * bool(data))
    except OSError as error:
        return json.dumps({"code": errno.errorcode.get(error.errno or 0, "EIO")}).encode() + b"\n"
    if isinstance(result, bytes):
        return b"{}\n" + result
    return json.dumps({"value": result}).encode() + b"\n"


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


def _wait(page: Page, ending: queue.SimpleQueue[int | str]) -> int:
    from playwright.sync_api import Error

    while True:
        try:
            result = ending.get(timeout=0.5)
        except queue.Empty:
            try:
                page.context.cookies()  # Playwright delivers events only during a call
            except Error:
                ending.put("the browser closed")
            continue
        if isinstance(result, str):
            raise HostError(f"run: {result}")
        return result if sys.platform == "win32" else result % 256
