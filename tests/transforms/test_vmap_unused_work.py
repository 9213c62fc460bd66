"""Python frees linked objects by recursion, which a long chain makes fatal under Pyodide."""

import pytest

import pywebgl as pw


@pytest.mark.backends
@pytest.mark.one_driver
def test_a_long_chain_that_no_result_needs_is_freed():
    def doubled(x):
        unused = x
        for _ in range(8000):
            unused = unused * 2
        return x * 2

    assert pw.vmap(doubled)(pw.asarray([1.0, 2])).tolist() == [2, 4]
