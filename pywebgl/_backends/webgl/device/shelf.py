"""What the browser keeps for this site from one visit to the next. Failing to keep it is no error."""

import json
from importlib import resources
from typing import Any

from ...._browser import run_script


class Shelf:
    """It starts to read when it is made. In a worker, that ends only once Python has yielded."""

    def __init__(self) -> None:
        self._shelf = run_script(resources.files(__package__).joinpath("shelf.js").read_text("utf-8"))
        self._has_written = False

    @property
    def is_complete(self) -> bool:
        """Whether `read` gives all that earlier visits left."""
        return bool(self._shelf.complete)

    def read(self, name: str) -> dict[str, Any]:
        entries: dict[str, Any] = json.loads(self._shelf.read(name))
        return entries

    def add(self, name: str, entries: dict[str, Any]) -> None:
        self._shelf.add(name, json.dumps(entries))
        self._has_written = True

    async def settle(self) -> None:
        """Wait until reading and writing are done, or have taken too long."""
        if self._has_written or not self.is_complete:
            self._has_written = False
            await self._shelf.settled()
