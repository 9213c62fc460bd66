"""Older opsets and combinations of attributes, against onnxruntime."""

import random

import numpy as np
import pytest
from operator_variants import FAMILIES
from single_nodes import with_answers

from pywebgl.onnx import InferenceSession

SAMPLED = 2  # of each family, in the browser by default


def check(nodes, answers, constant=False):
    faults = []
    for node, (model, expected) in zip(nodes, answers, strict=True):
        outputs = InferenceSession(model).run(None, {} if constant else node.feeds)
        for got, wanted in zip(outputs, expected, strict=True):
            if (got.shape, got.dtype) != (wanted.shape, wanted.dtype):
                faults.append(f"{node}: {got.dtype}{got.shape}, not {wanted.dtype}{wanted.shape}")
                continue
            wrong = got != wanted
            if wanted.dtype.kind == "f":
                scale = abs(wanted[np.isfinite(wanted)]).max(initial=0)
                wrong = ~np.isclose(got, wanted, 1e-4, 1e-5 * min(scale, 100))
            if wrong.any():
                faults.append(
                    f"{node}: {wrong.sum()} of {wrong.size}: {got[wrong][:3]}, not {wanted[wrong][:3]}"
                )
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("constant", [False, True], ids=["fed", "constant"])
@pytest.mark.parametrize("family", FAMILIES)
def test_variants_on_numpy(family, constant):
    """Constants take another path: small ones are folded on the host."""
    check(FAMILIES[family], with_answers(FAMILIES[family], constant), constant)


@pytest.mark.browser
@pytest.mark.parametrize("family", FAMILIES)
def test_sampled_variants(host, family):
    nodes = random.Random(0).sample(FAMILIES[family], SAMPLED)
    check(nodes, host(with_answers, nodes))


@pytest.mark.slow
@pytest.mark.browser
@pytest.mark.page_timeout(600)
@pytest.mark.parametrize("family", FAMILIES)
def test_all_variants(host, family):
    check(FAMILIES[family], host(with_answers, FAMILIES[family]))
