"""Fetching a model, and the weight files that it names, from a URL."""

import asyncio
import sys
import urllib.parse
from collections.abc import AsyncIterator, Callable
from typing import Any

from .. import _browser
from ._files import Bytes, ExternalReader, check_size, check_weights, external_locations, parse

Progress = Callable[[int, int | None], object]

_CHUNK = 1 << 20


async def download_model(url: str, progress: Progress | None) -> tuple[Any, ExternalReader]:
    done = 0

    def report(received: int, size: int | None) -> None:
        if progress is not None:
            progress(done + received, None if size is None else done + size)

    data = await _download(url, report)
    model, done = parse(data, repr(url)), len(data)
    del data
    folder = url.partition("#")[0].partition("?")[0].rpartition("/")
    files = {}
    for location in external_locations(model):
        files[location] = await _download("".join(folder[:2]) + urllib.parse.quote(location), report)
        done += len(files[location])
        check_weights(location, files[location])

    def read(location: str, offset: int, length: int) -> Bytes:
        return memoryview(files[location])[offset : offset + length]

    return model, read


async def _download(url: str, report: Progress) -> bytearray:
    length, chunks = await (_browser.open_url if sys.platform == "emscripten" else _open_on_host)(url)
    size = int(length) if length and length.isdecimal() else None
    check_size(size or 0, repr(url))
    data, received = bytearray(size or 0), 0  # in one piece, because a wasm heap never shrinks
    async for chunk in chunks:
        data[received : received + len(chunk)] = chunk
        received += len(chunk)
        check_size(received, repr(url))
        if size is not None and received > size:  # the length was that of a compressed response
            size = None
        report(received, size)
    del data[received:]
    if size != received:
        report(received, received)
    return data


async def _open_on_host(url: str) -> tuple[str | None, AsyncIterator[bytes]]:
    import urllib.request

    try:
        response = await asyncio.to_thread(urllib.request.urlopen, url)
    except OSError as error:
        raise OSError(f"could not fetch {url!r}: {error}") from error

    async def chunks() -> AsyncIterator[bytes]:
        with response:
            while chunk := await asyncio.to_thread(response.read, _CHUNK):
                yield chunk

    return response.headers.get("content-length"), chunks()
