"""The pinned pip, reading requirements as a page would: `page_pip.py FOLDER INFO ARGUMENT...`.

pip's `--platform` chooses wheels, but leaves markers such as `sys_platform` as they are on this machine.
"""

import importlib
import json
import re
import sys
from typing import Any

# pywebgl is on no index, so a requirement may say where it lies. A site has the one that builds it.
_OWN_ADDRESS = re.compile(r"(?im)^([ \t]*pywebgl[ \t]*(?:\[.*?\])?)[ \t]*@[ \t]*\S+")
_OWN_EDITABLE = re.compile(r"(?im)^-e[ \t]+\S+#egg=pywebgl(?![\w.-])\S*")  # as `pip freeze` writes a clone


def main(folder: str, lock_info: str, *arguments: str) -> int:
    sys.path.insert(0, folder)
    info = json.loads(lock_info)
    page = {
        "implementation_name": "cpython",
        "implementation_version": info["python"],
        "os_name": "posix",
        "platform_machine": info["arch"],
        "platform_python_implementation": "CPython",
        "platform_release": info["platform"].partition("_")[2].replace("_", "."),
        "platform_system": "Emscripten",
        "platform_version": "#1",
        "python_full_version": info["python"],
        "python_version": info["python"].rpartition(".")[0],
        "sys_platform": "emscripten",
    }
    vars(importlib.import_module("pip._vendor.packaging.markers"))["default_environment"] = page.copy

    reader = vars(importlib.import_module("pip._internal.req.req_file"))
    read = reader["get_file_content"]

    def without_own_address(*arguments: object, constraint: bool = False) -> tuple[str, str]:
        url, text = read(*arguments, constraint=constraint)
        return url, text if constraint else _OWN_ADDRESS.sub(r"\1", _OWN_EDITABLE.sub("pywebgl", text))

    reader["get_file_content"] = without_own_address

    # `--only-binary` lets a folder, an archive or a repository through if a requirement gives its address.
    def refuse(source: Any, *_: object, **__: object) -> None:
        error = importlib.import_module("pip._internal.exceptions").InstallationError
        raise error(f"{source.req} is source code. Build it with `pip wheel --no-deps`, and name the wheel.")

    sources = importlib.import_module("pip._internal.distributions.sdist")
    sources.SourceDistribution.prepare_distribution_metadata = refuse
    return int(importlib.import_module("pip._internal.cli.main").main(list(arguments)))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
