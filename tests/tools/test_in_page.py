"""The plugin's promises, checked from inside the tests that it runs."""

import asyncio
import sys
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

pytestmark = [pytest.mark.backends, pytest.mark.no_draws]


def platform():
    return sys.platform


def echo(*args, **kwargs):
    return args, kwargs


def refuse():
    raise ValueError("not on this host")


def test_runs_where_its_id_says(driver, host):
    assert (sys.platform == "emscripten") == (driver != "numpy")
    assert host(platform) != "emscripten"


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "int64", "float16", "float64"])
def test_arrays_cross_unchanged(host, dtype):
    x = np.arange(6).astype(dtype).reshape(2, 3).T
    (array, scalar, empty), named = host(echo, x, x[1, 1], x[:0], dtype=x.dtype)
    np.testing.assert_array_equal(array, x, strict=True)
    assert array.flags.writeable
    assert (scalar, scalar.dtype, empty.shape, named) == (x[1, 1], dtype, (0, 2), {"dtype": dtype})


def test_host_errors_are_raised_in_the_test(host):
    with pytest.raises(ValueError, match="not on this host"):
        host(refuse)


@pytest.mark.parametrize(("function", "expected"), [(lambda: 1, 1), (lambda: 2, 2)])
async def test_async_with_unpicklable_parameters(function, expected, capsys):
    await asyncio.sleep(0.001)
    print(function())
    assert capsys.readouterr().out == f"{expected}\n"


@pytest.mark.filterwarnings("error")
async def test_warning_filters_and_assertion_diffs():
    with pytest.raises(UserWarning):
        warnings.warn("careful", stacklevel=1)
    with pytest.raises(AssertionError, match="At index 1 diff"):
        assert [1, 2] == [1, 3]


def test_a_traceback_through_numpy_can_be_reported(request):
    with pytest.raises(ValueError) as raised:
        np.linspace(0, 1, -1)
    assert "function_base.py" in str(request.node.repr_failure(raised))


def test_assets_and_temporary_files(asset, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cat.png").write_bytes(asset("chelsea.png").read_bytes())
    with open("cat.png", "rb") as file:
        assert file.read(4) == b"\x89PNG"


@given(st.integers())
def test_hypothesis_is_seeded(number):
    assert (settings().derandomize, settings().deadline, settings().database) == (True, None, None)


@pytest.mark.browser
def test_worker_by_default():
    import js

    assert not hasattr(js, "document")


@pytest.mark.browser
@pytest.mark.main_thread
def test_main_thread(host):
    import js

    assert js.document.title == "pywebgl"
    every_byte = bytes(range(256)) * 4096
    assert host(echo, every_byte) == ((every_byte,), {})


@pytest.mark.browser
@pytest.mark.small_device
@pytest.mark.one_target
def test_profile_follows_the_marker():
    import js

    gl = js.OffscreenCanvas.new(1, 1).getContext("webgl2")
    assert (gl.getParameter(gl.MAX_TEXTURE_SIZE) == 2048) == ("profile=native" not in js.location.search)
    gl.getExtension("WEBGL_lose_context").loseContext()
