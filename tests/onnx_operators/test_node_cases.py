"""ONNX's own node cases, at their own tolerances, with every input fed at run time."""

import random

import node_cases
import numpy as np
import pytest
from node_case_limits import LIMITS, limit_of

SHARES = 16  # of the whole run, so that no one test is long
SAMPLE_SEED = 0


def share_of_cases(share):
    """Neighbours stay together, because they use the same shaders."""
    cases = node_cases.all_cases()
    return cases[len(cases) * share // SHARES : len(cases) * (share + 1) // SHARES]


def sampled_cases():
    """One case of each operator."""
    cases = [case for case in node_cases.all_cases() if case.kind != "expanded"]
    random.Random(SAMPLE_SEED).shuffle(cases)
    return sorted({case.operator: case for case in cases}.values())


def must_draw(case):
    """Unless there is nothing to compute: every output is empty, or holds just what an input held."""

    def is_fed(y):
        return any(np.array_equal(y.ravel(), x.ravel(), equal_nan=True) for x in case.feeds.values())

    return case.operator not in node_cases.SHAPE_ONLY and not all(
        y.size == 0 or is_fed(y) for y in case.expected
    )


def fault_of(case, outcome, on_gpu):
    if outcome.verdict == "passes":
        return "passes without a draw" if on_gpu and not outcome.drew and must_draw(case) else None
    limit = limit_of(case.name)
    comparable = limit is not None and (limit.kind == "refused" or outcome.outputs)
    return None if comparable and limit.holds(case, outcome) else f"{outcome.verdict}: {outcome.detail}"


def check(cases, on_gpu, record=lambda outcomes: None):
    outcomes = {case.name: node_cases.run(case) for case in cases}
    record({name: (outcome.verdict == "passes", outcome.drew) for name, outcome in outcomes.items()})
    faults = {case.name: fault_of(case, outcomes[case.name], on_gpu) for case in cases}
    report = "\n".join(f"{name}: {fault}" for name, fault in faults.items() if fault)
    assert not report, report


def test_the_limits_leave_enough_cases_and_each_names_one():
    limits = [limit_of(case.name) for case in node_cases.all_cases()]
    assert limits.count(None) >= 1750
    assert set(limits) == {None, *LIMITS}


@pytest.mark.parametrize("share", range(SHARES))
def test_all_cases_on_numpy(share):
    check(share_of_cases(share), on_gpu=False)


@pytest.mark.browser
@pytest.mark.one_driver
def test_one_case_of_each_operator(host):
    check(host(sampled_cases), on_gpu=True)


@pytest.mark.slow
@pytest.mark.browser
@pytest.mark.page_timeout(900)
@pytest.mark.parametrize("share", range(SHARES))
def test_all_cases(host, driver, share):
    check(
        host(share_of_cases, share),
        True,
        lambda results: host(node_cases.save_results, driver, share, results),
    )


def test_the_cases_that_lose_precision_do_so_in_onnxruntime_too():
    from model_text import reference

    cases = [
        case for case in node_cases.all_cases() if getattr(limit_of(case.name), "kind", "") == "precision"
    ]
    for case in cases:
        (got,), (expected,) = reference(case.model, case.feeds), case.expected
        assert not np.allclose(got, expected, case.rtol, case.atol), case.name
    assert len(cases) == 14
