"""The table of NumPy's names, the errors for missing ones, and the libraries that find our functions."""

import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import pywebgl as pw


def test_the_table_is_current():
    from docs import write_coverage

    assert write_coverage.PAGE.read_text("utf-8") == write_coverage.page(), (
        "run: python -m docs.write_coverage"
    )


def test_a_missing_name_says_what_to_use():
    for module, name, hint in [
        (pw, "trapz", "use pw.trapezoid"),
        (pw, "datetime64", "keep times as int64"),
        (pw, "linespace", "did you mean linspace"),
        (pw.random, "PCG64", "default_rng"),
    ]:
        with pytest.raises(AttributeError, match=f"no attribute '{name}': .*{hint}"):
            getattr(module, name)


def test_numpys_functions_reach_the_new_ones():
    x = pw.asarray([[1.0, 4, 9], [2, 3, 7]])
    before = pw.stats()["read_bytes"]
    results = [np.cov(x), *np.gradient(x), np.cross(x[0], x[1]), np.maximum.accumulate(x, 1), np.fft.fft(x)]
    results += [np.heaviside(x, 0), np.nanstd(x), np.sum(x, where=x > 2), np.polyval([1, 2], x)]
    assert all(isinstance(result, pw.Array) for result in results) and pw.stats()["read_bytes"] == before
    assert np.add(x, 1, out=x, where=x > 5) is x and x.tolist() == [[1, 4, 10], [2, 3, 8]]
    assert np.add(np.ones(3), 2, out=x[0]).tolist() == [3, 3, 3]


def test_gradients_and_compile_pass_through_out():
    def loss(x):
        y = pw.zeros(3)
        pw.multiply(x, x, out=y, where=x > 0)
        return pw.trapezoid(y) + pw.convolve(x, [1.0, 2.0]).sum()

    assert pw.compile(pw.grad(loss))(pw.asarray([1.0, 2, -3])).tolist() == [4, 7, 3]


def test_elements_that_are_left_out_have_no_slope():
    x = pw.asarray([-1.0, 0, 4])
    for function in (
        lambda x: pw.sqrt(x, out=pw.zeros(3), where=x > 0),
        lambda x: pw.piecewise(x, [x > 0], [pw.sqrt, 0]),
    ):
        assert pw.grad(lambda x, f=function: f(x).sum())(x).tolist() == [0, 0, 0.25]


def test_no_pickle_is_loaded_or_saved(tmp_path):
    file = io.BytesIO()
    np.save(file, np.array([{}]), allow_pickle=True)
    file.seek(0)
    with pytest.raises(ValueError, match="Object arrays cannot be loaded"):
        pw.load(file, allow_pickle=True)
    path = tmp_path / "x.npy"
    pw.save(path, pw.arange(3))
    with pytest.raises(TypeError, match="not an array of numbers"):
        pw.save(path, {})
    with pytest.raises(IndexError):
        pw.save(path, pw.arange(3)[pw.asarray([7])])
    assert np.load(path).tolist() == [0, 1, 2]


@pytest.mark.backends
@pytest.mark.one_driver
def test_einops():
    import einops

    host = np.arange(48, dtype=np.float32).reshape(2, 4, 6)
    for call in (
        lambda x: einops.rearrange([x, x], "n b h (w p) -> b (n h w) p", p=2),
        lambda x: einops.reduce(x, "b (h p) w -> h b", "mean", p=2),
        lambda x: einops.repeat(x, "b h w -> b (h 2) w c", c=3),
        lambda x: einops.einsum(x, x, "b h w, b k w -> h k"),
        lambda x: einops.unpack(*einops.pack([x, x[:, 0]], "b * w"), "b * w")[1],
    ):
        result = call(pw.asarray(host))
        assert isinstance(result, pw.Array)
        np.testing.assert_allclose(result.numpy(), call(host), 1e-6)


@pytest.mark.parametrize("imports", ["einops, pywebgl", "pywebgl, einops"])
def test_einops_may_be_imported_first_or_last(imports):
    program = f"import gc, {imports}; gc.collect(); print(einops.repeat(pywebgl.ones(2), 'a -> a 3').shape)"
    root = Path(pw.__file__).parent.parent
    assert subprocess.check_output([sys.executable, "-c", program], cwd=root, text=True) == "(2, 3)\n"
