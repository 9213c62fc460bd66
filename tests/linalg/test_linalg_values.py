"""Every type, shape and awkward matrix, on the NumPy backend. `test_linalg_on_webgl` has a sample."""

import numpy as np
import pytest
from linalg_checks import OBLONG_CHECKS, SQUARE_CHECKS, check_eigh, check_qr, check_svd
from sample_matrices import adjoint, assert_near, exact, normal, ours, well_conditioned, with_values

import pywebgl as pw
from pywebgl import linalg

every_type = pytest.mark.parametrize(
    "dtype",
    ["float32", "complex128", *(pytest.param(x, marks=pytest.mark.slow) for x in ("float64", "complex64"))],
)


@every_type
@pytest.mark.parametrize("check", SQUARE_CHECKS)
def test_square_matrices(check, dtype):
    for shape in [(0, 0), (0, 3, 3), (2, 0, 0), (1, 1), (2, 2), (2, 3, 3, 3), (2, 7, 7)]:
        check(well_conditioned(*shape, dtype=dtype))


@every_type
@pytest.mark.parametrize("check", OBLONG_CHECKS)
def test_oblong_matrices(check, dtype):
    for shape in [(0, 3), (3, 0), (0, 2, 3), (1, 1), (1, 4), (4, 1), (2, 3, 3), (2, 8, 5), (5, 8)]:
        check(normal(*shape, dtype=dtype))
    check(np.zeros((3, 2), dtype))
    check(np.ones((6, 5), dtype))


@pytest.mark.parametrize("dtype", ["float64", "complex64"])
def test_several_panels(dtype):
    for check in SQUARE_CHECKS[:3]:
        check(well_conditioned(2, 67, 67, dtype=dtype))
    for check in OBLONG_CHECKS[:2]:
        check(normal(70, 37, dtype=dtype))
        check(normal(2, 33, 70, dtype=dtype))


@every_type
def test_complete_bases(dtype):
    for a in [normal(2, 5, 2, dtype=dtype), normal(2, 4, dtype=dtype), np.zeros((3, 0), dtype)]:
        check_qr(a, "complete")
        check_svd(a, True)


@every_type
def test_qr_has_numpys_signs(dtype):
    for a in [normal(5, 3, dtype=dtype), normal(3, 3, dtype=dtype), np.eye(3, dtype=dtype)]:
        assert_near(linalg.qr(ours(a), "r"), np.linalg.qr(exact(a), "r"), dtype)


SPECTRA = {
    "equal": np.ones,
    "two clusters": lambda n: 1.0 + np.arange(n) % 2,
    "half zero": lambda n: np.arange(n) % 2 * np.arange(n),
    "graded": lambda n: np.logspace(0, -18, n),
}


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("spectrum", SPECTRA)
def test_hard_spectra(spectrum, dtype):
    for size in (4, 11):
        check_svd(with_values(SPECTRA[spectrum](size), size + 2, size, dtype))
        check_eigh(with_values(SPECTRA[spectrum](size), size, size, dtype, hermitian=True))


def test_a_diagonal_matrix_keeps_its_values_and_axes():
    for size in (2, 3, 6):
        np.testing.assert_array_equal(linalg.eigh(pw.eye(size)).eigenvectors, np.eye(size))
    diagonal = np.float32([3e10, -7, 1e-10])
    np.testing.assert_array_equal(linalg.eigvalsh(np.diag(diagonal)), np.sort(diagonal))
    np.testing.assert_allclose(linalg.svdvals(np.diag(diagonal)), abs(diagonal), rtol=1e-6)


@every_type
@pytest.mark.parametrize("end", ["huge", "tiny"])
def test_the_ends_of_the_range(end, dtype):
    limits, a = np.finfo(dtype), well_conditioned(3, 3, dtype=dtype)
    scale = 2.0 ** (limits.maxexp - 3 if end == "huge" else limits.minexp + 12)
    scaled = a * scale
    for check in (check_qr, check_svd, check_eigh):
        check(scaled)
    assert_near(linalg.solve(ours(scaled), ours(scaled)), np.eye(3), dtype)
    assert_near(linalg.lstsq(ours(scaled), ours(scaled)).solution, np.eye(3), dtype)
    assert_near(linalg.slogdet(ours(scaled))[1], np.linalg.slogdet(a)[1] + 3 * np.log(scale), dtype)
    assert_near(linalg.cond(ours(scaled), 1), np.linalg.cond(a, 1).real, dtype)
    for order in (2, 3, -2, 0.9):
        found = linalg.vector_norm(ours(scaled[0]), ord=order)
        assert_near(exact(found) / scale, np.linalg.norm(exact(a[0]), order), dtype)


