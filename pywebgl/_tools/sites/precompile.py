"""Swap a site's wheels and standard library for bytecode, with pyodide-build's `py-compile`."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePosixPath

from ..errors import HostError
from .site import Site, read

_STANDARD_LIBRARY = "pyodide/python_stdlib.zip"
_REMEDY = (
    "Install pyodide-build in an environment of Python 3.14, the page's version, and put its `pyodide` "
    "command on PATH or in PYWEBGL_PYODIDE"
)


def find_pyodide_build() -> str:
    """The `pyodide` command: `$PYWEBGL_PYODIDE`, or the one in this environment or on PATH."""
    name = os.environ.get("PYWEBGL_PYODIDE") or "pyodide"
    if found := shutil.which(name, path=sysconfig.get_path("scripts")) or shutil.which(name):
        return found
    raise HostError(f"precompile: there is no command {name}. {_REMEDY}")


def precompile(site: Site, compiler: str) -> Site:
    """`site` with bytecode in place of source. Wheels get new names, so their lists are rewritten."""
    print("Compiling to bytecode", file=sys.stderr, flush=True)
    lists = {name: json.loads(read(site[name])) for name in site if name.endswith("wheels.json")}
    wheels = sorted({wheel for names in lists.values() for wheel in names})
    major, minor, *_ = json.loads(read(site["pyodide/pyodide-lock.json"]))["info"]["python"].split(".")

    def compile_one(name: str) -> tuple[str, bytes]:
        return _compile(compiler, PurePosixPath(name), read(site[name]))

    # Bytecode is for the Python that made it. A small wheel shows which that is, before the long work.
    pure = next(name for name in wheels if name.endswith("-none-any.whl"))
    compiled = {pure: compile_one(pure)}
    tag = compiled[pure][0].split("-")[-3]
    if tag != f"cp{major}{minor}":
        raise HostError(f"precompile: {compiler} runs on Python {tag[2:3]}.{tag[3:]}. {_REMEDY}")
    rest = [name for name in (*wheels, _STANDARD_LIBRARY) if name != pure]
    with ThreadPoolExecutor() as pool:
        compiled |= zip(rest, pool.map(compile_one, rest), strict=True)

    return {
        **{name: content for name, content in site.items() if name not in compiled},
        **dict(compiled.values()),
        **{name: json.dumps([compiled[old][0] for old in names]).encode() for name, names in lists.items()},
    }


def _compile(compiler: str, name: PurePosixPath, content: bytes) -> tuple[str, bytes]:
    """One archive's new name and content."""
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder, name.name)
        archive.write_bytes(content)
        # With this set, the same source gives the same bytecode.
        environment = {"SOURCE_DATE_EPOCH": "315532800", **os.environ}
        command = [compiler, "py-compile", "--silent", "--compression-level", "9", str(archive)]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, errors="replace")
        if done.returncode:
            output = (done.stdout + done.stderr).strip()[-2000:]
            raise HostError(f"precompile: py-compile failed on {name.name}. {_REMEDY}\n{output}")
        [result] = Path(folder).iterdir()
        return str(name.with_name(result.name)), result.read_bytes()
