import re
from pathlib import Path

import pytest

pytestmark = pytest.mark.backends


def readme_example():
    readme = (Path(__file__).parent.parent / "README.md").read_text(encoding="utf-8")
    return re.search(r"```python\n(.*?)```", readme, re.DOTALL)[1]


def test_the_example_learns(host):
    names = {}
    exec(host(readme_example), names)
    assert float(names["loss"]) < 0.15  # guessing gives 0.69
