"""Make the page's imports quick: wheels install on first use, and bytecode outlives the page."""

import importlib
import importlib.machinery
import importlib.util
import io
import marshal
import os
import sys
import sysconfig
import zipfile
from pathlib import Path
from typing import Any

from .link import request

_BYTECODE = Path("/bytecode")
_UNCHECKED_PYC_HEADER = importlib.util.MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8)


class WheelFinder:
    """The last importer asked. It installs the pinned wheel that holds a missing module."""

    def __init__(self, wheels: dict[str, str]) -> None:
        self._wheels = wheels

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in self._wheels:
            return None
        with zipfile.ZipFile(io.BytesIO(request("read_asset", self._wheels.pop(name))[1])) as wheel:
            for member in wheel.namelist():
                if "/tests/" not in member and not member.endswith((".pyi", ".h", ".a")):
                    # Cached bytecode is matched to its source by time.
                    os.utime(wheel.extract(member, sysconfig.get_path("purelib")), (0, 0))
        importlib.invalidate_caches()
        return importlib.machinery.PathFinder.find_spec(name)


def write_files(root: Path, files: dict[str, tuple[bytes, int]]) -> None:
    for name, (data, modified) in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        os.utime(path, (modified, modified))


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
