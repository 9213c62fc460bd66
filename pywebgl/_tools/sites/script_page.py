"""A Python script as a site: a page that runs it, with the files beside it that it imports or names."""

import ast
import html
import json
import re
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from string import Template

from ..errors import HostError
from .folders import folder_files, public_path
from .site import PAGE_FILES, Content, Site

SCRIPT_FOLDER = "app/"
_LIKE_A_PATH = re.compile("[./]")
_TAKES_PATHS = re.compile("open|Path|listdir|scandir|walk|r?glob|join|joinpath|pipeline")


class ScriptPage:
    entry = ""

    def __init__(self, command: str, script: Path) -> None:
        self.script, self.folder = script, script.parent
        if not script.is_file():
            raise HostError(f"{command}: there is no file {script}")
        if public_path(self.folder, script.name) is None:
            raise HostError(f"{command}: {script} is hidden, or links to a hidden file or out of its folder")

    def files(self, without: Path | None = None) -> Site:
        """The page, and the script's files but for those under `without`."""
        files, _ = self._used(without)
        settings = json.dumps({"folder": SCRIPT_FOLDER, "files": [*files]}).replace("<", r"\u003c")
        page = Template((PAGE_FILES / "script.html").read_text("utf-8"))
        text = page.substitute(title=html.escape(self.script.stem), settings=settings)
        return {SCRIPT_FOLDER + name: path for name, path in files.items()} | {"index.html": text.encode()}

    def live_site(self, runtime: Site) -> Site:
        return _LiveScript(runtime, self)

    def imports(self) -> set[str]:
        """The modules that the script and its own modules import from elsewhere, with their packages."""
        return self._used(None)[1]

    def _used(self, without: Path | None) -> tuple[dict[str, Path], set[str]]:
        """The script comes first. Its folder may hold anything, so nothing is taken that it does not name."""
        files, outside = {self.script.name: self.script}, set()
        for path in (waiting := [self.script]):
            modules, strings = _names_in(path)
            for module in modules:
                top = module.partition(".")[0]
                if top != "pywebgl" and (own := [n for n in (f"{top}.py", top) if self._files_at(n, ".py")]):
                    strings += own
                else:
                    outside |= set(accumulate(module.split("."), "{}.{}".format))
            for text in strings:
                for name, file in self._files_at(text).items():
                    if name not in files and not (without and file.is_relative_to(without)):
                        files[name] = file
                        waiting += [file] * name.endswith(".py")
        return files, outside

    def _files_at(self, text: str, suffix: str = "") -> dict[str, Path]:
        name = text.removeprefix("./").removesuffix("/")
        if not (path := public_path(self.folder, name)):
            return {}
        found = folder_files(path, f"{name}/") if path.is_dir() else {name: path}
        return {name: path for name, path in found.items() if name.endswith(suffix)}


def _names_in(path: Path) -> tuple[list[str], list[str]]:
    """A module's absolute imports, and the paths that it names."""
    try:
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
    except (SyntaxError, ValueError):  # the page will report it, unless it is only newer than this Python
        return _guessed_names(path.read_text("utf-8", errors="replace"))
    # `pw.onnx` imports that package too.
    lazy = ["pywebgl.onnx" for node in nodes if isinstance(node, ast.Attribute) and node.attr == "onnx"]
    return [name for node in nodes for name in _imported(node)] + lazy, _paths(nodes)


def _paths(nodes: list[ast.AST]) -> list[str]:
    """The strings that look like a path or are used as one. A word that only equals a file's name is not."""
    used: list[ast.AST] = []
    prose: set[ast.AST] = set()
    for node in nodes:
        match node:
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) if _TAKES_PATHS.fullmatch(name):
                used += node.args[:1] if name == "open" else node.args
            case ast.BinOp(op=ast.Div()):
                used += [node.left, node.right]
            case ast.Expr(value=ast.Constant() as text) | ast.Subscript(slice=ast.Constant() as text):
                prose.add(text)
    variables = {node.id for node in used if isinstance(node, ast.Name)}
    for node in nodes:
        match node:
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
                used += [node.value] if node.value and name in variables else []
    return [
        node.value
        for node in nodes
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in prose
        if node in used or _LIKE_A_PATH.search(node.value)
    ]


def _imported(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and not node.level:
        yield str(node.module)
        yield from (f"{node.module}.{alias.name}" for alias in node.names)


def _guessed_names(source: str) -> tuple[list[str], list[str]]:
    modules = re.findall(r"(?m)^\s*(?:from|import)\s+(\w[\w.]*)", source)
    strings = re.findall(r"""(?<=["'])[^"'\n{]+(?=["'{])""", source)
    return modules, [text for text in strings if _LIKE_A_PATH.search(text)]


class _LiveScript(Site):
    """`site`, and the script's files as they were named when its page was last asked for."""

    def __init__(self, site: Site, page: ScriptPage) -> None:
        super().__init__(site)
        self._page, self._files = page, page.files()

    def __missing__(self, name: str) -> Content:
        if name == "index.html":
            self._files = self._page.files()
        return self._files[name]
