"""`pywebgl build`: choose the files of a static site, and write them to a folder."""

import argparse
import os
from pathlib import Path

from ..errors import HostError
from ..sites.export import export, exported_names
from ..sites.own_page import OwnPage
from ..sites.precompile import find_pyodide_build, precompile
from ..sites.site import Site, demo_site, fetched, python_files, read

SUMMARY = "write a static site that any host can serve"


def describe(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Write a self-contained static site: by default the demo, with its models. It works under any path, "
        "needs no special headers and makes no outside requests. DIR may hold files of yours: a build "
        "replaces or removes only what an earlier build wrote and nobody has changed since."
    )
    parser.add_argument("folder", type=Path, metavar="DIR", help="where to write; made if missing")
    what = parser.add_mutually_exclusive_group()
    what.add_argument(
        "--runtime-only",
        action="store_true",
        help="only pyodide/, libraries/, wheels/ and their lists, for a page of your own in DIR",
    )
    what.add_argument(
        "--page",
        type=Path,
        help="the runtime, and a copy of your own page: an HTML file's folder, or a folder",
    )
    parser.add_argument(
        "--precompile",
        action="store_true",
        help="ship bytecode, so that the page starts sooner; needs pyodide-build on Python 3.14",
    )


def execute(options: argparse.Namespace) -> int:
    folder: Path = options.folder
    if os.path.lexists(folder) and not folder.is_dir():
        raise HostError(f"build: {folder} is not a folder")
    compiler = find_pyodide_build() if options.precompile else None
    own = _own_files(OwnPage("build", options.page), folder) if options.page else {}
    site = python_files() if options.page or options.runtime_only else demo_site()
    if compiler:
        site = precompile(site, compiler)
    files = {name: fetched(content) for name, content in site.items()}
    if clashes := [name for name in own if name in files and own[name].read_bytes() != read(files[name])]:
        raise HostError(f"build: the runtime needs the name of {own[clashes[0]]}; rename that file")
    whole: Site = {**own, **files}
    size = export(whole, folder)
    print(f"Wrote {len(whole)} files, {size / 1e6:.0f} MB, to {folder}")
    return 0


def _own_files(page: OwnPage, destination: Path) -> dict[str, Path]:
    """The page's files, without the output of this build or of an earlier one into its folder."""
    source, destination = page.folder.resolve(), destination.resolve()
    if source.is_relative_to(destination):
        raise HostError(f"build: the page is already in {destination}, so use --runtime-only")
    built = {source / name for name in exported_names(source)}
    return {
        name: path
        for name, path in page.files().items()
        if path not in built and not path.is_relative_to(destination)
    }
