"""One booted page that runs tests on request."""

import contextlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from ..browser.page import Page, PageError, Tab
from ..sites.folders import folder_files
from ..sites.site import runtime_files
from .places import Place
from .services import Services

_BOOT_SECONDS = 300


class Runner:
    def __init__(self, config: pytest.Config, place: Place, open_tab: Callable[[str], Tab]) -> None:
        services = Services(config, place.driver)
        self.place, self.unavailable = place, services.unavailable
        site = runtime_files() | folder_files(Path(__file__).parent / "page")
        if services.compiled_stdlib.exists():
            site["pyodide/python_stdlib.zip"] = services.compiled_stdlib
        offered = {"request": services.answer}
        self._page = Page(open_tab, site, "program.js", offered, place.thread, profile=place.profile)
        self.console = self._page.tab.take_console
        self._call("start", [name for name in site if name.endswith(".py")], _BOOT_SECONDS)

    def run(self, job: dict[str, Any] | None, timeout: float) -> Any:
        """The page's answer to `job`. After a `PageError` the runner is of no more use."""
        return json.loads(self._call("answer", json.dumps(job), timeout))

    def close(self) -> None:
        with self._page, contextlib.suppress(PageError):
            self.run(None, 60)  # the page saves its bytecode

    def _call(self, function: str, argument: object, timeout: float) -> Any:
        try:
            return self._page.call(function, argument, timeout=timeout)
        except BaseException as error:
            with self._page:
                if isinstance(error, PageError):
                    raise PageError(f"{error}\n{self.console()}") from None
                raise
