"""Writing a graph as Python text, one step at a time, each checked against NumPy as it is written."""

import math
import random
import re
from typing import NamedTuple

import numpy as np
from error_bounds import outside, radius_of

import pywebgl as pw
from pywebgl._arrays import windows

FAMILY = 25  # consecutive seeds that share a skeleton
MOST_ELEMENTS, MOST_AXES = 60_000, 6
DTYPES = ("f4", "f2", "i4", "u4", "i2", "u2", "i1", "u1", "?", "i8", "u8", "f8")
_STRAY = 0.015  # the chance that a size or an offset ignores the skeleton


class Unsuitable(Exception):
    """The step does not apply to this array."""


class Disagreement(AssertionError):
    """The NumPy backend and NumPy differ."""


class Dice(random.Random):
    """Each choice takes one number, so that a longer list does not shift the later choices."""

    def pick(self, *options):
        return options[int(self.random() * len(options))]

    def below(self, stop):
        return int(self.random() * stop)

    def chance(self, probability):
        return self.random() < probability

    def order(self, count):
        return tuple(sorted(range(count), key=lambda _: self.random()))


class Term(NamedTuple):
    """An array, and the text that stands for it."""

    text: str
    shape: tuple[int, ...]
    dtype: np.dtype

    def __str__(self):
        return self.text

    @property
    def ndim(self):
        return len(self.shape)

    @property
    def size(self):
        return math.prod(self.shape)

    @property
    def kind(self):
        return self.dtype.kind


class Writer:
    """`form` rolls what a family shares, which is what shaders' text depends on. `free` rolls the rest."""

    def __init__(self, seed):
        self.seed, self.family = seed, seed // FAMILY
        self.form, self.free = Dice(f"family {self.family}"), Dice(f"graph {seed}")
        self.inputs = {}  # by name, the text that makes its values from `rng`; weights start with "w"
        self.terms, self.lines, self.used, self.written = [], [], set(), []
        self.values = self.form.pick(*["dyadic"] * 7, "special", "special", "any")
        self._arrays, self._rng = {}, np.random.default_rng(seed)

    def reroll(self, label):
        """Bring the family back in step, whatever its members have rolled so far."""
        self.form = Dice(f"family {self.family} {label}")

    def size(self, *usual):
        """One of the family's choice of `usual`, plus some fours, which seldom change a layout."""
        size = self.form.pick(*(usual or (1, 2, 3, 3, 4, 4, 5, 6, 7, 8, 9)))
        if self.free.chance(_STRAY):
            return self.free.pick(0, 0, 1, self.free.below(2 * size + 2), size + 1)
        return size + 4 * self.free.below(2 + size // 6) * (size > 2)

    def offset(self, stop):
        """A number below `stop`, or 0."""
        number = self.form.pick(0, 0, 1, 2, 3) + 4 * self.free.below(1 + stop // 8)
        return self.free.below(stop) if number >= stop or self.free.chance(_STRAY) else number

    def scalar(self, dtype):
        if dtype.kind == "f":
            return self.free.pick(-2.0, -1.5, -0.5, 0.25, 0.5, 1.0, 1.5, 3.0)
        return self.free.chance(0.5) if dtype.kind == "b" else self.free.pick(1, 2, 3, 5, 7, 31, 100)

    def input(self, shape, dtype, values=None, weight=0.4):
        dtype, shape = np.dtype(dtype), tuple(shape)
        if math.prod(shape) > MOST_ELEMENTS:
            raise Unsuitable
        name = f"{'w' if self.form.chance(weight) else 'a'}{len(self._arrays)}"
        self.inputs[name] = f"np.array({(values or self._values(dtype)).format(shape)}, np.{dtype.name})"
        self._arrays[name] = pw.asarray(eval(self.inputs[name], {"np": np, "rng": self._rng}), dtype)
        return Term(name, shape, dtype)

    def _values(self, dtype):
        if dtype.kind == "f":
            if self.values == "special" and self.form.chance(0.5):
                return "rng.choice([np.nan, np.inf, -np.inf, -0.0, *np.arange(96) % 9 / 2 - 2], {})"
            return "rng.normal(size={})" if self.values == "any" else "rng.integers(-4, 5, {}) / 2"
        if dtype.kind == "b":
            return "rng.random({}) < 0.5"
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        if self.values == "special":
            edges = [low, low + 1, high - 1, high, 0, 1, 2, high // 2 + 1]
            return f"rng.choice(np.array({edges}, np.{dtype.name}), {{}})"
        if self.values != "any":  # 64-bit ones start in 32 bits, and some leave them in a step or two
            high = self.form.pick(9, 9, 2**31 - 1) if dtype.itemsize == 8 else 9
            low = max(low, -high)
        return f"rng.integers({low}, {high + 1}, {{}}, np.{dtype.kind.replace('i', '')}int64)"

    def step(self, text, numpy=True, widen=""):
        """Add lines that leave a new array in `$`, or an expression for one.

        `numpy` is False if NumPy has no such step, or its own text for it. NumPy gets operands of the types
        in `widen` as float32, where pywebgl is documented to work in that type.
        """
        name = f"v{len(self._arrays)}"
        own, text = [self._assigning(name, t) for t in (numpy if isinstance(numpy, str) else text, text)]
        operands = {
            used: self._arrays[used].numpy() for used in re.findall(r"\b[awv]\d+\b", text) if used != name
        }
        expected = _in_numpy(own, operands, name, widen) if numpy else None
        scope = {"np": np, "pw": pw, "windows": windows, **self._arrays}
        try:
            exec(text, scope)
            result = scope[name]
            if result.size > MOST_ELEMENTS or result.ndim > MOST_AXES:
                raise Unsuitable
            found = result.numpy()
        except Unsuitable:
            raise
        except Exception as error:
            self.lines.append(text)
            raise Disagreement(f"the last step raised {error!r}") from error
        self._arrays[name] = result
        self.used |= set(operands)
        self.lines.append(text)
        self.terms.append(Term(name, result.shape, result.dtype))
        if numpy:
            named = any(x.dtype == np.float64 for x in operands.values()) or "float64" in text
            wide = any(x.itemsize == 8 for x in operands.values())
            if expected.dtype == np.float64 and not named and not (wide and found.dtype == np.float64):
                expected = expected.astype(np.float32)
            _compare(found, radius_of(result._node.data), expected, bool(widen))
        return self.terms[-1]

    @staticmethod
    def _assigning(name, text):
        return (text if "$" in text else f"$ = {text}").replace("$", name)


def _in_numpy(text, operands, name, widen):
    scope = {k: x.astype(np.float32) if x.dtype.str[1:] in widen.split() else x for k, x in operands.items()}
    scope |= {"np": np, "pw": np}
    try:
        with np.errstate(all="ignore"):
            exec(text, scope)
    except (ValueError, IndexError, TypeError):
        raise Unsuitable from None
    return np.asarray(scope[name])


def _compare(found, radius, expected, widened):
    dtype = expected.dtype
    rounded = widened and (found.dtype, dtype) == (np.float16, np.float32)
    if found.shape != expected.shape or (found.dtype != dtype and not rounded):
        raise Disagreement(
            f"the last step gave {found.dtype}{found.shape}, and NumPy {dtype}{expected.shape}"
        )
    with np.errstate(all="ignore"):
        wrong = outside(expected.astype(found.dtype), found, radius)
    if wrong.any():
        raise Disagreement(f"the last step gave {found[wrong][:4]}, and NumPy {expected[wrong][:4]}")
