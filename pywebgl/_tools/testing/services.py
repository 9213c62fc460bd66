"""What a page can ask of the host while it runs."""

import builtins
import hashlib
import pickle
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from ..downloads.assets import atomic_write, cache_dir
from ..downloads.pins import PINS
from .page import wire
from .project import Files, Project, Unavailable


class Services:
    def __init__(self, config: pytest.Config, driver: str) -> None:
        self._config = config
        self._driver = driver
        self._project = Project(config)
        self.unavailable: dict[str, str] = {}  # why each package of the host was kept from the page
        runtime = cache_dir() / "bytecode" / PINS["pyodide"].sha256[:16]
        self.compiled_stdlib = runtime / "python_stdlib.zip"
        # The packages' bytecode serves every project.
        self._bytecode = {
            "project": runtime / hashlib.sha256(bytes(config.rootpath)).hexdigest()[:16],
            "lib": runtime / "packages",
        }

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
        config, option = self._config, self._config.option
        arguments = ["--rootdir=/project", f"--import-mode={option.importmode}", f"--tb={option.tbstyle}"]
        arguments += ["--showlocals"] * option.showlocals + ["--runxfail"] * option.runxfail
        arguments += [f"-W{warning}" for warning in option.pythonwarnings or ()]
        if config.inipath and config.inipath.is_relative_to(config.rootpath):
            arguments.append(f"--config-file={config.inipath.relative_to(config.rootpath).as_posix()}")
        return {
            "driver": self._driver,
            "arguments": arguments,
            "markers": config.getini("markers"),
            "options": {name: value for name, value in vars(option).items() if _is_plain(value)},
            "files": self._project.files(),
        }

    def call(self, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return function(*args, **kwargs)

    def find_module(self, name: str) -> bytes | str | Files | None:
        """What holds a top-level module: a wheel, a folder of the project, or loose files."""
        if wheel := self._project.wheel_for(name):
            return wheel.read_bytes()
        try:
            return self._project.package(name)
        except Unavailable as reason:
            self.unavailable[name] = str(reason)
            return None

    def find_metadata(self, distribution: str) -> str | None:
        return self._project.metadata(distribution)

    def load_bytecode(self) -> dict[str, bytes]:
        return {name: data for store in self._bytecode.values() for name, data in _load(store).items()}

    def save_bytecode(self, files: dict[str, bytes], stdlib: bytes | None) -> None:
        for folder, store in self._bytecode.items():
            if fresh := {name: data for name, data in files.items() if name.startswith(f"{folder}/")}:
                with atomic_write(store) as file:
                    pickle.dump(_load(store) | fresh, file)
        if stdlib:
            with atomic_write(self.compiled_stdlib) as file:
                file.write(stdlib)


def _load(store: Path) -> dict[str, bytes]:
    return pickle.loads(store.read_bytes()) if store.exists() else {}


def _is_plain(value: object) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    return value is None or type(value) in (bool, int, float, str)


def _takes_a_message(kind: type) -> bool:
    special = (UnicodeEncodeError, UnicodeDecodeError, BaseExceptionGroup)
    return getattr(builtins, kind.__name__, None) is kind and not issubclass(kind, special)
