"""Blocking calls from the page to the host's runner."""

from typing import Any

import js

from . import wire


def request(method: str, *args: Any) -> Any:
    """Call `Services.<method>` on the host."""
    succeeded, value = wire.loads(js.requestOfHost(wire.dumps((method, args))).to_bytes())
    if not succeeded:
        __tracebackhide__ = True
        raise value
    return value
