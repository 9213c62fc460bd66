"""Running a function of one example's tensors for a whole batch, such that gradients pass through."""

from collections.abc import Callable, Sequence
from typing import Any

from ..._arrays import core
from ..._arrays.placement import assign
from ..._arrays.reductions import sum as total
from ..._lazy.transaction import atomically
from ..._transforms.batching.batcher import Batcher
from ..._transforms.batching.transform import refuse_shared_writes
from . import mode
from .calls import array_of, edge_of, run
from .engine import history, pull_since
from .steps import Step
from .tensor import Edge, Tensor, wrap


class Mapping:
    """One call of `vmap`. The function's own history is that of one example, from leaves that stand in."""

    def __init__(self, size: int) -> None:
        self.batcher = Batcher(size)
        self.since = Step("", (), 0)._number
        self.outer: dict[int, tuple[Tensor, Edge]] = {}  # by the stand-in's id: it, and its batch's history

    def apply(self, function: Callable[..., Sequence[Tensor]], batches: Sequence[Tensor]) -> list[Tensor]:
        """`batches` and the results have the examples along their first axis."""
        return atomically(self._apply, function, batches)

    def _apply(self, function: Callable[..., Sequence[Tensor]], batches: Sequence[Tensor]) -> list[Tensor]:
        batcher = self.batcher
        examples = [wrap(batcher.example_of(array_of(x))) for x in batches]
        given = [x._array._node for x in examples]
        for example, batch in zip(examples, batches, strict=True):
            if mode.grad_enabled and (edge := edge_of(batch)):
                example._requires_grad, self.outer[id(example)] = True, (example, edge)
        with batcher.recording(batches[0]._array):
            outputs = function(*examples)
        refuse_shared_writes(batcher)
        for example, node, batch in zip(examples, given, batches, strict=True):
            if example._array._node is not node:
                if example._edge:
                    raise RuntimeError("vmap: a value that requires grad was written into an argument")
                assign(batch._array, batcher.batch_of(example._array))
        results = [wrap(batcher.batch_of(array_of(x))) for x in outputs]
        roots = [edge_of(x) if mode.grad_enabled else None for x in outputs]
        if any(roots):
            step = _Mapped(self, roots)
            for at, result in enumerate(results):
                result._edge = roots[at] and (step, at)
        return results


class _Mapped(Step):
    def __init__(self, mapping: Mapping, roots: list[Edge | None]) -> None:
        starts = [root for root in roots if root]
        edges = [*starts, *(edge for step in history(starts, mapping.since) for edge in step._edges)]
        leaving = [(x, at) for x, at in edges if isinstance(x, Tensor) or x._number < mapping.since]
        self._ends = list({(id(x), at): (x, at) for x, at in leaving}.values())
        outer = [mapping.outer.get(id(edge[0]), (None, edge))[1] for edge in self._ends]
        super().__init__("vmap", outer, len(roots))
        self._mapping: Any = mapping
        self._roots = roots

    def _pull(self, grads: list[Tensor | None], wanted: list[bool]) -> list[Tensor | None]:
        mapping = self._mapping
        given = [
            (root, grad) for root, grad in zip(self._roots, grads, strict=True) if root and grad is not None
        ]
        ends = [edge for edge, is_wanted in zip(self._ends, wanted, strict=True) if is_wanted]
        reached: dict[tuple[int, int], Tensor] = {}

        def pull(*seeds: Tensor) -> list[Tensor]:
            reached.update(pull_since(mapping.since, [root for root, _ in given], seeds, ends))
            return list(reached.values())

        batches = mapping.apply(pull, [grad for _, grad in given])
        found = {
            key: x if key[0] in mapping.outer else run("sum", total, (x, 0))
            for key, x in zip(reached, batches, strict=True)
        }
        return [found.get((id(target), at)) for target, at in self._ends]

    def _free(self) -> None:
        self._is_freed = self._is_used = True
        self._mapping, self._roots, self._ends = None, [], []


def basis(x: Tensor) -> Tensor:
    """One tensor like `x` for each of its elements, with a one there."""
    array, size = x._array, x._array.size
    ones = core.iota((size, size), 0, array) == core.iota((size, size), 1, array)
    return wrap(core.reshape(core.cast(ones, array.dtype), (size, *array.shape)))  # type: ignore[no-any-return]
