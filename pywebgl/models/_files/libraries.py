"""Hugging Face's JavaScript libraries, from the page's own site or else from a CDN, checked by hash."""

import hashlib
import urllib.parse
from typing import Any, NamedTuple

from ... import _browser
from ..._download import DownloadError, fetch
from .sources import keep_bytes, whole
from .stores import open_store

CDN = "https://cdn.jsdelivr.net/npm/@huggingface/"
_IMPORT = """async (source) => {
    const url = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
    try { return await import(url); } finally { URL.revokeObjectURL(url); }
}"""


class Library(NamedTuple):
    name: str
    version: str
    path: str
    sha256: str


TOKENIZERS = Library(
    "tokenizers",
    "0.2.0",
    "dist/tokenizers.min.mjs",
    "258e46332101335ce8d95aed7745b19ac3b46d37f3e159a89cf894c2ea9b1d3a",
)
JINJA = Library(
    "jinja", "0.5.13", "dist/index.js", "aa05843d4423c959bb2bad653fed3752d9f2bd64070f1f6b8372de582dd6c791"
)

_modules: dict[Library, Any] = {}


async def load(library: Library) -> Any:
    """The library's module."""
    store = await open_store(f"@huggingface/{library.name}")
    file = await store.get(library.sha256)
    source = await file.read(0, file.size) if file else b""
    if not _is_genuine(library, source):
        source = await _download(library)
        await keep_bytes(store, library.sha256, source)
        await store.keep_only({library.sha256})
    if library not in _modules:
        with _browser.errors_as(OSError, f"the page may not import @huggingface/{library.name}: "):
            _modules[library] = await _browser.run_script(_IMPORT)(source.decode())
    return _modules[library]


def _is_genuine(library: Library, source: bytes) -> bool:
    return hashlib.sha256(source).hexdigest() == library.sha256


async def _download(library: Library) -> bytes:
    name, version, path, _ = library
    beside = urllib.parse.urljoin(_browser.runtime_url(), f"../libraries/{name}-{version}.js")
    faults = []
    for url in (beside, f"{CDN}{name}@{version}/{path}"):
        try:
            async with fetch(url) as response:
                source = await whole(response)
        except DownloadError as error:
            faults.append(str(error))
            continue
        if _is_genuine(library, source):
            return source
        faults.append(f"{url!r} is not the pinned file")
    raise OSError(f"could not load @huggingface/{name}: {'; and '.join(faults)}")
