"""Which of a page's samples run where, and running them on the host."""

import ast
import asyncio
import inspect
import re
from concurrent.futures import ThreadPoolExecutor

from markdown_pages import samples

_NEEDS_WEBGL = re.compile(r"\bjs\b|\.from_url\(\"|\bpw\.(kernel|draw|from_image|profile|\w+_tuning)\(")


def is_a_test(sample):
    return bool(re.search(r"^(async )?def test_", sample.text, re.MULTILINE))


def program(page):
    """The Python samples that run one after another, in one namespace."""
    return [s for s in samples(page) if s.language == "python" and not s.runner and not is_a_test(s)]


def needs_a_browser(page):
    return any(_NEEDS_WEBGL.search(sample.text) for sample in program(page))


def run(source, filename, names):
    """Run statements, which may await. The value of a last expression is returned."""
    tree = ast.parse(source, filename)
    if isinstance(last := tree.body[-1], ast.Expr):
        tree.body[-1] = ast.copy_location(ast.Assign([ast.Name("_", ast.Store())], last.value), last)
    code = compile(ast.fix_missing_locations(tree), filename, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    if inspect.iscoroutine(waiting := eval(code, names)):
        # In a thread, since Playwright may own this one's event loop.
        with ThreadPoolExecutor() as thread:
            thread.submit(asyncio.run, waiting).result()
    return names.pop("_", None)


def run_page(page):
    names = {"__name__": "__main__"}
    for sample in program(page):
        run(sample.source, page, names)
    return names
