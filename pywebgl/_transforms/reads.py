"""What a piece of code can read from outside, found in its bytecode.

Each instruction becomes a letter, so that regular expressions can tell a few harmless uses of a name, such
as `len(data)` or `log.append(x)`, from the rest. Any use that is not recognised reads the whole value.
"""

import dis
import enum
import functools
import re
from collections import defaultdict
from collections.abc import Iterator
from types import CodeType
from typing import Any, NamedTuple


class Extent(enum.Enum):
    """How much of a value is read."""

    WHOLE = enum.auto()
    SIZE = enum.auto()  # len(value), value.shape
    TALLY = enum.auto()  # value += 1, which tells the code nothing about a number
    STORE = enum.auto()  # value[key] = x
    APPEND = enum.auto()  # value.append(x)
    CALL = enum.auto()  # owner.value(x), which a number of the same name cannot be meant by


class Use(NamedTuple):
    """`name[key][key]...`, with constant keys."""

    keys: tuple[Any, ...] = ()
    extent: Extent = Extent.WHOLE


class Reads:
    def __init__(self) -> None:
        self.globals: dict[str, list[Use]] = defaultdict(list)
        self.variables: dict[str, list[Use]] = defaultdict(list)  # local ones, and those of a closure
        self.attributes: dict[str, list[Use]] = defaultdict(list)  # of any object
        self.attributes_of_globals: list[tuple[str, str, Use]] = []
        self.imports: list[str] = []
        # For each `getattr(x, name)`, the global that `x` starts with, or None.
        self.reflected: list[str | None] = []
        self.any_attribute_of_first = False  # of its arguments, which is `self` as a rule


_GLOBAL, _VARIABLE, _ATTRIBUTE, _METHOD = "gvam"
_LETTERS = {
    **dict.fromkeys(["LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS"], _GLOBAL),
    **dict.fromkeys(["LOAD_DEREF", "LOAD_CLASSDEREF", "LOAD_FROM_DICT_OR_DEREF"], _VARIABLE),
    **dict.fromkeys(["LOAD_FAST", "LOAD_FAST_BORROW", "LOAD_FAST_CHECK"], _VARIABLE),
    **dict.fromkeys(["LOAD_ATTR", "LOAD_SUPER_ATTR", "IMPORT_FROM"], _ATTRIBUTE),
    **dict.fromkeys(["LOAD_CONST", "LOAD_SMALL_INT"], "k"),
    **dict.fromkeys(["STORE_GLOBAL", "STORE_DEREF", "STORE_FAST"], "S"),
    "LOAD_METHOD": _METHOD,
    "STORE_ATTR": "A",
    "STORE_SUBSCR": "I",
    "BINARY_SUBSCR": "i",
    "BINARY_OP": "o",
    "CALL": "C",
    "COPY": "c",
    "SWAP": "s",
    "IMPORT_NAME": "P",
    "MATCH_CLASS": "M",
}
_PAIR = re.compile(r"(\w+_FAST\w*?)_((?:LOAD|STORE)_FAST\w*)")
_SIZES = {"shape", "ndim", "size", "dtype"}
_APPENDS = {"append", "extend", "add"}
_REFLECTIONS = {"getattr", "hasattr", "vars", "attrgetter", "methodcaller", "__dict__", "__getattribute__"}


@functools.lru_cache(maxsize=1024)
def reads_of(code: CodeType) -> Reads:
    reads = Reads()
    letters, values = _spelled(code)
    tables = {_GLOBAL: reads.globals, _VARIABLE: reads.variables}
    tables[_ATTRIBUTE] = tables[_METHOD] = reads.attributes
    for at, (letter, value) in enumerate(zip(letters, values, strict=True)):
        if letter in tables:
            use = _use_at(letters, values, at)
            if letters[at - 1 : at + 1] in ("ga", "gm"):
                reads.attributes_of_globals.append((values[at - 1], value, use))
            elif use not in tables[letter][value]:
                tables[letter][value].append(use)
            if value in _REFLECTIONS:
                _note_reflection(reads, code, letters, values, at)
        elif letter == "P":
            reads.imports += ["." * values[at - 2] + value, value.partition(".")[0]]
        elif letter == "M":
            reads.reflected.append(None)
    # A function that this code makes shares its variables.
    for inner in code.co_consts:
        for name in inner.co_freevars if isinstance(inner, CodeType) else ():
            reads.variables[name] += reads_of(inner).variables.get(name, ())
    return reads


