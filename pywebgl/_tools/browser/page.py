"""A page that runs one JavaScript module, the program, and exchanges calls with the host.

`pywebgl run`, the pytest plugin and the benchmarks each have a program. The host calls the functions that
it exports, and it calls the host's services through `boot/link.js`, which also boots Python. Both directions
are HTTP requests from the page, so any browser will do. A request and its answer are each a line of JSON,
then any raw bytes.
"""

import contextlib
import errno
import json
import math
import queue
import secrets
import time
from collections import ChainMap
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Protocol, Self
from urllib.parse import urlencode

from ..errors import HostError
from ..sites.folders import folder_files
from ..sites.server import Server
from ..sites.site import Site


class Tab(Protocol):
    """What a page needs of a browser."""

    def death(self) -> str | None:
        """Why the tab is gone, or None while it lives."""

    def take_console(self) -> str:
        """What the page has logged since the last call, such as WebGL's warnings."""

    def close(self) -> None: ...


class PageError(HostError):
    """The program threw, or its page hung or crashed."""


class Page:
    """Serves `site`, as it is at each request, and runs the module at its address `program`.

    `open_tab` is given the page's address. `link.js` lies beside the program, and other relative addresses
    start at the top of the site. `thread` and `settings` are in the page's `location.search`.
    """

    def __init__(
        self,
        open_tab: Callable[[str], Tab],
        site: Site,
        program: str,
        services: Mapping[str, Callable[..., Any]] | None = None,
        thread: str = "worker",
        **settings: str,
    ) -> None:
        self._calls: queue.SimpleQueue[object] = queue.SimpleQueue()
        self._results: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        self._services = {**(services or {}), "settle": self.settle, "next": self._next}
        folder = program[: program.rfind("/") + 1]
        boot: Site = {**folder_files(Path(__file__).with_name("boot"), folder)}
        boot["pywebgl-page.html"] = boot.pop(f"{folder}index.html")
        boot["pywebgl-page.js"] = (
            f'import {{ serve }} from "./{folder}link.js"; serve("./{program}");'.encode()
        )
        # The services act on this machine, so the page's address must not be guessable by other pages.
        secret = f"{secrets.token_urlsafe()}/"
        server = Server(ChainMap(boot, site), endpoints={"pywebgl-call": self._answer}, prefix=secret)
        with contextlib.ExitStack() as stack:
            stack.enter_context(server)
            stack.callback(self._calls.put, None)  # releases the thread that holds the page's last request
            self.tab = open_tab(f"{server.url}pywebgl-page.html?{urlencode({'thread': thread, **settings})}")
            stack.callback(self.tab.close)
            self.close = stack.pop_all().close

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def call(self, function: str, *arguments: object, timeout: float = math.inf) -> Any:
        """What a function of the program returns or resolves to. Arguments and result travel as JSON."""
        self._calls.put([function, *arguments])
        deadline = time.monotonic() + timeout
        while time.monotonic() < deadline:
            try:
                result = self._results.get(timeout=0.5)
            except queue.Empty:
                if death := self.tab.death():
                    raise PageError(death) from None
                continue
            if "error" in result:
                raise PageError(result["error"])
            return result.get("value")
        raise PageError(f"the page gave no answer in {timeout:g} s")

    def settle(self, result: dict[str, Any]) -> None:
        """End the present call with `{"value": ...}` or `{"error": ...}`. A signal handler may do this."""
        self._results.put(result)

    def _next(self, result: dict[str, Any] | None) -> object:
        if result is not None:
            self.settle(result)
        return self._calls.get()

    def _answer(self, request: bytes) -> bytes:
        head, separator, data = request.partition(b"\n")
        service, *arguments = json.loads(head)
        try:
            result = self._services[service](*arguments, *[data] * bool(separator))
        except OSError as error:
            return json.dumps({"code": errno.errorcode.get(error.errno or 0, "EIO")}).encode() + b"\n"
        if isinstance(result, bytes):
            return b"{}\n" + result
        return json.dumps({"value": result}).encode() + b"\n"


def methods(name: str, holder: object) -> dict[str, Callable[..., Any]]:
    """The public methods of `holder`, as services called `name.method`."""
    return {f"{name}.{one}": getattr(holder, one) for one in vars(type(holder)) if not one.startswith("_")}
