"""Where tests run: a marked test becomes one item per driver and profile."""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple

import pytest
from _pytest.python import CallSpec

from .page import common

PROFILES = ("native", "small", "one-target", "metal", "gpu")


class Place(NamedTuple):
    """Where a test runs. Tests in the same place share a boot."""

    driver: str
    profile: str = "native"
    thread: str = "worker"


# Each profile that some tests run on as well, and what tells those tests.
ADDED_PROFILES: dict[str, Callable[[pytest.Function], object]] = {
    "small": lambda case: case.get_closest_marker("small_device")
}
_PLACE = pytest.StashKey[Place]()
PAGE_JOB = pytest.StashKey[dict[str, Any]]()  # how the page finds the test


def wants_a_page(item: pytest.Item) -> bool:
    return bool(item.get_closest_marker("backends") or item.get_closest_marker("browser"))


def is_placed(item: pytest.Item) -> bool:
    return _PLACE in item.stash


def spread(case: pytest.Function) -> list[pytest.Function]:
    """One item for each place where `case` runs."""
    option, marked = case.config.option, case.get_closest_marker
    if not wants_a_page(case):
        return [case]
    drivers = [name for name in option.driver if name != "numpy"]
    profiles = {option.profile, *(profile for profile, wanted in ADDED_PROFILES.items() if wanted(case))}
    thread = "main" if marked("main_thread") else "worker"
    items = [
        copy_for(case, Place(driver, profile, thread)) for driver in drivers for profile in sorted(profiles)
    ]
    for item in items:
        item.stash[PAGE_JOB] = {
            "path": case.path.relative_to(case.config.rootpath).as_posix(),
            "function": case.nodeid.partition("[")[0],
            "name": case.name,
            "case": case.stash[common.CASE],
        }
    if "numpy" in option.driver and not marked("browser"):
        items.insert(0, copy_for(case, Place("numpy")))
    return items


def copy_for(case: pytest.Function, place: Place) -> pytest.Function:
    callspec = getattr(case, "callspec", CallSpec())
    ids = [place.driver, *[place.profile] * (place.profile != "native"), *callspec._idlist]
    callspec = dataclasses.replace(callspec, _idlist=ids)
    item = pytest.Function.from_parent(
        case.parent,
        name=f"{case.originalname}[{callspec.id}]",
        originalname=case.originalname,
        callspec=callspec,
        fixtureinfo=case._fixtureinfo,
    )
    item.stash[_PLACE] = place
    return item


def place_of(item: pytest.Item) -> Place:
    return item.stash.get(_PLACE, Place("numpy"))
