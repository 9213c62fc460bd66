"""The command's help, `doctor`, and what it says when something is not installed."""

import re
import sys
import types

import pytest
from command_line import ROOT, pywebgl, refusal

import pywebgl as pw
from pywebgl._tools.browser import chromium
from pywebgl._tools.commands import command


@pytest.mark.parametrize("name", ["serve", "build", "run", "doctor"])
def test_help(name, capsys):
    assert re.search(rf"^ +{name} +\w", command.parser().format_help(), re.MULTILINE)
    with pytest.raises(SystemExit, match="0"):
        command.parser().parse_args([name, "--help"])
    assert capsys.readouterr().out.startswith(f"usage: pywebgl {name}")


def test_examples_in_the_help_parse():
    examples = re.findall(r"^  pywebgl (.*?)  ", command.parser().format_help(), re.MULTILINE)
    assert len({command.parser().parse_args(line.split()).command for line in examples}) == 3


def test_version_and_no_command(tmp_path):
    assert pywebgl(tmp_path, "--version").stdout == f"pywebgl {pw.__version__}\n"
    done = pywebgl(tmp_path)
    assert done.returncode == 2 and "examples:" in done.stderr


def test_missing_host_extra_is_explained(tmp_path):
    (tmp_path / "a.py").touch()
    # Without site-packages there is no Playwright.
    bare = (sys.executable, "-S", "-c", "import serve; serve.host_module('commands.command').main()")
    assert 'pip install ".[host]"' in refusal(pywebgl(ROOT, "run", tmp_path / "a.py", command=bare))
    done = pywebgl(ROOT, "doctor", command=bare)
    assert done.returncode == 1
    assert re.search(r"FAILED +playwright .*`host` extra", done.stdout)
    assert "`serve` and `build` work" in done.stdout


def test_wrong_chromium_is_explained(tmp_path):
    (tmp_path / "a.py").touch()
    message = refusal(pywebgl(tmp_path, "run", "a.py", PYWEBGL_CHROMIUM=str(tmp_path / "absent")))
    assert "PYWEBGL_CHROMIUM is" in message and "not a program" in message


def test_missing_chromium_is_explained(tmp_path, monkeypatch):
    monkeypatch.delenv("PYWEBGL_CHROMIUM", raising=False)
    monkeypatch.setattr(chromium, "_COMMANDS", ())
    playwright = types.SimpleNamespace(chromium=types.SimpleNamespace(executable_path=tmp_path / "chrome"))
    with pytest.raises(chromium.DriverError, match="not found.*playwright install chromium"):
        chromium.executable(playwright)


@pytest.mark.slow
def test_doctor_tries_each_driver_and_a_script(tmp_path):
    done = pywebgl(tmp_path, "doctor")
    assert done.returncode == 0, done
    assert re.search(r"^ok +swiftshader .*SwiftShader", done.stdout, re.MULTILINE)
    assert re.search(r"^(ok|absent) +gpu ", done.stdout, re.MULTILINE)
    assert re.search(r"^ok +run +a matrix product is right", done.stdout, re.MULTILINE)
