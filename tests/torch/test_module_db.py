"""Every layer against the samples of PyTorch's `module_db`: printed form, state, results and gradients.

With --full, each class runs up to 12 samples of each type and mode. PYWEBGL_SAMPLES=all runs them all.
"""

import os

import module_db_checks as checks
import pytest

from pywebgl import torch

ON_WEBGL = ["Fold", "LPPool1d", "MultiMarginLoss"]
# These hold other layers, or are only bases.
WITHOUT_SAMPLES = {"Module", "ModuleDict", "ModuleList", "ParameterDict", "ParameterList", "Sequential"}
WITHOUT_SAMPLES |= {"RNNBase", "RNNCellBase"}


def samples_of(names):
    import module_db_cases

    return [sample for name in names for sample in module_db_cases.cases(name, 1, ["float32"])]


def assert_matched(samples):
    found = checks.outcomes(samples)
    assert (found["wrong"], found["refused"]) == ([], [])
    assert found["matched"]


def test_a_sample_of_every_class():
    names = checks.offered_names()
    assert set(torch.nn.modules.__all__) - set(names) == WITHOUT_SAMPLES
    assert len(names) >= 150
    assert_matched(samples_of(names))


@pytest.mark.slow
def test_the_samples_of_every_class():
    counts = checks.coverage(None if os.environ.get("PYWEBGL_SAMPLES") == "all" else 12)
    assert [name for name, (matched, refused) in counts.items() if refused or not matched] == []


@pytest.mark.browser
@pytest.mark.one_driver
def test_samples_in_the_page(host):
    assert_matched(host(samples_of, ON_WEBGL))
