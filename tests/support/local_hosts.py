"""Sites that follow docs/hosts.md, with pinned local copies standing in for the CDNs."""

import json
import os
import re
import subprocess
import sysconfig
import tarfile
import zipfile

from pywebgl._tools.downloads.assets import asset
from pywebgl._tools.downloads.pins import PINS
from pywebgl._tools.sites.folders import folder_files
from pywebgl._tools.sites.packages import stock_lock
from pywebgl._tools.sites.site import python_files, read
from pywebgl._tools.sites.wheel import page_wheel

# What Pyodide's own distribution would supply: the npm package has no wheels.
DISTRIBUTION = ["micropip", "numpy"]
FOR_NOTEBOOKS = """
    asttokens comm decorator executing ipython ipython-pygments-lexers jedi matplotlib-inline parso
    prompt-toolkit pure-eval pygments six stack-data traitlets wcwidth
""".split()  # noqa: SIM905
FOR_MARIMO = ["docutils", "jedi", "markdown", "marimo-base", "msgspec", "narwhals", "packaging", "parso"]
FOR_MARIMO += ["pygments", "pyodide-http", "pymdown-extensions", "pyyaml"]
# Pyodide patches the first out, and marimo's own lock file has the second.
_ALSO_NEEDS = {"ipython": ["ipython-pygments-lexers"], "marimo-base": ["pyyaml"]}


def pyodide_site(names=DISTRIBUTION):
    """Pyodide with a lock file that lists the named pins, and pywebgl's wheel."""
    site = python_files()
    lock = stock_lock()
    original = lock["packages"]
    lock["packages"] = {}
    for name in names:
        wheel = asset(name)
        depends = original.get(name, {}).get("depends", [])
        site[f"pyodide/{wheel.name}"] = wheel
        lock["packages"][name] = original["micropip"] | {
            "name": name,
            "version": wheel.name.split("-")[1],
            "file_name": wheel.name,
            "sha256": PINS[name].sha256,
            "imports": sorted({re.split("[/.-]", path)[0] for path in zipfile.ZipFile(wheel).namelist()}),
            "depends": depends + _ALSO_NEEDS.get(name, []),
        }
    return site | {"pyodide/pyodide-lock.json": json.dumps(lock).encode()}


def pyscript_site():
    with tarfile.open(asset("pyscript")) as package:
        scripts = [member for member in package if re.fullmatch(r"package/dist/.*\.(js|css)", member.name)]
        files = {m.name.replace("package", "pyscript", 1): package.extractfile(m).read() for m in scripts}
    return pyodide_site() | files


def localised(html):
    """A URL that names another version than the pinned one stays as it is, and fails the test."""
    pyodide, pyscript = (re.search(r"-([\d.]+)\.tgz", PINS[name].url)[1] for name in ("pyodide", "pyscript"))
    html = html.replace(f"https://cdn.jsdelivr.net/pyodide/v{pyodide}/full/", "./pyodide/")
    return html.replace(f"https://cdn.jsdelivr.net/npm/@pyscript/core@{pyscript}/", "./pyscript/")


def follow(folder, commands):
    """Run the manual's commands in `folder`. The group `notebooks` has what their `pip` line names."""
    name, wheel = page_wheel()
    (folder / "site/wheels").mkdir(parents=True)
    (folder / "site/wheels" / name).write_bytes(wheel)
    environment = os.environ | {"PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])}
    script = re.sub(r"^pip install .*", "", commands)
    subprocess.run(["sh", "-ec", script], cwd=folder, env=environment, check=True)


def runtime_with(names):
    return {
        path: file for path, file in pyodide_site(DISTRIBUTION + names).items() if path.startswith("pyodide/")
    }


def marimo_site(folder, notebook, commands):
    (folder / "notebook.py").write_text(notebook)
    follow(folder, commands)
    site = folder_files(folder / "exported")
    # Its workers have the addresses of two CDNs written into them.
    for path in [path for path in site if re.search(r"worker.*\.js$", path)]:
        text = read(site[path]).decode()
        text = re.sub(r"https://cdn\.jsdelivr\.net/pyodide/[^`/]*/full/", "${location.origin}/pyodide/", text)
        site[path] = text.replace("https://wasm.marimo.app/", "${location.origin}/pyodide/").encode()
    core = ("pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip")  # of the version that it asks for
    own = {f"pyodide/{name}": asset(f"marimo-pyodide/{name}") for name in core}
    return site | runtime_with(FOR_MARIMO) | own


def jupyterlite_site(folder, commands):
    kernel = {"pyodideUrl": "./pyodide/pyodide.mjs", "disablePyPIFallback": True}
    settings = {"litePluginSettings": {"@jupyterlite/pyodide-kernel-extension:kernel": kernel}}
    (folder / "jupyter-lite.json").write_text(json.dumps({"jupyter-config-data": settings}))
    follow(folder, commands)
    return folder_files(folder / "_output") | runtime_with(FOR_NOTEBOOKS)
