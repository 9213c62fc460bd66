"""A sample of each algorithm in the browser, and what its loops cost there."""

import numpy as np
import pytest
from linalg_checks import check_cholesky, check_det, check_eigh, check_qr, check_solve, check_svd
from sample_matrices import assert_near, exact, normal, well_conditioned, with_values

import pywebgl as pw
from pywebgl import linalg

pytestmark = pytest.mark.backends
slow = pytest.mark.slow


@pytest.mark.one_driver
@pytest.mark.parametrize("check", [check_solve, check_svd])
def test_a_stack(check):
    check(well_conditioned(3, 8, 8))


@slow
@pytest.mark.parametrize("check", [check_solve, check_det, check_cholesky, check_qr, check_eigh, check_svd])
def test_several_panels(check):
    check(well_conditioned(2, 37, 37))


@slow
@pytest.mark.one_driver
@pytest.mark.parametrize("dtype", ["complex64", "float64"])
@pytest.mark.parametrize("check", [check_solve, check_eigh])
def test_other_types(check, dtype):
    check(well_conditioned(4, 4, dtype=dtype))


@slow
@pytest.mark.one_driver
def test_awkward_matrices():
    a = well_conditioned(2, 37, 37)
    check_svd(np.stack([with_values([3, 2, 2], 37, 37), a[0] * 2.0**120]))
    scaled = a * np.logspace(-25, 25, 37, dtype=np.float32)[:, None]
    assert_near(linalg.solve(scaled, scaled[..., :2]), np.broadcast_to(np.eye(37, 2), (2, 37, 2)), "float32")
    a[1, 30] = a[1, 3]
    with pytest.raises(linalg.LinAlgError, match="Singular"):
        linalg.solve(a, a[..., :2]).numpy()


@slow
@pytest.mark.one_driver
def test_many_small_matrices():
    a = normal(10_000, 3, 3)
    check_eigh(a)
    check_svd(a)


@slow
@pytest.mark.one_driver
def test_compiled():
    check_eigh(normal(2, 5, 5), pw.compile(linalg.eigh))


@slow
@pytest.mark.one_driver
def test_further_steps_need_no_programs_of_their_own():
    """A hundred more steps. Only the copies between panels meet a few new layouts."""
    check_solve(well_conditioned(96, 96))
    before = pw.stats()["programs"]
    check_solve(well_conditioned(128, 128))
    assert pw.stats()["programs"] - before < 8


def test_a_norm_neither_overflows_nor_vanishes():
    x = np.float32([[2e38, 1e38], [3e-30, 4e-30], [0, 0]])
    np.testing.assert_allclose(linalg.norm(x, axis=1), np.linalg.norm(exact(x), axis=1), rtol=1e-6)
