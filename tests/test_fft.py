"""`pw.fft`, against NumPy in double precision and PyTorch's gradients."""

import numpy as np
import pytest

import pywebgl as pw

ONE_AXIS = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
SEVERAL_AXES = ["fftn", "ifftn", "rfftn", "irfftn", "fft2", "ifft2", "rfft2", "irfft2"]


def signal(name, shape, real=np.float32):
    rng = np.random.default_rng(0)
    x = rng.normal(size=shape).astype(real)
    return x if name.startswith(("r", "ih")) else x + 1j * rng.normal(size=shape).astype(real)


def check(name, shape, real=np.float32, **options):
    """The error may be a few roundings of a typical term, at any length."""
    x = signal(name, shape, real)
    expected = getattr(np.fft, name)(x.astype(np.result_type(x, np.float64)), **options)
    got = getattr(pw.fft, name)(pw.asarray(x, x.dtype), **options)
    assert got.shape == expected.shape
    assert got.dtype == (real if expected.dtype.kind == "f" else np.result_type(real, np.complex64))
    typical = np.sqrt(np.mean(abs(expected) ** 2))
    np.testing.assert_allclose(got.numpy(), expected, rtol=0, atol=12 * np.finfo(real).eps * typical)


@pytest.mark.parametrize("real", [np.float32, np.float64])
@pytest.mark.parametrize("name", ONE_AXIS)
def test_one_axis(name, real):
    for n in (None, 1, 2, 3, 8, 11, 13, 30):
        for axis, norm in enumerate(["backward", "ortho", "forward"]):
            check(name, (6, 11, 4), real, n=n, axis=axis, norm=norm)


@pytest.mark.parametrize("name", SEVERAL_AXES)
def test_several_axes(name):
    check(name, (3, 4, 5))
    check(name, (3, 4, 5), s=(7, 2), axes=(2, 0), norm="ortho")
    check(name, (3, 4, 5), s=(-1, 11), axes=(0, 1), norm="forward")
    check(name, (3, 4, 5), s=(6, -1), axes=(1, 2))


@pytest.mark.backends
@pytest.mark.parametrize("shape", [(3, 400), (4, 42), (256,)])
def test_each_radix_and_layout(shape):
    check("fft", shape)


@pytest.mark.backends
@pytest.mark.slow
@pytest.mark.one_driver
@pytest.mark.one_target
def test_a_butterfly_shared_among_fragments():
    check("fft", (4, 20))


@pytest.mark.backends
@pytest.mark.one_driver
def test_a_prime_length_and_real_signals():
    check("fft", (4, 101))
    check("rfft2", (16, 16))
    check("irfft", (4, 9))


@pytest.mark.backends
@pytest.mark.one_driver
def test_double_precision():
    check("fft", (4, 420), np.float64)


@pytest.mark.backends
@pytest.mark.slow
@pytest.mark.one_driver
def test_double_precision_of_one_long_signal():
    check("rfft", (251,), np.float64)


@pytest.mark.backends
@pytest.mark.slow
@pytest.mark.one_driver
@pytest.mark.parametrize("shape", [(2, 30), (315,), (7, 6, 10), (65537,)])
def test_awkward_shapes(shape):
    check("fftn", shape)


@pytest.mark.backends
def test_other_lengths_and_batches_need_no_new_program():
    check("fft", (8, 64))
    before = pw.stats()["programs"]
    check("fft", (12, 256))
    check("fft", (20, 1024))
    assert pw.stats()["programs"] == before


def test_types_and_empty_batches():
    assert pw.fft.fft([1, 0]).dtype == pw.fft.rfft(pw.ones(2, pw.float16)).dtype == np.complex64
    assert pw.fft.rfft(pw.ones((0, 6))).numpy().shape == (0, 4)
    assert pw.fft.fft(pw.ones(0), 2).tolist() == [0, 0]
    assert isinstance(np.fft.fft(pw.ones(2)), pw.Array)


def test_the_result_is_no_view_of_the_input():
    z = pw.asarray([1j])
    for result in (pw.fft.fft(z), pw.fft.fftn(z, axes=()), pw.fft.fftshift(z)):
        result[...] = 0
    assert z.tolist() == [1j]


def test_frequencies_and_shifts():
    for n in (1, 6, 7):
        for name in ("fftfreq", "rfftfreq"):
            expected = getattr(np.fft, name)(n, 0.1)
            np.testing.assert_array_equal(getattr(pw.fft, name)(n, 0.1), expected.astype(np.float32))
            np.testing.assert_array_equal(getattr(pw.fft, name)(n, d=0.1, dtype=pw.float64), expected)
    x = np.arange(12).reshape(3, 4)
    for axes in (None, 0, (-1,), (0, 1)):
        np.testing.assert_array_equal(pw.fft.fftshift(x, axes), np.fft.fftshift(x, axes))
        np.testing.assert_array_equal(pw.fft.ifftshift(x, axes), np.fft.ifftshift(x, axes))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: pw.fft.fft([1.0], 0), ValueError, "at least 1 point"),
        (lambda: pw.fft.fft([1.0], -1), ValueError, "at least 1 point"),
        (lambda: pw.fft.irfft([1.0]), ValueError, "at least 1 point"),
        (lambda: pw.fft.fft([1.0], norm="unit"), ValueError, "norm is"),
        (lambda: pw.fft.fft2([1.0]), IndexError, "axis"),
        (lambda: pw.fft.fftn([[1.0]], (1,), (0, 1)), ValueError, "1 lengths for 2 axes"),
        (lambda: pw.fft.rfft([1j]), TypeError, "must be real"),
        (lambda: pw.fft.fftfreq(0), ValueError, "no frequencies"),
    ],
)
def test_bad_arguments(call, error, words):
    with pytest.raises(error, match=words):
        call()


@pytest.mark.parametrize("name", [*ONE_AXIS, "rfft2", "irfft2"])
@pytest.mark.parametrize("length", [6, 11])
def test_gradients_are_pytorchs(name, length):
    torch = pytest.importorskip("torch")

    def loss(x, xp=pw):
        y = getattr(xp.fft, name)(x)
        return (abs(y + 1j) ** 3 + y.real * y.real[0, 1]).sum()

    x = signal(name, (3, length), np.float64)
    theirs = torch.tensor(x, requires_grad=True)
    (expected,) = torch.autograd.grad(loss(theirs, torch), theirs)
    got = pw.grad(loss)(pw.asarray(x, x.dtype))
    np.testing.assert_allclose(got, expected.resolve_conj().numpy(), rtol=1e-10, atol=1e-10)


@pytest.mark.backends
@pytest.mark.one_driver
def test_compile_and_vmap():
    x = signal("fft", (4, 2, 16))
    step = pw.compile(pw.vmap(pw.fft.fft))
    for scale in (1, 2):
        np.testing.assert_allclose(step(x * scale), np.fft.fft(x * scale), atol=1e-5)


@pytest.mark.browser
@pytest.mark.one_driver
def test_a_real_signals_middle_term_is_exactly_real():
    spectrum = pw.fft.fft(np.arange(100, dtype=np.float32).reshape(10, 10), axis=0).numpy()
    np.testing.assert_array_equal(spectrum[5], -50)
