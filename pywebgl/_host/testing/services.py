"""What a page can ask of the host while it runs."""

import builtins
import hashlib
import pickle
import traceback
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from ..assets import asset, atomic_write, cache_dir
from ..pins import PINS
from ..site import folder_files
from .page import wire


class Services:
    def __init__(self, config: pytest.Config, driver: str) -> None:
        self._config = config
        self._driver = driver
        runtime = cache_dir() / "bytecode" / PINS["pyodide"].sha256[:16]
        wheels = [pin.sha256 for pin in PINS.values() if pin.module]
        self.compiled_stdlib = runtime / "python_stdlib.zip"
        self._bytecode = runtime / hashlib.sha256(repr((config.rootpath, wheels)).encode()).hexdigest()[:16]

    def answer(self, message: bytes) -> bytes:
        """Run the method that `page.link.request` names. Its exception is raised again in the page."""
        try:
            method, args = wire.loads(message)
            return wire.dumps((True, getattr(self, method)(*args)))
        except BaseException as error:
            # Only built-in exception types are sure to exist in the page.
            kind = next(k for k in type(error).__mro__ if _takes_a_message(k))
            copy = kind(str(error))
            copy.add_note(f"On the host:\n{traceback.format_exc()}")
            return wire.dumps((False, copy))

    def describe(self) -> dict[str, Any]:
        config, root = self._config, self._config.rootpath
        paths = [config.inipath] if config.inipath else []
        for path in config.getini("page_paths") or [root]:
            paths += [path] if path.is_file() else folder_files(path).values()
        style = [f"--tb={config.option.tbstyle}", *["--showlocals"] * config.option.showlocals]
        return {
            "driver": self._driver,
            "arguments": ["--rootdir=/project", *style],
            "wheels": {pin.module: name for name, pin in PINS.items() if pin.module},
            "files": {p.relative_to(root).as_posix(): (p.read_bytes(), _fingerprint(p)) for p in paths},
        }

    def call(self, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return function(*args, **kwargs)

    def read_asset(self, name: str) -> tuple[str, bytes]:
        path = asset(name)
        return path.name, path.read_bytes()

    def load_bytecode(self) -> dict[str, bytes]:
        return pickle.loads(self._bytecode.read_bytes()) if self._bytecode.exists() else {}

    def save_bytecode(self, files: dict[str, bytes], stdlib: bytes | None) -> None:
        if files:
            with atomic_write(self._bytecode) as file:
                pickle.dump(self.load_bytecode() | files, file)
        if stdlib:
            with atomic_write(self.compiled_stdlib) as file:
                file.write(stdlib)


def _fingerprint(path: Path) -> int:
    """Stands in for the file's time in the page, so that cached bytecode follows its content."""
    return zlib.crc32(path.read_bytes()) >> 2


def _takes_a_message(kind: type) -> bool:
    special = (UnicodeEncodeError, UnicodeDecodeError, BaseExceptionGroup)
    return getattr(builtins, kind.__name__, None) is kind and not issubclass(kind, special)
