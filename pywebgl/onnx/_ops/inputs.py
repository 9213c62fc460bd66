"""The types and shapes that an operator takes, written as a word for each input.

    "float[N,C,*] float[C] index[]"

A word starts with a key of `_KINDS`, or is `seq` for a sequence or `value` for anything at all. Inputs of
the same kind have the same element type, unless it is `index` or `tensor` or they differ in primes, as in
`float float'`. The last word stands for any further inputs.

A shape may follow. A letter is a size that is the same wherever it occurs, and `_` is any size. `*` is any
number of axes, and `*S` names them. `[]` is a single element, at any rank.

float16 is computed in float32, so `float` and `number` inputs are widened on the way in. An `any` input is
taken to be only moved about, and stays narrow unless another of its kind is float32.
"""

import functools
import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..._arrays import Array, core
from ..._ir import Shape
from ..._ir.dtypes import FLOAT16, FLOAT32

# NumPy's letters for each kind, and how messages call it.
_KINDS = {
    "any": ("fiubc", "a tensor"),
    "tensor": ("fiubc", "a tensor"),
    "number": ("fiu", "a number"),
    "float": ("f", "a float"),
    "int": ("iu", "an integer"),
    "index": ("iu", "an integer"),
    "quantized": ("iu", "an integer of 8 or 16 bits"),
    "bool": ("b", "bool"),
}
_SEQUENCE = "a sequence"


class Input(NamedTuple):
    name: str
    word: str
    optional: bool
    narrow: bool


def widened(x: Any) -> Any:
    """A float16 tensor of either kind as float32. Any other is left as it is."""
    if x.dtype != FLOAT16:
        return x
    return core.cast(x, FLOAT32) if isinstance(x, Array) else x.astype(FLOAT32)


def prepared(inputs: tuple[Input, ...], values: Sequence[Any]) -> Sequence[Any]:
    """The values as an operator's function takes them: checked, and widened."""
    forms: list[Any] = []
    for at, x in enumerate(values):
        if x is None or isinstance(x, list):
            forms.append(x if x is None else _SEQUENCE)
        else:  # with no pattern the shape is left out, so that a check serves every size
            forms.append((x.dtype, x.shape if inputs[min(at, len(inputs) - 1)].word[-1] == "]" else ()))
    halves = _check_forms(inputs, tuple(forms))
    return [widened(x) if at in halves else x for at, x in enumerate(values)] if halves else values


@functools.lru_cache(1024)  # a model repeats its layers
def _check_forms(inputs: tuple[Input, ...], forms: tuple[Any, ...]) -> frozenset[int]:
    """Returns the positions of those to widen."""
    halves: dict[int, str] = {}
    wide: set[str] = set()
    types: dict[str, tuple[str, np.dtype]] = {}
    sizes: dict[str, Any] = {}
    for at, form in enumerate(forms):
        name, word, optional, narrow = inputs[min(at, len(inputs) - 1)]
        label, (group, _, pattern) = f"input {at} ({name})", word.partition("[")
        if group == "value" or (form is None and optional):
            continue
        if form is None:
            raise ValueError(f"{label} is missing")
        if (form is _SEQUENCE) != (group == "seq"):
            raise TypeError(f"{label} must be {_SEQUENCE if group == 'seq' else 'a tensor'}")
        if form is _SEQUENCE:
            continue
        dtype, shape = form
        if not admits(group, dtype):
            raise TypeError(f"{label} must be {_KINDS[_kind(group)][1]}, not {dtype}")
        first, first_type = types.setdefault(group, (label, dtype))
        if group not in ("index", "tensor") and not same_type(dtype, first_type):
            raise TypeError(f"{label} is {dtype}, but {first} is {first_type}")
        if dtype == FLOAT16 and not narrow:
            halves[at] = group
        if dtype.kind == "f" and (dtype != FLOAT16 or _kind(group) in ("float", "number")):
            wide.add(group)
        known = ", ".join(f"{letter}={size}" for letter, size in sizes.items() if letter in pattern)
        if pattern == "]" and math.prod(shape) != 1:
            raise ValueError(f"{label} must be a single value, not of shape {shape}")
        if pattern[1:] and not _matches(pattern[:-1].split(","), shape, sizes):
            wanted = re.sub(r"\*(?!\w)", "...", pattern[:-1]).replace(",", ", ").replace("_", "?")
            raise ValueError(
                f"{label} must have the shape ({wanted}){known and ' with '}{known}, not {shape}"
            )
    return frozenset(at for at, group in halves.items() if group in wide)


def _kind(word: str) -> str:
    return word.partition("[")[0].rstrip("'")


def admits(word: str, dtype: np.dtype) -> bool:
    kind = _kind(word)
    return dtype.kind in _KINDS[kind][0] and (kind != "quantized" or dtype.itemsize <= 2)


def same_type(a: np.dtype, b: np.dtype) -> bool:
    """A float16 value that was computed is float32."""
    return a == b or {a, b} == {FLOAT16, FLOAT32}


def _matches(pattern: list[str], shape: Shape, sizes: dict[str, Any]) -> bool:
    found: list[Any] = list(shape)
    for at, entry in enumerate(pattern):
        if entry[0] == "*" and (end := at + len(shape) - len(pattern) + 1) >= at:
            found[at:end] = [shape[at:end]]
    return len(found) == len(pattern) and all(
        entry in "_*" or size == (int(entry) if entry.isdigit() else sizes.setdefault(entry, size))
        for entry, size in zip(pattern, found, strict=True)
    )
