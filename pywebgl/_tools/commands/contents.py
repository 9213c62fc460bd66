"""The options by which `build`, `serve` and `run` are told what Python gets, and the files that follow."""

import argparse
from collections.abc import Collection
from pathlib import Path

from ..sites.hub import model_files
from ..sites.own_page import OwnPage
from ..sites.packages import usual_packages
from ..sites.requirements import Requirements, resolve, torch_package
from ..sites.script_page import ScriptPage
from ..sites.script_source import script_requirements
from ..sites.site import Site, python_files


def describe(parser: argparse.ArgumentParser, *, models: bool = True) -> None:
    group = parser.add_argument_group("what Python gets, besides NumPy and pywebgl")
    group.add_argument(
        "-r",
        "--requirements",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="the packages of a requirements file, or of a script's PEP 723 header; repeatable",
    )
    group.add_argument(
        "--wheel",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="this wheel, pure Python or built for Pyodide; repeatable",
    )
    group.add_argument("--no-deps", action="store_true", help="leave out what those packages depend on")
    if models:
        group.add_argument(
            "--model",
            action="append",
            default=[],
            metavar="NAME",
            help="this model of the Hugging Face hub, for pywebgl.models.pipeline; repeatable",
        )
    group.add_argument(
        "--precompile",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="bytecode, so that it starts sooner (the default)",
    )


def page_at(command: str, path: Path) -> OwnPage | ScriptPage:
    return ScriptPage(command, path) if _is_script(path) else OwnPage(command, path)


def _is_script(path: Path) -> bool:
    return path.suffix.lower() == ".py" and not path.is_dir()


def runtime(options: argparse.Namespace, page: OwnPage | ScriptPage | None = None) -> Site:
    """Python with what the options and the page ask for."""
    if isinstance(page, ScriptPage):
        return python_for(options, page.script, page.imports()) | model_files(options.model)
    return python_for(options) | model_files(options.model)


def python_for(
    options: argparse.Namespace, script: Path | None = None, imports: Collection[str] = ()
) -> Site:
    """`imports` are those of `script` for which nothing need be declared."""
    scripts = [path for path in options.requirements if _is_script(path)] + ([script] if script else [])
    lines = [line for path in scripts for line in script_requirements(path)]
    files = [path for path in options.requirements if path not in scripts]
    packages = resolve(Requirements(lines, files, options.wheel, not options.no_deps))
    if "torch" in imports:
        packages.append(torch_package())
    if "pywebgl.onnx" in imports:
        packages += usual_packages()
    return python_files(packages, precompile=options.precompile)
