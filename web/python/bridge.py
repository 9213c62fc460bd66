"""How the page calls the other Python files, from their worker."""

import importlib
import inspect
import itertools
import traceback

import js
from pyodide.ffi import to_js

import pywebgl as pw

generators = {}
keys = itertools.count()


async def answer(name, arguments):
    """What `module.function` returns or raises, as a message."""
    try:
        reply = {"value": await call(name, *arguments.to_py())}
    except Exception as error:
        traceback.print_exc()
        kind = type(error).__name__
        reply = {"error": {"name": kind, "message": str(error)}}
    return to_js(reply, dict_converter=js.Object.fromEntries)


def find(name):
    module, function = name.split(".")
    return getattr(importlib.import_module(module), function)


async def call(name, *arguments):
    result = find(name)(*arguments)
    return await result if inspect.isawaitable(result) else result


def begin(name, *arguments):
    """Start a generator. Other calls may run between its items."""
    generators[key := next(keys)] = find(name)(*arguments)
    return key


async def advance(key):
    return await anext(generators[key], None)


async def end(key):
    await generators.pop(key).aclose()


async def profile(name, *arguments):
    async with pw.profile() as recorded:
        await call(name, *arguments)
    return kernels(recorded)


def kernels(recorded):
    fields = "name", "shape", "draws", "seconds", "glsl"
    return [{f: getattr(k, f) for f in fields} for k in recorded.kernels]


def describe():
    return {"version": pw.__version__, **pw.info()}
