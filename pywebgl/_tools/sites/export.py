"""Write a site to a folder without harming what else is there.

A record in the folder has the hash of each file written. A file that still has that hash is ours to replace
or remove, and any other is the user's.
"""

import contextlib
import json
import os
import shutil
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from ..downloads.atomic import atomic_write, remove_abandoned
from ..errors import HostError
from .site import Site, opened, sha256

_RECORD = ".pywebgl-build.json"


def export(site: Site, folder: Path) -> int:
    """Make `folder` hold `site`, and return its size in bytes. On a conflict, nothing is written."""
    wanted = {name: sha256(content) for name, content in site.items()}
    recorded = _read_record(folder)
    found = {name: _digest(folder / name) for name in {*wanted, *recorded}}
    ours = {name for name, digests in recorded.items() if found[name] in digests and _inside(folder, name)}
    changed = [name for name in wanted if found[name] != wanted[name]]

    if conflicts := sorted(
        {path for name in changed if name not in ours and (path := _obstacle(folder, name))}
    ):
        listed = "".join(f"\n  {path}" for path in conflicts)
        raise HostError(
            f"build: nothing was written, because that would replace files of yours. "
            f"Move them, or choose another folder:{listed}"
        )

    for parent in {str(PurePosixPath(name).parent) for name in found}:
        if parent == "." or _inside(folder, parent):
            remove_abandoned(folder / parent)
    # The record names both versions of a file meanwhile, so a build that is killed can be built over.
    kept = {name: found[name] for name in ours}
    _write_record(folder, kept | {name: [kept.get(name, wanted[name]), wanted[name]] for name in changed})
    for name in changed:
        with opened(site[name]) as source, atomic_write(folder / name) as file:
            shutil.copyfileobj(source, file)
    for name in ours - wanted.keys():
        _remove(folder, name)
    _write_record(folder, {name: wanted[name] for name in wanted if name in ours or name in changed})
    return sum((folder / name).stat().st_size for name in site)


def exported_names(folder: Path) -> set[str]:
    """The files that earlier builds put in `folder`, and that nobody has changed since."""
    return {name for name, digests in _read_record(folder).items() if _digest(folder / name) in digests}


def _write_record(folder: Path, record: Mapping[str, object]) -> None:
    with atomic_write(folder / _RECORD) as file:
        file.write(json.dumps(record, indent=1, sort_keys=True).encode())


def _read_record(folder: Path) -> dict[str, list[str]]:
    try:
        record = dict(json.loads((folder / _RECORD).read_bytes()))
        return {name: [entry] if isinstance(entry, str) else list(entry) for name, entry in record.items()}
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError):
        raise HostError(f"build: {folder / _RECORD} is damaged; delete it and build again") from None


def _digest(path: Path) -> str | None:
    return sha256(path) if path.is_file() else None


def _inside(folder: Path, name: str) -> bool:
    """Whether `name` is reached without a link or a step upwards."""
    return (folder / name).resolve().parts == (*folder.resolve().parts, *name.split("/"))


def _obstacle(folder: Path, name: str) -> Path | None:
    """What is in the way of a new file: something of that name, or a file or link in place of its folder."""
    if os.path.lexists(folder / name):
        return folder / name
    parents = [folder / parent for parent in Path(name).parents[:-1]]
    return next((path for path in parents if path.is_symlink() or path.is_file()), None)


def _remove(folder: Path, name: str) -> None:
    (folder / name).unlink()
    with contextlib.suppress(OSError):  # stops at the first folder that still holds something
        for parent in Path(name).parents[:-1]:
            (folder / parent).rmdir()
