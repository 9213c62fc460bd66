"""Which files of a folder may be given out: none that is hidden or outside it, by any name or link."""

from collections.abc import Iterator
from pathlib import Path


def public_path(folder: Path, name: str) -> Path | None:
    """Where the relative address `name` really leads, unless that is hidden or outside `folder`."""
    parts = name.split("/")
    try:
        path = folder.joinpath(*parts)
        # On Windows a part may hold a drive or a backslash, and then it is more than one step.
        if not all(map(_is_public, parts)) or path.parts != (*folder.parts, *parts):
            return None
        real = path.resolve(strict=True)
        return real if all(map(_is_public, real.relative_to(folder.resolve()).parts)) else None
    except (OSError, ValueError, RuntimeError):  # missing, outside, no valid name, or a loop of links
        return None


def folder_files(folder: Path, prefix: str = "") -> dict[str, Path]:
    """Every public file under `folder`, by its address."""

    def walk(start: str, above: tuple[Path, ...]) -> Iterator[tuple[str, Path]]:
        for entry in sorted(above[-1].glob("*")):
            path = public_path(folder, start + entry.name)
            if path and path.is_file():
                yield prefix + start + entry.name, path
            elif path and path.is_dir() and path not in above:
                yield from walk(f"{start}{entry.name}/", (*above, path))

    return dict(walk("", (folder.resolve(),)))


def _is_public(part: str) -> bool:
    return not part.startswith(".") and part not in ("", "__pycache__")
