"""Someone at the demo page, which a server offers under a sub-path."""

import contextlib
import json

import numpy as np
from playwright.sync_api import expect

from pywebgl._tools.sites.server import Server
from pywebgl._tools.sites.site import demo_site

PATIENCE = 300_000  # milliseconds: a software driver on a busy machine
FOLDER = "some/where/"
PARTS = ("fluid", "photos", "sentences", "digits", "chat", "speech", "playground", "selftest")
PHONE, DESK = {"width": 320, "height": 740}, {"width": 1200, "height": 800}
MARKUP = "<img src=x onerror=document.title='hacked'>"


class Visitor:
    def __init__(self, page, server):
        self.page, self.url, self._site = page, server.url + FOLDER, server.site
        self.server = server
        self.requests, self.errors = [], []
        page.set_default_timeout(PATIENCE)
        page.context.on("request", lambda request: self.requests.append(request.url))
        page.on("pageerror", lambda error: self.errors.append(error.stack))

    @contextlib.contextmanager
    def serving(self, path, content):
        """For a while the server has other content at `path`, or with None nothing."""
        original = self._site.pop(FOLDER + path)
        if content is not None:
            self._site[FOLDER + path] = content
        try:
            yield
        finally:
            self._site[FOLDER + path] = original

    def bundles(self, folders):
        """Puts models on the site, as `pywebgl build --model` does."""
        listed = {name: f"models/{name}/" for name in folders}
        self._site[FOLDER + "libraries/models.json"] = json.dumps(listed).encode()
        for name, folder in folders.items():
            self._site.update({FOLDER + listed[name] + path.name: path for path in folder.iterdir()})

    def open(self, name):
        self.page.locator(f"nav a[href='#{name}']").press("Enter")
        self.part = self.page.locator(f"[data-part={name}]")
        self.part.wait_for()
        return self.part

    def press(self, name):
        self.part.get_by_role("button", name=name, exact=True).press("Enter")

    def sees(self, selector, text):
        """Waits for the text, unless the part reports a problem first."""
        wanted = self.part.locator(selector).filter(has_text=text)
        wanted.or_(self.part.get_by_role("alert")).first.wait_for()
        assert wanted.count(), self.part.get_by_role("alert").inner_text()

    def is_told(self, text):
        self.page.get_by_role("alert").wait_for()
        expect(self.page.get_by_role("alert")).to_contain_text(text, timeout=PATIENCE / 10)

    def waits(self):
        expect(self.part).to_have_attribute("aria-busy", "false", timeout=PATIENCE)
        assert self.page.get_by_role("alert").all_inner_texts() == []

    def bars(self):
        """Each row's text and number."""
        rows = (
            "rows => rows.map(r => [r.firstChild.textContent, r.lastChild.style.getPropertyValue('--share')])"
        )
        return {name: float(share) for name, share in self.part.locator(".bars li").evaluate_all(rows)}

    def pixels(self, selector):
        """A canvas as RGBA rows."""
        height, values = self.part.locator(selector).evaluate(
            "c => [c.height, c.getContext('2d').getImageData(0, 0, c.width, c.height).data.join()]"
        )
        return np.array(values.split(","), int).reshape(height, -1, 4)

    def drags(self, selector, *points):
        """Along points given as shares of the element's size."""
        self.part.locator(selector).scroll_into_view_if_needed()
        box, mouse = self.part.locator(selector).bounding_box(), self.page.mouse
        for number, (x, y) in enumerate(points):
            mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"])
            if number == 0:
                mouse.down()
        mouse.up()

    def code(self, label):
        """All the text of an editor, which keeps only the lines in view in the document."""
        return self.page.get_by_role("textbox", name=label).evaluate(
            "async e => (await import('@codemirror/view')).EditorView.findFromDOM(e).state.doc.toString()"
        )

    def shaders(self):
        """The kernels' titles, and the first one's source."""
        self.page.get_by_role("tab", name="GLSL").click()
        titles = self.page.get_by_role("combobox", name="Kernel").inner_text()
        return titles, self.code("GLSL source")

    def starts(self, code):
        self.open("playground")
        editor = self.part.get_by_role("textbox", name="Python code")
        self.part.get_by_role("tab", name="Output").click()
        expect(editor).not_to_be_empty(timeout=PATIENCE)
        editor.press("ControlOrMeta+a")
        self.page.keyboard.insert_text(code)
        editor.press("ControlOrMeta+Enter")

    def runs(self, code):
        """What the playground shows for this code."""
        self.starts(code)
        self.waits()
        return self.part.locator(".output").text_content()

    def fits(self):
        """Nothing scrolls sideways, and no card cuts off a control or a table."""
        return self.page.evaluate(
            """() => [...document.querySelectorAll("html, nav, .card, .card-head, .bar-inner")]
                .every((e) => e.scrollWidth <= e.clientWidth)"""
        )


@contextlib.contextmanager
def visiting(browser, serve=Server, **options):
    """With reduced motion, so that the simulation waits to be started."""
    site = {FOLDER + path: content for path, content in demo_site().items()}
    options = {"viewport": DESK, "reduced_motion": "reduce"} | options
    with serve(site) as server, browser.new_context(**options) as context:
        yield Visitor(context.new_page(), server)
