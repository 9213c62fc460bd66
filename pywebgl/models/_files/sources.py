"""A model's folder: on this machine, at a URL, or on the Hugging Face hub."""

import json
import os
import re
import sys
import urllib.parse
import uuid
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any

from ... import _browser
from ..._download import DownloadError, Response, as_bytes, fetch, origin
from ..._safetensors import shallow_json
from .stores import Check, DiskFile, File, Store, digest, open_store

Progress = Callable[[str, int, int | None], object]

_HUB = "https://huggingface.co"
_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
_LISTING = "listing"


class Source:
    """Files by name. `name` is for messages."""

    name: str

    async def find(self, name: str, check: Check) -> File | None:
        """A file, or None if the folder has no such file. One that fails `check` is not kept."""
        raise NotImplementedError

    async def finish(self) -> None:
        """Note that the files which were asked for make a whole model."""

    def missing(self, name: str) -> OSError:
        return FileNotFoundError(f"{self.name} has no {name}")

    async def text(self, name: str, parse: Callable[[str], Any] = str, needed: bool = True) -> Any:
        """What `parse` makes of a text file, or None if that is absent and not needed."""
        parsed: list[Any] = []

        async def check(file: File) -> None:
            try:
                parsed.append(parse((await file.read(0, file.size)).decode("utf-8-sig")))
            except ValueError as error:
                raise ValueError(f"{name} of {self.name} is damaged or cut short: {error}") from None

        if (file := await self.find(name, check)) is None:
            if needed:
                raise self.missing(name)
            return None
        if not parsed:
            await check(file)
        return parsed[0]

    async def json(self, name: str, needed: bool = True) -> dict[str, Any]:
        return await self.text(name, _json_object, needed) or {}


def _json_object(text: str) -> dict[str, Any]:
    if not isinstance(value := json.loads(shallow_json(text)), dict):
        raise ValueError("it is not a JSON object")
    return value


class _Local(Source):
    def __init__(self, folder: Path) -> None:
        self._folder, self.name = folder, repr(str(folder))

    async def find(self, name: str, check: Check) -> File | None:
        return DiskFile(self._folder / name) if (self._folder / name).is_file() else None


class _Remote(Source):
    """Each version of a file has a key of its own, and a listing names the keys of the last whole load.

    If the server cannot be reached for the first file, all come from that listing. So neither an update
    that broke off nor a connection that drops can mix two versions of a model.
    """

    def __init__(self, url: str, token: str | None, progress: Progress | None, store: Store) -> None:
        self._url, self._token, self._progress, self._store = url, token, progress, store
        self.name = repr(url.partition("?")[0])
        self._keys: dict[str, str | None] = {}
        self._refusals: dict[str, DownloadError] = {}
        self._listing: dict[str, str | None] | None = None

    async def go_offline(self) -> bool:
        if file := await self._store.get(_LISTING):
            self._listing = json.loads(await file.read(0, file.size))
        return file is not None

    async def find(self, name: str, check: Check) -> File | None:
        if self._listing is None:
            try:
                return await self._download(name, check)
            except DownloadError as error:
                if self._keys or not _is_outage(error) or not await self.go_offline():
                    raise
        assert self._listing is not None
        key = self._listing.get(name, "unlisted")
        if key is None or (file := await self._store.get(key)):
            return file if key else None
        raise OSError(f"{name} of {self.name} is not among the stored downloads, and needs a connection")

    async def _download(self, name: str, check: Check) -> File | None:
        folder, mark, query = self._url.partition("?")
        url = f"{folder}{urllib.parse.quote(name)}{mark}{query}"
        try:
            async with fetch(url, self._token, fresh=True) as response:
                if (response.header("content-type") or "").startswith("text/html"):
                    # Many hosts answer every unknown address with their front page.
                    raise DownloadError(f"{response.url!r} is an HTML page", 404 if self._keys else None)
                key = digest(f"{name} {_version(response)}")
                file = await self._store.get(key) or await self._keep(name, key, response, check)
        except DownloadError as error:
            # A bucket that may not be listed answers 403 for a file that it lacks.
            if error.status != 404 and not (error.status == 403 and self._keys):
                raise
            self._keys[name], self._refusals[name] = None, error
            return None
        self._keys[name] = key
        return file

    async def _keep(self, name: str, key: str, response: Response, check: Check) -> File:
        progress, told = self._progress, -1

        def report(received: int, total: int | None) -> None:
            nonlocal told
            step = received * 100 // total if total else received >> 20
            if progress and (step != told or received == total):
                told = step
                progress(name, received, total)

        return await self._store.put(key, response.pieces(report), check)

    def missing(self, name: str) -> OSError:
        cause = f": {self._refusals[name]}" if name in self._refusals else ""
        return FileNotFoundError(f"{super().missing(name)}{cause}")

    async def finish(self) -> None:
        if self._listing is None:
            await keep_bytes(self._store, _LISTING, json.dumps(self._keys).encode())
            await self._store.keep_only({_LISTING, *filter(None, self._keys.values())})


