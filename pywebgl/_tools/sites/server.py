"""An HTTP server for one site, reachable from this machine only."""

import hashlib
import io
import mimetypes
import os
import re
import socket
import sys
import threading
from collections.abc import Callable, Mapping
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, BinaryIO, Self
from urllib.parse import unquote

from ..errors import HostError
from .site import Content, opened

Endpoint = Callable[[bytes], bytes]

# Python's built-in table, not the system's, which on Windows may call JavaScript text/plain.
_TYPES = mimetypes.MimeTypes().types_map[True] | {".wasm": "application/wasm"}
_BYTES = "application/octet-stream"


class Server(ThreadingHTTPServer):
    """Answers GET from `site` and POST from `endpoints`, under `prefix`. In a `with` it runs in a thread."""

    request_queue_size = 64

    def __init__(
        self,
        site: Mapping[str, Content],
        port: int = 0,
        endpoints: Mapping[str, Endpoint] | None = None,
        prefix: str = "",
    ) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.site = site
        self.endpoints = endpoints or {}
        self.root = f"/{prefix}"
        self.url = f"http://127.0.0.1:{self.server_port}{self.root}"

    def server_bind(self) -> None:
        if sys.platform == "win32":  # where SO_REUSEADDR would take over a port that is in use
            self.allow_reuse_address = False
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_EXCLUSIVEADDRUSE, 1)
        super().server_bind()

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
        path = unquote(self.path.partition("?")[0])
        if not path.startswith(self.server.root):
            self.send_error(HTTPStatus.NOT_FOUND)
            return False
        self.key = path.removeprefix(self.server.root)
        if not self.key or self.key.endswith("/"):
            self.key += "index.html"
        return True

    def do_GET(self) -> None:
        try:
            file = opened(self.server.site[self.key])
        except (KeyError, FileNotFoundError):
            self.send_error(HTTPStatus.NOT_FOUND)
        except PermissionError:
            self.send_error(HTTPStatus.FORBIDDEN)
        except HostError as error:  # a download that was put off has failed
            print(f"pywebgl: {error}", file=sys.stderr)
            self._send(str(error).encode(), HTTPStatus.BAD_GATEWAY, "text/plain; charset=utf-8")
        else:
            with file:
                self._send_file(file)

    do_HEAD = do_GET

    def do_POST(self) -> None:
        if endpoint := self.server.endpoints.get(self.key):
            self._send(endpoint(self.rfile.read(int(self.headers.get("Content-Length", 0)))))
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def _send_file(self, file: BinaryIO) -> None:
        size = file.seek(0, io.SEEK_END)
        kind = _TYPES.get(Path(self.key).suffix.lower(), _BYTES)
        # The tag is a weak one, so no version that If-Range asks for can match.
        part = None if "If-Range" in self.headers else _asked_range(self.headers.get("Range", ""), size)
        headers = {"Accept-Ranges": "bytes", "ETag": f'W/"{_version(file)}"'}
        if part is None:
            status, part = HTTPStatus.OK, range(size)
        elif part:
            status, headers["Content-Range"] = (
                HTTPStatus.PARTIAL_CONTENT,
                f"bytes {part[0]}-{part[-1]}/{size}",
            )
        else:
            status, headers["Content-Range"] = HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE, f"bytes */{size}"
        if self._send_head(status, kind, len(part), headers):
            sent = self.connection.sendfile(file, file.seek(part.start), len(part))
            self.close_connection |= sent < len(part)  # the file shrank, and the client must not wait

    def _send(self, body: bytes, status: HTTPStatus = HTTPStatus.OK, kind: str = _BYTES) -> None:
        if self._send_head(status, kind, len(body), {}):
            self.wfile.write(body)

    def _send_head(self, status: HTTPStatus, kind: str, length: int, more: Mapping[str, str]) -> bool:
        """Whether a body is to follow."""
        self.send_response(status)
        usual = {"Content-Type": kind, "Content-Length": str(length), "Cache-Control": "no-cache"}
        for name, value in {**usual, **more}.items():
            self.send_header(name, value)
        self.end_headers()
        return length > 0 and self.command != "HEAD"

    def log_message(self, format: str, *args: Any) -> None:
        pass


def _version(file: BinaryIO) -> str:
    """What lets `pywebgl.models` keep a file. Every request still gets the whole answer."""
    if isinstance(file, io.BytesIO):
        return hashlib.sha256(file.getvalue()).hexdigest()
    status = os.fstat(file.fileno())
    return f"{status.st_ino}-{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"


def _asked_range(header: str, size: int) -> range | None:
    """The bytes that a Range header asks for. None stands for the whole file, which HTTP always allows."""
    match = re.fullmatch(r"bytes=([0-9]{0,20})-([0-9]{0,20})", header.strip(), re.IGNORECASE)
    first, last = match.groups() if match else ("", "")
    if not first:
        return range(max(size - int(last), 0), size) if last else None
    if last and int(last) < int(first):
        return None
    return range(size)[int(first) : int(last) + 1 if last else None]
