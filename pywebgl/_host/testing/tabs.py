"""What a runner needs of a browser: one open page, its console, and news of its death."""

import contextlib
from typing import Protocol

from playwright.sync_api import Browser, Error


class Tab(Protocol):
    def death(self) -> str | None:
        """Why the page is gone, or None while it lives."""

    def take_console(self) -> str:
        """What the page has logged since the last call, such as WebGL's warnings."""

    def close(self) -> None: ...


class ChromiumTab:
    def __init__(self, browser: Browser, url: str) -> None:
        self._console: list[str] = []
        self._death: str | None = None
        self._page = browser.new_page()
        self._page.on("console", lambda message: self._console.append(message.text))
        self._page.on("crash", lambda _: setattr(self, "_death", "its process died"))
        self._page.goto(url, wait_until="commit")

    def death(self) -> str | None:
        self._receive_events()
        return self._death

    def take_console(self) -> str:
        self._receive_events()
        lines, self._console = self._console, []
        return "\n".join(lines)

    def close(self) -> None:
        with contextlib.suppress(Error):
            self._page.context.close()

    def _receive_events(self) -> None:
        # Playwright delivers events only during a call, and this one does not need a live page.
        try:
            self._page.context.cookies()
        except Error:
            self._death = "the browser closed"
