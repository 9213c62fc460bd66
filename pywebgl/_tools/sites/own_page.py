"""A user's own page as a site, with Python beside it."""

from pathlib import Path

from ..errors import HostError
from .folders import folder_files, public_path
from .site import Site


class OwnPage:
    """An HTML file with the rest of its folder, or a folder that has an `index.html`."""

    def __init__(self, command: str, path: Path) -> None:
        self.folder, self.entry = (path, "") if path.is_dir() else (path.parent, path.name)
        page = self.folder / (self.entry or "index.html")
        if not page.is_file():
            raise HostError(f"{command}: there is no file {page}")
        if page.suffix.lower() not in (".html", ".htm"):
            raise HostError(f"{command}: {page} is not an HTML file or a Python script")
        if public_path(self.folder, page.name) is None:
            raise HostError(f"{command}: {page} is hidden, or links to a hidden file or out of its folder")

    def files(self) -> dict[str, Path]:
        return folder_files(self.folder)

    def live_site(self, runtime: Site) -> Site:
        return LiveFolder(runtime, self.folder)


class LiveFolder(Site):
    """`site`, and for any other address the file that `folder` has at that moment."""

    def __init__(self, site: Site, folder: Path) -> None:
        super().__init__(site)
        self._folder = folder.resolve()

    def __missing__(self, name: str) -> Path:
        if (path := public_path(self._folder, name)) and path.is_file():
            return path
        raise KeyError(name)
