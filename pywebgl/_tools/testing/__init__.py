"""A pytest plugin that runs tests under Pyodide in a real browser, known as `pywebgl.pytest_plugin`.

`plugin` collects on the host and hands each browser test to a `runner`, whose page holds a second pytest
session (`page/`).
"""

from importlib.util import find_spec

import pytest

if not find_spec("playwright") or pytest.version_tuple[:2] < (9, 2):
    raise pytest.UsageError(
        "pywebgl.pytest_plugin needs Playwright and pytest 9.2 or later: install pywebgl's `host` extra"
    )
