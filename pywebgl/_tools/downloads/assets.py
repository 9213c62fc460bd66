"""The per-user cache of pinned downloads.

A file gets its final name only by an atomic rename after its hash is checked, so an interruption leaves
nothing half-written, and threads or processes that want one file share one download.
"""

import hashlib
import http.client
import io
import os
import shutil
import sys
import tarfile
import tempfile
import urllib.request
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any
from urllib.parse import urlsplit

from ..errors import HostError
from .atomic import atomic_write, one_at_a_time, remove_abandoned
from .pins import ALIASES, PINS, Pin


class AssetError(HostError):
    """A pinned file could not be fetched, or is not the file that was pinned."""


def cache_dir() -> Path:
    """`$PYWEBGL_CACHE`, or `pywebgl` in the user's cache folder."""
    if chosen := os.environ.get("PYWEBGL_CACHE"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "pywebgl"


def asset(name: str) -> Path:
    """The local path of a pinned file, fetched if missing. `"pin/path"` names a file inside an archive."""
    pin_name, _, member = ALIASES.get(name, name).partition("/")
    if pin_name not in PINS:
        raise AssetError(f"asset: no pin is named {pin_name!r}; there are {', '.join([*PINS, *ALIASES])}")
    path = fetch(PINS[pin_name])
    return extract(path, member) if member else path


def fetch(pin: Pin) -> Path:
    """Download `pin` unless the cache has it."""
    path = cache_dir() / pin.sha256[:16] / pin.url.rsplit("/", 1)[-1]
    return download(urllib.request.Request(pin.url), path, pin.sha256)


def download(request: urllib.request.Request, path: Path, sha256: str | None) -> Path:
    """Download to `path`, in a folder of its own in the cache, unless it is there."""
    if path.exists():
        return path
    with one_at_a_time(path.parent):
        if path.exists():
            return path
        path.parent.mkdir(parents=True, exist_ok=True)
        for folder in cache_dir().iterdir():
            remove_abandoned(folder)
        # The slow part goes to a file without a name, of which nothing is left if the process is killed.
        with tempfile.TemporaryFile(dir=path.parent) as received:
            digest = _receive(request, received, path.name)
            if sha256 not in (None, digest):
                raise AssetError(f"fetch: {request.full_url} has SHA-256 {digest}, but {sha256} is pinned")
            received.seek(0)
            with atomic_write(path) as file:
                shutil.copyfileobj(received, file)
    return path


def extract(archive: Path, member: str) -> Path:
    """One file of a cached zip, wheel, tarball or .deb. npm's leading `package/` is left out of `member`."""
    folder = archive.parent / "files"
    path = folder / member
    if not path.resolve().is_relative_to(folder.resolve()):
        raise AssetError(f"asset: {member!r} is outside {archive.name}")
    if not path.is_file():
        try:
            with _open_member(archive, member) as source, atomic_write(path) as file:
                shutil.copyfileobj(source, file)
        except KeyError:
            raise AssetError(f"asset: {archive.name} has no file {member!r}") from None
    return path


@contextmanager
def _open_member(archive: Path, member: str) -> Iterator[IO[bytes]]:
    if archive.suffix in (".zip", ".whl"):
        with zipfile.ZipFile(archive) as zipped, zipped.open(member) as file:
            yield file
        return
    with archive.open("rb") as file, tarfile.open(fileobj=_at_tarball(file, archive.suffix)) as tar:
        source = tar.extractfile({".tgz": "package/", ".deb": "./"}.get(archive.suffix, "") + member)
        if source is None:
            raise KeyError(member)
        yield source


def _at_tarball(file: IO[bytes], suffix: str) -> IO[bytes]:
    """A Debian package is an `ar` archive, and its files are in the member `data.tar.*`."""
    if suffix != ".deb":
        return file
    file.seek(8)
    while not (header := file.read(60)).startswith(b"data.tar"):
        file.seek((int(header[48:58]) + 1) // 2 * 2, os.SEEK_CUR)
    return io.BytesIO(file.read(int(header[48:58])))


class _Redirects(urllib.request.HTTPRedirectHandler):
    """A token follows a redirect within its origin, and no other. Nor does a HEAD, which ends there."""

    def redirect_request(self, request: urllib.request.Request, *rest: Any) -> urllib.request.Request | None:  # type: ignore[override]
        following = super().redirect_request(request, *rest)
        if following and urlsplit(following.full_url)[:2] == urlsplit(request.full_url)[:2]:
            following.method = request.get_method()
            if token := request.get_header("Authorization"):
                following.add_unredirected_header("Authorization", token)
        elif request.get_method() == "HEAD":
            return None
        return following


def opener() -> urllib.request.OpenerDirector:
    return urllib.request.build_opener(_Redirects)


def _receive(request: urllib.request.Request, file: IO[bytes], label: str) -> str:
    url, digest, done = request.full_url, hashlib.sha256(), 0
    print(f"Fetching {label}", end="", file=sys.stderr, flush=True)
    try:
        with opener().open(request, timeout=180) as response:
            total = int(response.headers.get("Content-Length", 0))
            while chunk := response.read(1 << 18):
                file.write(chunk)
                digest.update(chunk)
                done += len(chunk)
                if total and sys.stderr.isatty():
                    print(f"\rFetching {label} {done / total:4.0%}", end="", file=sys.stderr, flush=True)
    except (OSError, http.client.HTTPException) as error:
        raise AssetError(f"fetch: could not download {url}: {error}") from error
    finally:
        print(f" ({done / 1e6:.1f} MB)", file=sys.stderr)
    if done < total:
        raise AssetError(f"fetch: {url} was cut short after {done} of {total} bytes")
    return digest.hexdigest()
