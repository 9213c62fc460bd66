"""The one module that touches Pyodide's JavaScript bridge."""

import sys
from collections.abc import AsyncIterator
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


async def open_url(url: str) -> tuple[str | None, AsyncIterator[bytes]]:
    """A response's Content-Length header, and its body in pieces."""
    from pyodide.ffi import JsException
    from pyodide.http import pyfetch

    try:
        response = await pyfetch(url)
    except OSError as error:
        raise OSError(f"could not fetch {url!r}; check the address and its CORS headers: {error}") from error
    if not response.ok:
        raise OSError(f"{url!r} answered with HTTP status {response.status}")

    async def chunks() -> AsyncIterator[bytes]:
        if not response.js_response.body:
            return
        reader = response.js_response.body.getReader()
        try:
            while not (part := await reader.read()).done:
                yield part.value.to_bytes()
        except JsException as error:
            raise OSError(f"the download of {url!r} was cut short: {error}") from error

    return response.headers.get("content-length"), chunks()
