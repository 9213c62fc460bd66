"""Build the wheel that pages load, pywebgl without its host tools, from a checkout or an installation.

It needs only the standard library, because `serve.py` runs before anything is installed.
"""

import base64
import hashlib
import io
import runpy
import zipfile
from pathlib import Path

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
    files[f"{info}/METADATA"] = _METADATA.encode()
    files[f"{info}/WHEEL"] = b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    record = [f"{name},sha256={_digest(data)},{len(data)}\n" for name, data in files.items()]
    files[f"{info}/RECORD"] = "".join([*record, f"{info}/RECORD,,\n"]).encode()

    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as wheel:
        for name, data in files.items():
            wheel.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, compresslevel=9)
    return f"pywebgl-{VERSION}-py3-none-any.whl", buffer.getvalue()


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
