"""One booted page that runs tests on request."""

import contextlib
import json
import queue
import secrets
import time
from pathlib import Path
from typing import Any

import pytest
from playwright.sync_api import Browser, Error

from ..server import Server
from ..site import folder_files, runtime_files
from .places import Place
from .services import Services

_BOOT_SECONDS = 300


class PageError(RuntimeError):
    """The page hung, crashed or could not boot."""


class Runner:
    def __init__(self, config: pytest.Config, browser: Browser, place: Place) -> None:
        self.place = place
        self._jobs: queue.Queue[bytes] = queue.Queue()
        self._results: queue.Queue[dict[str, Any]] = queue.Queue()
        self._console: list[str] = []

        services = Services(config, place.driver)
        site = runtime_files() | folder_files(Path(__file__).parent / "page")
        if services.compiled_stdlib.exists():
            site["pyodide/python_stdlib.zip"] = services.compiled_stdlib
        # The page can run code on the host, so its address must not be guessable by other pages.
        secret = secrets.token_urlsafe()
        endpoints = {f"{secret}/next": self._exchange, f"{secret}/call": services.answer}
        with contextlib.ExitStack() as stack:
            server = stack.enter_context(Server({f"{secret}/{k}": v for k, v in site.items()}, 0, endpoints))
            self._page = browser.new_page()
            stack.callback(self._close_page)
            self._page.on("console", lambda message: self._console.append(message.text))
            self._page.on("crash", lambda _: self._results.put({"fatal": "its process died"}))
            address = f"{server.url}{secret}/index.html?profile={place.profile}&thread={place.thread}"
            self._page.goto(address, wait_until="commit")
            self._wait(_BOOT_SECONDS)
            self._resources = stack.pop_all()

    def run(self, job: dict[str, Any] | None, timeout: float) -> dict[str, Any]:
        """The page's answer to `job`. After a `PageError` the runner is of no more use."""
        self._console.clear()
        self._jobs.put(json.dumps(job).encode())
        try:
            return self._wait(timeout)
        except BaseException:
            self._resources.close()
            raise

    def console(self) -> str:
        """What the browser has logged since the last job began, such as WebGL's warnings."""
        self._receive_events()
        return "\n".join(self._console)

    def close(self) -> None:
        with self._resources, contextlib.suppress(PageError):
            self.run(None, 60)  # the page saves its bytecode

    def _exchange(self, result: bytes) -> bytes:
        self._results.put(json.loads(result))
        return self._jobs.get()

    def _wait(self, timeout: float) -> dict[str, Any]:
        deadline = time.monotonic() + timeout
        while time.monotonic() < deadline:
            try:
                result = self._results.get(timeout=0.5)
            except queue.Empty:
                self._receive_events()
                continue
            if "fatal" in result:
                raise PageError(f"the page crashed: {result['fatal']}\n{self.console()}")
            return result
        raise PageError(f"the page gave no answer in {timeout:g} s\n{self.console()}")

    def _receive_events(self) -> None:
        # Playwright delivers events only during a call, and this one does not need a live page.
        try:
            self._page.context.cookies()
        except Error:
            self._results.put({"fatal": "the browser closed"})

    def _close_page(self) -> None:
        with contextlib.suppress(Error):
            self._page.context.close()
        self._jobs.put(b"null")  # releases the server thread that holds the page's last request
