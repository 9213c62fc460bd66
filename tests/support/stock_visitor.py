"""A visitor of the demo in Firefox or WebKit, by way of a script in a page around it."""

import contextlib
import re
import time
from pathlib import Path

import numpy as np

from pywebgl._tools.browser.page import Page
from pywebgl._tools.sites.site import demo_site

PATIENCE = 300  # seconds


class StockVisitor:
    """Selectors are within the part that is open."""

    def __init__(self, page):
        self._page, self._within = page, ""

    def do(self, action, selector, *arguments):
        return self._page.call(action, f"{self._within} {selector}", *arguments, timeout=PATIENCE)

    def problems(self):
        return self._page.call("problems", timeout=PATIENCE)

    def open(self, name):
        self._within = ""
        self.do("click", f"nav a[href='#{name}']")
        self.sees(f"[data-part={name}] h2", "")
        self._within = f"[data-part={name}]"

    def sees(self, selector, pattern):
        """Waits for the text and returns it, unless the page reports a problem first."""
        deadline = time.monotonic() + PATIENCE
        while True:
            problems, texts = self.problems(), self.do("texts", selector)
            if found := [text for text in texts if re.search(pattern, text)]:
                return found[0]
            assert not problems, "\n".join([*problems, self._page.tab.take_console()])
            assert time.monotonic() < deadline, f"{selector} says {texts}"
            time.sleep(0.2)

    def bars(self):
        names = self.do("texts", ".bars li > :first-child")
        return dict(zip(names, self.do("shares", ".bars li > :last-child"), strict=True))

    def pixels(self, selector):
        height, values = self.do("pixels", selector)
        return np.reshape(values, (height, -1, 4))


@contextlib.contextmanager
def visiting(open_tab):
    """It starts at a part that does nothing by itself."""
    site = {f"demo/{path}": content for path, content in demo_site().items()}
    site["visitor.js"] = Path(__file__).with_suffix(".js")
    with Page(open_tab, site, "visitor.js", thread="main") as page:
        page.call("go", "demo/#selftest", timeout=PATIENCE)
        yield StockVisitor(page)
