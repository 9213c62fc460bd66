"""Run a project's tests under Pyodide in a real browser: `pytest -p pywebgl.pytest_plugin`.

It needs the `host` extra. It is no entry point, so it does nothing to a project that has not named it.
"""

pytest_plugins = ["pywebgl._tools.testing.plugin"]
