"""Load and run mutated ONNX and safetensors files under a cap on memory and time (Linux).

    python tests/fuzz/files/run_mutants.py --count 20000

A finding is an end other than a result or a deliberate error, or a result unlike the peer's. Each is printed
with its number; `--first NUMBER --count 1 --show` prints that file. The exit status is 1 if there are any.
"""

# ruff: noqa: E402
import argparse
import gc
import math
import os
import pickle
import re
import signal
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # each thread's buffers would count against the cap
TESTS = Path(__file__).resolve().parents[2]
sys.path.append(str(TESTS / "support"))
sys.path.insert(0, str(TESTS.parent))

import known_differences
import mutant_peers
import mutants
import numpy as np
import onnx
from mutant_outcomes import Outcome, difference, is_small, lowered_limits, outcome_of, place_of, written

FINDINGS = ("fault", "differs")


class OutOfTime(BaseException):
    pass


def _interrupt(*_):
    raise OutOfTime


def timed_outcome(path, feeds):
    signal.setitimer(signal.ITIMER_PROF, mutant_peers.SECONDS)
    try:
        return outcome_of(path, feeds)
    except OutOfTime as error:
        return Outcome("fault", f"out of time at {place_of(error)}")
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def verdict(mutant, ours, theirs):
    """A heading, and what to print under it."""
    if ours.kind == "fault":
        return ours
    if ours.kind == "refusal":
        if theirs.kind != "result":
            return "both refuse", ours.detail
        if "Unable to allocate" in ours.detail and is_small(theirs):
            return "fault", f"{ours.detail}, for a small result"
        return "only we refuse", ours.detail
    if theirs.kind != "result":
        return "only the peer refuses", theirs.detail
    found = difference(ours.detail, theirs.detail)
    if found is None:
        return "same result", ""
    if reason := known_differences.reason(mutant, found, ours.detail, theirs.detail):
        return "known difference", reason
    return "differs", f"{' '.join(mutant.operators[:4])}: {found}"


def fits_the_page(value):
    """Not an abridged result, nor an empty array whose other axes pass what a 32-bit NumPy can describe."""
    if isinstance(value, list):
        return all(map(fits_the_page, value))
    if isinstance(value, np.ndarray):
        return math.prod(filter(None, value.shape)) * value.itemsize < 2**31
    return not isinstance(value, tuple)


def show(mutant, ours, theirs):
    name, data = next(iter(mutant.files.items()))
    parses = name.endswith(".onnx") and "bytes" not in mutant.changes
    print(onnx.printer.to_text(onnx.load_model_from_string(data)) if parses else data, mutant.feeds)
    print(f"ours: {ours}\ntheirs: {theirs}")


def parser():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=20_000)
    parser.add_argument("--show", action="store_true", help="print each file and both outcomes")
    parser.add_argument("--all", action="store_true", help="also list what is not a finding, by message")
    parser.add_argument("--save", type=Path, help="pickle the files and our outcomes, for the browser's test")
    return parser


def main():
    options = parser().parse_args()
    mutants.seed_models.seeds()
    gc.freeze()  # a trace may collect garbage, and there is none among the seeds
    np.ones((200, 200)) @ np.ones((200, 200))  # OpenBLAS aborts if it cannot allocate its buffers later
    peer, counts, groups, saved = mutant_peers.Peer(), Counter(), defaultdict(list), []
    signal.signal(signal.SIGPROF, _interrupt)
    mutant_peers.cap_memory()
    with tempfile.TemporaryDirectory() as folder, lowered_limits():
        for number in range(options.first, options.first + options.count):
            mutant = mutants.mutant(number)
            path = written(mutant, folder)
            ours, theirs = timed_outcome(path, mutant.feeds), peer.outcome_of(path, mutant.feeds)
            heading, detail = verdict(mutant, ours, theirs)
            counts[heading] += 1
            if heading in FINDINGS or (options.all and heading not in ("both refuse", "same result")):
                kind = re.sub(r"'[^']*'|\([^)]*\)|\[[^]]*\]|\{[^}]*\}|[-\d.]+|\s", "", detail)[:150]
                groups[heading, kind].append(f"{mutant}: {' '.join(detail.split())[:500]}")
            if heading in FINDINGS:
                print(f"found {mutant}", file=sys.stderr)
            if options.show:
                show(mutant, ours, theirs)
            if options.save and fits_the_page([*mutant.feeds.values(), ours.detail]):
                saved.append(
                    (mutant, ours, ours.kind == "result" and known_differences.has_exact_values(mutant))
                )
    for (heading, _), examples in sorted(groups.items()):
        print(f"{heading} x{len(examples)}: {examples[0]}")
    print(f"{options.count} files:", ", ".join(f"{count} {name}" for name, count in counts.most_common()))
    if options.save:
        options.save.write_bytes(pickle.dumps(saved))
    return any(counts[heading] for heading in FINDINGS)


if __name__ == "__main__":
    sys.exit(main())
