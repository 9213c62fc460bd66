"""Recorded command streams give NumPy's answers on native GL."""

import pytest

from pywebgl._tools.browser.chromium import has_mesa

if not has_mesa():
    pytest.skip("needs Mesa's EGL", allow_module_level=True)

from benchmarks.native import cases
from benchmarks.native.player import Context
from benchmarks.native.ranking import rank


@pytest.fixture(scope="module")
def native():
    context = Context()
    yield context
    context.gl.release()


@pytest.mark.parametrize(
    ("case", "algorithms"),
    [(cases.conv(9, 16, 18, 3), {"direct"}), (cases.matmul(9, 21, 6), {"direct", "reordered"})],
)
def test_every_method_is_right_and_ranked(native, case, algorithms):
    standings = rank(native, case, rounds=1)
    assert [standing.fault for standing in standings] == [None] * len(standings)
    assert {standing.method.algorithm for standing in standings} >= algorithms
    assert sum(standing.default for standing in standings) == 1
    assert standings == sorted(standings, key=lambda standing: standing.seconds)


def test_a_wrong_answer_is_reported(native):
    case = cases.matmul(9, 21, 6)
    assert all(standing.fault for standing in rank(native, case._replace(x=-case.x), rounds=1))
