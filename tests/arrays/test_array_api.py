"""The array API standard, and the public namespace."""

import importlib
import inspect
import pathlib
import runpy

import numpy as np
import pytest
from against_numpy import Operand, agree

import pywebgl as pw

NOT_STANDARD = {"Device", "ArrayAPIStrictFlags", "__version__"}


def assert_accepts_the_same_calls(ours, standard, name):
    """Ours may take more: NumPy passes by position much that the standard passes by name."""
    found = inspect.signature(ours).parameters
    for at, wanted in enumerate(inspect.signature(standard).parameters.values()):
        parameter = found[wanted.name] if wanted.kind is wanted.KEYWORD_ONLY else list(found.values())[at]
        either = parameter.kind is parameter.POSITIONAL_OR_KEYWORD
        assert parameter.kind is wanted.kind or either, (name, wanted)
        if wanted.kind is wanted.POSITIONAL_OR_KEYWORD:
            assert parameter.name == wanted.name, (name, wanted)
        if isinstance(wanted.default, (bool, int, float, str)):
            assert parameter.default == wanted.default, (name, wanted)
        elif wanted.default is not wanted.empty:
            assert parameter.default is None, (name, wanted)


def test_names_and_signatures():
    import array_api_strict as strict

    assert pw.__array_api_version__ == strict.__array_api_version__
    names = {name for name in strict.__all__ if "strict_flags" not in name} - NOT_STANDARD
    assert len(names) > 150
    for name in names:
        ours, standard = getattr(pw, name), getattr(strict, name)
        if inspect.isfunction(standard):
            assert_accepts_the_same_calls(ours, standard, name)


def test_the_array_object():
    import array_api_strict as strict

    standard = type(strict.ones(1))
    names = {name for name in vars(standard) if name[0] != "_" or name.endswith("__")}
    assert names - set(dir(pw.Array)) <= {"__buffer__", "__release_buffer__", "__dict__", "__annotations__"}
    for name in ("to_device", "__array_namespace__", "__dlpack__"):
        assert_accepts_the_same_calls(getattr(pw.Array, name), getattr(standard, name), name)
    assert pw.ones(1).__array_namespace__(api_version="2023.12") is pw
    with pytest.raises(ValueError, match="version"):
        pw.ones(1).__array_namespace__(api_version="1999.12")


def test_inspection():
    import array_api_strict as strict

    info, standard = pw.__array_namespace_info__(), strict.__array_namespace_info__()
    assert info.capabilities().keys() == standard.capabilities().keys()
    assert info.default_device() == pw.ones(1).device and info.default_device() in info.devices()
    floats = {"real floating": np.float32, "complex floating": np.complex64}
    assert info.default_dtypes() == floats | {"integral": np.int64, "indexing": np.int64}
    for kind in (None, "integral", ("bool", "real floating"), "complex floating"):
        assert info.dtypes(kind=kind) == {name: np.dtype(name) for name in standard.dtypes(kind=kind)}


@pytest.mark.parametrize("dtype", [pw.float16, pw.float32, pw.float64, pw.complex64])
def test_limits_are_python_floats(dtype):
    for name in ("eps", "max", "min", "smallest_normal", "tiny", "resolution"):
        value = getattr(pw.finfo(dtype), name)
        assert type(value) is float and value == getattr(np.finfo(dtype), name)
    assert (pw.finfo(dtype).dtype, pw.finfo(dtype).nmant) == (np.finfo(dtype).dtype, np.finfo(dtype).nmant)


@pytest.mark.backends
@pytest.mark.one_driver
@pytest.mark.parametrize("dtype", [pw.float32, pw.float64])
def test_floor_division_keeps_an_infinity(dtype):
    inf = np.inf
    a = pw.asarray([inf, inf, -inf, -inf, inf, inf, 1, -1], dtype)
    b = pw.asarray([2, -3e38, 0.5, -2, inf, np.nan, -inf, inf], dtype)
    np.testing.assert_array_equal((a // b).numpy(), [inf, -inf, -inf, inf, np.nan, np.nan, -1, -1])


EXTRAS = {
    "atleast_nd": lambda xpx, x: xpx.atleast_nd(x, ndim=4),
    "at": lambda xpx, x: xpx.at(x, x > 1).add(10, copy=True),
    "apply_where": lambda xpx, x: xpx.apply_where(x != 0, x, lambda v: 1 / v, fill_value=7),
    "cov": lambda xpx, x: xpx.cov(x).astype(x.dtype),
    "create_diagonal": lambda xpx, x: xpx.create_diagonal(x[0], offset=1),
    "isclose": lambda xpx, x: xpx.isclose(x, x[:1]),
    "kron": lambda xpx, x: xpx.kron(x, x[:2, :2]),
    "nunique": lambda xpx, x: xpx.nunique(x),
    "one_hot": lambda xpx, x: xpx.one_hot(x.argmax(1), 4),
    "pad": lambda xpx, x: xpx.pad(x, 2, constant_values=3),
    "setdiff1d": lambda xpx, x: xpx.setdiff1d(x[0], x[1]),
    "sinc": lambda xpx, x: xpx.sinc(x),
}


@pytest.mark.backends
@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.no_draws] * (name == "atleast_nd")) for name in EXTRAS]
)
def test_array_api_extra(name):
    import array_api_extra as xpx

    x = Operand(np.array([[0, 1.5, -2, 3], [1.5, 4, 0.25, 3], [7, 1.5, -2, 0]], np.float32))
    agree(
        lambda xp, x: xp.asarray(EXTRAS[name](xpx, x)) if xp is np else EXTRAS[name](xpx, x), x, rounded=True
    )


def test_every_function_is_compared_with_numpy():
    folder = pathlib.Path(__file__).parent
    tests = [item for path in folder.glob("test_*.py") for item in runpy.run_path(str(path)).values()]
    swept = {name for test in tests if inspect.isfunction(test) for name in getattr(test, "functions", ())}
    about_types = {"can_cast", "finfo", "iinfo", "isdtype", "result_type"}
    for name in set(pw.__all__) - swept - about_types - {"stop_gradient"}:
        path = getattr(getattr(pw, name), "__module__", "").split(".")
        if inspect.isfunction(getattr(pw, name)) and path[:2] == ["pywebgl", "_arrays"]:
            assert path[2] == "elementwise", name  # which has a folder of tests to itself


@pytest.mark.parametrize("module", sorted(set(pw._LATER.values()) - {".fft", ".linalg", ".random", "numpy"}))
def test_every_name_of_a_module_imported_later_is_offered(module):
    assert set(getattr(importlib.import_module(module, "pywebgl"), "__all__", ())) <= set(pw.__all__)
