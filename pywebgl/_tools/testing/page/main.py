"""The page's entry point: copy the project in, then answer the host's jobs."""

import json
import os
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path

from . import imports
from .link import request


def start() -> Callable[[str], Awaitable[str]]:
    setup = request("describe")
    imports.restore_bytecode()
    sys.meta_path.append(imports.HostFinder(Path("/project")))
    imports.write_files(Path("/project"), setup["files"])
    os.chdir("/project")
    # Under CI, Hypothesis is derandomized, with no deadline and no database.
    os.environ.update(CI="true", PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")

    from .session import PageSession

    session = PageSession(setup["driver"], setup["arguments"], setup["markers"], setup["options"])

    async def answer(message: str) -> str:
        job = json.loads(message)
        if job is None:
            imports.save_bytecode()
            return "{}"
        return json.dumps(await session.run(**job), default=repr)

    return answer
