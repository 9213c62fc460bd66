"""Nested tuples, lists and dicts, taken apart into leaves and put together again."""

from collections.abc import Hashable, Iterator
from typing import Any


def flatten(tree: Any, leaves: list[Any]) -> Hashable:
    """Append the tree's leaves to `leaves`, and return its structure."""
    if isinstance(tree, (tuple, list)):
        return type(tree), None, tuple([flatten(item, leaves) for item in tree])
    if isinstance(tree, dict):
        return dict, tuple(tree), tuple([flatten(item, leaves) for item in tree.values()])
    leaves.append(tree)
    return None


def unflatten(structure: Any, leaves: Iterator[Any]) -> Any:
    if structure is None:
        return next(leaves)
    container, keys, children = structure
    items = [unflatten(child, leaves) for child in children]
    if keys is not None:
        return dict(zip(keys, items, strict=True))
    return container(*items) if hasattr(container, "_fields") else container(items)
