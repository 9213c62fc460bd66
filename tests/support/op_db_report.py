"""Runs entries of PyTorch's operator database on the host, and sums up what matched."""

import fnmatch
import os

import op_db_cases
import op_db_checks

# The samples of float32 and of each other type that a whole run takes from an entry.
USUAL = (None, None) if os.environ.get("PYWEBGL_SAMPLES") == "all" else (10, 3)


def offered_entries():
    """Those of `PYWEBGL_OPS`, a list of patterns such as `linalg.*,sort`, or else all."""
    patterns = os.environ.get("PYWEBGL_OPS", "*").split(",")
    return [
        entry
        for entry, name in op_db_cases.entries().items()
        if op_db_checks.is_offered(name) and any(fnmatch.fnmatchcase(entry, x) for x in patterns)
    ]


def verdicts(entries, most=USUAL):
    """For each operator, the reasons by verdict. The entries of one operator count together."""
    found = {}
    for entry in entries:
        own = found.setdefault(op_db_cases.entries()[entry], {"matched": [], "refused": [], "wrong": []})
        for verdict, reason in map(op_db_checks.check, op_db_cases.cases(entry, most)):
            own[verdict].append(reason)
    return found


def covered(found):
    """The operators of which nothing is wrong, and most samples match."""
    return [name for name, x in found.items() if not x["wrong"] and len(x["matched"]) > len(x["refused"])]
