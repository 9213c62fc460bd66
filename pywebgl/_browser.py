"""The one module that touches Pyodide's JavaScript bridge."""

import sys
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
