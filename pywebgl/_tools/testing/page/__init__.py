"""The page's half of the plugin. It is mounted there as `pytest_page`, apart from pywebgl."""
