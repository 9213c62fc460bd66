"""The Python packages that a site holds, and the lists through which a page finds them."""

import email
import hashlib
import io
import json
import re
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from ..downloads.assets import asset
from .archives import info_folder
from .wheel import page_wheel


@dataclass(frozen=True)
class Package:
    name: str  # canonical
    version: str
    file_name: str
    content: bytes
    imports: Sequence[str] = ()
    requires: Sequence[str] = ()  # names, whatever their markers say

    @classmethod
    def of_wheel(cls, file_name: str, content: bytes) -> Self:
        with zipfile.ZipFile(io.BytesIO(content)) as wheel:
            names = wheel.namelist()
            metadata = email.message_from_bytes(wheel.read(f"{info_folder(names)}/METADATA"))
        tops = {re.split("[/.]", name)[0] for name in names if name.endswith((".py", ".so"))}
        requires = [canonical(line) for line in metadata.get_all("Requires-Dist", [])]
        imports = sorted(filter(str.isidentifier, tops))
        return cls(canonical(metadata["Name"]), metadata["Version"], file_name, content, imports, requires)

    @property
    def address(self) -> str:
        return f"wheels/{self.file_name}"

    @property
    def is_wheel(self) -> bool:
        """The others are shared libraries of Pyodide's distribution."""
        return self.file_name.endswith(".whl")


def canonical(requirement: str) -> str:
    """The name at the start of a requirement, as indexes spell it."""
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement.strip())[0]).lower()


def usual_packages() -> list[Package]:
    """What every site holds: NumPy, pywebgl and protobuf."""
    numpy, protobuf = ((path.name, path.read_bytes()) for path in map(asset, ("numpy", "protobuf")))
    return [Package.of_wheel(*wheel) for wheel in (numpy, page_wheel(), protobuf)]


def stock_lock() -> dict[str, Any]:
    """The lock file of Pyodide's whole distribution."""
    return dict(json.loads(asset("pyodide/pyodide-lock.json").read_bytes()))


def wheel_list(packages: Sequence[Package]) -> bytes:
    """An argument for `pyodide.loadPackage`, which takes only wheels by their address."""
    return json.dumps([one.address if one.is_wheel else one.name for one in packages]).encode()


def lock_file(packages: Sequence[Package], at_start: Sequence[Package], core: Mapping[str, bytes]) -> bytes:
    """Pyodide's list of packages. Under `tool` is what `pywebgl.mjs` needs to fetch them and `core`."""
    contents = {**core, **{package.address: package.content for package in packages}}
    files = {
        address: {"size": len(data), "sha256": hashlib.sha256(data).hexdigest()}
        for address, data in contents.items()
    }
    depends = _dependencies(at_start)
    entries = {
        package.name: {
            "name": package.name,
            "version": package.version,
            "file_name": f"../{package.address}",
            "sha256": files[package.address]["sha256"],
            "install_dir": "site" if package.is_wheel else "dynlib",
            "package_type": "package" if package.is_wheel else "shared_library",
            "imports": package.imports,
            "depends": depends.get(package.name, []),
            "unvendored_tests": False,
        }
        for package in packages
    }
    tool = {"pywebgl": {"start": [package.name for package in at_start], "files": files}}
    return json.dumps({"info": stock_lock()["info"], "packages": entries, "tool": tool}).encode()


def _dependencies(packages: Sequence[Package]) -> dict[str, list[str]]:
    """What each package needs of the others, without the circles on which Pyodide would wait for ever."""
    requires = {package.name: package.requires for package in packages}
    depends: dict[str, list[str]] = {}

    def visit(name: str, above: set[str]) -> None:
        if name not in depends:
            depends[name] = sorted((requires.keys() & requires[name]) - above - {name})
            for other in depends[name]:
                visit(other, above | {name})

    for name in requires:
        visit(name, set())
    return depends
