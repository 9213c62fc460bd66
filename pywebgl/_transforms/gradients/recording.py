"""One call of a function, on a tape."""

from collections.abc import Callable, Sequence
from typing import Any

from ..._arrays.array import Array
from ..._arrays.core import Tape
from ..._arrays.shapes import as_ints
from ..._lazy import state
from ..trees import mapped
from .variables import Variables


def check_function(op: str, function: object) -> None:
    if not callable(function):
        raise TypeError(f"{op}: it takes a function, not a {type(function).__name__}")


class Recording:
    """`returned` is what the function gave, and `value` is that without the aux."""

    def __init__(
        self,
        op: str,
        function: Callable[..., Any],
        args: Sequence[Any],
        kwargs: dict[str, Any],
        argnums: int | Sequence[int],
        has_aux: bool,
    ) -> None:
        numbers, self._several = as_ints(argnums), isinstance(argnums, Sequence)
        if not all(-len(args) <= at < len(args) for at in numbers):
            raise TypeError(f"{op}: argnums is {argnums}, but there are {len(args)} positional arguments")
        if len({at % len(args) for at in numbers}) < len(numbers):
            raise ValueError(f"{op}: an argument is repeated in argnums={argnums}")
        self.variables = Variables(op, tuple([args[at] for at in numbers]))
        arguments = list(args)
        for at, argument in zip(numbers, self.variables.tree, strict=True):
            arguments[at] = argument
        self.tape = Tape()
        state.tapes.append(self.tape)
        try:
            self.returned = function(*arguments, **kwargs)
            if has_aux and not (isinstance(self.returned, (tuple, list)) and len(self.returned) == 2):
                raise TypeError(f"{op}: with has_aux=True the function must return a pair, (value, aux)")
            # Copies, because a parameter changes its node below, and a view makes its own when it is asked.
            self.value = mapped(_copied, self.returned[0] if has_aux else self.returned)
        finally:
            state.tapes.pop()
            self.variables.restore()

    def arrange(self, gradients: list[Array]) -> Any:
        """One array for each variable, in the structure of the arguments that `argnums` named."""
        arranged = self.variables.arrange(gradients)
        return arranged if self._several else arranged[0]


def _copied(leaf: Any) -> Any:
    return Array(leaf._node)._mutable(not leaf._is_scalar) if isinstance(leaf, Array) else leaf
