"""GLSL functions that a shader gets by mentioning them. They are the `.glsl` files in this folder.

Those for 64-bit types are in `wide`. The others' elementwise functions have no loops. Fused work repeats
them many times in one shader, where Mesa would cut the loops short, and can take minutes to compile them.
"""

import functools
import re
from collections.abc import Callable, Mapping
from importlib import resources

_DEFINITION = re.compile(
    r"^\w+ (\w+)\([^{;]*\{(?:[^\n]*\}[ \t]*$|.*?^\})"
    r"|^#define (\w+)[^\n]*|^const \w+ (\w+)[^;]*;|^struct (\w+)[^}]*\};",
    re.M | re.S,
)
_COMMENT = re.compile(r"[ \t]*//[^\n]*")
_WORD = re.compile(r"[A-Za-z_]\w*")
WIDE_TYPES = ("wide4", "wide_record")  # a shader that names one gets the library for 64 bits too


def parse(source: str) -> dict[str, str]:
    """Top-level functions, constants, structs and macros by name, with overloads together."""
    definitions: dict[str, str] = {}
    for match in _DEFINITION.finditer(_COMMENT.sub("", source)):
        name = match[match.lastindex or 0]
        definitions[name] = definitions.get(name, "") + match[0] + "\n"
    return definitions


def definitions_in(package: str) -> dict[str, str]:
    files = sorted(resources.files(package).iterdir(), key=lambda file: file.name)
    return parse("\n".join(file.read_text("utf-8") for file in files if file.name.endswith(".glsl")))


@functools.cache
def shared() -> dict[str, str]:
    return definitions_in(__package__)


def has(name: str) -> bool:
    return name in shared() or name in WIDE_TYPES


@functools.lru_cache(1024)
def _words(source: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_WORD.findall(source)))


def needed_by(source: str, local: Mapping[str, str] = {}) -> str:
    """The definitions that `source` uses, from `local` or the library, each after those it uses."""
    definition_of: Callable[[str], str | None] = shared().get
    if any(name in _words(source) for name in WIDE_TYPES) or "wide4 " in "".join(local.values()):
        from . import wide

        definition_of = wide.definition
    seen = set()
    # The library comes first, out of reach of local macros that share a name with one of its variables.
    found: dict[bool, list[str]] = {False: [], True: []}

    def include(text: str) -> None:
        for word in _words(text):
            if word not in seen and (definition := local.get(word) or definition_of(word)):
                seen.add(word)
                include(definition)
                found[word in local].append(definition)

    include(source)
    return "\n".join(found[False] + found[True])
