"""Nested tuples, lists and dicts, taken apart into leaves and put together again."""

from collections.abc import Callable, Hashable, Iterator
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


def spread(what: str, prefix: Any, tree: Any) -> list[Any]:
    """For each leaf of `tree`, the leaf of `prefix` that stands at or above it."""
    if not isinstance(prefix, (tuple, list, dict)):
        leaves: list[Any] = []
        flatten(tree, leaves)
        return [prefix] * len(leaves)
    if isinstance(prefix, dict) and isinstance(tree, dict) and prefix.keys() == tree.keys():
        pairs = [(prefix[key], item) for key, item in tree.items()]
    elif isinstance(tree, (tuple, list)) and not isinstance(prefix, dict) and len(prefix) == len(tree):
        pairs = list(zip(prefix, tree, strict=True))
    else:
        raise ValueError(f"{what} has {_outline(prefix)} where the values have {_outline(tree)}")
    return [leaf for pair in pairs for leaf in spread(what, *pair)]


def _outline(tree: Any) -> str:
    if isinstance(tree, dict):
        return f"the keys {list(tree)}"
    return f"{len(tree)} items" if isinstance(tree, (tuple, list)) else f"one {type(tree).__name__}"


def mapped(function: Callable[[Any], Any], tree: Any) -> Any:
    leaves: list[Any] = []
    return unflatten(flatten(tree, leaves), map(function, leaves))
