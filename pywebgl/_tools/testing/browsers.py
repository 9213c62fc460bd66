"""The browser and the booted page that a pytest session is using. One of each lives at a time."""

import functools

import pytest
from playwright.sync_api import Browser, Playwright, sync_playwright

from ..browser.chromium import ChromiumTab, launch
from ..browser.firefox import FirefoxTab
from ..browser.page import Tab
from ..browser.stock import StockTab
from ..browser.webkit import WebKitTab
from .places import Place
from .runner import Runner

STOCK_BROWSERS: dict[str, type[StockTab]] = {tab.driver: tab for tab in (FirefoxTab, WebKitTab)}


class Browsers:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._driver: str | None = None
        self._browser: Browser | None = None
        self._runner: Runner | None = None

    @functools.cached_property
    def playwright(self) -> Playwright:
        return sync_playwright().start()

    def browser(self, driver: str) -> Browser:
        if self._browser is None or self._driver != driver or not self._browser.is_connected():
            self._close_browser()
            self._browser = launch(
                self.playwright, driver, headless=not self._config.getoption("headed", False)
            )
            self._driver = driver
        return self._browser

    def runner(self, place: Place) -> Runner:
        if self._runner is None or self._runner.place != place:
            self._close_runner()
            self._runner = Runner(self._config, place, functools.partial(self._open, place.driver))
        return self._runner

    def restart(self) -> None:
        """Drop a broken page, and its browser, whose GPU process may still be busy."""
        self._runner = None
        self._close_browser()

    def close(self) -> None:
        self._close_browser()
        if "playwright" in vars(self):
            self.playwright.stop()

    def _open(self, driver: str, url: str) -> Tab:
        if driver in STOCK_BROWSERS:
            self._close_browser()
            return STOCK_BROWSERS[driver](url)
        return ChromiumTab(self.browser(driver), url)

    def _close_runner(self) -> None:
        runner, self._runner = self._runner, None
        if runner:
            runner.close()

    def _close_browser(self) -> None:
        self._close_runner()
        browser, self._browser = self._browser, None
        if browser:
            browser.close()


BROWSERS = pytest.StashKey[Browsers]()
