"""How a kernel writes sums, products and moves of lanes, whatever the type of its elements."""

from collections.abc import Sequence

import numpy as np

from .glsl import combined, identity, names, vector_type


class Arithmetic:
    """For types of up to 32 bits, which have GLSL's own operators. Arguments and results are GLSL."""

    # Wider types have long code, so kernels neither tile nor unroll it, and count its work on top of theirs.
    is_long = False
    product_cost = 0  # of `add_products`, for each pair
    rounds_of_four_products = 0
    select = "select"

    def __init__(self, dtype: np.dtype) -> None:
        self.dtype, self.vector = dtype, vector_type(dtype)

    def of(self, *parts: str) -> str:
        """A vector of four elements, of one element four times, of another vector, or of "0"."""
        return f"{self.vector}({', '.join(parts)})"

    def lane(self, vector: str, lane: int) -> str:
        return f"{vector}.{'xyzw'[lane]}"

    def element(self, vector: str, index: int | str) -> str:
        return f"{vector}[{index}]"

    def joined(self, *swizzles: str) -> str:
        """The vector of lanes such as "a.x" and "b.xyz", or "a.zwxy" alone."""
        return swizzles[0] if len(swizzles) == 1 else self.of(*swizzles)

    def or_zero(self, condition: str, vector: str) -> str:
        return f"{condition} ? {vector} : {self.of('0')}"

    def identity(self, kind: str) -> str:
        return identity(kind, self.dtype)

    def combined(self, kind: str, a: str, b: str) -> str:
        return combined(kind, a, b)

    def combining_work(self, kind: str) -> tuple[int, int]:
        """The cost of `combined`, and its rounds of loops."""
        return 0, 0

    def add(self, total: str, term: str) -> str:
        return f"{total} += {term};"

    def careful_sum(self) -> tuple[str, str, str] | None:
        """Statements that begin, add `block`, and leave `total`, with an error that does not grow."""
        if self.dtype.kind != "f":
            return None
        return (
            "vec4 error = vec4(0.0);",
            "add_exactly(total, error, block);",
            "total = with_error(total, error);",
        )

    def begin_sum(self, name: str, zero: str = "0") -> str:
        """Declare a sum of products. It takes the three methods below, and gives `sum`."""
        return f"{self.vector} {name} = {self.of(zero)};"

    def add_products(self, name: str, pairs: Sequence[tuple[str, str]]) -> str:
        """Each pair is a vector, and a vector or an element."""
        return f"{name} += {' + '.join(f'{a} * {b}' for a, b in pairs)};"

    def add_multiples(self, name: str, pairs: Sequence[tuple[str, str]]) -> str:
        """Up to four pairs of a vector and an element."""
        return self.add_products(name, pairs)

    def add_four_products(self, name: str, columns: str, factors: str) -> str:
        """Of the vectors `columns`0 to 3, each with its lane of `factors`."""
        if self.dtype.kind == "f":
            return f"{name} += mat4({', '.join(names(columns, 4))}) * {factors};"
        return self.add_products(name, [(f"{columns}{at}", self.lane(factors, at)) for at in range(4)])

    def sum(self, name: str) -> str:
        return name