def _spelled(code: CodeType) -> tuple[str, list[Any]]:
    letters: list[str] = []
    values: list[Any] = []
    for letter, value in _instructions(code):
        if letter == ":" and letters[-value:] == ["k"] * value:
            letters[-value:], values[-value:] = ["k"], [slice(*values[-value:])]
        else:
            letters.append(letter)
            values.append(value)
    return "".join(letters), values


def _instructions(code: CodeType) -> Iterator[tuple[str, Any]]:
    for instruction in dis.get_instructions(code):
        name, value = instruction.opname, instruction.argval
        if instruction.is_jump_target:
            yield "?", None
        if pair := _PAIR.fullmatch(name):
            yield from zip([_LETTERS.get(part, "?") for part in pair.groups()], value, strict=True)
        elif name == "BINARY_OP" and instruction.argrepr == "[]":
            yield "i", None
        elif name == "LOAD_ATTR" and "NULL|self" in instruction.argrepr:
            yield _METHOD, value
        elif name == "BUILD_SLICE":
            yield ":", value
        elif name not in ("PRECALL", "EXTENDED_ARG"):
            yield _LETTERS.get(name, "?"), value


def _use_at(letters: str, values: list[Any], at: int) -> Use:
    """How the name that is loaded at `at` is used."""
    end = at + 1
    while letters.startswith("ki", end):
        end += 2
    keys, rest = tuple(values[at + 1 : end : 2]), letters[end : end + 10]
    extent = Extent.WHOLE
    if letters[at] == _METHOD:
        extent = Extent.CALL
    elif re.match("mkk?C", rest) and values[end] == "get":
        keys += (values[end + 1],)
    elif re.match("kcci[kv]ossI", rest):
        keys, extent = (*keys, values[end]), Extent.TALLY
    elif not keys and _is_tally(letters, values, at):
        extent = Extent.TALLY
    elif re.match("[kv]I", rest):
        extent = Extent.STORE
    elif rest[0] in (_ATTRIBUTE, _METHOD) and values[end] in _APPENDS:
        extent = Extent.APPEND
    elif (rest[0] == _ATTRIBUTE and values[end] in _SIZES) or (
        rest[0] == "C" and _caller(letters, values, at) == "len"
    ):
        extent = Extent.SIZE
    return Use(keys, extent)


def _is_tally(letters: str, values: list[Any], at: int) -> bool:
    if letters[at] == _ATTRIBUTE:
        return re.match("ca[kv]osA", letters[at - 1 : at + 5]) is not None
    return re.match("[kv]oS", letters[at + 1 : at + 4]) is not None and values[at + 3] == values[at]


def _caller(letters: str, values: list[Any], at: int) -> Any:
    """`f`, if the name at `at` may be the last in `f(name.name.name`."""
    while letters[at] == _ATTRIBUTE:
        at -= 1
    return values[at - 1] if letters[at - 1 : at + 1] in ("gg", "gv") else None


def _note_reflection(reads: Reads, code: CodeType, letters: str, values: list[Any], at: int) -> None:
    """`getattr(x, "name")` reads one attribute, and `getattr(x, name)` any of them."""
    named = re.match("g[gv]a*(k)[gvk]?(C)", letters[at:])
    if named and values[at] in ("getattr", "hasattr") and values[at + named.start(2)] > 1:
        reads.attributes[str(values[at + named.start(1)])].append(Use())
        return
    subject = at - 1 if values[at].startswith("__") else at + 1
    stored = [value for letter, value in zip(letters, values, strict=True) if letter == "S"]
    first = set(code.co_varnames[: min(code.co_argcount, 1)]).difference(stored)
    if re.match("gv(?![am]|[gkv]a*i)|va", letters[min(at, subject) :]) and values[subject] in first:
        reads.any_attribute_of_first = True
    else:
        reads.reflected.append(values[subject] if letters[subject] == _GLOBAL else None)
