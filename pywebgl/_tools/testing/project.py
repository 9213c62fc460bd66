"""Which of the host's files a page gets: the project at its start, and each package when it is imported."""

import importlib.metadata
import importlib.util
import os
import sys
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import pytest
from packaging.utils import canonicalize_name

from ..downloads.assets import asset
from ..downloads.pins import PINS

Files = dict[str, tuple[bytes, int]]  # by relative path: the content, and what stands in for its time

_MOST_PROJECT_BYTES = 256 * 10**6
_MOST_PACKAGE_BYTES = 64 * 10**6
_COMPILED = (".so", ".pyd", ".dylib", ".dll")


class Unavailable(Exception):
    """The host has the package, but it would not work in a page."""


class Project:
    def __init__(self, config: pytest.Config) -> None:
        self.root = config.rootpath
        listed = [Path(os.path.normpath(path)) for path in config.getini("page_paths")]
        self._wheels = [path for path in listed if path.suffix == ".whl"]
        copied = [path for path in listed if path.suffix != ".whl"] or [self.root]
        for path in listed:
            if not path.exists():
                raise pytest.UsageError(f"page_paths: {path} does not exist")
            if path in copied and not path.is_relative_to(self.root):
                raise pytest.UsageError(f"page_paths: {path} is outside pytest's rootdir, {self.root}")
        settings = [path for path in (config.inipath, self.root / "conftest.py") if path and path.exists()]
        copied += [path for path in settings if path.is_relative_to(self.root)]
        paths = _within(_MOST_PROJECT_BYTES, _walk(copied))
        if paths is None:
            raise pytest.UsageError(
                f"page_paths: over {_MOST_PROJECT_BYTES // 10**6} MB would be copied into the page. "
                "List only the files and folders that the tests need"
            )
        self._paths = paths

    def files(self) -> Files:
        return _read(self._paths, self.root)

    def wheel_for(self, module: str) -> Path | None:
        """The wheel that holds a top-level module: one of `page_paths`, or else a pinned one."""
        for path in self._wheels:
            with zipfile.ZipFile(path) as wheel:
                if any(name.split("/")[0].split(".")[0] == module for name in wheel.namelist()):
                    return path
        return next((asset(name) for name, pin in PINS.items() if pin.module == module), None)

    def package(self, module: str) -> str | Files | None:
        """A top-level module as the host imports it: its files, or the project's folder that has them."""
        spec = None if module in sys.stdlib_module_names else importlib.util.find_spec(module)
        if spec is None or not (spec.has_location or spec.submodule_search_locations):
            return None
        places = [Path(place) for place in spec.submodule_search_locations or [str(spec.origin)]]
        if spec.origin and Path(spec.origin) in self._paths:
            return places[0].parent.relative_to(self.root).as_posix()
        files: Files = {}
        for place in reversed([place for place in places if place.exists()]):
            paths = _within(_MOST_PACKAGE_BYTES, _pure(module, _walk([place])))
            if paths is None:
                raise Unavailable(f"{module} is over {_MOST_PACKAGE_BYTES // 10**6} MB")
            files |= _read(paths, place.parent)
        return files

    def metadata(self, distribution: str) -> str | None:
        """The METADATA file of what the page would import."""
        wanted = canonicalize_name(distribution)
        pinned = [asset(name) for name, pin in PINS.items() if pin.module and name == wanted]
        for path in [*self._wheels, *pinned]:
            if canonicalize_name(path.name.split("-")[0]) == wanted:
                return next(iter(importlib.metadata.distributions(path=[str(path)]))).read_text("METADATA")
        try:
            return importlib.metadata.distribution(distribution).read_text("METADATA")
        except importlib.metadata.PackageNotFoundError:
            return None


def _walk(paths: Iterable[Path]) -> Iterator[Path]:
    """Files, without hidden ones, bytecode and installed environments."""
    for path in paths:
        if path.is_file():
            yield path
            continue
        for folder, folders, names in os.walk(path):
            folders[:] = [name for name in folders if not _is_clutter(Path(folder, name))]
            yield from (p for n in names if not n.startswith(".") and (p := Path(folder, n)).is_file())


def _is_clutter(folder: Path) -> bool:
    return (
        folder.name.startswith(".")
        or folder.name in ("__pycache__", "node_modules")
        or any((folder / sign).exists() for sign in ("pyvenv.cfg", "conda-meta"))
    )


def _pure(module: str, paths: Iterable[Path]) -> Iterator[Path]:
    for path in paths:
        if path.suffix in _COMPILED:
            raise Unavailable(f"{module} has code compiled for the host ({path.name})")
        yield path


def _within(most_bytes: int, paths: Iterable[Path]) -> set[Path] | None:
    found = set()
    for path in paths:
        found.add(path)
        most_bytes -= path.stat().st_size
        if most_bytes < 0:
            return None
    return found


def _read(paths: Iterable[Path], base: Path) -> Files:
    # A checksum stands in for the file's time, so that cached bytecode follows its content.
    contents = {path.relative_to(base).as_posix(): path.read_bytes() for path in paths}
    return {name: (data, zlib.crc32(data) >> 2) for name, data in contents.items()}
