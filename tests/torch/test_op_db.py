"""pywebgl.torch against the samples of PyTorch's own operator database: values, types, views and gradients.

`PYWEBGL_SAMPLES=all` lifts the cap on each entry's samples, and `PYWEBGL_OPS=linalg.*,sort` chooses entries,
also for the browser.
"""

import os
import re
from pathlib import Path

import pytest
from op_db_checks import accepted, check

ON_WEBGL = (
    "add div.floor_rounding clamp lerp var max.reduction_with_dim cummax unfold diagonal cat gather "
    "scatter_reduce.amax index_add searchsorted addmm fft.rfft special.log_ndtr"
)

# What PyTorch says of the bad calls that have a plain meaning, which they get here.
HARMLESS = re.compile(
    "out tensor to have dtype|for argument 'out'|Long tensor out|not resizable"  # of out=
    "|expects float32 or float64 dtypes|Center must be None|Coefficients cannot be empty"  # windows
    "|fweights to have integral|mask with dtype Byte|0-dim integral Tensor|int64_t without overflow"
    "|and bias type|optional 0 dim batch size|non-batch dimensions to have positive"  # layers
)


def assert_none_wrong(found):
    assert not [reason for verdicts in found.values() for reason in verdicts["wrong"]]


def test_a_sample_of_the_operators():
    from op_db_report import covered, offered_entries, verdicts

    found = verdicts(offered_entries()[::6], (2, 1))
    assert_none_wrong(found)
    assert len(covered(found)) > 0.9 * len(found)


@pytest.mark.slow
def test_every_operator():
    from op_db_report import covered, offered_entries, verdicts

    found = verdicts(offered_entries())
    assert_none_wrong(found)
    if "PYWEBGL_OPS" not in os.environ:
        assert len([name for name in covered(found) if not name.startswith("nn.")]) >= 400
        page = (Path(__file__).parents[2] / "docs" / "torch-coverage.md").read_text()
        listed = re.findall(r"`([\w.]+)`", page.partition("## Operators")[2].partition("### Not")[0])
        assert set(listed) == set(covered(found)), "run python -m docs.write_torch_coverage"


@pytest.mark.slow
def test_the_databases_bad_calls_raise():
    from op_db_cases import bad_calls, entries
    from op_db_report import offered_entries

    calls = {entry: bad_calls(entry) for entry in offered_entries()}
    passed = [(x, message) for x in calls for message in accepted(entries()[x], calls[x])]
    assert not [(entry, message) for entry, message in passed if not HARMLESS.search(message)]
    assert "PYWEBGL_OPS" in os.environ or sum(map(len, calls.values())) > 300


def cases_for_the_page():
    from op_db_cases import cases
    from op_db_report import offered_entries

    entries = offered_entries() if "PYWEBGL_OPS" in os.environ else ON_WEBGL.split()
    return [  # of four samples, the largest
        max(cases(entry, (4, 0)), key=lambda case: sum(getattr(x, "size", 0) for x in case.results))
        for entry in entries
    ]


@pytest.mark.browser
@pytest.mark.one_driver
def test_a_sample_on_webgl(host):
    assert not [reason for verdict, reason in map(check, host(cases_for_the_page)) if verdict != "matched"]
