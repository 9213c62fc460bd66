"""Run the data-apis `array-api-tests` suite, unpatched, on the NumPy backend or in a browser.

    python tests/standard/run_array_api_tests.py ../array-api-tests --driver mesa --max-examples 2

It prints each failure and the counts. The exit status is pytest's.
"""

import argparse
import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import Phase, settings

ROOT = Path(__file__).resolve().parents[2]
# What the suite needs besides pytest and Hypothesis. Later versions of ndindex are not pure Python.
REQUIREMENTS = ("ndindex==1.8", "pytest-json-report==1.5.0")
PAGE_WHEELS = ("pytest", "pluggy", "iniconfig", "packaging", "pygments", "hypothesis", "sortedcontainers")


class Results:
    """A pytest plugin that keeps each test's outcome, and leaves out those that the log has as done."""

    def __init__(self, log):
        self.log = log
        lines = log.read_text().splitlines() if log and log.exists() else []
        self.by_test = {row["test"]: row for row in map(json.loads, lines)}

    def pytest_collection_modifyitems(self, items):
        done = {test for test, row in self.by_test.items() if row["outcome"] != "failed"}
        items[:] = [item for item in items if item.nodeid not in done]

    def pytest_runtest_logreport(self, report):
        if report.when != "call" and report.passed:
            return
        crash = getattr(report.longrepr, "reprcrash", None)
        reason = crash.message if crash else report.longreprtext
        row = {"test": report.nodeid, "outcome": report.outcome, "seconds": report.duration, "reason": reason}
        self.by_test[report.nodeid] = row
        if self.log:
            with self.log.open("a") as file:
                print(json.dumps(row), file=file)

    def summary(self):
        failed = [row for row in self.by_test.values() if row["outcome"] == "failed"]
        counts = Counter(row["outcome"] for row in self.by_test.values())
        lines = [row["test"] + "\n    " + row["reason"].partition("\n")[0] for row in failed]
        return "\n".join(
            [*lines, ", ".join(f"{counts[end]} {end}" for end in ("passed", "failed", "skipped"))]
        )


def installed_requirements():
    """A folder that holds them, apart from the environment so that the page can import them too."""
    from pywebgl._tools.downloads.assets import cache_dir

    folder = cache_dir() / "-".join(REQUIREMENTS)
    if not folder.exists():
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", folder]
        subprocess.run([*pip, *REQUIREMENTS], check=True)
    return folder


def run_again_in_page(driver):
    from pywebgl._tools.downloads.assets import asset

    wheels = ["--no-deps", *(f"--wheel={asset(name)}" for name in PAGE_WHEELS)]
    command = [sys.executable, "-m", "pywebgl", "run", f"--driver={driver}", *wheels, __file__, *sys.argv[1:]]
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    os.execve(sys.executable, command, environment)


def run_suite(options):
    import pywebgl as pw

    pw.set_backend("numpy" if options.driver == "numpy" else "webgl")
    results = Results(options.log and options.log.absolute())
    os.chdir(options.suite)
    os.environ.update(ARRAY_API_TESTS_MODULE="pywebgl", PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    # The suite's profile inherits from this one, which is seeded. Shrinking tries hundreds of new shaders.
    phases = list(Phase) if options.shrink else [Phase.explicit, Phase.generate]
    settings.register_profile("seeded", settings.get_profile("ci"), phases=phases, print_blob=False)
    settings.load_profile("seeded")
    plugins = ["-p", "pytest_jsonreport.plugin", "-p", "no:cacheprovider", "-p", "no:faulthandler"]
    fixed = ["-o", "testpaths=array_api_tests", "--capture=sys", "--disable-deadline", "--derandomize", "-q"]
    chosen = [f"--max-examples={options.max_examples}", f"--tb={options.tb}", "-k", options.k]
    status = pytest.main([*plugins, *fixed, *chosen, "-rN", "--disable-warnings"], plugins=[results])
    print(results.summary())
    print(
        f"on {pw.info()['renderer']}, with {pw.stats()['draws']} draws of {pw.stats()['programs']} programs"
    )
    return status


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("suite", type=Path, help="a checkout of the suite, with its submodule")
    parser.add_argument("--driver", choices=["numpy", "gpu", "mesa", "swiftshader"], default="numpy")
    parser.add_argument("--log", type=Path, help="add each outcome to this file, and skip what passed in it")
    parser.add_argument("--shrink", action="store_true", help="look for the smallest example that fails")
    parser.add_argument("--max-examples", type=int, default=100, help="for each test (default: 100)")
    parser.add_argument("-k", default="", metavar="EXPRESSION", help="choose tests, as for pytest")
    parser.add_argument("--tb", default="no", metavar="STYLE", help="print tracebacks, as for pytest")
    options = parser.parse_args()
    if not (options.suite / "array-api" / "spec").is_dir():
        parser.error(f"{options.suite} is not a checkout of array-api-tests with its submodule array-api")
    if sys.platform == "emscripten":
        sys.path.append(os.environ["SUITE_REQUIREMENTS"])
        return run_suite(options)
    sys.path.insert(0, str(ROOT))
    os.environ["SUITE_REQUIREMENTS"] = str(installed_requirements())
    if options.driver != "numpy":
        run_again_in_page(options.driver)
    sys.path.append(os.environ["SUITE_REQUIREMENTS"])
    return run_suite(options)


if __name__ == "__main__":
    sys.exit(main())
