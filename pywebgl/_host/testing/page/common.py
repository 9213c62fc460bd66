"""What the host's pytest session and the page's must agree on."""

import pytest

MARKERS = (
    "backends: run in the host's Python (id `numpy`) and in the browser on each driver",
    "browser: run in the browser on each driver",
    "main_thread: run Python on the page's main thread, not in a worker",
    "small_device: run on the small-device profile as well",
    "one_target: run on the one-target profile as well, on one driver",
    "page_timeout(seconds): how long the browser may take over this test",
)

# A case's place among those of its function, and their number.
CASE = pytest.StashKey[tuple[int, int]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("page_paths", "files and folders that are copied into the page", type="paths", default=[])
    parser.addini("page_timeout", "seconds that one browser test may take", type="float", default=180.0)


def pytest_configure(config: pytest.Config) -> None:
    for marker in MARKERS:
        config.addinivalue_line("markers", marker)


def number_cases(collected: object) -> list[pytest.Function]:
    """Number the cases that one test function gave, and return them."""
    cases = [c for c in collected if isinstance(c, pytest.Function)] if isinstance(collected, list) else []
    for index, case in enumerate(cases):
        case.stash[CASE] = index, len(cases)
    return cases
