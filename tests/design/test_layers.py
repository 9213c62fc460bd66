"""Imports run one way. The rules are in layers.ini, and docs/architecture.md gives their reasons."""

from pathlib import Path

from importlinter.cli import lint_imports


def test_imports_run_one_way():
    assert lint_imports(str(Path(__file__).with_name("layers.ini")), no_cache=True) == 0
