"""A Python script as a site: a page that runs it, with the files beside it that it imports or names."""

import html
import json
import posixpath
from fnmatch import fnmatchcase
from itertools import accumulate
from pathlib import Path
from string import Template

from ..errors import HostError
from .folders import folder_files, public_path
from .script_source import COMPUTED, names_in
from .site import PAGE_FILES, Content, Site

SCRIPT_FOLDER = "app/"


class ScriptPage:
    entry = ""

    def __init__(self, command: str, script: Path) -> None:
        self.script, self.folder = script, script.parent
        if not script.is_file():
            raise HostError(f"{command}: there is no file {script}")
        if public_path(self.folder, script.name) is None:
            raise HostError(f"{command}: {script} is hidden, or links to a hidden file or out of its folder")

    def files(self, without: Path | None = None) -> Site:
        """The page, and the script's files but for those under `without`."""
        files, _ = self._used(without)
        listed = json.dumps([(name, SCRIPT_FOLDER + name) for name in files]).replace("<", r"\u003c")
        page = Template((PAGE_FILES / "script.html").read_text("utf-8"))
        text = page.substitute(title=html.escape(self.script.stem), files=listed)
        return {SCRIPT_FOLDER + name: path for name, path in files.items()} | {"index.html": text.encode()}

    def live_site(self, runtime: Site) -> Site:
        return _LiveScript(runtime, self)

    def imports(self) -> set[str]:
        """The modules that the script and its own modules import from elsewhere, with their packages."""
        return self._used(None)[1]

    def _used(self, without: Path | None) -> tuple[dict[str, Path], set[str]]:
        """The script comes first. Its folder may hold anything, so nothing is taken that it does not name."""
        files, outside = {self.script.name: self.script}, set()
        for path in (waiting := [self.script]):
            modules, strings = names_in(path)
            for module in modules:
                top = module.partition(".")[0]
                if top != "pywebgl" and (own := [n for n in (f"{top}.py", top) if self._files_at(n, ".py")]):
                    strings += own
                else:
                    outside |= set(accumulate(module.split("."), "{}.{}".format))
            for text in strings:
                for name, file in self._files_at(text).items():
                    if name not in files and not (without and file.is_relative_to(without)):
                        files[name] = file
                        waiting += [file] * name.endswith(".py")
        return files, outside

    def _files_at(self, text: str, suffix: str = "") -> dict[str, Path]:
        """A path that is partly computed stands for what it matches, if it starts with a folder's name."""
        wanted = posixpath.normpath(text).replace("**/", COMPUTED)
        start = wanted.partition(COMPUTED)[0].rpartition("/")[0] if COMPUTED in wanted else wanted
        if not (path := public_path(self.folder, start)):
            return {}
        found = folder_files(path, f"{start}/") if path.is_dir() else {start: path}
        return {
            name: path
            for name, path in found.items()
            if name.endswith(suffix)
            if start == wanted or fnmatchcase(name, wanted) or fnmatchcase(name, f"{wanted}/*")
        }


class _LiveScript(Site):
    """`site`, and the script's files as they were named when its page was last asked for."""

    def __init__(self, site: Site, page: ScriptPage) -> None:
        super().__init__(site)
        self._page, self._files = page, page.files()

    def __missing__(self, name: str) -> Content:
        if name == "index.html":
            self._files = self._page.files()
        return self._files[name]
