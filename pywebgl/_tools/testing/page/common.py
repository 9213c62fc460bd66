"""What the host's pytest session and the page's must agree on."""

import pytest

# A case's place among those of its function, and their number.
CASE = pytest.StashKey[tuple[int, int]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini(
        "page_paths",
        "files, folders and wheels for the page (default: the rootdir)",
        type="paths",
        default=[],
    )
    parser.addini("page_timeout", "seconds that one browser test may take", type="float", default=180.0)


def number_cases(collected: object) -> list[pytest.Function]:
    """Number the cases that one test function gave, and return them."""
    cases = [c for c in collected if isinstance(c, pytest.Function)] if isinstance(collected, list) else []
    for index, case in enumerate(cases):
        case.stash[CASE] = index, len(cases)
    return cases
