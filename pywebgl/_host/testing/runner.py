"""One booted page that runs tests on request."""

import contextlib
import json
import queue
import secrets
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from ..server import Server
from ..site import folder_files, runtime_files
from .places import Place
from .services import Services
from .tabs import Tab

_BOOT_SECONDS = 300


class PageError(RuntimeError):
    """The page hung, crashed or could not boot."""


class Runner:
    def __init__(self, config: pytest.Config, place: Place, open_tab: Callable[[str], Tab]) -> None:
        self.place = place
        self._jobs: queue.Queue[bytes] = queue.Queue()
        self._results: queue.Queue[dict[str, Any]] = queue.Queue()

        services = Services(config, place.driver)
        self.unavailable = services.unavailable
        site = runtime_files() | folder_files(Path(__file__).parent / "page")
        if services.compiled_stdlib.exists():
            site["pyodide/python_stdlib.zip"] = services.compiled_stdlib
        # The page can run code on the host, so its address must not be guessable by other pages.
        secret = secrets.token_urlsafe()
        endpoints = {f"{secret}/next": self._exchange, f"{secret}/call": services.answer}
        with contextlib.ExitStack() as stack:
            server = stack.enter_context(Server({f"{secret}/{k}": v for k, v in site.items()}, 0, endpoints))
            stack.callback(self._jobs.put, b"null")  # releases the thread that holds the page's last request
            address = f"{server.url}{secret}/index.html?profile={place.profile}&thread={place.thread}"
            self._tab = open_tab(address)
            stack.callback(self._tab.close)
            self._wait(_BOOT_SECONDS)
            self._resources = stack.pop_all()

    def run(self, job: dict[str, Any] | None, timeout: float) -> dict[str, Any]:
        """The page's answer to `job`. After a `PageError` the runner is of no more use."""
        self._jobs.put(json.dumps(job).encode())
        try:
            return self._wait(timeout)
        except BaseException:
            self._resources.close()
            raise

    def console(self) -> str:
        """What the browser has logged since the last call."""
        return self._tab.take_console()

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
                if not (death := self._tab.death()):
                    continue
                result = {"fatal": death}
            if "fatal" in result:
                raise PageError(f"the page crashed: {result['fatal']}\n{self.console()}")
            return result
        raise PageError(f"the page gave no answer in {timeout:g} s\n{self.console()}")
