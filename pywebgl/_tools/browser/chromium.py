"""Start headless Chromium on a chosen WebGL driver, and prove that it is the one asked for."""

from __future__ import annotations

import contextlib
import ctypes.util
import importlib.metadata
import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import HostError

if TYPE_CHECKING:
    from playwright.sync_api import Browser, Playwright

DRIVERS = ("swiftshader", "mesa", "gpu")
BEST_FIRST = DRIVERS[::-1]

_QUIET = (
    "--disable-background-networking --disable-component-update --disable-sync --disable-quic --no-first-run"
    " --autofill-server-url=data:,"  # or it asks Google about each form
)
_SYSTEM = "--ignore-gpu-blocklist --enable-gpu"
_EGL = f"--use-gl=angle --use-angle=gles-egl {_SYSTEM}"
# The flag sets to try for each driver, in order.
_FLAGS = {
    "swiftshader": ["--use-gl=angle --use-angle=swiftshader --enable-unsafe-swiftshader"],
    "mesa": [_EGL],
    "gpu": [_EGL, f"--use-angle=vulkan {_SYSTEM}"] if sys.platform == "linux" else [_SYSTEM],
}
_COMMANDS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
)
_MESA_VENDOR_FILE = Path("/usr/share/glvnd/egl_vendor.d/50_mesa.json")
_RENDERER = """() => {
    const gl = new OffscreenCanvas(1, 1).getContext("webgl2");
    return gl && gl.getParameter(gl.getExtension("WEBGL_debug_renderer_info").UNMASKED_RENDERER_WEBGL);
}"""


class DriverError(HostError):
    """Chromium is missing, or cannot run WebGL2 on the driver asked for."""


def playwright_version() -> str:
    """The installed version, or an error that says how to install it."""
    try:
        return importlib.metadata.version("playwright")
    except importlib.metadata.PackageNotFoundError:
        raise HostError(
            "launch: Playwright is not installed. It comes with pywebgl's `host` extra: "
            'in a clone of pywebgl, run `pip install ".[host]"`'
        ) from None


@contextlib.contextmanager
def playwright_session() -> Iterator[Playwright]:
    """Playwright, with its failures as `DriverError`."""
    playwright_version()
    from playwright.sync_api import Error, sync_playwright

    try:
        with sync_playwright() as playwright:
            yield playwright
    except Error as error:
        if isinstance(error.__context__, KeyboardInterrupt):  # after which no page can be closed
            raise error.__context__ from None
        raise DriverError(f"launch: the browser failed: {error}") from error


def find_chromium() -> str | None:
    """`$PYWEBGL_CHROMIUM`, or an installed Chromium or Chrome. None leaves the choice to Playwright."""
    return os.environ.get("PYWEBGL_CHROMIUM") or next(filter(None, map(shutil.which, _COMMANDS)), None)


def executable(playwright: Playwright) -> str:
    """The path of the Chromium to start, or an error that says how to get one."""
    chosen = find_chromium()
    if found := shutil.which(chosen or playwright.chromium.executable_path):
        return found
    if chosen:
        raise DriverError(f"launch: PYWEBGL_CHROMIUM is {chosen!r}, which is not a program")
    raise DriverError(
        "launch: Chromium was not found. Install your system's Chromium or Chrome, or run "
        "`python -m playwright install chromium`, or put the path of one in PYWEBGL_CHROMIUM"
    )


def has_mesa() -> bool:
    return sys.platform == "linux" and all(map(ctypes.util.find_library, ("EGL", "EGL_mesa", "GLESv2")))


def present_drivers() -> list[str]:
    """The drivers that this machine can run. A browser starts only if there may be a GPU."""
    return ["swiftshader", *["mesa"] * has_mesa(), *["gpu"] * _has_gpu()]


def launch_best(playwright: Playwright) -> tuple[str, Browser]:
    """The fastest driver that works, and a browser on it."""
    for driver, may_work in (("gpu", _may_have_gpu), ("mesa", has_mesa)):
        if may_work():
            with contextlib.suppress(DriverError):
                return driver, launch(playwright, driver)
    return "swiftshader", launch(playwright, "swiftshader")


def launch(
    playwright: Playwright, driver: str, *, headless: bool = True, flags: Sequence[str] = ()
) -> Browser:
    """A browser whose WebGL2 runs on `driver`, or `DriverError`. `flags` are added to its command line."""
    from playwright.sync_api import Error

    env: dict[str, str | float | bool] = dict(os.environ)
    if driver == "mesa":  # on a machine with a GPU, the system's EGL would otherwise pick that
        env["LIBGL_ALWAYS_SOFTWARE"] = "1"
        if _MESA_VENDOR_FILE.exists():
            env["__EGL_VENDOR_LIBRARY_FILENAMES"] = str(_MESA_VENDOR_FILE)
    for driver_flags in _FLAGS[driver]:
        try:
            browser = playwright.chromium.launch(
                executable_path=executable(playwright),
                args=[*_QUIET.split(), *driver_flags.split(), *flags],
                env=env,
                headless=headless,
                handle_sigint=False,  # what Ctrl+C means is for the caller to say
            )
        except Error as error:
            raise DriverError(
                f"launch: {executable(playwright)} does not start; PYWEBGL_CHROMIUM can name another\n{error}"
            ) from None
        found = renderer(browser)
        if found and driver_of(found) == driver:
            return browser
        browser.close()
    reason = f"the renderer is {found!r}" if found else "the browser has no WebGL2 on it"
    if found and driver == "gpu":
        reason += ", which is software"
    raise DriverError(f"launch: driver {driver!r} is not available: {reason}")


class ChromiumTab:
    """The `Tab` that a `Page` needs."""

    def __init__(self, browser: Browser, url: str) -> None:
        self._console: list[str] = []
        self._death: str | None = None
        self._page = browser.new_page()
        self._page.on("console", lambda message: self._console.append(message.text))
        self._page.on(
            "crash", lambda _: setattr(self, "_death", "the page crashed, perhaps for lack of memory")
        )
        self._page.goto(url, wait_until="commit", timeout=0)

    def death(self) -> str | None:
        self._receive_events()
        return self._death

    def take_console(self) -> str:
        self._receive_events()
        lines, self._console = self._console, []
        return "\n".join(lines)

    def close(self) -> None:
        from playwright.sync_api import Error

        with contextlib.suppress(Error):
            self._page.context.close()

    def _receive_events(self) -> None:
        from playwright.sync_api import Error

        # Playwright delivers events only during a call, and this one does not need a live page.
        try:
            self._page.context.cookies()
        except Error:
            self._death = "the browser closed"


def renderer(browser: Browser) -> str | None:
    """The name of the browser's WebGL2 renderer, or None without WebGL2."""
    with browser.new_page() as page:
        return page.evaluate(_RENDERER)


def driver_of(renderer: str) -> str:
    """Which driver a renderer's name stands for; `"software"` for a software one that is not tested."""
    patterns = {
        "swiftshader": "swiftshader",
        "mesa": "llvmpipe",
        "software": "softpipe|software|basic render",
    }
    return next((name for name, pattern in patterns.items() if re.search(pattern, renderer, re.I)), "gpu")


def _may_have_gpu() -> bool:
    devices = ("dri/renderD*", "nvidia[0-9]")
    return sys.platform != "linux" or any(any(Path("/dev").glob(pattern)) for pattern in devices)


def _has_gpu() -> bool:
    if not _may_have_gpu():
        return False
    with playwright_session() as playwright:
        try:
            launch(playwright, "gpu").close()
        except DriverError:
            return False
    return True
