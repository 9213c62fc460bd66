"""Set up what the tests need, then run them: `python run_tests.py [--quick | --full] [pytest arguments]`.

It keeps its packages in .venv, and names any tool that it could not install. `--setup` stops before the
tests, and fails if a tool is missing. See docs/contributing.md.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
import venv
from collections.abc import Callable
from pathlib import Path

from serve import host_module

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
GROUPS = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["dependency-groups"]
SECOND_HALF = (
    "swiftshader or test_command_run or test_plugin or test_nn_ or test_demo_ or test_offline "
    "or test_training_examples or test_samples_in_a_page or test_op_db or test_node_cases "
    "or test_shipped_apps or test_elementwise_values"
)


def program(environment: Path, name: str) -> str:
    return str(environment / (f"Scripts/{name}.exe" if os.name == "nt" else f"bin/{name}"))


def on_path(*commands: str) -> Callable[[], bool]:
    return lambda: any(map(shutil.which, commands))


PYTHON = program(VENV, "python")
chromium = host_module("browser.chromium")

# Each tool: how to tell that it is here, and its Debian packages.
SYSTEM_TOOLS: dict[str, tuple[Callable[[], object], str]] = {
    "Chromium": (chromium.find_chromium, "chromium"),
    "git": (on_path("git"), "git"),
    "glslangValidator": (on_path("glslangValidator"), "glslang-tools"),
}
if sys.platform == "linux":
    SYSTEM_TOOLS |= {
        "Mesa": (chromium.has_mesa, "libegl1 libegl-mesa0 libgles2 libgl1-mesa-dri"),
        "RADV": (lambda: any(Path("/usr/share/vulkan/icd.d").glob("radeon_icd*")), "mesa-vulkan-drivers"),
        "Firefox": (on_path("firefox-esr", "firefox"), "firefox-esr"),
        "WebKit": (host_module("browser.webkit").WebKitTab.find, "webkit2gtk-driver"),
        "Xvfb": (on_path("Xvfb"), "xvfb"),
    }


def set_up(quick: bool, full: bool, models: bool) -> list[str]:
    """Install what can be installed, and return a line about each thing that is still missing."""
    groups = ["test", "lint", *["notebooks"] * full, *["models"] * models]
    wanted = [one for group in groups for one in GROUPS[group] if isinstance(one, str)]
    fill(VENV, wanted, lambda: venv.create(VENV, with_pip=True, symlinks=os.name != "nt"))
    missing = install_system_tools(
        [name for name in SYSTEM_TOOLS if name in ("Chromium", "Mesa") or not quick]
    )
    if "Chromium" in missing and succeeds(PYTHON, "-m", "playwright", "install", "chromium"):
        missing.remove("Chromium")
    return [f"{name} (on Debian: apt-get install {SYSTEM_TOOLS[name][1]})" for name in missing]


def fill(environment: Path, requirements: list[str], create: Callable[[], object]) -> None:
    """Create `environment` with `requirements` in it, unless an earlier run has."""
    installed = environment / "installed.txt"
    if not installed.exists() or set(requirements) - set(installed.read_text().splitlines()):
        print(f"Installing packages into {environment}", flush=True)
        create()
        pip = [program(environment, "python"), "-m", "pip"]
        subprocess.run([*pip, "install", "--quiet", *requirements], check=True)
        installed.write_text("\n".join(requirements))


def install_system_tools(names: list[str]) -> list[str]:
    """Those of `names` that are still missing afterwards."""
    missing = [name for name in names if not SYSTEM_TOOLS[name][0]()]
    if missing:
        apt_install([package for name in missing for package in SYSTEM_TOOLS[name][1].split()])
    return [name for name in missing if not SYSTEM_TOOLS[name][0]()]


def apt_install(packages: list[str]) -> None:
    """Install system packages if that needs no password, as in a container or on a CI machine."""
    if not shutil.which("apt-get"):
        return
    as_root = ["sudo", "-n"] * (os.geteuid() != 0)
    if succeeds(*as_root, "true", quietly=True):
        apt = [*as_root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
        print(f"Installing {' '.join(packages)} with apt-get", flush=True)
        subprocess.run([*apt, "update"])
        subprocess.run(
            [*apt, "install", "-y", "--no-install-recommends", *packages], stdout=subprocess.DEVNULL
        )


def succeeds(*command: str, quietly: bool = False) -> bool:
    return bool(shutil.which(command[0])) and subprocess.run(command, capture_output=quietly).returncode == 0


def run_pytest(arguments: list[str]) -> int:
    command = [PYTHON, "-m", "pytest", *arguments]
    if set(arguments) - {"--full", "-q", "-v"}:
        return subprocess.run(command, cwd=ROOT).returncode
    # The whole suite runs in two halves of about equal length. The second's output is shown afterwards.
    # Threads of BLAS and PyTorch would only spin while the other half has their core.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    with tempfile.TemporaryFile() as log:
        with subprocess.Popen([*command, "-k", SECOND_HALF], cwd=ROOT, stdout=log, stderr=log) as second:
            first = subprocess.run([*command, "-k", f"not ({SECOND_HALF})"], cwd=ROOT)
            print("\nWaiting for the second half", flush=True)
        log.seek(0)
        shutil.copyfileobj(log, sys.stdout.buffer)
    status = first.returncode or second.returncode
    sys.stdout.buffer.write(
        b"\nSome tests FAILED: see both summaries.\n" if status else b"\nBoth halves passed.\n"
    )
    return status


def main(arguments: list[str]) -> int:
    missing = set_up(quick="--quick" in arguments, full="--full" in arguments, models="--models" in arguments)
    status = int(bool(missing)) if "--setup" in arguments else run_pytest(arguments)
    for line in missing:  # last, where it is seen
        print(f"run_tests: MISSING, so its tests cannot run: {line}", file=sys.stderr)
    return status


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except subprocess.CalledProcessError as error:
        sys.exit(f"run_tests: set-up failed at: {' '.join(error.cmd)}")
    except KeyboardInterrupt:
        sys.exit(130)
