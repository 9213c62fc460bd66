"""Build the wheel that pages load, pywebgl without its host tools, from a checkout or an installation.

It needs only the standard library, because `serve.py` runs before anything is installed.
"""

import runpy
from pathlib import Path

from .archives import pure_wheel

_PACKAGE = Path(__file__).absolute().parents[2]
_HOST_ONLY = {"_tools", "__main__.py", "pytest_plugin.py", "__pycache__"}
VERSION: str = runpy.run_path(str(_PACKAGE / "_version.py"))["__version__"]

# An installation has no pyproject.toml. A test holds these lines to it.
_METADATA = f"""\
Metadata-Version: 2.4
Name: pywebgl
Version: {VERSION}
Summary: GPU arrays, neural networks and ONNX models for Python in the browser, on WebGL2
License-Expression: MIT
License-File: LICENSE
Requires-Python: >=3.11
Requires-Dist: numpy>=2.0
Provides-Extra: models
Requires-Dist: jinja2>=3.1.6; (sys_platform != 'emscripten') and extra == 'models'
Requires-Dist: tokenizers; (sys_platform != 'emscripten') and extra == 'models'
Provides-Extra: onnx
Requires-Dist: protobuf; extra == 'onnx'
"""


def page_wheel() -> tuple[str, bytes]:
    """The wheel's file name and content. The same sources give the same bytes."""
    info = f"pywebgl-{VERSION}.dist-info"
    files = {
        path.relative_to(_PACKAGE.parent).as_posix(): path.read_bytes()
        for path in sorted(_PACKAGE.rglob("*"))
        if not any(part in _HOST_ONLY or part.startswith(".") for part in path.relative_to(_PACKAGE).parts)
        and path.is_file()
    }
    installed = _PACKAGE.parent / info / "licenses"
    files[f"{info}/licenses/LICENSE"] = (
        (installed if installed.is_dir() else _PACKAGE.parent) / "LICENSE"
    ).read_bytes()
    return pure_wheel("pywebgl", VERSION, _METADATA, files)
