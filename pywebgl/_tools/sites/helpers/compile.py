"""Runs in Pyodide, and writes the bytecode of each archive NAME to the zip file NAME.bytecode.

Bytecode is as much to download as its source, twice over. So of the standard library and NumPy, only the
modules that a start-up or pywebgl imports get any. No code of another package is run.
"""

import contextlib
import importlib
import importlib.util
import marshal
import site
import sys
import warnings
import zipfile

_LIBRARY = next(entry for entry in sys.path if entry.endswith(".zip"))
_PACKAGES = site.getsitepackages()[0]
# What is imported only on use: by NumPy and protobuf, to read a resource, install a wheel or show an error.
_LATER = """
    numpy.fft numpy.random calendar encodings.raw_unicode_escape encodings.unicode_escape importlib.readers
    importlib.resources._adapters encodings.cp437 importlib.metadata tarfile _colorize linecache traceback
"""
_UNCHECKED = (1).to_bytes(4, "little")  # a page's files have no lasting times to compare


def main(archives: list[str], numpy: str, imports: list[str]) -> None:
    warnings.simplefilter("ignore")
    partial = {name for name in archives if name == numpy or not name.endswith(".whl")}
    loaded = _loaded(numpy, imports) if partial else set()
    for name in archives:
        is_wheel = name.endswith(".whl")
        with zipfile.ZipFile(name) as archive, zipfile.ZipFile(f"{name}.bytecode", "w") as result:
            for member in archive.namelist():
                path = f"{_PACKAGES if is_wheel else _LIBRARY}/{member}"
                if member.endswith(".py") and (
                    path in loaded if name in partial else "/tests/" not in member
                ):
                    with contextlib.suppress(SyntaxError, ValueError):  # importing it will say so
                        place = importlib.util.cache_from_source(member) if is_wheel else f"{member}c"
                        result.writestr(place, _bytecode(archive.read(member), path))


def _loaded(numpy: str, imports: list[str]) -> set[str]:
    with zipfile.ZipFile(numpy) as wheel:
        wheel.extractall(_PACKAGES, [name for name in wheel.namelist() if "/tests/" not in name])
    importlib.invalidate_caches()
    for name in (*_LATER.split(), *imports):
        with contextlib.suppress(ImportError):
            importlib.import_module(name)
    files = [getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())]
    return {spelling for file in files if file for spelling in (file, file.replace("//", "/"))}


def _bytecode(source: bytes, path: str) -> bytes:
    code = marshal.dumps(compile(source, path, "exec", dont_inherit=True))
    return importlib.util.MAGIC_NUMBER + _UNCHECKED + importlib.util.source_hash(source) + code
