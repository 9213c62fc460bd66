"""A proxy that forwards nothing. A browser that is sent through it reaches only 127.0.0.1."""

import contextlib
import socketserver
import threading
from collections.abc import Iterator
from typing import Any


class _Proxy(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.port = self.server_address[1]
        self.refused: list[str] = []  # the first line of each request

    def finish_request(self, request: Any, client_address: Any) -> None:
        with contextlib.suppress(ConnectionError), request.makefile(encoding="latin-1") as lines:
            if line := lines.readline().strip():
                self.refused.append(line)


@contextlib.contextmanager
def dead_end() -> Iterator[_Proxy]:
    with _Proxy() as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
