"""A pytest plugin that runs tests under Pyodide in a real browser.

`plugin` collects on the host and hands each browser test to a `runner`, whose page holds a second pytest
session (`page/`). The two talk plain HTTP, so the page needs nothing from Playwright.
"""
