"""What makes a built site work offline: a service worker, and the list of the build's files that it reads."""

import hashlib
import io
import json
import posixpath
from collections.abc import Collection

from .site import PAGE_FILES, Site, opened, read, sha256

WORKER, LIST = "pywebgl-offline.js", "pywebgl-offline.json"
_OWN_BYTES_AHEAD = 32 << 20
_MOST_BYTES = 256 << 20  # a worker can only check a file's hash with all of it in memory

# In place of those two while developing. A worker that a built site left on the same port then retires.
SWITCHED_OFF: Site = {WORKER: b"", LIST: b"null"}


def with_registration(name: str, page: bytes) -> bytes:
    """The HTML file `name`, loading the service worker."""
    if WORKER.encode() in page:
        return page
    tag = f'\n<script async src="{posixpath.relpath(WORKER, posixpath.dirname(name) or ".")}"></script>\n'
    encodings = {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}
    return page + tag.encode(encodings.get(page[:2], "ascii"))


def offline_files(site: Site, at_start: Collection[str], left_alone: Collection[str]) -> Site:
    """The worker and its list. Files `left_alone` are stored by whatever loads them.

    Those needed `at_start` and the smaller others are stored on the first visit, and the rest when used.
    """
    site = {**site, WORKER: PAGE_FILES / WORKER}
    sizes = {}
    for name in site.keys() - {LIST, *left_alone}:
        with opened(site[name]) as file:
            sizes[name] = file.seek(0, io.SEEK_END)
    files, room = {}, _OWN_BYTES_AHEAD
    for name in sorted(sizes, key=lambda name: (sizes[name], name)):
        if sizes[name] <= _MOST_BYTES:
            is_weights = name.endswith(".safetensors")  # which a pipeline would store a second time
            room -= 0 if name in at_start or is_weights else sizes[name]
            files[name] = {
                "sha256": sha256(site[name]),
                "ahead": name in at_start or (room >= 0 and not is_weights),
            }
    build = hashlib.sha256(json.dumps(files).encode()).hexdigest()[:16]
    return {WORKER: read(site[WORKER]), LIST: json.dumps({"build": build, "files": files}).encode()}
