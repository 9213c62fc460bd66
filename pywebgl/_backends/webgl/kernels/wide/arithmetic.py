"""Kernels' arithmetic on `wide4`, by calls into the library."""

from collections.abc import Sequence

import numpy as np

from ..glsl import identity_value, lines, names
from ..library.wide import work_of
from ..operators import Arithmetic
from .values import literal, prefix

_OPERATIONS = {"sum": "add", "prod": "mul", "max": "max", "min": "min"}


class WideArithmetic(Arithmetic):
    is_long = True
    select = "wide_select"

    def __init__(self, dtype: np.dtype) -> None:
        super().__init__(dtype)
        self._floats = dtype.kind == "f"
        self._sums = "f64" if self._floats else "u64"
        four = work_of(self.add_four_products("sum", "a", "b"))
        # That text is of vectors, so the count for four products is that for the four lanes of one.
        self.product_cost, self.rounds_of_four_products = four.cost, four.rounds

    def of(self, *parts: str) -> str:
        return f"wide4_of({', '.join(parts)})"

    def lane(self, vector: str, lane: int) -> str:
        return self.element(vector, lane)

    def element(self, vector: str, index: int | str) -> str:
        return f"lane_of({vector}, {index})"

    def joined(self, *swizzles: str) -> str:
        words = [", ".join(swizzles).replace(".", f".{word}.") for word in ("low", "high")]
        return f"wide4(uvec4({words[0]}), uvec4({words[1]}))"

    def or_zero(self, condition: str, vector: str) -> str:
        return f"wide_select(bvec4({condition}), {vector}, wide4_of(0))"

    def identity(self, kind: str) -> str:
        return self.of(literal(identity_value(kind, self.dtype), self.dtype))

    def combined(self, kind: str, a: str, b: str) -> str:
        return f"{prefix(self.dtype)}_{_OPERATIONS[kind]}_x4({a}, {b})"

    def combining_work(self, kind: str) -> tuple[int, int]:
        work = work_of(self.combined(kind, "a", "b"))
        return work.cost, work.rounds

    def add(self, total: str, term: str) -> str:
        return f"{total} = {self.combined('sum', total, term)};"

    def careful_sum(self) -> tuple[str, str, str] | None:
        if not self._floats:
            return None
        return (
            self.begin_sum("blocks_sum"),
            "f64_add_term(blocks_sum, block);",
            "total = f64_total(blocks_sum);",
        )

    def begin_sum(self, name: str, zero: str = "0") -> str:
        return f"f64_sum {name} = f64_empty_sum();" if self._floats else super().begin_sum(name)

    def add_products(self, name: str, pairs: Sequence[tuple[str, str]]) -> str:
        return lines(f"{self._sums}_add_product({name}, {a}, {self.of(b)});" for a, b in pairs)

    def add_multiples(self, name: str, pairs: Sequence[tuple[str, str]]) -> str:
        """Several share one copy of the code."""
        if len(pairs) == 1:
            return self.add_products(name, pairs)
        vectors, elements = zip(*pairs, *[(self.of("0"), "uvec2(0)")] * (4 - len(pairs)), strict=True)
        return f"{self._sums}_add_products({name}, {', '.join(vectors)}, {self.of(*elements)});"

    def add_four_products(self, name: str, columns: str, factors: str) -> str:
        return f"{self._sums}_add_products({name}, {', '.join(names(columns, 4))}, {factors});"

    def sum(self, name: str) -> str:
        return f"f64_total({name})" if self._floats else name
