"""`pywebgl run`. A boot takes seconds, so one script often serves several tests."""

import ast
import os
import stat
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import numpy as np
import pytest
from command_line import PATIENCE, PYWEBGL, ROOT, Running, pywebgl, refusal

from pywebgl._tools.browser.chromium import driver_of
from pywebgl._tools.downloads import assets
from pywebgl._tools.sites.bytecode import deno

ODD = "a b'\"#%20?&é雪"
ARGUMENTS = ["--driver", "x", "--", "-h", "", ODD, "two\nlines"]

TOUR = """\
import atexit, os, sys
import js, numpy as np, pywebgl as pw
from pywebgl.onnx import InferenceSession
import from_wheel, sibling
from package import inner

session = await InferenceSession.from_url("relu.onnx")
[y] = await session.arun(None, {"x": np.load("../x.npy")})
np.save("y.npy", y)
assert InferenceSession("relu.onnx").run(None, {"x": y})[0].tolist() == y.tolist()
print({
    "argv": sys.argv, "name": __name__, "file": __file__, "folder": os.getcwd(), "input": sys.stdin.read(),
    "modules": [sibling.VALUE, inner.VALUE, from_wheel.VALUE], "variable": os.environ["FLAVOUR"],
    "renderer": pw.info()["renderer"], "draws": pw.stats()["draws"], "platform": sys.platform,
})
js.console.warn("from JavaScript")
print("é to stderr", file=sys.stderr)
for number in range(20000):
    print(number)
left_open = open("left open.txt", "w")
left_open.write("kept")
atexit.register(print, "no newline", end="")
sys.exit(7)
"""


def relu_model():
    from onnx import TensorProto, helper

    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [5]) for name in "xy")
    graph = helper.make_graph([helper.make_node("Relu", ["x"], ["y"])], "relu", [x], [y])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]).SerializeToString()


@pytest.fixture(scope="module", autouse=True)
def fetched_runtime():
    """A first download says so on standard error, which these tests compare."""
    deno()
    for name in ("pyodide", "numpy", "protobuf", "tokenizers-js", "jinja-js", "pip"):
        assets.asset(name)


