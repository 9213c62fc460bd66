"""Where downloads are kept: Cache Storage in a page, and a folder on a desktop.

A store holds the files of one source. A file appears in it whole or not at all.
"""

import contextlib
import hashlib
import os
import re
import shutil
import sys
import time
import uuid
import warnings
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from pathlib import Path
from typing import Any, Protocol

from ... import _browser
from ..._download import as_bytes

_PREFIX = "pywebgl "
_KEYS = "https://pywebgl.invalid/"  # Cache Storage wants addresses as keys; none is ever fetched
_GATHERED_BYTES = 16 << 20


class File(Protocol):
    size: int

    async def read(self, start: int, end: int) -> bytes: ...


Check = Callable[[File], Awaitable[object]]


class Store(Protocol):
    async def get(self, key: str) -> File | None: ...

    async def put(self, key: str, pieces: AsyncIterator[Any], check: Check) -> File:
        """Keep a file, unless `pieces` or `check` raises."""

    async def keep_only(self, keys: Collection[str]) -> None: ...


class DiskFile:
    def __init__(self, path: Path) -> None:
        self._path, self.size = path, path.stat().st_size

    async def read(self, start: int, end: int) -> bytes:
        with self._path.open("rb") as file:
            file.seek(start)
            return file.read(end - start)


class _Blob:
    def __init__(self, blob: Any) -> None:
        self._blob, self.size = blob, int(blob.size)

    async def read(self, start: int, end: int) -> bytes:
        with _browser.errors_as(OSError, "the browser could not read a downloaded file: "):
            return as_bytes(await self._blob.slice(float(start), float(end)).arrayBuffer())


class _Folder:
    def __init__(self, path: Path) -> None:
        self._path = path

    async def get(self, key: str) -> File | None:
        return DiskFile(self._path / key) if (self._path / key).is_file() else None

    async def put(self, key: str, pieces: AsyncIterator[Any], check: Check) -> File:
        partial = self._path / f"{uuid.uuid4().hex}.part"
        try:
            self._path.mkdir(parents=True, exist_ok=True)
            with partial.open("wb", buffering=1 << 20) as file:
                async for piece in pieces:
                    file.write(as_bytes(piece))
            await check(DiskFile(partial))
            partial.replace(self._path / key)
        except OSError as error:
            if error.errno is None:
                raise
            raise OSError(f"could not keep a download in {self._path}: {error.strerror}") from error
        finally:
            with contextlib.suppress(OSError):
                partial.unlink()
        return DiskFile(self._path / key)

    async def keep_only(self, keys: Collection[str]) -> None:
        for path in self._path.glob("*"):
            with contextlib.suppress(OSError):  # another process may be writing, or tidying too
                if path.name not in keys and time.time() - path.stat().st_mtime > 3600 * bool(path.suffix):
                    path.unlink()


class _Cache:
    """Without `cache`, or if that is full, a download lasts as long as it is used."""

    def __init__(self, source: str, cache: Any) -> None:
        self._source, self._cache, self._full = source, cache, False

    async def get(self, key: str) -> File | None:
        with contextlib.suppress(OSError), _browser.errors_as(OSError):
            if self._cache and (response := await self._cache.match(_KEYS + key)):
                return _Blob(await response.blob())
        return None

    async def put(self, key: str, pieces: AsyncIterator[Any], check: Check) -> File:
        joined = _browser.run_script("(parts) => [new Blob(parts)]")
        parts, loose = _browser.run_script("[]"), 0
        async for piece in pieces:
            parts.push(piece)
            loose += len(piece)
            if loose > _GATHERED_BYTES:  # a browser can move a blob out of memory
                parts, loose = joined(parts), 0
        blob = joined(parts)[0]
        await check(file := _Blob(blob))
        if self._cache and not self._full:
            try:
                with _browser.errors_as(OSError):
                    await self._cache.put(_KEYS + key, _browser.run_script("(b) => new Response(b)")(blob))
            except OSError as error:
                self._full = True
                state = "is full" if "Quota" in str(error) else "has failed"
                warnings.warn(
                    f"the browser's Cache Storage {state}, so {self._source} is not kept for the next visit "
                    f"({error}). `await pywebgl.models.clear_cache()` removes earlier downloads",
                    RuntimeWarning,
                    stacklevel=1,
                )
        return file

    async def keep_only(self, keys: Collection[str]) -> None:
        with contextlib.suppress(OSError), _browser.errors_as(OSError):
            for request in await self._cache.keys() if self._cache and not self._full else ():
                if request.url.removeprefix(_KEYS) not in keys:
                    await self._cache.delete(request)


def _disk_root() -> Path | None:
    """None in a page, unless `$PYWEBGL_CACHE` names a folder, as it does under `pywebgl run`."""
    if chosen := os.environ.get("PYWEBGL_CACHE"):
        return Path(chosen).absolute() / "models"
    if sys.platform == "emscripten":
        return None
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "pywebgl" / "models"


def _caches() -> Any:
    """None where there is no Cache Storage: on plain HTTP, and in a sandboxed frame."""
    return _browser.run_script("(() => { try { return caches; } catch {} })()")


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]


async def open_store(source: str) -> Store:
    if root := _disk_root():
        readable = re.sub(r"\W+", "-", source.partition("?")[0].rpartition("//")[2])[-80:]
        return _Folder(root / f"{readable}{digest(source)}")
    cache = None
    with contextlib.suppress(OSError), _browser.errors_as(OSError):  # a private window may refuse
        cache = (caches := _caches()) and await caches.open(_PREFIX + source)
    return _Cache(source, cache)


async def clear_cache() -> None:
    """Remove every model and library that `pipeline` has downloaded. Loaded pipelines go on working."""
    if root := _disk_root():
        if root.exists():
            shutil.rmtree(root)
    elif caches := _caches():
        with _browser.errors_as(OSError, "clear_cache: "):
            for name in await caches.keys():
                if name.startswith(_PREFIX):
                    await caches.delete(name)
