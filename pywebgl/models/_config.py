"""Settings that know which of them have been read, so that none is ever ignored."""

import re
from collections.abc import Collection, Mapping
from typing import Any

_NEEDED: Any = object()


class Config:
    """An option that is null or None counts as absent. `name` is for messages."""

    def __init__(self, name: str, values: Mapping[str, Any]) -> None:
        self.name = name
        self._values = {key: value for key, value in values.items() if value is not None}
        self._unread = set(self._values)

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def get(self, key: str, default: Any = _NEEDED) -> Any:
        self._unread.discard(key)
        if key not in self._values and default is _NEEDED:
            raise ValueError(f"{self.name}: {key} is missing")
        return self._values.get(key, default)

    def count(self, key: str, default: Any = _NEEDED, least: int = 1) -> Any:
        value = self.get(key, default)
        if key in self and (isinstance(value, bool) or not hasattr(value, "__index__") or value < least):
            raise ValueError(f"{self.name}: {key} must be an integer of at least {least}, not {value!r}")
        return value if value is None else int(value)

    def number(self, key: str, default: Any = _NEEDED, most: float | None = None) -> Any:
        """A finite number above 0, or one from 0 to `most`."""
        value = self.get(key, default)
        if key in self and not (
            hasattr(value, "__float__") and (0 <= value <= most if most else 0 < value < float("inf"))
        ):
            wanted = f"from 0 to {most}" if most else "above 0"
            raise ValueError(f"{self.name}: {key} must be a number {wanted}, not {value!r}")
        return value if value is None else float(value)

    def flag(self, key: str, default: bool) -> bool:
        return bool(self.one_of(key, (False, True), default))

    def one_of(self, key: str, supported: Collection[Any], default: Any = _NEEDED) -> Any:
        if (value := self.get(key, default)) not in list(supported):
            choices = ", ".join(map(repr, supported))
            raise NotImplementedError(f"{self.name}: {key}={value!r} is not supported, only {choices}")
        return value

    def require(self, **values: Any) -> None:
        """Options that have one supported value."""
        for key, value in values.items():
            self.one_of(key, [value], value)

    def skip(self, pattern: str) -> None:
        """Options that have no effect on results."""
        self._unread = {key for key in self._unread if not re.fullmatch(pattern, key)}

    def refuse_the_rest(self, kind: type[Exception] = NotImplementedError, advice: str = "") -> None:
        if self._unread:
            raise kind(f"{self.name}: there is no support for {', '.join(sorted(self._unread))}{advice}")