def test_rows_and_columns_of_very_different_sizes():
    sizes = np.array([1e30, 1, 1e-30])
    for a in (well_conditioned(3, 3) * sizes, well_conditioned(3, 3) * sizes[:, None], np.diag([3e38, 0.5])):
        a = a.astype(np.float32)
        np.testing.assert_allclose(linalg.inv(a), np.linalg.inv(exact(a)), rtol=1e-4, atol=1e-38)
        np.testing.assert_allclose(linalg.det(a), np.linalg.det(exact(a)), rtol=1e-5)


def test_a_determinant_does_not_overflow_on_the_way():
    diagonal = np.float32([1e3] * 40 + [1e-3] * 40)
    np.testing.assert_allclose(linalg.det(np.diag(diagonal)), exact(diagonal).prod(), rtol=1e-5)


@pytest.mark.parametrize(
    ("left", "right"), [((3,), ()), ((), (2, 4)), ((2, 1), (4,)), ((1, 2, 1), (3, 2, 4)), ((2,), (0, 1))]
)
def test_solvers_broadcast(left, right):
    a, b = well_conditioned(*left, 3, 3), normal(*right, 3, 2)
    assert_near(linalg.solve(a, b), np.linalg.solve(a, b), "float32")
    assert_near(linalg.solve(a, normal(3)), np.linalg.solve(a, normal(3)), "float32")
    assert_near(linalg.lstsq(a, b).solution, np.linalg.solve(a, b), "float32")


@pytest.mark.parametrize("upper", [False, True])
def test_one_triangle_is_read(upper):
    a, b = normal(4, 4, dtype="complex64") + 4 * np.eye(4, dtype="f"), normal(4, 2)
    triangle, uplo = (np.triu(a), "U") if upper else (np.tril(a), "L")
    spoilt = np.where(triangle == 0, np.nan, a)
    assert_near(linalg.solve_triangular(spoilt, b, upper=upper), np.linalg.solve(triangle, b), "f")
    assert_near(
        linalg.cholesky(spoilt + 4 * np.eye(4, dtype="f"), upper=upper),
        np.linalg.cholesky(a + 4 * np.eye(4), upper=upper),
        "f",
    )
    assert_near(linalg.eigvalsh(spoilt, uplo), np.linalg.eigvalsh(a, uplo), "f")
    np.fill_diagonal(triangle, 1)
    found = linalg.solve_triangular(spoilt, b, upper=upper, unit_diagonal=True)
    assert_near(found, np.linalg.solve(triangle, b), "f")


@every_type
@pytest.mark.parametrize(
    ("rows", "columns", "rank"), [(7, 3, 3), (7, 4, 2), (3, 6, 3), (4, 4, 0), (0, 2, 0), (3, 0, 0)]
)
def test_least_squares(rows, columns, rank, dtype):
    a = with_values(np.arange(1, rank + 1), rows, columns, dtype)
    assert int(linalg.matrix_rank(ours(a))) == rank
    assert_near(linalg.pinv(ours(a)), np.linalg.pinv(exact(a), 1e-5), dtype)
    for b in (normal(rows, dtype=dtype), normal(rows, 2, dtype=dtype)):
        found, expected = linalg.lstsq(ours(a), ours(b)), np.linalg.lstsq(exact(a), b, 1e-5)
        for one, other in zip(found, expected, strict=True):
            assert_near(one, other, dtype)


def test_a_tall_fit_keeps_its_small_singular_values():
    a = np.vander(np.linspace(0, 1, 100_000, dtype=np.float32), 5)
    np.testing.assert_allclose(
        linalg.lstsq(a, a @ np.float32([1, 2, 3, 4, 5]))[0], [1, 2, 3, 4, 5], atol=1e-3
    )


