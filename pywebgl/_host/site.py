"""A site is a table from URL path to content. Whatever is not in the table cannot be served."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

from .assets import asset
from .wheel import page_wheel

Content = Path | bytes | Callable[[], Path | bytes]  # a function puts off a download until it is needed
Site = dict[str, Content]

DEMO = Path(__file__).parent / "demo"
_SAMPLES = ("chelsea.png", "coffee.png", "motorcycle_left.png", "rocket.jpg")
_PYODIDE_FILES = (
    "pyodide.mjs",
    "pyodide.asm.mjs",
    "pyodide.asm.wasm",
    "python_stdlib.zip",
    "pyodide-lock.json",
)


def read(content: Content) -> bytes:
    """The bytes of one row of a site. It may download them, or raise `AssetError`."""
    found = content() if callable(content) else content
    return found if isinstance(found, bytes) else found.read_bytes()


def folder_files(folder: Path, prefix: str = "") -> dict[str, Path]:
    """The files under `folder`, without hidden files, bytecode, or links that lead out of it."""
    folder = folder.resolve()
    return {
        prefix + path.relative_to(folder).as_posix(): path
        for path in sorted(folder.rglob("*"))
        if not any(part.startswith(".") or part == "__pycache__" for part in path.relative_to(folder).parts)
        and path.is_file()
        and path.resolve().is_relative_to(folder)
    }


def runtime_files() -> Site:
    """Pyodide, under `pyodide/`."""
    return {f"pyodide/{name}": asset(f"pyodide/{name}") for name in _PYODIDE_FILES}


def python_files() -> Site:
    """Pyodide and wheels. `wheels.json` lists NumPy and pywebgl, and `onnx-wheels.json` what ONNX adds."""
    numpy, protobuf = asset("numpy"), asset("protobuf")
    name, wheel = page_wheel()
    core: Site = {f"wheels/{numpy.name}": numpy, f"wheels/{name}": wheel}
    onnx: Site = {f"wheels/{protobuf.name}": protobuf}
    lists: Site = {
        "wheels.json": json.dumps([*core]).encode(),
        "onnx-wheels.json": json.dumps([*onnx]).encode(),
    }
    return runtime_files() | core | onnx | lists


def demo_site() -> Site:
    """The demo page with everything that it loads. What is under `models/` is downloaded when first read."""
    return {
        **python_files(),
        **folder_files(DEMO),
        **{f"samples/{name}": asset(name) for name in _SAMPLES},
        "models/resnet18.safetensors": partial(asset, "resnet18"),
        "models/labels.json": _imagenet_labels,
    }


def _imagenet_labels() -> bytes:
    names = json.loads(asset("imagenet-config").read_bytes())["id2label"]
    return json.dumps([names[str(index)] for index in range(len(names))]).encode()
