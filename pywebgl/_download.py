"""Fetching a URL, in a page or on a desktop, so that every failure names its cause."""

import asyncio
import contextlib
import os
import sys
import urllib.parse
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, Protocol, TypeVar

from . import _browser

T = TypeVar("T")
Progress = Callable[[int, int | None], object]

_CHUNK = 1 << 20
_STALL_SECONDS = 60.0
_STATUSES = {
    401: "it needs a valid token, or does not exist",
    403: "access is denied",
    404: "there is no such file",
    429: "the server has had too many requests",
}


class DownloadError(OSError):
    """`status` is the server's answer, or None if there was none or it broke off."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class _Request(Protocol):
    async def start(self) -> int:
        """The HTTP status."""

    def header(self, name: str) -> str | None: ...

    async def read(self) -> Any:
        """The next piece of the body, or None at its end."""

    def close(self) -> None: ...


class Response:
    def __init__(self, url: str, request: _Request) -> None:
        self.url, self.header, self._request = url, request.header, request
        length = request.header("content-length")
        self.size = int(length) if length and length.isdecimal() else None

    async def pieces(self, report: Progress) -> AsyncIterator[Any]:
        """The body. In a page the pieces are JavaScript arrays, which take no room in Python's heap."""
        size, received = self.size, 0
        while True:
            cut = f"the download of {self.url!r} was cut short after {received} bytes"
            if (piece := await _in_time(self._request.read(), self.url, cut)) is None:
                break
            received += len(piece)
            if size is not None and received > size:  # the length was that of a compressed response
                size = None
            yield piece
            report(received, size)
        # Firefox takes a short body from an old server for a whole one. Compression, which a page cannot
        # always see, makes the announced length only slightly too large.
        if size is not None and size - received > 64 + size // 2000:
            raise DownloadError(f"{cut}: {size} were announced")
        if size != received:
            report(received, received)


@contextlib.asynccontextmanager
async def fetch(url: str, token: str | None = None, fresh: bool = False) -> AsyncIterator[Response]:
    """A successful response. `token` goes to this URL's origin alone, wherever it redirects to.

    `fresh` passes by the browser's own HTTP cache, for a caller that keeps what it downloads.
    """
    in_page = sys.platform == "emscripten"
    request: _Request = _browser.Request(url, token, fresh) if in_page else _HostRequest(url, token)
    try:
        advice = "; check the connection, the address and its CORS headers" if in_page else ""
        status = await _in_time(request.start(), url, f"could not fetch {url!r}{advice}")
        if status != 200:
            cause = f": {_STATUSES[status]}" if status in _STATUSES else ""
            raise DownloadError(f"{url!r} answered with HTTP status {status}{cause}", status)
        yield Response(url, request)
    finally:
        request.close()


def as_bytes(piece: Any) -> bytes:
    return piece if isinstance(piece, bytes) else piece.to_bytes()


def origin(url: str) -> tuple[str, str]:
    return urllib.parse.urlsplit(url.lower())[:2]


def _stall_seconds() -> float:
    return float(os.environ.get("HF_HUB_DOWNLOAD_TIMEOUT") or _STALL_SECONDS)


async def _in_time(step: Awaitable[T], url: str, failure: str) -> T:
    seconds = _stall_seconds()
    try:
        async with asyncio.timeout(seconds):
            return await step
    except TimeoutError:
        raise DownloadError(f"the download of {url!r} stalled: nothing came for {seconds:g} s") from None
    except OSError as error:
        raise DownloadError(f"{failure}: {error}") from error


class _HostRequest:
    def __init__(self, url: str, token: str | None) -> None:
        self._url, self._token = url, token
        self._response: Any = None

    async def start(self) -> int:
        self._response = await _in_thread(self._open)
        return int(self._response.status or 200)  # a file: URL has none

    def _open(self) -> Any:
        import urllib.error
        import urllib.request

        home, token = origin(self._url), self._token

        class Authorise(urllib.request.BaseHandler):
            def http_request(self, request: urllib.request.Request) -> urllib.request.Request:
                if token and origin(request.full_url) == home:
                    request.add_unredirected_header("Authorization", f"Bearer {token}")
                return request

            https_request = http_request

        try:
            # The socket's own limit only ends the thread, after the wait for it has been given up.
            return urllib.request.build_opener(Authorise).open(self._url, timeout=_stall_seconds() + 1)
        except urllib.error.HTTPError as answer:
            return answer

    def header(self, name: str) -> str | None:
        value: str | None = self._response.headers.get(name)
        return value

    async def read(self) -> bytes | None:
        piece: bytes = await _in_thread(lambda: self._response.read1(_CHUNK))
        if not piece and (missing := getattr(self._response, "length", None)):
            raise OSError(f"{missing} more were announced")
        return piece or None

    def close(self) -> None:
        if self._response is not None:  # closing waits for a read that is under way
            asyncio.get_running_loop().run_in_executor(None, self._response.close)


async def _in_thread(work: Callable[[], T]) -> T:
    import http.client

    try:
        return await asyncio.to_thread(work)
    except http.client.HTTPException as error:
        raise OSError(repr(error)) from error
