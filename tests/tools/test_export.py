"""Writing a site never harms a file of the user's."""

import hashlib
import json
import subprocess
import sys

import pytest
from command_line import ROOT

from pywebgl._tools.downloads.assets import AssetError
from pywebgl._tools.errors import HostError
from pywebgl._tools.sites.export import export

RECORD = ".pywebgl-build.json"
FIRST = {"index.html": b"1", "wheels/a-1.whl": b"a1", "models/big/m": b"m"}
SECOND = {"index.html": b"2", "wheels/a-2.whl": b"a2"}


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file() and path.name != RECORD]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_second_build_replaces_its_own_files_and_keeps_the_rest(tmp_path):
    assert export(FIRST, tmp_path) == 4
    (tmp_path / "wheels/mine.whl").write_bytes(b"mine")
    export(SECOND, tmp_path)
    assert contents(tmp_path) == SECOND | {"wheels/mine.whl": b"mine"}
    assert not (tmp_path / "models").exists()


@pytest.mark.parametrize("name", ["index.html", "index.html/inside", "wheels"])
def test_a_file_in_the_way_stops_the_whole_build(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_bytes(b"mine")
    with pytest.raises(HostError, match=f"(?s)nothing was written.*{name.split('/')[0]}"):
        export(FIRST, tmp_path)
    assert contents(tmp_path) == {name: b"mine"}


def test_an_edited_file_becomes_the_users(tmp_path):
    export(FIRST, tmp_path)
    (tmp_path / "index.html").write_bytes(b"edited")
    with pytest.raises(HostError, match="index.html"):
        export(SECOND, tmp_path)
    export({"wheels/a-2.whl": b"a2"}, tmp_path)
    assert contents(tmp_path) == {"index.html": b"edited", "wheels/a-2.whl": b"a2"}


def test_an_equal_file_of_the_users_stays_theirs(tmp_path):
    (tmp_path / "index.html").write_bytes(b"1")
    export(FIRST, tmp_path)
    export({}, tmp_path)
    assert contents(tmp_path) == {"index.html": b"1"}


@pytest.mark.parametrize(("name", "target"), [("wheels", "."), ("index.html", "new"), ("index.html", "old")])
def test_nothing_is_written_through_a_link(tmp_path, name, target):
    for folder in ("site", "outside"):
        (tmp_path / folder).mkdir()
    (tmp_path / "outside/old").write_bytes(b"mine")
    (tmp_path / "site" / name).symlink_to(tmp_path / "outside" / target)
    with pytest.raises(HostError, match=name):
        export(FIRST, tmp_path / "site")
    assert contents(tmp_path / "outside") == {"old": b"mine"}


def test_a_record_cannot_name_files_outside_its_folder(tmp_path):
    export(FIRST, tmp_path / "other")
    digest = json.loads((tmp_path / "other" / RECORD).read_text())["index.html"]
    (tmp_path / "site").mkdir()
    (tmp_path / "site/link").symlink_to(tmp_path / "other")
    names = ["../other/index.html", str(tmp_path / "other/index.html"), "link/index.html"]
    (tmp_path / "site" / RECORD).write_text(json.dumps(dict.fromkeys(names, digest)))
    export({}, tmp_path / "site")
    assert contents(tmp_path / "other") == FIRST


def test_damaged_record_is_explained(tmp_path):
    (tmp_path / RECORD).write_text("<<<<<<< HEAD")
    with pytest.raises(HostError, match="is damaged"):
        export(FIRST, tmp_path)


def test_failed_download_leaves_the_old_site_whole(tmp_path):
    def offline():
        raise AssetError("fetch: no network")

    export(FIRST, tmp_path)
    with pytest.raises(AssetError):
        export(SECOND | {"model": offline}, tmp_path)
    assert contents(tmp_path) == FIRST


def test_interrupted_build_can_be_built_over(tmp_path):
    def interrupted_while_writing():
        if (tmp_path / "index.html").exists():
            raise KeyboardInterrupt
        return b"last"

    with pytest.raises(KeyboardInterrupt):
        export(FIRST | {"last": interrupted_while_writing}, tmp_path)
    export(SECOND, tmp_path)
    assert contents(tmp_path) == SECOND


KILLED_BUILD = """
import os, pathlib, serve, shutil, sys
copy = shutil.copyfileobj
shutil.copyfileobj = lambda source, file: os._exit(9) if source.getvalue() == b"x" else copy(source, file)
site = {"index.html": b"3", "new": b"n", "models/big/m": b"x"}
serve.host_module("sites.export").export(site, pathlib.Path(sys.argv[1]))
"""


def test_killed_build_can_be_built_over_and_leaves_nothing(tmp_path):
    export(FIRST, tmp_path)
    assert subprocess.run([sys.executable, "-S", "-c", KILLED_BUILD, tmp_path], cwd=ROOT).returncode == 9
    assert contents(tmp_path)["new"] == b"n" and list(tmp_path.glob("models/big/.partial-*"))
    export(SECOND, tmp_path)
    assert contents(tmp_path) == SECOND
    assert not (tmp_path / "models").exists()


def test_a_record_holds_one_hash_for_each_file(tmp_path):
    (tmp_path / "index.html").write_bytes(b"1")
    (tmp_path / RECORD).write_text(json.dumps({"index.html": hashlib.sha256(b"1").hexdigest()}))
    export(SECOND, tmp_path)
    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in SECOND.items()}
    assert json.loads((tmp_path / RECORD).read_text()) == hashes