@pytest.fixture(scope="module")
def tour(tmp_path_factory):
    """The process, what it reported, and its current folder, which is not the script's."""
    root = tmp_path_factory.mktemp("tour").resolve() / ODD
    work, code = root / "work", root / "code"
    for folder in (work, code / "package"):
        folder.mkdir(parents=True)
    (code / f"{ODD}.py").write_text(TOUR, encoding="utf-8-sig", newline="\r\n")
    (code / "sibling.py").write_text("VALUE = 'é'\n", encoding="utf-8-sig", newline="\r\n")
    (code / "package/inner.py").write_text("VALUE = 2")
    (work / "relu.onnx").write_bytes(relu_model())
    np.save(root / "x.npy", np.arange(-2, 3, dtype=np.float32))
    with zipfile.ZipFile(root / "extra-1+x-py3-none-any.whl", "w") as wheel:
        wheel.writestr("from_wheel.py", "VALUE = 3")
        wheel.writestr("extra-1+x.dist-info/METADATA", "Metadata-Version: 2.1\nName: extra\nVersion: 1+x\n")
        wheel.writestr("extra-1+x.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
    options = ["--driver", "swiftshader", "--wheel", wheel.filename]
    done = pywebgl(work, "run", *options, f"../code/{ODD}.py", *ARGUMENTS, stdin="é\nend", FLAVOUR=ODD)
    assert done.returncode == 7, done.stderr
    return done, ast.literal_eval(done.stdout.partition("\n")[0]), work


def test_it_runs_onnx_on_the_chosen_driver(tour):
    _, report, work = tour
    assert (report["platform"], driver_of(report["renderer"])) == ("emscripten", "swiftshader")
    assert report["draws"] > 0
    assert np.load(work / "y.npy").tolist() == [0, 0, 0, 1, 2]


def test_script_has_its_arguments_input_and_environment(tour):
    _, report, work = tour
    assert report["argv"] == [f"../code/{ODD}.py", *ARGUMENTS]
    assert (report["name"], report["folder"]) == ("__main__", str(work))
    assert Path(report["file"]).samefile(work.parent / f"code/{ODD}.py")
    assert (report["input"], report["variable"]) == ("é\nend", ODD)


def test_script_imports_its_siblings_and_wheels_and_leaves_no_bytecode(tour):
    _, report, work = tour
    assert report["modules"] == ["é", 2, 3]
    assert not list(work.parent.rglob("__pycache__"))


def test_all_output_arrives_on_its_own_stream_and_open_files_are_saved(tour):
    done, _, work = tour
    assert done.stdout.split("\n")[1:] == [*map(str, range(20000)), "no newline"]
    assert done.stderr == "from JavaScript\né to stderr\n"
    assert (work / "left open.txt").read_text() == "kept"


FILE_WORK = """\
import mmap, os, shutil, tempfile, zipfile
from pathlib import Path

def attempt(action, *arguments):
    try:
        action(*arguments)
    except OSError as error:
        print(action.__name__, type(error).__name__)

os.makedirs("made/deep")
Path("made/deep/é #?.bin").write_bytes(bytes(range(256)) * 70000)  # more than one call carries
print(Path("made/deep/é #?.bin").read_bytes() == bytes(range(256)) * 70000)
with open("old.txt", "a") as file:
    file.write(" and more")
with open("old.txt", "r+b") as file:
    file.seek(-4, os.SEEK_END)
    file.write(b"MO")
    file.truncate(file.tell() + 1)
    file.flush()
    os.fsync(file.fileno())
    with mmap.mmap(file.fileno(), 0) as mapped:
        mapped[:1] = b"O"
Path("shorter.txt").write_text("new")
for text in ("first", "second"):  # how checkpoints are saved
    Path("next.tmp").write_text(text)
    os.replace("next.tmp", "made/checkpoint")
    print(Path("made/checkpoint").read_text(), os.path.exists("next.tmp"))
os.rename("made", "moved")
shutil.copy2("dated.txt", "moved/copy.txt")
print(os.path.getmtime("moved/copy.txt"), os.path.getsize("moved/checkpoint"))
os.symlink("old.txt", "new link")
print(Path("new link").read_text(), sorted(os.listdir("doomed/link")))
shutil.rmtree("doomed")
print(os.path.exists("doomed"), sorted(os.listdir("kept")))
with zipfile.ZipFile("a.zip", "w") as archive:
    archive.writestr(zipfile.ZipInfo("inner"), "text")
with tempfile.TemporaryFile(dir=".") as nameless:
    nameless.write(b"no name")
    nameless.seek(3)
    print(nameless.read())
os.close(os.open("private", os.O_CREAT | os.O_WRONLY, 0o600))
attempt(open, "missing")
attempt(open, "missing/file", "w")
attempt(open, "old.txt", "x")
attempt(open, "kept")
attempt(open, "old.txt/file")
attempt(os.mkdir, "kept")
print(sorted(path.as_posix() for path in Path().rglob("*")))

import failing
failing.divide(0)
"""


def snapshot(folder):
    return {
        path.relative_to(folder): (stat.filemode(path.lstat().st_mode), path.is_file() and path.read_bytes())
        for path in folder.rglob("*")
    }


@pytest.fixture(scope="module")
def file_work(tmp_path_factory):
    """The same script under this Python and in the browser: each one's process and folder."""
    code = tmp_path_factory.mktemp("code") / ODD
    code.mkdir()
    (code / "main.py").write_text(FILE_WORK, encoding="utf-8-sig", newline="\r\n")
    (code / "failing.py").write_text("\ndef divide(by):\n    return 1 / by\n")
    results = []
    for command in ((sys.executable, "-B"), (*PYWEBGL, "run")):
        folder = tmp_path_factory.mktemp("files")
        for name in ("old.txt", "shorter.txt", "dated.txt", "kept/file", "doomed/file"):
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text("old text")
        (folder / "doomed/link").symlink_to(folder / "kept")
        os.utime(folder / "dated.txt", (1e9, 1e9))
        results.append((pywebgl(folder, code / "main.py", command=command), folder))
    return results


def test_files_behave_as_under_python(file_work):
    (expected, expected_folder), (done, folder) = file_work
    assert done.stdout == expected.stdout, done.stderr
    assert snapshot(folder) == snapshot(expected_folder)


def test_traceback_has_the_files_and_lines_that_python_gives(file_work):
    def traceback(done):
        lines = done.stderr[done.stderr.index("Traceback") :].splitlines()
        return done.returncode, [line for line in lines if line.strip(" ~^")]

    (expected, _), (done, _) = file_work
    assert "ZeroDivisionError" in expected.stderr
    assert traceback(done) == traceback(expected)


WAITS = """\
import asyncio, time

def spin():
    while True:
        pass

async def busy_task():
    spin()

for way in ("spin()", "time.sleep(999)", "input()", "asyncio.run(asyncio.sleep(999))", "await", "task"):
    try:
        print(way)
        if way == "await":
            await asyncio.sleep(999)
        elif way == "task":
            await asyncio.create_task(busy_task())
        else:
            eval(way)
    except KeyboardInterrupt:
        print("caught")
    await asyncio.sleep(0.01)

log = open("log.txt", "w")
log.write("saved")
print(input())
spin()
"""


@pytest.mark.slow
def test_output_is_streamed_and_ctrl_c_reaches_the_script_however_it_waits(tmp_path):
    (tmp_path / "waits.py").write_text(WAITS)
    with Running(tmp_path, "run", "--driver", "swiftshader", "waits.py") as process:
        for _ in range(6):
            way = process.line()
            time.sleep(0.3)  # lets the wait begin
            process.press_ctrl_c()
            assert process.line() == "caught\n", way
        print("typed", file=process.stdin, flush=True)
        assert process.line() == "typed\n"
        process.press_ctrl_c()
        output = process.rest()
        assert process.wait(PATIENCE) == 130
    assert output.startswith("Traceback") and output.endswith("\nKeyboardInterrupt\n")
    assert (tmp_path / "log.txt").read_text() == "saved"


@pytest.mark.slow
def test_second_ctrl_c_stops_a_script_that_is_stuck_outside_python(tmp_path):
    (tmp_path / "stuck.py").write_text("import js\njs.eval('console.log(`stuck`); for (;;);')")
    with Running(tmp_path, "run", "--driver", "swiftshader", "stuck.py") as process:
        assert process.line() == "stuck\n"
        for _ in range(2):
            time.sleep(0.5)
            process.press_ctrl_c()
        assert (process.rest(), process.wait(PATIENCE)) == ("", 130)


@pytest.mark.slow
def test_closed_pipe_ends_the_script(tmp_path):
    (tmp_path / "endless.py").write_text("while True: print('y')")
    command = [*PYWEBGL, "run", tmp_path / "endless.py"]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"y\n"
        process.stdout.close()
        assert b"BrokenPipeError" in process.stderr.read()
    assert process.returncode != 0


ENDINGS = {
    "syntax": ("x = 1\ny = (2 +\n", 1, 'ending.py", line 2\n    y = (2 +'),
    "message": ("raise SystemExit('no data')", 1, "no data\n"),
    "abrupt": ("import os, sys\nprint('last', file=sys.stderr)\nos._exit(5)", 5, "last\n"),
    "in-a-task": (
        "import asyncio, sys\nasync def main(): sys.exit(4)\n"
        "try: asyncio.run(main())\nfinally: print('tidied', file=sys.stderr)",
        4,
        "tidied\n",
    ),
    "crash": ("import os\nos.abort()", 1, "pywebgl: run: Python crashed"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", ENDINGS)
def test_other_endings(tmp_path, name):
    source, status, message = ENDINGS[name]
    (tmp_path / "ending.py").write_text(source)
    done = pywebgl(tmp_path, "run", "--driver", "swiftshader", "ending.py")
    assert done.returncode == status and message in done.stderr, done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.py"], "there is no file missing.py"),
        (["."], ". is a folder"),
        (["--wheel", "a.py", "a.py"], "a.py is not a wheel for Pyodide"),
    ],
)
def test_wrong_files_are_refused_before_a_browser_starts(tmp_path, arguments, message):
    (tmp_path / "a.py").touch()
    assert message in refusal(pywebgl(tmp_path, "run", *arguments, PYWEBGL_CHROMIUM="none"))
