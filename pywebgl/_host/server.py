"""An HTTP server for one site, reachable from this machine only."""

import mimetypes
import sys
import threading
from collections.abc import Callable, Mapping
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote

from .errors import HostError
from .site import Content, read

Endpoint = Callable[[bytes], bytes]

# Python's built-in table, not the system's, which on Windows may call JavaScript text/plain.
_TYPES = mimetypes.MimeTypes().types_map[True] | {".wasm": "application/wasm"}


class Server(ThreadingHTTPServer):
    """Answers GET from `site` and POST from `endpoints`. As a context manager it runs in a thread."""

    request_queue_size = 64

    def __init__(
        self, site: Mapping[str, Content], port: int = 0, endpoints: Mapping[str, Endpoint] | None = None
    ) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.site = site
        self.endpoints = endpoints or {}
        self.url = f"http://127.0.0.1:{self.server_port}/"

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # a closed tab is not an error
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def parse_request(self) -> bool:
        if not super().parse_request():
            return False
        # Another host name means that some site has pointed its DNS at this machine.
        if self.headers.get("Host", "").partition(":")[0] not in ("127.0.0.1", "localhost"):
            self.send_error(HTTPStatus.FORBIDDEN)
            return False
        self.key = unquote(self.path.partition("?")[0]).removeprefix("/")
        if not self.key or self.key.endswith("/"):
            self.key += "index.html"
        return True

    def do_GET(self) -> None:
        try:
            body = read(self.server.site[self.key])
        except (KeyError, FileNotFoundError):
            self.send_error(HTTPStatus.NOT_FOUND)
        except HostError as error:  # a download that was put off has failed
            print(f"pywebgl: {error}", file=sys.stderr)
            self._send(str(error).encode(), HTTPStatus.BAD_GATEWAY, "text/plain; charset=utf-8")
        else:
            self._send(body)

    do_HEAD = do_GET

    def do_POST(self) -> None:
        if endpoint := self.server.endpoints.get(self.key):
            self._send(endpoint(self.rfile.read(int(self.headers.get("Content-Length", 0)))))
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def _send(self, body: bytes, status: HTTPStatus = HTTPStatus.OK, kind: str | None = None) -> None:
        kind = kind or _TYPES.get(Path(self.key).suffix.lower(), "application/octet-stream")
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-cache")
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass
