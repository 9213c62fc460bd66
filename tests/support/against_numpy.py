"""Running one expression with NumPy and with pywebgl on drawn arrays, and comparing all that comes back."""

import warnings

import numpy as np
import pytest

import pywebgl as pw
from pywebgl._lazy import state

ON_WEBGL = state.backend.name == "webgl"
# Each new shader takes tens of milliseconds to compile, so a browser gets far fewer examples.
EXAMPLES = {"usual": 3 if ON_WEBGL else 40, "more": 4 if ON_WEBGL else 200}

# Hypothesis starts with the first choices, so those are not the trivial ones.
FLOATS = ["float32", "float16"]
INTEGERS = ["int32", "uint8", "int8", "uint32", "int16", "uint16"]
DTYPES = ["float32", "int32", "float16", "bool", *INTEGERS[1:]]
SIZES = [5, 3, 4, 1, 9, 2, 7, 0, 8, 17]
RANKS = [2, 1, 3, 4, 0]
ERRORS = (IndexError, ValueError, TypeError, OverflowError)


def usual(dtype):
    """Our type for a result that NumPy gives in `dtype`, from operands of ordinary size."""
    return np.dtype(np.float32) if dtype == np.float64 else dtype


def sweep(*names):
    """Make `test(pick, name)` a seeded property test of each named function."""

    def decorate(body):
        @pytest.mark.backends
        @pytest.mark.parametrize("depth", ["usual", pytest.param("more", marks=pytest.mark.slow)])
        @pytest.mark.parametrize("name", names)
        def test(name, depth):
            # Not at the top, so that the other tests run on a machine that lacks it.
            from hypothesis import Phase, given, seed, settings, strategies

            phases = [Phase.generate] if ON_WEBGL else [Phase.generate, Phase.shrink]

            @seed(f"{body.__name__} {name} {depth}")
            @settings(max_examples=EXAMPLES[depth], phases=phases, report_multiple_bugs=False)
            @given(strategies.data())
            def run(data):
                body(Picker(data, strategies), name)

            run()

        test.functions = names
        return test

    return decorate


class Operand:
    """The same view of the same values, for either library."""

    def __init__(self, values, view="plain"):
        self.values, self.view = values, view
        self.shape, self.ndim, self.size, self.dtype = values.shape, values.ndim, values.size, values.dtype

    def made_by(self, xp, widen=""):
        """Values of the kinds in `widen` get 64 bits."""
        values = self.values.astype(f"{self.dtype.kind}8") if self.dtype.kind in widen else self.values
        if self.view == "transposed":
            return xp.asarray(values.T.copy()).T
        if self.view == "reversed" and self.ndim:
            return xp.asarray(values[..., ::-1].copy())[..., ::-1]
        if self.view == "strided":
            base = np.ones([2 * size + 1 for size in self.shape], values.dtype)
            key = (..., *[slice(1, None, 2)] * self.ndim)
            base[key] = values
            return xp.asarray(base)[key]
        if self.view == "reshaped":
            return xp.asarray(values.flatten()).reshape(self.shape)
        return xp.asarray(values.copy())

    def __repr__(self):
        return f"{self.view} {self.values!r}"


class Picker:
    def __init__(self, data, strategies):
        self.draw, self._strategies = data.draw, strategies

    def __call__(self, *choices):
        return choices[self.integer(0, len(choices) - 1)]

    def integer(self, lowest, highest):
        return self.draw(self._strategies.integers(lowest, highest))

    def shape(self, lowest=0, highest=4, empty=True):
        rank = self(*[rank for rank in RANKS if lowest <= rank <= highest])
        sizes = [size for size in SIZES if (size or empty) and (size < 6 or rank < 4)]
        return tuple(self(*sizes[at:], *sizes[:at]) for at in range(rank))

    def broadcastable(self, shape):
        return tuple(self(size, size, 1) for size in shape[self.integer(0, len(shape)) :])

    def axis(self, rank):
        return self(*range(rank), *range(-rank, 0))

    def axes(self, rank):
        """One axis, several, or None."""
        if not rank:
            return self(None, ())
        return self(self.axis(rank), None, self.permutation(rank)[: self.integer(0, rank)])

    def permutation(self, count):
        return tuple(self.draw(self._strategies.permutations(range(count))))

    def rng(self):
        return np.random.default_rng(self.integer(0, 2**16))

    def indices(self, shape, extent):
        dtype = self("int32", "int8", "uint8", "uint32", "int16")
        lowest = 0 if dtype[0] == "u" else -min(extent, 128)
        values = self.rng().integers(lowest, min(extent, 128), shape) if extent else np.zeros(shape)
        return Operand(np.asarray(values).astype(dtype))

    def array(self, shape=None, dtype=None, values="any", special=True):
        """`values` are "any" of the type, "small" ones with many ties, "moderate" floats, or "near one"."""
        shape = self.shape() if shape is None else shape
        dtype, rng = np.dtype(dtype or self(*DTYPES)), self.rng()
        if dtype.kind == "b":
            host = rng.random(shape) < self(0.5, 0.05, 0.95)
        elif dtype.kind == "f":
            host = {
                "any": rng.standard_normal(shape) * 10.0 ** rng.integers(-3, 4, shape),
                "small": rng.integers(-3, 4, shape) / 2,
                "moderate": rng.integers(-32, 33, shape) / 8,
                "near one": rng.choice([1, -1], shape) * 2 ** rng.uniform(-0.2, 0.2, shape),
            }[values]
            if special and (share := self(0.05, 0, 0, 0.3)):
                specials = rng.choice([np.nan, np.inf, -np.inf, 0.0, -0.0], shape)
                host = np.where(rng.random(shape) < share, specials, host)
        else:
            info = np.iinfo(dtype)
            if values == "small":
                host = rng.integers(max(info.min, -3), 5, shape)
            else:
                host = rng.integers(info.min, info.max, shape, dtype, endpoint=True)
                host = np.where(
                    rng.random(shape) < 0.2, rng.choice(np.array([info.min, info.max, 0], dtype), shape), host
                )
        view = self("plain", "transposed", "strided", "reversed", "reshaped")
        return Operand(np.asarray(host).astype(dtype), view)


def _made(item, xp, widen=""):
    if isinstance(item, Operand):
        return item.made_by(xp, widen)
    return type(item)(_made(part, xp, widen) for part in item) if isinstance(item, (list, tuple)) else item


def agree(expression, *operands, rounded=False, oracle=None, dtype=None):
    """`expression(pw, *operands)` gives what NumPy gives, to the bit, or raises what NumPy raises.

    If floats are `rounded`, the expected values are NumPy's in float64, to within the result's precision.
    """
    oracle = oracle or (lambda *arrays: expression(np, *arrays))
    note = f"operands: {operands}"
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        try:
            expected = oracle(*_made(operands, np))
        except ERRORS as error:
            with pytest.raises(next(kind for kind in ERRORS if isinstance(error, kind))):
                np.asarray(expression(pw, *_made(operands, pw)))
            return
        result = expression(pw, *_made(operands, pw))
        widen = "f" * rounded + "iu" * _is_default_integer(result, expected)
        precise = oracle(*_made(operands, np, widen)) if widen else expected
        _compare(result, expected, precise, rounded, dtype, note)


def _is_default_integer(result, expected):
    """In the page, NumPy's sums and indices have 32 bits. The host's run checks that ours should have 64."""
    if not ON_WEBGL or not isinstance(result, pw.Array):
        return False
    return expected.dtype.name in ("int32", "uint32") and result.dtype == f"{expected.dtype.kind}8"


def same(name, *operands, rounded=False, dtype_is=None, **options):
    """`agree` for a plain call of one function."""
    agree(
        lambda xp, *arrays: getattr(xp, name)(*arrays, **options), *operands, rounded=rounded, dtype=dtype_is
    )


def _compare(result, expected, precise, rounded, dtype, note):
    if isinstance(expected, (tuple, list)):
        assert isinstance(result, (tuple, list))
        for parts in zip(result, expected, precise, strict=True):
            _compare(*parts, rounded, dtype, note)
        return
    assert isinstance(result, pw.Array)
    assert result.device == ("webgl" if ON_WEBGL else "numpy")
    if dtype is None and _is_default_integer(result, expected):
        dtype = result.dtype
    dtype = np.dtype(dtype or usual(expected.dtype))
    assert (result.shape, result.dtype) == (expected.shape, dtype), note
    actual, wanted = result.numpy(), np.asarray(precise).astype(dtype)
    if rounded and dtype.kind == "f":
        tolerance = 1e-5 if dtype == np.float32 else 1e-3
        np.testing.assert_allclose(actual, wanted, tolerance, tolerance, err_msg=note, strict=True)
        return
    np.testing.assert_array_equal(actual, wanted, note, strict=True)
    if dtype.kind == "f":
        np.testing.assert_array_equal(np.signbit(actual[wanted == 0]), np.signbit(wanted[wanted == 0]), note)


def assert_values(result, expected, dtype=None):
    """An array has exactly these values, in this shape."""
    assert isinstance(result, pw.Array)
    np.testing.assert_array_equal(result.numpy(), np.asarray(expected, dtype or result.dtype), strict=True)
