"""Set up what the tests need, then run them: `python run_tests.py [--quick | --full] [pytest arguments]`.

It keeps its packages in .venv. `--setup` stops before the tests. See docs/testing.md.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
import venv
from pathlib import Path

from serve import host_module

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = str(VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
MESA_PACKAGES = ["libegl1", "libegl-mesa0", "libgles2", "libgl1-mesa-dri"]


def make_environment() -> None:
    groups = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["dependency-groups"]
    wanted = "\n".join(groups["test"] + groups["lint"])
    installed = VENV / "installed.txt"
    if installed.exists() and installed.read_text() == wanted:
        return
    print(f"Installing the test packages into {VENV}", flush=True)
    venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    subprocess.run([PYTHON, "-m", "pip", "install", "--quiet", *wanted.splitlines()], check=True)
    installed.write_text(wanted)


def install_browser() -> None:
    chromium = host_module("chromium")
    if sys.platform == "linux" and not chromium.has_mesa() and not apt_install(MESA_PACKAGES):
        print(f"Mesa is missing, so its runs are left out. Its Debian packages: {' '.join(MESA_PACKAGES)}")
    if not chromium.find_chromium() and not apt_install(["chromium"]):
        subprocess.run([PYTHON, "-m", "playwright", "install", "chromium"], check=True)


def apt_install(packages: list[str]) -> bool:
    """Install system packages if that needs no password, as in a container or on a CI machine."""
    if not shutil.which("apt-get") or not (os.geteuid() == 0 or shutil.which("sudo")):
        return False
    apt = [*["sudo", "-n"] * (os.geteuid() != 0), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    print(f"Installing {' '.join(packages)} with apt-get", flush=True)
    subprocess.run([*apt, "update"])
    install = [*apt, "install", "-y", "--no-install-recommends", *packages]
    return subprocess.run(install, stdout=subprocess.DEVNULL).returncode == 0


def run_pytest(arguments: list[str]) -> int:
    command = [PYTHON, "-m", "pytest", *arguments]
    if set(arguments) - {"--full", "-q", "-v"}:
        return subprocess.run(command, cwd=ROOT).returncode
    # The whole suite: the slowest driver gets a process of its own, whose output is shown afterwards.
    with tempfile.TemporaryFile() as log:
        with subprocess.Popen([*command, "-k", "swiftshader"], cwd=ROOT, stdout=log, stderr=log) as second:
            first = subprocess.run([*command, "-k", "not swiftshader"], cwd=ROOT)
            print("\nWaiting for the SwiftShader runs", flush=True)
        log.seek(0)
        shutil.copyfileobj(log, sys.stdout.buffer)
    status = first.returncode or second.returncode
    sys.stdout.buffer.write(
        b"\nSome tests FAILED: see both summaries.\n" if status else b"\nBoth halves passed.\n"
    )
    return status


if __name__ == "__main__":
    try:
        make_environment()
        install_browser()
        sys.exit(0 if sys.argv[1:] == ["--setup"] else run_pytest(sys.argv[1:]))
    except subprocess.CalledProcessError as error:
        sys.exit(f"run_tests: set-up failed at: {' '.join(error.cmd)}")
    except KeyboardInterrupt:
        sys.exit(130)
