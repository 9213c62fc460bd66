"""The manual's shell commands are accepted by the programs that they start."""

import importlib.util
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_pages import PAGES, ROOT, blocks

from pywebgl._tools.commands import command, serve

LINES = [
    line
    for page in PAGES
    for block in blocks(page, "sh")
    for line in block.replace("\\\n", "").splitlines()
    if shlex.split(line, comments=True)
]


def commands(line):
    """Each command's words, without the variables before it or a redirection after it."""
    words = shlex.shlex(line, posix=True, punctuation_chars=True)
    words.whitespace_split = True
    found = [[]]
    for word in words:
        if word in ("&&", "||", "|", ";", "&", ">", "<"):
            found.append([])
        elif found[-1] or not re.match(r"\w+=", word):
            found[-1].append(word)
    return [words for words in found if words]


def parse_with_script(script, words):
    assert "argparse" in Path(script).read_text("utf-8"), f"{script} has no parser"
    subprocess.run([sys.executable, ROOT / "tests/support/parse_only.py", *words[1:]], cwd=ROOT, check=True)


def check(words, pytestconfig):
    match [Path(words[0]).name.removesuffix("3"), *words[1:]]:
        case [*_, "--help"]:
            pass
        case ["pywebgl", *arguments] | ["python", "-m", "pywebgl", *arguments]:
            command.parser().parse_args(arguments)
        case ["python", "serve.py", *arguments]:
            serve.parser().parse_args(arguments)
        case ["pytest", *rest] | ["python", "-m", "pytest", *rest] | ["python", "run_tests.py", *rest]:
            paths = pytestconfig._parser.parse([word for word in rest if word != "--setup"]).file_or_dir
            assert all((ROOT / path.partition("::")[0]).exists() for path in paths if "tests/" in path)
        case ["pip", *arguments] | ["python", "-m", "pip", *arguments]:
            # pip parses what comes before --help, and then does nothing.
            subprocess.run([sys.executable, "-m", "pip", *arguments, "--help"], check=True)
        case ["python", "-m", module, *arguments]:
            spec = importlib.util.find_spec(module)
            assert spec, f"there is no module {module}"
            if arguments and module.partition(".")[0] not in sys.stdlib_module_names:
                main = importlib.util.find_spec(f"{module}.__main__") if spec.parent == module else spec
                parse_with_script(main.origin, words)
        case ["python", script, *arguments] if "/" in script:
            assert (ROOT / script).exists()
            if arguments:
                parse_with_script(ROOT / script, words)


def case(line):
    """A line is slow if only a new process can parse it."""
    starts_a_process = re.search(r"\bpip |\bpython3? (-m (?!pytest|pywebgl)|\S+/)", line)
    return pytest.param(line, id=line.split()[0], marks=[pytest.mark.slow] * bool(starts_a_process))


@pytest.mark.parametrize("line", [case(line) for line in dict.fromkeys(LINES)])
def test_command(line, pytestconfig):
    for words in commands(line):
        check(words, pytestconfig)


@pytest.mark.parametrize(
    "line",
    [
        "pywebgl serv",
        "python serve.py --prot 1",
        "python run_tests.py --fast",
        case("python -m benchmarks.native --fast"),
    ],
)
def test_a_wrong_command_is_noticed(line, pytestconfig):
    with pytest.raises((SystemExit, pytest.UsageError, subprocess.CalledProcessError)):
        check(line.split(), pytestconfig)
