"""Zip files and wheels in memory. The same files always give the same bytes."""

import base64
import csv
import hashlib
import io
import zipfile
from collections.abc import Mapping

Files = dict[str, bytes]


def unzipped(content: bytes) -> Files:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, compresslevel=9)
    return buffer.getvalue()


def info_folder(names: Mapping[str, object] | list[str]) -> str:
    """A wheel's `.dist-info` folder. It raises `ValueError` unless there is just one."""
    [folder] = {top for name in names if (top := name.partition("/")[0]).endswith(".dist-info")}
    return folder


def wheel_of(files: Mapping[str, bytes]) -> bytes:
    """A wheel of `files`, with a new RECORD."""
    record = f"{info_folder(files)}/RECORD"
    listed = {name: data for name, data in files.items() if name != record and not name.endswith("/")}
    rows = [(name, f"sha256={_digest(data)}", len(data)) for name, data in listed.items()]
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows([*rows, (record, "", "")])
    return zipped(listed | {record: text.getvalue().encode()})


def pure_wheel(name: str, version: str, metadata: str, files: Files) -> tuple[str, bytes]:
    """The file name and content of a wheel for any Python."""
    folder = f"{name}-{version}.dist-info"
    info = {
        f"{folder}/METADATA": metadata.encode(),
        f"{folder}/WHEEL": b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    return f"{name}-{version}-py3-none-any.whl", wheel_of(files | info)


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
