"""Modules load on first use, and that may be while a function is traced."""

import subprocess
import sys

PROGRAM = """
import pywebgl as pw
draw = pw.compile(lambda x: x + pw.random.uniform(size=4))
assert draw(pw.zeros(4)).tolist() != draw(pw.zeros(4)).tolist()
"""


def test_the_random_stream_may_be_made_in_a_trace():
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
