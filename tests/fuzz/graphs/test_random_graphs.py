"""Plain and compiled WebGL against the NumPy backend, on graphs that nobody would think to write.

For a long run, set PYWEBGL_GRAPHS to a range of seeds, `start:stop` or `start:stop:step`, and perhaps
PYWEBGL_THEMES to some of the themes, with commas between. With `-s`, failures are printed as they are found.
"""

import asyncio
import collections
import concurrent.futures
import functools
import os
import traceback

import pytest

import pywebgl as pw

LONG_RUN = "PYWEBGL_GRAPHS" in os.environ
BATCH = 25  # one family


def requested_seeds(usual):
    from random_graphs import THEMES, theme_of

    themes = os.environ.get("PYWEBGL_THEMES", ",".join(THEMES)).split(",")
    assert set(themes) <= set(THEMES), f"the themes are {', '.join(THEMES)}"
    seeds = range(*map(int, os.environ["PYWEBGL_GRAPHS"].split(":"))) if LONG_RUN else usual
    return tuple(seed for seed in seeds if theme_of(seed) in themes)


def make_cases(seeds):
    """For each seed its case, or what went wrong in making it."""
    from random_graphs import random_case

    cases = []
    for seed in seeds:
        try:
            cases.append(random_case(seed))
        except Exception:
            cases.append(f"seed {seed}, NumPy backend: {traceback.format_exc(limit=-4)}")
    return cases


@functools.cache
def worker():
    return concurrent.futures.ThreadPoolExecutor(1)


@functools.lru_cache(2)
def ordered(seeds):
    return worker().submit(make_cases, seeds)


def cases_for(seeds, following):
    """The host makes the following cases while the page runs these."""
    cases = ordered(seeds).result()
    ordered(following)
    return cases


async def failure_of(case):
    return case if isinstance(case, str) else await case.failure()


def announce(text):
    print(text, flush=True)


async def fuzz(host, usual):
    seeds, failures, digests = host(requested_seeds, usual), {}, set()
    shares, before = collections.Counter(), pw.stats()
    assert seeds
    for start in range(0, len(seeds), BATCH):
        batch = seeds[start : start + BATCH]
        cases = host(cases_for, batch, seeds[start + BATCH : start + 2 * BATCH])
        found = await asyncio.gather(*map(failure_of, cases))
        for seed, case, failure in zip(batch, cases, found, strict=True):
            if failure:
                failures[seed] = failure
                host(announce, f"\n{failure}")
            else:
                digests.add(case.digest)
                shares.update(case.shares())
    work = ", ".join(f"{pw.stats()[name] - before[name]} {name}" for name in ("programs", "draws"))
    parts = ", ".join(f"{share / shares.total():.1%} {name}" for name, share in sorted(shares.items()))
    host(announce, f"\n{len(seeds)} graphs, {len(digests)} distinct and right, {work}; elements: {parts}")
    assert not failures, f"these seeds fail: {list(failures)}"


def members(families, count):
    return [family * BATCH + member for family in families for member in range(count)]


@pytest.mark.browser
@pytest.mark.page_timeout(10**6 if LONG_RUN else 300)
async def test_random_graphs(host):
    await fuzz(host, members(range(13), 3))


@pytest.mark.slow
@pytest.mark.browser
@pytest.mark.small_device
@pytest.mark.as_gpu
@pytest.mark.page_timeout(300)
async def test_more_random_graphs(host):
    await fuzz(host, members(range(13, 18), 4))
