"""`pywebgl build`, and `pywebgl serve` with a page of the user's own."""

import hashlib
import json
import re
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest
from command_line import PATIENCE, Running, pywebgl, refusal
from static_host import build

from pywebgl._tools.commands.contents import page_at
from pywebgl._tools.sites.archives import pure_wheel
from pywebgl._tools.sites.folders import folder_files
from pywebgl._tools.sites.packages import Package
from pywebgl._tools.sites.script_page import ScriptPage
from pywebgl._tools.sites.site import python_files, read

OFFLINE = {"pywebgl-offline.js", "pywebgl-offline.json"}


def test_runtime_goes_beside_a_page_and_the_demo_does_not_replace_it(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    build(tmp_path, ".", "--runtime-only")
    assert folder_files(tmp_path).keys() == {"index.html", *python_files()}
    assert "index.html" in refusal(pywebgl(tmp_path, "build", "."))
    assert "is not a folder" in refusal(pywebgl(tmp_path, "build", "index.html"))
    assert "--runtime-only" in refusal(pywebgl(tmp_path, "build", ".", "--page", "index.html"))
    assert (tmp_path / "index.html").read_text() == "mine"


def test_a_page_that_loads_the_service_worker_is_listed_for_it(tmp_path):
    (tmp_path / "index.html").write_text(page := '<script async src="pywebgl-offline.js"></script>')
    build(tmp_path, ".", "--runtime-only", "--no-precompile")
    listed = json.loads((tmp_path / "pywebgl-offline.json").read_text())["files"]
    assert listed.keys() == {"index.html", "pywebgl-offline.js", *python_files()}
    assert (tmp_path / "index.html").read_text() == page
    assert "index.html" not in json.loads((tmp_path / ".pywebgl-build.json").read_text())


def test_a_site_of_the_last_release_is_built_over(tmp_path):
    old = {"wheels/pywebgl-0.1.0-cp314-none-any.whl": b"old", "wheels.json": b"[]"}
    (tmp_path / "wheels").mkdir()
    for name, content in old.items():
        (tmp_path / name).write_bytes(content)
    record = {name: hashlib.sha256(content).hexdigest() for name, content in old.items()}
    (tmp_path / ".pywebgl-build.json").write_text(json.dumps(record, indent=1))
    build(tmp_path, ".", "--runtime-only", "--precompile")
    assert folder_files(tmp_path).keys() == python_files().keys()


def test_a_script_brings_only_what_it_imports_or_names(tmp_path):
    files = {
        "my app.py": "import helper, numpy\nfrom kit.inner import x\n"
        "open(f'photos/{x}.png'), '.env', '../up', 'out/'",
        "helper.py": "open('./table.csv')\nthis is not Python",
        "kit/inner.py": "import deep",
        **dict.fromkeys(["deep.py", "table.csv", "photos/1.png", "kit/words.txt"], ""),
        **dict.fromkeys(["unused.py", "taxes.pdf", ".env", "numpy/notes.txt", "out/old.txt", "../up"], ""),
    }
    for name, text in files.items():
        (tmp_path / "app" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "app" / name).write_text(text)
    page = ScriptPage("build", tmp_path / "app/my app.py")
    assert page.files(without=tmp_path / "app/out").keys() == {
        "index.html",
        *(f"app/{n}" for n in [*files][:7]),
    }

    site = page.live_site({})
    (tmp_path / "app/my app.py").write_text("import unused")
    assert b"unused.py" in site["index.html"] and site["app/unused.py"] == tmp_path / "app/unused.py"
    with pytest.raises(KeyError):
        site["app/taxes.pdf"]


@pytest.mark.parametrize(
    ("source", "is_taken"),
    [
        ("row['private'], print('private'), {'private': 1}, open('other', 'private')", False),
        ("'private/'\nrow['private/a.txt']", False),
        ("kind = 'private'\nprint(kind)", False),
        ("print('private')\nnot Python at all", False),
        ("os.listdir('private')", True),
        ("here / 'private'", True),
        ("FOLDER = 'private'\nPath(FOLDER)", True),
        ("show('private/a.txt')", True),
    ],
)
def test_a_word_publishes_a_folder_only_where_it_is_a_path(tmp_path, source, is_taken):
    (tmp_path / "private").mkdir()
    (tmp_path / "private/a.txt").touch()
    (tmp_path / "app.py").write_text(source)
    assert ("app/private/a.txt" in ScriptPage("build", tmp_path / "app.py").files()) == is_taken


@pytest.mark.parametrize(
    ("source", "taken"),
    [
        ("Path('./data/') / 'a.csv'", "data/a.csv"),
        ("os.path.join(HERE, 'data', 'a.csv')", "data/a.csv"),
        ("Path(__file__).parent.joinpath('data').joinpath('a.csv')", "data/a.csv"),
        ("HERE / 'data' / split / 'b_1.npy'", "data/deep/b_1.npy"),
        ("load(f'data/deep/b_{n}.npy')", "data/deep/b_1.npy"),
        ("glob('data/**/*.csv')", "data/a.csv data/deep/c.csv"),
        ("os.path.join('data', 'deep', name)", "data/deep/b_1.npy data/deep/c.csv"),
        ("DEEP = Path('data/deep')\nDEEP / name", "data/deep/b_1.npy data/deep/c.csv"),
        ("load(f'{name}.csv'), fetch(f'{url}/a.csv'), x / y, ', '.join(names)", ""),
        ("open('a.csv', 'w'), np.save('data/deep/b_1.npy', x), Path('data', 'a.csv').write_text('')", ""),
        ("open('a.csv', 'w'), open('a.csv')", "a.csv"),
    ],
)
def test_a_path_publishes_only_what_it_can_read(tmp_path, source, taken):
    (tmp_path / "data/deep").mkdir(parents=True)
    for name in ("a.csv", "data/a.csv", "data/deep/b_1.npy", "data/deep/c.csv"):
        (tmp_path / name).touch()
    (tmp_path / "APP.PY").write_text(source, "utf-8-sig", newline="\r\n")
    files = page_at("build", tmp_path / "APP.PY").files()
    assert files.keys() == {"index.html", *(f"app/{name}" for name in ("APP.PY", *taken.split()))}


def test_without_a_compiler_the_site_has_source_and_says_so(monkeypatch, capsys):
    monkeypatch.setattr("platform.machine", lambda: "riscv64")
    added = Package.of_wheel(
        *pure_wheel("new", "1", "Name: new\nVersion: 1\n", {"new.py": b"never = 'compiled'"})
    )
    asked, plain = (python_files([added], precompile=choice) for choice in (True, False))
    assert [name for name in plain if read(asked[name]) != read(plain[name])] == []
    assert "more slowly. bytecode: there is no Deno for" in capsys.readouterr().err


def test_own_page_is_copied_without_secrets_or_the_last_build(tmp_path):
    for name in ("a b.html", "data.bin", ".env"):
        (tmp_path / name).write_text(name)
    (tmp_path / ".git").mkdir()
    (tmp_path / ".git/config").touch()
    for name, target in {"notes.txt": ".env", "repo": ".git", "last": "out", "up": ".."}.items():
        (tmp_path / name).symlink_to(target)
    for _ in range(2):
        build(tmp_path, "out", "--page", "a b.html")
    assert folder_files(tmp_path / "out").keys() == {"a b.html", "data.bin", *python_files(), *OFFLINE}
    assert not (tmp_path / "out/.env").exists()
    (tmp_path / "wheels.json").write_text("mine")
    assert "wheels.json; rename" in refusal(pywebgl(tmp_path, "build", "out", "--page", "a b.html"))


def test_own_page_is_served_live_beside_the_runtime(tmp_path):
    app = tmp_path / "app"
    (app / "part").mkdir(parents=True)
    for name in ("a #b.html", "part/index.html", ".env", "../secret"):
        (app / name).write_text(name)
    (app / "link").symlink_to(tmp_path / "secret")
    with Running(tmp_path, "serve", "app/a #b.html", "--port", "0") as process:
        url, root = re.search(r"((http://127\.0\.0\.1:\d+/)\S+)", process.line()).groups()
        assert urlopen(url).read() == b"a #b.html"
        assert urlopen(f"{root}part/").read() == b"part/index.html"
        (app / "new.py").write_text("new")
        assert urlopen(f"{root}new.py").read() == b"new"
        assert urlopen(root + json.load(urlopen(f"{root}wheels.json"))[-1]).read(2) == b"PK"
        for name in (".env", "link", "%2e%2e/secret", f"%2f{tmp_path}/secret", "part", "%00", "x" * 999):
            with pytest.raises(HTTPError, match="404"):
                urlopen(root + name)
        process.press_ctrl_c()
        assert (process.rest(), process.wait(PATIENCE)) == ("", 0)


@pytest.mark.parametrize(
    ("page", "message"),
    [(".", "no file index.html"), ("a.txt", "not an HTML file"), ("a.html", "hidden"), ("b.py", "no file")],
)
def test_wrong_page_is_explained(tmp_path, page, message):
    (tmp_path / "a.txt").touch()
    (tmp_path / ".env").touch()
    (tmp_path / "a.html").symlink_to(".env")
    assert message in refusal(pywebgl(tmp_path, "serve", page))
