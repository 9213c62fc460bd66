"""What every test of this suite gets. Both the host's pytest and the page's load this file."""

import sys

import pytest
from pinned_files import asset  # noqa: F401

IN_PAGE = sys.platform == "emscripten"
DRAWS_BEFORE = pytest.StashKey()

if not IN_PAGE:
    from hypothesis import HealthCheck, settings

    # As in the page, and fixtures such as `driver` may be shared between examples.
    checks = [HealthCheck.too_slow, HealthCheck.function_scoped_fixture, HealthCheck.differing_executors]
    settings.register_profile("seeded", settings.get_profile("ci"), suppress_health_check=checks)
    settings.load_profile("seeded")


def webgl_draws():
    import pywebgl as pw

    assert pw.info()["backend"] == "webgl"
    return pw.stats()["draws"]


@pytest.fixture(autouse=True)
def poisoned_pool(request):
    """Recycled textures hold NaN, so a kernel that reads what it never wrote gives itself away."""
    if IN_PAGE:
        from webgl_device import poison_pools

        poison_pools()
        request.node.stash[DRAWS_BEFORE] = webgl_draws()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    result = yield
    if IN_PAGE and not item.get_closest_marker("no_draws"):
        assert webgl_draws() > item.stash[DRAWS_BEFORE], (
            "WebGL drew nothing; if that is meant, mark it no_draws"
        )
    return result
