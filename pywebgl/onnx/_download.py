"""Fetching a model, and the weight files that it names, from a URL."""

import urllib.parse
from typing import Any

from .._download import DownloadError, as_bytes, fetch
from .._download import Progress as Progress
from ._files import Bytes, ExternalReader, check_size, check_weights, external_locations, parse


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
    try:
        return await _whole(url, report)
    except DownloadError as error:
        raise OSError(str(error)) from error.__cause__


async def _whole(url: str, report: Progress) -> bytearray:
    async with fetch(url) as response:
        check_size(response.size or 0, repr(url))
        data, received = bytearray(response.size or 0), 0  # in one piece, because a wasm heap never shrinks
        async for piece in response.pieces(report):
            data[received : received + len(piece)] = as_bytes(piece)
            received += len(piece)
            check_size(received, repr(url))
    del data[received:]
    return data
