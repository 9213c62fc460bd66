"""Runs the user's script in the page as `python script.py` would, but with top-level `await`."""

import ast
import asyncio
import functools
import importlib
import json
import os
import signal
import sys
import time
import types
from collections.abc import Callable, Generator
from typing import Any

_script: Any = None  # its coroutine, if it has a top-level `await`
_task: Any = None
_due: list[BaseException] = []  # what the script is to see in place of a cancellation


async def run(job_text: str) -> int:
    """The script's exit status."""
    global _script, _task
    job, _task = json.loads(job_text), asyncio.current_task()
    try:
        main = _become(job)
        if job["torch"]:
            importlib.import_module("pywebgl.torch").install()
        with open(job["path"], "rb") as file:
            source = file.read()
        code = compile(source, job["path"], "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
        if _script := eval(code, vars(main)):
            await _drive(_script)
    except SystemExit as request:
        if request.code is None or isinstance(request.code, int):
            return int(request.code or 0) & 0xFFFFFFFF
        print(request.code, file=sys.stderr)
        return 1
    except BaseException as error:
        _hide_own_frames(error)
        sys.excepthook(type(error), error, error.__traceback__)
        return 130 if isinstance(error, KeyboardInterrupt) else 1
    return 0


def interrupt() -> None:
    """Ctrl+C, pressed while no Python was running."""
    signal.raise_signal(signal.SIGINT)


def _become(job: dict[str, Any]) -> types.ModuleType:
    """Set up the interpreter for the script, and return its module."""
    os.environ.update(job["environment"])
    os.chdir(job["folder"])
    sys.argv = job["argv"]
    sys.path[:] = [os.path.dirname(os.path.realpath(job["path"])), *filter(None, sys.path)]
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    signal.signal(signal.SIGINT, _on_sigint)
    loop: Any = asyncio.get_running_loop()
    loop._keyboard_interrupt_handler = lambda: _raise_in_script(KeyboardInterrupt())
    loop._system_exit_handler = lambda code: _raise_in_script(SystemExit(code))
    time.sleep, asyncio.run = _interruptible(time.sleep), _interruptible(asyncio.run)
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    main.__file__ = job["path"]
    return main


def _on_sigint(number: int, frame: object) -> None:
    if asyncio.current_task():
        raise KeyboardInterrupt
    _raise_in_script(KeyboardInterrupt())


def _raise_in_script(error: BaseException) -> None:
    """Wake the waiting script by cancelling what it waits for."""
    _due[:] = [error]
    at_an_await = _script is not None and _script.cr_suspended
    for task in [_task] if at_an_await else asyncio.all_tasks() - {_task}:
        task.cancel()


@types.coroutine
def _drive(script: Any) -> Generator[Any, Any, None]:
    """`await script`, but with what is due thrown into it."""
    step, value = script.send, None
    while True:
        try:
            awaited = step(value)
        except StopIteration:
            return
        try:
            step, value = script.send, (yield awaited)
        except BaseException as error:
            step, value = script.throw, _due.pop() if _due else error


def _interruptible(wait: Callable[..., Any]) -> Any:
    """Pyodide does these blocking waits in a task of its own."""

    @functools.wraps(wait)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        try:
            return wait(*args, **kwargs)
        except BaseException:
            if not _due:
                raise
        raise _due.pop()

    return wrapper


def _hide_own_frames(error: BaseException) -> None:
    entries = [one for one in _entries(error.__traceback__) if one.tb_frame.f_globals is not globals()]
    error.__traceback__ = None
    for entry in reversed(entries):
        entry.tb_next, error.__traceback__ = error.__traceback__, entry


def _entries(entry: types.TracebackType | None) -> Generator[types.TracebackType, None, None]:
    while entry:
        yield entry
        entry = entry.tb_next
