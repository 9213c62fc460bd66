"""Rewrite the generated part of docs/onnx-operators.md from the last complete run of the node cases.

python run_tests.py --full tests/onnx_operators/test_node_cases.py
PYTHONPATH=. .venv/bin/python tests/support/operator_table.py swiftshader mesa

The driver `numpy` needs no earlier run.
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

import node_cases
import onnx
from node_case_limits import limit_of

import pywebgl as pw
from pywebgl.onnx._ops.registry import all_operators

OPERATORS = all_operators()
PAGE = Path(__file__).parents[2] / "docs" / "onnx-operators.md"
MARK = "<!-- The rest of this page is written by tests/support/operator_table.py. -->"
KINDS = {
    "computing": "Operators that compute",
    "shape-only": "Shape-only operators",
    "expanded": "`_expanded` cases",
}


def load_results(driver):
    """For each case's name, whether it passed and whether it drew."""
    if driver == "numpy":
        pw.set_backend(driver)
        return {
            case.name: (node_cases.run(case).verdict == "passes", False) for case in node_cases.all_cases()
        }
    results = {}
    for path in node_cases.results_folder(driver).glob("*.json"):
        results |= json.loads(path.read_text())
    if results.keys() != {case.name for case in node_cases.all_cases()}:
        sys.exit(f"operator_table: no complete run on {driver}")
    return results


def table(header, rows):
    return "\n".join(
        "| " + " | ".join(map(str, row)) + " |" for row in (header, ["---"] * len(header), *rows)
    )


def totals(runs):
    def row(title, cases):
        cells = []
        for driver, run in runs.items():
            found = [run[case.name] for case in cases]
            drawn = "" if driver == "numpy" else f" ({sum(map(all, found))})"
            cells.append(f"{sum(passed for passed, _ in found)}{drawn}")
        return title, len(cases), *cells

    cases = node_cases.all_cases()
    rows = [row(title, [case for case in cases if case.kind == kind]) for kind, title in KINDS.items()]
    return table(
        ["", "Cases", *(f"Pass on `{driver}`" + " (with a draw)" * (driver != "numpy") for driver in runs)],
        [*rows, row("All", cases)],
    )


def failures(failing):
    by_limit = defaultdict(list)
    for name in sorted(failing):
        by_limit[limit_of(name)].append(f"`{name.removeprefix('test_')}`")
    if None in by_limit:
        sys.exit(f"operator_table: no reason is listed for {', '.join(by_limit[None])}")
    rows = sorted((limit.kind, limit.reason, ", ".join(names)) for limit, names in by_limit.items())
    return table(["Kind", "Reason", "Cases"], rows)


def operators(failing):
    def score(name, expanded):
        cases = [
            c for c in node_cases.all_cases() if c.operator == name and (c.kind == "expanded") == expanded
        ]
        return f"{sum(case.name not in failing for case in cases)}/{len(cases)}" if cases else ""

    schemas = [schema for schema in onnx.defs.get_all_schemas_with_history() if schema.domain == ""]
    rows, missing = [], []
    for name in sorted({schema.name for schema in schemas}):
        if ("", name) in OPERATORS:
            first = max(
                OPERATORS["", name][-1].since, min(s.since_version for s in schemas if s.name == name), 7
            )
            rows.append((name, first, score(name, False), score(name, True)))
        else:
            missing.append(f"`{name}`")
    header = ["Operator", "From opset", "Cases that pass", "Expanded"]
    return f"Not supported: {', '.join(missing)}.\n\n{table(header, rows)}"


def main(drivers):
    runs = {driver: load_results(driver) for driver in drivers}
    failing = {name for run in runs.values() for name, (passed, _) in run.items() if not passed}
    sections = [
        PAGE.read_text().split(MARK)[0] + MARK,
        f"## Results with onnx {onnx.__version__}",
        totals(runs),
        "## Cases that do not pass",
        failures(failing),
        "## Operators",
        operators(failing),
    ]
    PAGE.write_text("\n\n".join(sections) + "\n")


if __name__ == "__main__":
    main(sys.argv[1:] or sys.exit(__doc__))