def _is_outage(error: DownloadError) -> bool:
    return error.status in (None, 429) or (error.status or 0) >= 500


async def whole(response: Response) -> bytes:
    return b"".join([as_bytes(piece) async for piece in response.pieces(lambda *_: None)])


def _version(response: Response) -> str:
    """A file whose server names no version of it is fetched whenever the server can be reached."""
    if tag := response.header("etag"):
        return tag.removeprefix("W/")
    if date := response.header("last-modified"):
        return f"{date} {response.size}"
    return uuid.uuid4().hex


async def keep_bytes(store: Store, key: str, data: bytes) -> None:
    async def pieces() -> AsyncIterator[Any]:
        yield _browser.to_js(data) if sys.platform == "emscripten" else data

    async def accept(file: File) -> None:
        pass

    await store.put(key, pieces(), accept)


def _page_origin() -> str:
    return str(_browser.run_script("globalThis.origin"))


async def _bundled(name: str, offline: bool) -> str | None:
    """The folder in which the page's own site has a model of the hub, as `pywebgl build --model` lists it."""
    if sys.platform != "emscripten":
        return None
    site = urllib.parse.urljoin(_browser.runtime_url(), "..")
    if origin(site) != origin(_page_origin()):
        return None
    store = await open_store(url := f"{site}libraries/models.json")
    kept = await file.read(0, file.size) if (file := await store.get(_LISTING)) else b""
    listed = kept
    try:
        if not offline:
            async with fetch(url) as response:
                listed = await whole(response)
    except DownloadError as error:
        if not _is_outage(error):
            listed = b""
    try:
        folders = _json_object(listed.decode())
    except ValueError:  # many hosts answer every unknown address with their front page
        folders = {}
    if listed != kept and (folders or kept):
        await keep_bytes(store, _LISTING, listed)
    return urllib.parse.urljoin(site, folders[name]) if name in folders else None


async def open_source(
    model: str | os.PathLike[str],
    revision: str | None,
    token: str | None,
    local_files_only: bool,
    progress: Progress | None,
) -> Source:
    if not isinstance(model, (str, os.PathLike)):
        raise TypeError(f"the model is a hub name, a URL or a folder, not a {type(model).__name__}")
    hub = (os.environ.get("HF_ENDPOINT") or _HUB).rstrip("/")
    is_local = not isinstance(model, str) or os.path.isdir(model)
    name = os.fspath(model)
    if not is_local and _HUB_NAME.fullmatch(name):
        url = f"{hub}/{name}/resolve/{urllib.parse.quote(revision or 'main', safe='')}/"
        if revision is None and (bundled := await _bundled(name, local_files_only)):
            url, token = bundled, None
    elif revision is not None:
        raise ValueError(f"revision is for a model on the hub, and {name!r} is not a hub name")
    elif not is_local and re.match("https?://", name, re.IGNORECASE):
        url = name
    elif not is_local and sys.platform == "emscripten" and name.startswith(("/", "./", "../")):
        resolve = "(path) => new URL(path, globalThis.document?.baseURI ?? location.href).href"
        with _browser.errors_as(ValueError, f"{name!r} is no folder, and no address in this worker: "):
            url = _browser.run_script(resolve)(name)
    elif os.path.isdir(name):
        return _Local(Path(name))
    else:
        raise FileNotFoundError(f"{name!r} is neither a folder, a URL nor a hub name such as 'owner/model'")

    if origin(url) == origin(hub):
        token = (token or os.environ.get("HF_TOKEN") or "").strip()
        if not re.fullmatch(r"[!-~]*", token):
            raise ValueError("the token has characters that no token has")
    elif token:
        raise ValueError(f"a token is only ever sent to the hub, {hub}, and {name!r} is not there")
    folder, mark, query = url.partition("#")[0].partition("?")
    folder = folder.rstrip("/") + "/"
    source = _Remote(folder + mark + query, token, progress, await open_store(folder))
    is_commit = bool(re.fullmatch("[0-9a-f]{40}", revision or ""))  # whose files never change
    if (local_files_only or is_commit) and not await source.go_offline() and local_files_only:
        raise FileNotFoundError(f"{source.name} has not been downloaded, and local_files_only is set")
    return source
