"""Where tests run: a marked test becomes one item per driver and profile."""

import dataclasses
from typing import Any, NamedTuple

import pytest
from _pytest.python import CallSpec

from .page import common

PROFILES = ("native", "small", "one-target")


class Place(NamedTuple):
    """Where a test runs. Tests in the same place share a boot."""

    driver: str
    profile: str = "native"
    thread: str = "worker"


_PLACE = pytest.StashKey[Place]()
PAGE_JOB = pytest.StashKey[dict[str, Any]]()  # how the page finds the test


def spread(case: pytest.Function) -> list[pytest.Function]:
    """One item for each place where `case` runs."""
    option, marked = case.config.option, case.get_closest_marker
    drivers = [name for name in option.driver if name != "numpy"]
    if not (marked("backends") or marked("browser")):
        drives_a_page = "browser" in case.fixturenames
        return [_copy(case, Place(driver)) for driver in drivers] if drives_a_page else [case]
    profiles = {option.profile, *["small"] * bool(marked("small_device") and not option.quick)}
    thread = "main" if marked("main_thread") else "worker"
    places = {Place(driver, profile, thread) for driver in drivers for profile in profiles}
    if marked("one_target") and not option.quick:
        places |= {Place(driver, "one-target", thread) for driver in drivers[-1:]}
    items = [_copy(case, place) for place in sorted(places)]
    for item in items:
        item.stash[PAGE_JOB] = {
            "path": case.path.relative_to(case.config.rootpath).as_posix(),
            "function": case.nodeid.partition("[")[0],
            "name": case.name,
            "case": case.stash[common.CASE],
        }
    if "numpy" in option.driver and not marked("browser"):
        items.insert(0, _copy(case, Place("numpy")))
    return items


def _copy(case: pytest.Function, place: Place) -> pytest.Function:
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
