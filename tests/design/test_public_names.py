"""Every public name is a promise. `python -m docs.write_reference` pins new ones, and changes none."""

import os
import subprocess
import sys

import pytest
from markdown_pages import ROOT

from docs import public_surface, write_reference
from pywebgl._arrays import borrowed, constants, grids

PINNED = set(write_reference.PINNED.read_text("utf-8").splitlines())


def test_promises_are_kept():
    """After a compatible change, such as a new optional argument, edit the line in public_names.txt."""
    assert sorted(PINNED - set(public_surface.promises().values())) == []


def test_nothing_else_is_public():
    extra = sorted(set(public_surface.promises().values()) - PINNED)
    assert extra == [], "make these private, or run: python -m docs.write_reference"


def test_no_imported_name_is_public():
    values = {*constants.__all__, *borrowed.__all__, *grids.__all__, "exceptions", "ndarray", "testing"}
    for entry in public_surface.entries():
        if entry.kind == "value":
            assert entry.name in (values if entry.module == "pw" else {"LinAlgError"})
        elif entry.kind == "function":
            assert entry.item.__module__.startswith("pywebgl"), entry.name


def test_everything_has_a_docstring():
    entries = [entry for entry in public_surface.entries() if entry.kind not in ("value", "attribute")]
    assert [e.name for e in entries if not e.item.__doc__ and not write_reference.is_the_call(e)] == []


def test_the_reference_is_current():
    current = write_reference.REFERENCE.read_text("utf-8") == write_reference.page()
    assert current, "run: python -m docs.write_reference"


@pytest.mark.slow
def test_a_users_type_checker_sees_every_name(tmp_path):
    names = [e for e in public_surface.entries() if "." not in e.name and e.kind != "returned"]
    lines = [f"import {path} as {short}" for short, path in public_surface.MODULES.items()]
    lines += [f"reveal_type({entry.module}.{entry.name})" for entry in names]
    (tmp_path / "names.py").write_text("\n".join(lines))
    command = [sys.executable, "-m", "mypy", "--strict", "names.py", ROOT / "tests/design/typed_usage.py"]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}  # as an installed package, which needs py.typed
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, [line for line in result.stdout.splitlines() if "Revealed" not in line]
    assert result.stdout.count("Revealed type") == len(names)
    assert 'is "Any"' not in result.stdout and 'is "def (*Any' not in result.stdout
