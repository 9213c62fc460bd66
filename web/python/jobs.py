"""Long work that the page can follow, and can stop at any moment."""

import asyncio
import warnings

from pywebgl.models import pipeline

pipelines = {}  # by task


async def followed(work, state):
    """Gives `state` again and again, while `work` changes it."""
    task = asyncio.ensure_future(work)
    try:
        ended = False
        while not ended:  # it may end between items, and has one more then
            ended, _ = await asyncio.wait([task], timeout=0.05)
            yield state
        task.result()
    finally:
        task.cancel()
        await asyncio.wait([task])


def loading(task, name, revision):
    """Adds to `pipelines`, and tells of the download."""
    state = {"files": {}}

    def progress(file, received, total):
        state["files"][file] = received, total

    async def load():
        with warnings.catch_warnings(record=True) as heard:
            pipelines[task] = await pipeline(
                task, name, revision=revision or None, progress=progress
            )
        state["kept"] = not any("Cache Storage" in str(w) for w in heard)

    return followed(load(), state)
