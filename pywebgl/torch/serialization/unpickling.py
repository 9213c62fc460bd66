"""A reader of pickles that imports nothing, and calls only the builders that it is given.

`pickle.Unpickler` would also set attributes of those builders, and allocate whatever a file asks for.
"""

import pickletools
from collections.abc import Callable, Mapping
from pickle import UnpicklingError
from typing import Any

_MOST_NESTING = 100  # hashing and freeing recurse in C, and overflowing a browser's stack ends Pyodide
_MOST_KEY_ITEMS = 1000
_NUMBERS = "INT BININT BININT1 BININT2 LONG LONG1 LONG4 FLOAT BINFLOAT "
_TEXTS = "UNICODE BINUNICODE SHORT_BINUNICODE BINUNICODE8 BINBYTES SHORT_BINBYTES BINBYTES8 BYTEARRAY8"
_LITERALS = frozenset((_NUMBERS + _TEXTS).split())
_SINGLETONS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
_EMPTY = {"EMPTY_LIST": list, "EMPTY_DICT": dict, "EMPTY_SET": set}
_OPERANDS = {"TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3, "APPEND": 1, "SETITEM": 2}  # others reach to the mark


class Builder:
    """What a name in a pickle stands for. `fill(made, state)` finishes what `make` has made."""

    def __init__(self, make: Callable[..., Any], fill: Callable[[Any, Any], None] | None = None) -> None:
        self.make, self.fill = make, fill


def as_key(key: Any) -> Any:
    """Tuples that share their parts can take for ever to hash."""
    items = [key]
    for item in items:
        if isinstance(item, (tuple, frozenset)):
            items += item
        if len(items) > _MOST_KEY_ITEMS:
            raise ValueError(f"a key has more than {_MOST_KEY_ITEMS} parts")
    return key


class Unpickler:
    def __init__(self, names: Mapping[str, Any], persistent: Callable[[Any], Any]) -> None:
        self._names, self._persistent = names, persistent
        self._stack: list[Any] = []
        self._marks: list[int] = []
        self._memo: dict[int, Any] = {}
        self._depths: dict[int, tuple[Any, int]] = {}  # by id, with the object, so that no other takes its id
        self._fills: dict[int, Any] = {}
        self._placed: dict[int, Any] = {}  # what is inside something else, by id

    def load(self, file: Any) -> Any:
        for opcode, argument, _ in pickletools.genops(file):
            self._do(opcode.name, argument)
        return self._stack.pop()

    def _take(self, count: int | None) -> list[Any]:
        start = self._marks.pop() if count is None else len(self._stack) - count
        if not 0 <= start <= len(self._stack):
            raise ValueError("its pickle uses more values than it has")
        items = self._stack[start:]
        del self._stack[start:]
        return items

    def _holding(self, container: Any, items: Any) -> Any:
        depth = max([self._depths.get(id(item), (None, 0))[1] for item in items], default=0) + 1
        if depth > _MOST_NESTING:
            raise ValueError(f"it nests deeper than {_MOST_NESTING} levels")
        self._placed |= {id(item): item for item in items if self._is_container(item)}
        if self._is_container(container):
            self._depths[id(container)] = container, max(depth, self._depths.get(id(container), (None, 0))[1])
        return container

    def _is_container(self, item: Any) -> bool:
        return isinstance(item, (tuple, list, dict, set, frozenset)) or id(item) in self._fills

    def _growing(self, items: Any) -> Any:
        """The top of the stack, which takes the items. Its depth must not yet have counted in another's."""
        container = self._holding(self._stack[-1], items)
        if id(container) in self._placed:
            raise UnpicklingError("it fills a container that is already in use, as one that holds itself is")
        return container

    def _do(self, name: str, argument: Any) -> None:
        stack = self._stack
        match name:
            case "BINPUT" | "LONG_BINPUT" | "PUT" | "MEMOIZE":
                self._memo[len(self._memo) if argument is None else argument] = stack[-1]
            case "BINGET" | "LONG_BINGET" | "GET":
                stack.append(self._memo[argument])
            case _ if name in _LITERALS:
                stack.append(argument)
            case _ if name in _SINGLETONS:
                stack.append(_SINGLETONS[name])
            case _ if name in _EMPTY:
                stack.append(_EMPTY[name]())
            case "MARK":
                self._marks.append(len(stack))
            case "TUPLE" | "TUPLE1" | "TUPLE2" | "TUPLE3":
                items = self._take(_OPERANDS.get(name))
                stack.append(self._holding(tuple(items), items))
            case "APPEND" | "APPENDS" | "SETITEM" | "SETITEMS" | "ADDITEMS":
                items = self._take(_OPERANDS.get(name))
                _add(name, self._growing(items), items)
            case "GLOBAL" | "STACK_GLOBAL":
                stack.append(self._named(".".join(argument.split(" ") if argument else self._take(2))))
            case "REDUCE" | "NEWOBJ":
                builder, arguments = self._take(2)
                if type(builder) is not Builder or type(arguments) is not tuple:
                    raise UnpicklingError(f"it asks to call a {type(builder).__name__}, which is refused")
                made = builder.make(*arguments)
                if builder.fill is not None:
                    self._fills[id(made)] = made, builder.fill
                stack.append(self._holding(made, [arguments]))
            case "BUILD":
                state = stack.pop()
                if id(stack[-1]) not in self._fills:
                    raise UnpicklingError(f"it asks to set up a {type(stack[-1]).__name__}, which is refused")
                self._fills[id(stack[-1])][1](self._growing([state]), state)
            case "BINPERSID":
                stack.append(self._persistent(stack.pop()))
            case "SHORT_BINSTRING" | "BINSTRING":  # of Python 2
                stack.append(argument.encode("latin-1").decode())
            case "PROTO" | "FRAME" | "STOP":
                pass
            case _:
                raise UnpicklingError(f"the pickle instruction {name} is refused")

    def _named(self, name: str) -> Any:
        known = name.replace("__builtin__.", "builtins.").replace("numpy.core.", "numpy._core.")
        if known not in self._names:
            raise UnpicklingError(
                f"it names {name[:200]}, which is refused. Only tensors and plain data are loaded, whatever "
                "weights_only says; where the file was made, save the model's state_dict() instead"
            )
        return self._names[known]


def _add(instruction: str, container: Any, items: list[Any]) -> None:
    if instruction.startswith("APPEND") and type(container) is list:
        container += items
    elif instruction.startswith("SETITEM") and isinstance(container, dict):
        for key, value in zip(items[::2], items[1::2], strict=True):
            container[as_key(key)] = value
    elif instruction == "ADDITEMS" and type(container) is set:
        container.update(map(as_key, items))
    else:
        raise UnpicklingError(f"it asks to add items to a {type(container).__name__}, which is refused")
