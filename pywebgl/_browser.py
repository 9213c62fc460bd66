"""The one module that touches Pyodide's JavaScript bridge."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

from ._errors import WebGLUnavailableError


def run_script(source: str) -> Any:
    """The value of a JavaScript expression."""
    if sys.platform != "emscripten":
        raise WebGLUnavailableError(
            'WebGL2 needs a browser, and this Python is not running in one. Use pw.set_backend("numpy")'
        )
    from pyodide.code import run_js  # type: ignore[import-not-found,unused-ignore]

    return run_js(source)


@contextlib.contextmanager
def errors_as(kind: type[Exception], what: str = "") -> Iterator[None]:
    """Raise what JavaScript throws as a `kind`."""
    from pyodide.ffi import JsException

    try:
        yield
    except JsException as error:
        raise kind(f"{what}{error.name}: {error.message}") from None


def to_js(value: Any) -> Any:
    """A JavaScript copy of bytes, or of a list of plain values."""
    from pyodide.ffi import to_js

    return to_js(value)


def runtime_url() -> str:
    """The folder that Pyodide's packages come from."""
    import pyodide_js

    return str(pyodide_js.lockfileBaseUrl or "")


class Request:
    """One GET. The browser drops the token if it is redirected to another origin."""

    _START = """(url, token, cache, signal) =>
        fetch(url, { cache, signal, headers: token ? { Authorization: `Bearer ${token}` } : {} })"""

    def __init__(self, url: str, token: str | None, fresh: bool) -> None:
        self._arguments = url, token, "no-store" if fresh else "default"
        self._controller = run_script("new AbortController()")

    async def start(self) -> int:
        with errors_as(OSError):
            self._response = await run_script(self._START)(*self._arguments, self._controller.signal)
        self._reader = self._response.body.getReader() if self._response.body else None
        return int(self._response.status)

    def header(self, name: str) -> str | None:
        return self._response.headers.get(name) or None

    async def read(self) -> Any:
        if self._reader is None:
            return None
        with errors_as(OSError):
            part = await self._reader.read()
        return None if part.done else part.value

    def close(self) -> None:
        self._controller.abort()
