"""Moved."""

from .._transforms.compile import Compiled as Compiled
from .._transforms.compile import compile as compile
from .._transforms.compile import tuning_seconds as tuning_seconds

__all__ = ["compile"]
