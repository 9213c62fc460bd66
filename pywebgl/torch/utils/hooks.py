"""What registering a hook returns."""

from .._core.history import RemovableHandle

__all__ = ["RemovableHandle"]
