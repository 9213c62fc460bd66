"""A site is a table from URL path to content. Whatever is not in the table cannot be served."""

from pathlib import Path

from .assets import asset

Site = dict[str, Path | bytes]

_PYODIDE_FILES = (
    "pyodide.mjs",
    "pyodide.asm.mjs",
    "pyodide.asm.wasm",
    "python_stdlib.zip",
    "pyodide-lock.json",
)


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
