"""An app's packages, chosen by a pinned pip for Pyodide's platform and markers."""

import hashlib
import html
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..downloads.assets import asset, cache_dir, fetch
from ..downloads.atomic import atomic_write, one_at_a_time
from ..downloads.pins import PINS, Pin
from ..errors import HostError, tell_of_wait
from .archives import pure_wheel
from .packages import Package, stock_lock, usual_packages

_PAGE_PIP = Path(__file__).with_name("helpers") / "page_pip.py"
_DISTRIBUTION = "https://cdn.jsdelivr.net/pyodide/v{}/full/"
TORCH_VERSION = "2.13.0"  # that of `pywebgl.torch`
_TORCH = b'"""PyTorch has no wheel for Pyodide."""\n\nimport sys\n\nimport pywebgl.torch\n\n' + (
    b"del sys.modules[__name__]\npywebgl.torch.install()\n"
)


@dataclass(frozen=True)
class Requirements:
    lines: Sequence[str] = ()
    files: Sequence[Path] = ()
    wheels: Sequence[Path] = ()
    with_dependencies: bool = True


def torch_package() -> Package:
    """What a requirement of `torch` gives: a package that makes `import torch` give `pywebgl.torch`."""
    metadata = f"Metadata-Version: 2.1\nName: torch\nVersion: {TORCH_VERSION}\nRequires-Dist: pywebgl\n"
    return Package.of_wheel(*pure_wheel("torch", TORCH_VERSION, metadata, {"torch/__init__.py": _TORCH}))


def resolve(wanted: Requirements) -> list[Package]:
    """The packages that `wanted` names or needs. Those that every site has keep their versions."""
    if not (wanted.lines or wanted.files or wanted.wheels):
        return []
    for path in (*wanted.files, *wanted.wheels):
        if not path.is_file():
            raise HostError(f"requirements: there is no file {path}")
    given = [_given_wheel(path) for path in wanted.wheels]
    own = {package.name: package for package in (*usual_packages(), torch_package())}
    # A pywebgl among the wheels stands for this one, as one in a requirement does.
    wheels = [path for path, package in zip(wanted.wheels, given, strict=True) if package.name != "pywebgl"]
    request = json.dumps([os.getcwd(), wanted.lines, [*map(str, (*wanted.files, *wheels))]])
    kept = cache_dir() / "wheels" / hashlib.sha256(request.encode()).hexdigest()[:16]
    kept.mkdir(parents=True, exist_ok=True)

    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        arguments = [
            *_site_constraints(folder, list(own.values())),
            *(str(path.absolute()) for path in wheels),
            *(f"--requirement={path.absolute()}" for path in wanted.files),
            *["--no-deps"] * (not wanted.with_dependencies),
        ]
        # What served this request before still does, with no network, unless the request has changed.
        if _pip(folder, ["--no-index", *arguments], wanted.lines, kept).returncode:
            tell_of_wait("Resolving the requirements")
            links = folder / "distribution.html"
            links.write_text(_distribution_links(), "utf-8")
            if (done := _pip(folder, arguments, wanted.lines, links)).returncode:
                raise HostError(_explanation(done.stdout, list(own.values())))
        chosen = []
        for path in sorted((folder / "chosen").glob("*.whl")):
            package = _given_wheel(path)
            chosen.append(own.get(package.name, package))
            if package.name not in own and not (kept / path.name).exists():
                with path.open("rb") as source, atomic_write(kept / path.name) as file:
                    shutil.copyfileobj(source, file)
    return _with_shared_libraries(chosen)


def _given_wheel(path: Path) -> Package:
    if not path.name.endswith(("-none-any.whl", "_wasm32.whl")):
        raise HostError(f"requirements: {path} is not a wheel for Pyodide: *-none-any.whl or *_wasm32.whl")
    try:
        return Package.of_wheel(path.name, path.read_bytes())
    except (zipfile.BadZipFile, KeyError, ValueError, AttributeError) as error:
        raise HostError(f"requirements: {path} is damaged, or is no wheel: {error}") from None


