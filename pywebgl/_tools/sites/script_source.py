"""What a script's source says that it needs: packages, modules and files. None of it is run."""

import ast
import importlib.util
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

from ..errors import HostError

COMPUTED = "*"  # in a path, whatever the source does not spell out
_HEADER = re.compile(r"(?m)^# /// script[ \t]*\n((?:^#(?: .*)?\n)+?)^# ///[ \t]*$")
_LIKE_A_PATH = re.compile("[./]")
_JOINS = re.compile("Path|join|joinpath")
_READS = re.compile("open|listdir|scandir|walk|[ir]?glob|pipeline")
_WRITES = re.compile("save(z|z_compressed|txt|fig|_safetensors)?|to_(csv|json)")


def script_requirements(script: Path) -> list[str]:
    """The dependencies in a script's PEP 723 header."""
    try:
        found = _HEADER.findall(importlib.util.decode_source(script.read_bytes()))
    except (SyntaxError, UnicodeError) as error:
        raise HostError(f"script: Python cannot read {script} ({error}). Save it as UTF-8") from None
    try:
        if len(found) > 1:
            raise ValueError("there are two")
        header = tomllib.loads(re.sub(r"(?m)^# ?", "", "".join(found)))
        lines = header.get("dependencies", [])
        if not isinstance(lines, list) or not all(
            isinstance(line, str) and line.strip()[:1].isalnum() for line in lines
        ):
            raise ValueError("`dependencies` is not a list of requirements")
    except ValueError as error:
        raise HostError(f"requirements: the `# /// script` header of {script} is wrong: {error}") from None
    return lines


def names_in(path: Path) -> tuple[list[str], list[str]]:
    """A module's absolute imports, and the paths that it names."""
    try:
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
    except (SyntaxError, ValueError):  # the page will report it, unless it is only newer than this Python
        return _guessed_names(path.read_text("utf-8-sig", errors="replace"))
    # `pw.onnx` imports that package too.
    lazy = ["pywebgl.onnx" for node in nodes if isinstance(node, ast.Attribute) and node.attr == "onnx"]
    return [name for node in nodes for name in _imported(node)] + lazy, _paths(nodes)


def _paths(nodes: list[ast.AST]) -> list[str]:
    """What looks like a path or is used as one, unless it is only written to or is part of a longer one."""
    used: set[ast.AST] = set()
    passed_over: set[ast.AST] = set()
    for node in nodes:
        if steps := _steps(node):
            used |= {node, *steps}
        passed_over.update(steps, _not_read(node))
        if isinstance(node, ast.Call) and _READS.fullmatch(_called(node)):
            used.update(node.args[:1] if _called(node) == "open" else node.args)
    variables = {node.id for node in used if isinstance(node, ast.Name)}
    for node in nodes:
        match node:
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
                used.update([node.value] if node.value and name in variables else [])
    spelled = {node: _spelled(node) for node in nodes if node not in passed_over}
    return [text for node, text in spelled.items() if node in used or _LIKE_A_PATH.search(text)]


def _called(call: ast.Call) -> str:
    return str(getattr(call.func, "id", None) or getattr(call.func, "attr", ""))


def _steps(node: ast.AST) -> list[ast.expr]:
    """The pieces that `node` joins into a path, if it does."""
    match node:
        case ast.BinOp(op=ast.Div()):
            return [node.left, node.right]
        case ast.Call(func=ast.Attribute(value=start, attr="joinpath")):
            return [start, *node.args]
        case ast.Call() if _JOINS.fullmatch(_called(node)):
            return node.args
    return []


def _not_read(node: ast.AST) -> list[ast.expr]:
    """The parts of `node` that name no file to read: prose, keys, pieces of text and places to write to."""
    match node:
        case ast.Expr(value=ast.Constant() as text) | ast.Subscript(slice=ast.Constant() as text):
            return [text]
        case ast.JoinedStr():
            return node.values
        case ast.Attribute(attr="write_text" | "write_bytes"):
            return [node.value]
        case ast.Call(func=ast.Name(id="open"), args=[path, ast.Constant(value="w" | "wb" | "wt"), *_]):
            return [path]
        case ast.Call() if _WRITES.fullmatch(_called(node)):
            return node.args
    return []


def _spelled(node: ast.AST) -> str:
    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.JoinedStr():
            return "".join(map(_spelled, node.values))
    # A computed start, such as the script's own folder, is left out.
    return "/".join(map(_spelled, _steps(node))).removeprefix(f"{COMPUTED}/") or COMPUTED


def _imported(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and not node.level:
        yield str(node.module)
        yield from (f"{node.module}.{alias.name}" for alias in node.names)


def _guessed_names(source: str) -> tuple[list[str], list[str]]:
    modules = re.findall(r"(?m)^\s*(?:from|import)\s+(\w[\w.]*)", source)
    strings = re.findall(r"""(?<=["'])[^"'\n]+(?=["'])""", re.sub(r"\{\w*\}", COMPUTED, source))
    return modules, [text for text in strings if _LIKE_A_PATH.search(text)]
