"""Add bytecode to a site's archives, so that a page need not compile what it imports.

Bytecode must come from the page's own version of Python. So the pinned Pyodide makes it, running on this
machine under a pinned Deno. The sources stay, for tracebacks.
"""

import contextlib
import dataclasses
import hashlib
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ..downloads.assets import asset, cache_dir
from ..downloads.atomic import atomic_write, one_at_a_time
from ..downloads.pins import PINS
from ..errors import HostError, tell_of_wait
from .archives import unzipped, wheel_of, zipped
from .packages import Package

_HELPERS = Path(__file__).with_name("helpers")
_RECIPE = (Path(__file__), _HELPERS / "compile.mjs", _HELPERS / "compile.py")
_STANDARD_LIBRARY = "python_stdlib.zip"
_MACHINES = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64", "arm64": "arm64"}
_UNUSED_IN_NUMPY = re.compile(r"/tests/|\.(pyi|pxd|pyx|c|h|a)$")  # a third of its bytes
_KEPT_RESULTS = 200


def with_bytecode(standard_library: bytes, packages: Sequence[Package]) -> tuple[bytes, list[Package]]:
    """Both arguments with bytecode. If this machine cannot make it, they stay as they are, with a note."""
    archives = {_STANDARD_LIBRARY: standard_library} | {
        p.file_name: p.content for p in packages if p.is_wheel
    }
    named = {package.name: package for package in packages}
    try:
        made = _cached(archives, named["numpy"].file_name, _standard_imports(named["pywebgl"]))
    except (HostError, OSError) as error:
        print(f"pywebgl: Python ships as source, so it will start more slowly. {error}", file=sys.stderr)
        made = archives
    return made[_STANDARD_LIBRARY], [
        dataclasses.replace(package, content=made.get(package.file_name, package.content))
        for package in packages
    ]


def deno() -> Path:
    """The pinned Deno for this machine. It is its makers' wheel, from which only the program is taken."""
    machine = "x64" if sys.platform == "win32" else _MACHINES.get(platform.machine().lower())
    if (name := f"deno-{sys.platform}-{machine}") not in PINS:
        raise HostError(f"bytecode: there is no Deno for {sys.platform} on {platform.machine()}")
    version = PINS[name].url.rpartition("/")[2].split("-")[1]
    program = asset(f"{name}/deno-{version}.data/scripts/deno{'.exe' * (sys.platform == 'win32')}")
    if not os.access(program, os.X_OK):
        program.chmod(0o755)
    return program


def _standard_imports(package: Package) -> list[str]:
    sources = b"\n".join(data for name, data in unzipped(package.content).items() if name.endswith(".py"))
    found = re.findall(r"\n(?:import|from) (\w[\w.]*)(?: import (.*))?", sources.decode())
    named = {module for module, _ in found}
    named |= {f"{module}.{name}" for module, names in found for name in re.findall(r"\b[a-z]\w*", names)}
    return sorted(name for name in named if name.partition(".")[0] in sys.stdlib_module_names)


def _cached(archives: dict[str, bytes], numpy: str, imports: list[str]) -> dict[str, bytes]:
    folder = cache_dir() / "precompiled"
    recipe = PINS["pyodide"].sha256.encode() + b"".join(path.read_bytes() for path in _RECIPE)
    inputs = archives | {_STANDARD_LIBRARY: f"{numpy} {imports}".encode()}
    paths = {name: folder / hashlib.sha256(recipe + data).hexdigest()[:32] for name, data in inputs.items()}
    if not all(path.exists() for path in paths.values()):
        with one_at_a_time(folder):
            if missing := [name for name in archives if not paths[name].exists()]:
                for name, content in _compile(archives, missing, numpy, imports).items():
                    with atomic_write(paths[name]) as file:
                        file.write(content)
            for path in paths.values():
                path.touch()
            for old in sorted(folder.glob("[!.]*"), key=os.path.getmtime)[: -_KEPT_RESULTS - len(paths)]:
                with contextlib.suppress(OSError):
                    old.unlink()
    return {name: path.read_bytes() for name, path in paths.items()}


def _compile(
    archives: dict[str, bytes], wanted: list[str], numpy: str, imports: list[str]
) -> dict[str, bytes]:
    program = deno()
    tell_of_wait(f"Compiling {', '.join(re.split('[-.]', name)[0] for name in wanted)}")
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary).resolve()
        for name in {*wanted, numpy}:
            (folder / name).write_bytes(archives[name])
        runtime = asset("pyodide/pyodide.mjs").parent.resolve()
        job = {"archives": wanted, "numpy": numpy, "imports": imports, "runtime": runtime.as_uri()}
        options = (
            "--quiet --no-config --no-lock --no-npm --no-remote --no-prompt --allow-read --allow-write=."
        )
        done = subprocess.run(
            [program, "run", *options.split(), _HELPERS / "compile.mjs", json.dumps(job)],
            cwd=folder,
            env=os.environ | {"DENO_DIR": str(folder / "deno"), "DENO_NO_UPDATE_CHECK": "1", "NO_COLOR": "1"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )
        if done.returncode:
            raise HostError(f"bytecode: Pyodide failed under {program}:\n{done.stderr.strip()[-2000:]}")
        made = {}
        for name in wanted:
            files = unzipped(archives[name]) | unzipped((folder / f"{name}.bytecode").read_bytes())
            if name == numpy:
                files = {path: data for path, data in files.items() if not _UNUSED_IN_NUMPY.search(path)}
            made[name] = zipped(files) if name == _STANDARD_LIBRARY else wheel_of(files)
        return made
