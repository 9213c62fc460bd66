"""GLSL functions that a shader gets by mentioning them. They are the `.glsl` files in this folder.

Elementwise functions have no loops. Fused work repeats them many times in one shader, where Mesa would cut
the loops short, and can take minutes to compile them.
"""

import functools
import re
from collections.abc import Mapping
from importlib import resources

_DEFINITION = re.compile(
    r"^\w+ (\w+)\([^{;]*\{(?:[^\n]*\}[ \t]*$|.*?^\})|^(?:const \w+|#define) (\w+)[^\n]*", re.M | re.S
)
_COMMENT = re.compile(r"[ \t]*//[^\n]*")
_WORD = re.compile(r"[A-Za-z_]\w*")


def parse(source: str) -> dict[str, str]:
    """Top-level functions, constants and macros by name, with overloads together."""
    definitions: dict[str, str] = {}
    for match in _DEFINITION.finditer(_COMMENT.sub("", source)):
        name = match[1] or match[2]
        definitions[name] = definitions.get(name, "") + match[0] + "\n"
    return definitions


@functools.cache
def _shared() -> dict[str, str]:
    files = sorted(resources.files(__package__).iterdir(), key=lambda file: file.name)
    return parse("\n".join(file.read_text("utf-8") for file in files if file.name.endswith(".glsl")))


def has(name: str) -> bool:
    return name in _shared()


@functools.lru_cache(1024)
def _words(source: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_WORD.findall(source)))


def needed_by(source: str, local: Mapping[str, str] = {}) -> str:
    """The definitions that `source` uses, from `local` or the library, each after those it uses."""
    shared, seen = _shared(), set()
    # The library comes first, out of reach of local macros that share a name with one of its variables.
    found: dict[bool, list[str]] = {False: [], True: []}

    def include(text: str) -> None:
        for word in _words(text):
            if word not in seen and (definition := local.get(word) or shared.get(word)):
                seen.add(word)
                include(definition)
                found[word in local].append(definition)

    include(source)
    return "\n".join(found[False] + found[True])