def test_tolerances():
    a = np.stack([np.diag(np.float32([8, 2, 0.5]))] * 2)
    assert linalg.matrix_rank(a, tol=1).tolist() == [2, 2]
    assert linalg.matrix_rank(a, rtol=np.float32([0.01, 0.5])).tolist() == [3, 1]
    assert [int(linalg.matrix_rank(x)) for x in ([0, 0], [0, 2])] == [0, 1]
    assert_near(
        linalg.pinv(a, rtol=np.float32([0.1, 0.5])), np.linalg.pinv(a, rtol=np.array([0.1, 0.5])), "f"
    )


@every_type
def test_general_eigenvalues(dtype):
    a = normal(2, 4, 4, dtype=dtype)
    values, vectors = linalg.eig(ours(a))
    assert values.dtype == vectors.dtype == np.result_type(dtype, np.complex64)
    assert_near(a @ exact(vectors), exact(vectors) * exact(values)[:, None], dtype)
    assert_near(linalg.eigvals(ours(a)), np.linalg.eigvals(a), dtype)


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_norms_and_conditions(dtype):
    a = well_conditioned(2, 3, 3, dtype=dtype)
    for order in [None, "fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf]:
        assert_near(linalg.norm(ours(a), order, (2, 0), True), np.linalg.norm(a, order, (2, 0), True), dtype)
        assert_near(linalg.matrix_norm(ours(a), ord=order), np.linalg.matrix_norm(a, ord=order), dtype)
        assert_near(linalg.cond(ours(a), order), np.linalg.cond(a, order).real, dtype)
    special = np.array([[0, 0], [0, 2], [np.inf, 1], [np.nan, 1], [3, 4]], dtype)
    for order in [0, 1, 2, 3, 0.5, -1, -2.5, np.inf, -np.inf]:
        with np.errstate(all="ignore"):
            expected = np.linalg.vector_norm(abs(special), axis=1, ord=order)
        assert_near(linalg.vector_norm(ours(special), axis=1, ord=order), expected, dtype)
    assert linalg.cond(np.float32([np.ones((2, 2)), np.eye(2)]), 1).tolist() == [np.inf, 1]


@pytest.mark.parametrize(
    "call",
    [
        lambda xp: xp.cross(normal(3, 1, 2), normal(3, 4, 1), axis=-3),
        lambda xp: xp.diagonal(normal(2, 3, 4), offset=1),
        lambda xp: xp.trace(normal(2, 3, 4), offset=-1),
        lambda xp: xp.outer(normal(2), normal(3)),
        lambda xp: xp.matrix_power(well_conditioned(2, 3, 3), -5),
        lambda xp: xp.matrix_power(normal(2, 3, 3), 0),
        lambda xp: xp.matrix_power(np.array([[1, 1], [1, 0]]), 22),
        lambda xp: xp.multi_dot([normal(3), normal(3, 9), normal(9, 2), normal(2, 5)]),
        lambda xp: xp.multi_dot([normal(3), normal(3, 2), normal(2)]),
        lambda xp: xp.tensorinv(well_conditioned(6, 6).reshape(6, 2, 3), 1),
        lambda xp: xp.tensorsolve(well_conditioned(6, 6).reshape(2, 3, 6), normal(6), (0, 1)),
        lambda xp: xp.inv([[1, 2], [3, 4]]),
        lambda xp: xp.svd(normal(3, 3), compute_uv=False, hermitian=True),
    ],
)
def test_as_numpy(call):
    assert_near(call(linalg), call(np.linalg), "float32")


def test_float16_is_worked_in_float32():
    a = well_conditioned(5, 5).astype(np.float16)
    assert {x.dtype for x in (linalg.inv(a), linalg.det(a), *linalg.svd(a))} == {a.dtype}
    assert_near(linalg.inv(a), np.linalg.inv(exact(a)), "float16", 1)


def test_large_integers_are_worked_in_float64():
    times = 1_700_000_000_000 + np.arange(5) * 3
    a = np.stack([np.arange(5), np.ones(5, int)], 1)
    np.testing.assert_allclose(linalg.lstsq(a, times).solution, [3, times[0]], rtol=0, atol=0.01)
    np.testing.assert_allclose(linalg.norm(times), np.linalg.norm(times), rtol=1e-14)


def test_numpys_functions_come_here():
    assert isinstance(np.linalg.inv(pw.eye(2)), pw.Array)
    assert set(np.linalg.__all__) <= set(linalg.__all__) and linalg.LinAlgError is np.linalg.LinAlgError


SINGULAR = [
    np.zeros((2, 2)),
    [[1, 2], [2, 4]],
    [[3, 7], [3, 7]],
    np.arange(1, 10).reshape(3, 3),
    np.arange(16).reshape(4, 4),
    [np.eye(2), np.ones((2, 2))],
]


@every_type
@pytest.mark.parametrize("a", SINGULAR)
def test_singular_matrices_raise(a, dtype):
    a = np.array(a, dtype)
    with pytest.raises(linalg.LinAlgError, match="Singular matrix"):
        linalg.inv(ours(a)).numpy()
    with pytest.raises(linalg.LinAlgError, match="not positive definite"):
        linalg.cholesky(ours(a @ adjoint(a))).numpy()


def test_singular_matrices_are_found_when_rounding_hides_the_zero_pivot():
    rng = np.random.default_rng(0)
    for _ in range(10):
        a = rng.integers(-9, 10, (10, 9)) @ rng.integers(-3, 4, (9, 10))
        with pytest.raises(linalg.LinAlgError, match="Singular matrix"):
            linalg.solve(a.astype(np.float32), pw.ones(10)).numpy()


def test_ill_conditioned_matrices_that_keep_some_digits_are_solved():
    doubling = np.eye(30, dtype=np.float32) - 2 * np.eye(30, k=1, dtype=np.float32)
    np.testing.assert_allclose(linalg.inv(doubling), np.linalg.inv(exact(doubling)), rtol=1e-6)
    a = with_values(np.logspace(0, -5, 8), 8, 8)
    assert_near(linalg.inv(a), np.linalg.inv(exact(a)), "float32", 1e5)


def test_a_singular_determinant_is_zero():
    assert [x.item() for x in (linalg.det([[1, 2], [2, 4]]), *linalg.slogdet([[1, 2], [2, 4]]))] == [
        0,
        0,
        -np.inf,
    ]


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (linalg.LinAlgError, "not square", lambda: linalg.inv(pw.ones((2, 3)))),
        (linalg.LinAlgError, "fewer than two axes", lambda: linalg.qr(pw.ones(3))),
        (linalg.LinAlgError, "not positive definite", lambda: linalg.cholesky([[1, 2], [2, 1]])),
        (linalg.LinAlgError, "0 on its diagonal", lambda: linalg.solve_triangular([[0]], [1], upper=True)),
        (linalg.LinAlgError, "did not converge", lambda: linalg.svdvals([[1, np.nan], [0, 1]])),
        (linalg.LinAlgError, "did not converge", lambda: linalg.eigvalsh(pw.full((6, 6), np.inf))),
        (linalg.LinAlgError, "linalg.eigvals", lambda: linalg.eigvals([[np.nan]])),
        (ValueError, "does not match", lambda: linalg.solve(pw.eye(2), pw.ones(3))),
        (ValueError, "not one for matrices", lambda: linalg.norm(pw.eye(2), 3)),
        (ValueError, "not 3", lambda: linalg.cross(pw.ones(2), pw.ones(2))),
        (ValueError, "the mode is", lambda: linalg.qr(pw.eye(2), "raw")),
        (TypeError, "is an integer", lambda: linalg.matrix_power(pw.eye(2), 0.5)),
        (RuntimeError, "on the host", lambda: pw.vmap(linalg.eigvals)(pw.ones((2, 2, 2)))),
        (RuntimeError, "at most 64", lambda: pw.compile(linalg.eigvalsh)(pw.eye(65))),
    ],
)
def test_errors(error, message, call):
    with pytest.raises(error, match=message):
        call().numpy()
