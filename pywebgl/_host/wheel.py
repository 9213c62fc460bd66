"""Build the wheel that pages load: pywebgl without its host tools.

It needs only the standard library, because `serve.py` runs before anything is installed.
"""

import base64
import hashlib
import io
import runpy
import tomllib
import zipfile
from collections.abc import Mapping
from pathlib import Path


def build_wheel(pyproject: Path, sources: Mapping[str, Path]) -> tuple[str, bytes]:
    """The file name and content of a wheel of `sources`. The same sources give the same bytes."""
    project = tomllib.loads(pyproject.read_text(encoding="utf-8"))["project"]
    version = runpy.run_path(str(Path(__file__).parent.with_name("_version.py")))["__version__"]
    stem = f"{project['name']}-{version}"
    metadata = [
        "Metadata-Version: 2.1",
        f"Name: {project['name']}",
        f"Version: {version}",
        f"Summary: {project['description']}",
        f"Requires-Python: {project['requires-python']}",
        *(f"Requires-Dist: {requirement}" for requirement in project["dependencies"]),
    ]
    for extra, requirements in project["optional-dependencies"].items():
        if extra != "host":
            metadata.append(f"Provides-Extra: {extra}")
            metadata += [f'Requires-Dist: {requirement}; extra == "{extra}"' for requirement in requirements]

    files = {name: path.read_bytes() for name, path in sources.items() if "/_host/" not in name}
    files[f"{stem}.dist-info/METADATA"] = _lines(metadata)
    files[f"{stem}.dist-info/WHEEL"] = _lines(
        ["Wheel-Version: 1.0", "Root-Is-Purelib: true", "Tag: py3-none-any"]
    )
    record = f"{stem}.dist-info/RECORD"
    files[record] = _lines(
        [*(f"{name},sha256={_digest(data)},{len(data)}" for name, data in files.items()), f"{record},,"]
    )

    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as wheel:
        for name, data in files.items():
            wheel.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return f"{stem}-py3-none-any.whl", buffer.getvalue()


def _lines(lines: list[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
