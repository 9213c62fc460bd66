"""Moved."""

from .._transforms.trees import flatten as flatten
from .._transforms.trees import unflatten as unflatten