def _site_constraints(folder: Path, own: Sequence[Package]) -> list[str]:
    """pip's options that make these very files the only candidates for their names."""
    for package in own:
        (folder / package.file_name).write_bytes(package.content)
    lines = [f"{package.name} @ {(folder / package.file_name).as_uri()}\n" for package in own]
    (folder / "site.txt").write_text("".join(lines), "utf-8")
    return [f"--constraint={folder / 'site.txt'}"]


def _pip(
    folder: Path, arguments: list[str], lines: Sequence[str], links: Path
) -> subprocess.CompletedProcess[str]:
    info = stock_lock()["info"]
    # These links come last, so that of two equal wheels pip takes the one that the user pointed at.
    (folder / "app.txt").write_text("\n".join([*lines, f"--find-links {links.as_uri()}"]), "utf-8")
    platforms = (f"pyemscripten_{info['abi_version']}", f"pyodide_{info['abi_version']}", info["platform"])
    options = [
        *("download", "--progress-bar=off", "--no-input", "--disable-pip-version-check"),
        *("--only-binary=:all:", "--implementation=cp"),
        *(f"--platform={platform}_{info['arch']}" for platform in platforms),
        f"--python-version={info['python']}",
        f"--abi=cp{''.join(info['python'].split('.')[:2])}",
        f"--dest={folder / 'chosen'}",
    ]
    start = [sys.executable, "-I", "-X", "utf8", str(_PAGE_PIP), str(_unpacked_pip()), json.dumps(info)]
    return subprocess.run(
        [*start, *options, *arguments, f"--requirement={folder / 'app.txt'}"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )


def _unpacked_pip() -> Path:
    """It runs from its wheel too, but would be compiled anew each time."""
    folder = asset("pip").with_name("unpacked")
    with one_at_a_time(folder):
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=folder.parent) as temporary:
                shutil.unpack_archive(asset("pip"), partial := Path(temporary, "pip"), "zip")
                partial.rename(folder)
    return folder


def _explanation(output: str, own: Sequence[Package]) -> str:
    versions = ", ".join(f"{package.name} {package.version}" for package in own)
    if "ResolutionImpossible" in output:
        advice = f"A site always has {versions}; the last stands for pywebgl.torch."
    else:
        advice = "A package needs a wheel that is pure Python, or one that is built for this Pyodide."
    errors = output[max(output.find("ERROR"), 0) :]
    said = re.sub(r"(?ms)^(To fix this you could|ERROR: ResolutionImpossible).*", "", errors).strip()
    return f"requirements: pip could not meet them for Pyodide. {advice}\n{said[-3000:]}"


def _distribution_pin(entry: dict[str, Any]) -> Pin:
    version = PINS["pyodide"].url.rpartition("-")[2].removesuffix(".tgz")
    return Pin(_DISTRIBUTION.format(version) + entry["file_name"], entry["sha256"])


def _distribution_links() -> str:
    """The compiled wheels of Pyodide's own distribution, most of which no index has."""
    pins = [_distribution_pin(entry) for entry in stock_lock()["packages"].values()]
    links = [html.escape(f"{pin.url}#sha256={pin.sha256}") for pin in pins if pin.url.endswith("_wasm32.whl")]
    return "<!doctype html>\n" + "".join(f'<a href="{link}">wheel</a>\n' for link in links)


def _with_shared_libraries(chosen: list[Package]) -> list[Package]:
    """A wheel of the distribution may link to a library that only its lock file names."""
    entries = stock_lock()["packages"]
    packages = {package.name: package for package in chosen}
    for package in (waiting := list(chosen)):
        entry = entries.get(package.name, {})
        if entry.get("sha256") != hashlib.sha256(package.content).hexdigest():
            continue
        names = [name for name in entry["depends"] if entries[name]["package_type"] == "shared_library"]
        packages[package.name] = replace(package, requires=[*package.requires, *names])
        for name in set(names) - packages.keys():
            path = fetch(_distribution_pin(entries[name]))
            packages[name] = Package(name, entries[name]["version"], path.name, path.read_bytes())
            waiting.append(packages[name])
    return sorted(packages.values(), key=lambda package: (package.is_wheel, package.name))
