"""`pywebgl build`: choose the files of a static site, and write them to a folder."""

import argparse
import os
from pathlib import Path

from ..errors import HostError
from ..sites import offline
from ..sites.export import export, exported_names
from ..sites.folders import folder_files
from ..sites.own_page import OwnPage
from ..sites.script_page import SCRIPT_FOLDER, ScriptPage
from ..sites.site import Site, demo_site, fetched, read, sha256
from . import contents

SUMMARY = "write a static site that any host can serve"


def describe(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Write a self-contained static site: by default the demo. It works under any path, needs no special "
        "headers, and works offline from the second visit. DIR may hold files of yours: a build replaces or "
        "removes only what an earlier build wrote and nobody has changed since."
    )
    parser.add_argument("folder", type=Path, metavar="DIR", help="where to write; made if missing")
    what = parser.add_mutually_exclusive_group()
    what.add_argument(
        "--page",
        type=Path,
        help="your own app: a Python script, an HTML file with the rest of its folder, or a folder",
    )
    what.add_argument(
        "--runtime-only", action="store_true", help="only Python and its packages, for a page of yours in DIR"
    )
    contents.describe(parser)


def execute(options: argparse.Namespace) -> int:
    folder: Path = options.folder
    if os.path.lexists(folder) and not folder.is_dir():
        raise HostError(f"build: {folder} is not a folder")
    page = contents.page_at("build", options.page) if options.page else None
    own = _own_files(page, folder.resolve()) if page else {}
    runtime = contents.runtime(options, page)
    given = runtime if page or options.runtime_only else demo_site(runtime)
    site: Site = {name: fetched(content) for name, content in given.items()}
    for name in own:
        if name in (offline.WORKER, offline.LIST) or (
            name in site and sha256(own[name]) != sha256(site[name])
        ):
            raise HostError(f"build: the runtime needs the name of {own[name]!s}; rename that file")
    stored_elsewhere = [name for name in site if name.startswith("models/")]
    site = own | site

    if options.runtime_only:
        kept = _offline_pages(folder)
    else:
        kept = {}
        for name in {"index.html", page.entry if page else ""} & site.keys():
            site[name] = offline.with_registration(name, read(site[name]))
    if kept or not options.runtime_only:
        at_start = [*runtime, *(own if isinstance(page, ScriptPage) else ())]
        site |= offline.offline_files(kept | site, at_start, stored_elsewhere)  # these are written last
    size = export(site, folder)
    if isinstance(page, ScriptPage):
        taken = [name.removeprefix(SCRIPT_FOLDER) for name in own if name.startswith(SCRIPT_FOLDER)]
        print("Visitors can read these files of yours:", *taken, sep="\n  ")
    print(f"Wrote {len(site)} files, {size / 1e6:.0f} MB, to {folder}")
    return 0


def _own_files(page: OwnPage | ScriptPage, destination: Path) -> Site:
    """The page's files, without the output of this build or of an earlier one into its folder."""
    source = page.folder.resolve()
    if isinstance(page, ScriptPage):
        return page.files(without=None if source.is_relative_to(destination) else destination)
    if source.is_relative_to(destination):
        raise HostError(f"build: the page is already in {destination}, so use --runtime-only")
    built = {source / name for name in exported_names(source)}
    return {
        name: path
        for name, path in page.files().items()
        if path not in built and not path.is_relative_to(destination)
    }


def _offline_pages(folder: Path) -> Site:
    """The user's files in `folder`, if a page among them loads the service worker."""
    built = exported_names(folder)
    own = {name: path for name, path in folder_files(folder).items() if name not in built}
    pages = [path for name, path in own.items() if name.lower().endswith((".html", ".htm"))]
    return {**own} if any(offline.WORKER.encode() in path.read_bytes() for path in pages) else {}
