"""Make the page's imports work: packages come from the host on first use, and bytecode outlives the page."""

import functools
import importlib
import importlib.machinery
import importlib.util
import io
import marshal
import os
import sys
import sysconfig
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .link import request

_BYTECODE = Path("/bytecode")
_METADATA = Path("/metadata")
_UNCHECKED_PYC_HEADER = importlib.util.MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8)


class HostFinder:
    """The last importer asked. It fetches a missing top-level module from the host."""

    def __init__(self, project: Path) -> None:
        self._project = project
        self._folder_of = functools.cache(self._fetch)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if path is not None or name in sys.stdlib_module_names or not (folder := self._folder_of(name)):
            return None
        return importlib.machinery.PathFinder.find_spec(name, [str(folder)])

    def find_distributions(self, context: Any) -> Iterator[Any]:
        """Many packages ask `importlib.metadata` for their own version."""
        from importlib.metadata import PathDistribution

        if context.name and (text := request("find_metadata", context.name)):
            write_files(_METADATA / context.name, {"METADATA": (text.encode(), 0)})
            yield PathDistribution(_METADATA / context.name)

    def _fetch(self, name: str) -> Path | None:
        found, packages = request("find_module", name), Path(sysconfig.get_path("purelib")).resolve()
        if isinstance(found, str):
            return self._project / found
        if not found:
            return None
        write_files(packages, _unpack(found) if isinstance(found, bytes) else found)
        importlib.invalidate_caches()
        return packages


def _unpack(wheel: bytes) -> dict[str, tuple[bytes, int]]:
    with zipfile.ZipFile(io.BytesIO(wheel)) as archive:
        return {
            member.filename: (archive.read(member), member.CRC >> 2)
            for member in archive.infolist()
            if "/tests/" not in member.filename and not member.filename.endswith(("/", ".pyi", ".h", ".a"))
        }


def write_files(root: Path, files: dict[str, tuple[bytes, int]]) -> None:
    for name, (data, modified) in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        os.utime(path, (modified, modified))  # cached bytecode is matched to its source by time


def restore_bytecode() -> None:
    write_files(_BYTECODE, {name: (data, 0) for name, data in request("load_bytecode").items()})
    sys.pycache_prefix = str(_BYTECODE)
    sys.dont_write_bytecode = False


def save_bytecode() -> None:
    """Hand the host whatever this page had to compile."""
    compiled = [path for path in _BYTECODE.rglob("*.pyc") if path.stat().st_mtime > 0]
    files = {path.relative_to(_BYTECODE).as_posix(): path.read_bytes() for path in compiled}
    request("save_bytecode", files, _compiled_stdlib())


def _compiled_stdlib() -> bytes | None:
    """Pyodide's zipped library plus bytecode for the modules in use, or None if it has that already."""
    archive = next(entry for entry in sys.path if entry.endswith(".zip"))
    paths = {str(getattr(module, "__dict__", {}).get("__file__")) for module in list(sys.modules.values())}
    buffer = io.BytesIO(Path(archive).read_bytes())
    with zipfile.ZipFile(buffer, "a") as stdlib:
        names = set(stdlib.namelist())
        used = {path.removeprefix(f"{archive}/") for path in paths if path.endswith(".py")} & names
        missing = [name for name in used if f"{name}c" not in names]
        for name in missing:
            code = compile(stdlib.read(name), f"{archive}/{name}", "exec", dont_inherit=True)
            stdlib.writestr(f"{name}c", _UNCHECKED_PYC_HEADER + marshal.dumps(code))
    return buffer.getvalue() if missing else None
