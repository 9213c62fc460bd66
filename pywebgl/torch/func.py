"""Transforms of functions of tensors. They compose with each other and with `backward`."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from .._arrays import core
from .._arrays.views import moveaxis
from .._transforms.trees import flatten, mapped, spread, unflatten
from ._core import batching, mode
from ._core.calls import edge_of, run
from ._core.engine import differentiate, history
from ._core.grad_mode import enable_grad
from ._core.tensor import Tensor, wrap

__all__ = [
    "functional_call",
    "grad",
    "grad_and_value",
    "hessian",
    "jacfwd",
    "jacrev",
    "jvp",
    "stack_module_state",
    "vjp",
    "vmap",
]

Function = Callable[..., Any]
ArgNums = int | tuple[int, ...]


def _tensors(op: str, what: str, tree: Any) -> tuple[list[Tensor], Any]:
    leaves: list[Any] = []
    structure = flatten(tree, leaves)
    for x in leaves:
        if not isinstance(x, Tensor):
            raise TypeError(f"{op}: expected {what} to hold only tensors, not {type(x).__name__}")
    return leaves, structure


def _zeros_like(x: Tensor) -> Tensor:
    return wrap(core.filled(0, x._array))  # type: ignore[no-any-return]


class _Linearised:
    """One call of a function. Results keep a history only if it leads to a tensor from outside."""

    def __init__(self, op: str, function: Function, primals: Sequence[Any], has_aux: bool) -> None:
        self._op, self._own = op, set[int]()
        given, self.input_structure = _tensors(op, "the inputs", tuple(primals))
        self.inputs = list(map(self._variable, given))
        with _recording():
            returned = function(*unflatten(self.input_structure, iter(self.inputs)))
        if has_aux and not (isinstance(returned, tuple) and len(returned) == 2):
            raise RuntimeError(f"{op}: with has_aux=True the function must return a tuple, (output, aux)")
        self.outputs, self.output_structure = _tensors(op, "the output", returned[0] if has_aux else returned)
        self._returned = returned if has_aux else (returned,)

    def _variable(self, x: Tensor) -> Tensor:
        if mode.grad_enabled and edge_of(x):
            return x.clone()  # type: ignore[no-any-return]
        variable: Tensor = x.detach().clone().requires_grad_()
        self._own.add(id(variable))
        return variable

    def _leads_outside(self, tensors: Sequence[Any]) -> bool:
        if not mode.grad_enabled:
            return False
        roots = [edge for x in tensors if isinstance(x, Tensor) and (edge := edge_of(x))]
        edges = [*roots, *(edge for step in history(roots) for edge in step._edges)]
        return any(isinstance(x, Tensor) and id(x) not in self._own for x, _ in edges)

    def returned(self) -> tuple[Any, ...]:
        """The output, and the aux if there is one."""
        leaves: list[Any] = []
        flatten(self._returned, leaves)
        if self._leads_outside(leaves):
            return self._returned
        return mapped(lambda x: x.detach() if isinstance(x, Tensor) else x, self._returned)  # type: ignore[no-any-return]

    def pull(self, cotangents: Sequence[Tensor | None], create_graph: bool | None = None) -> list[Tensor]:
        return self._between(self.outputs, cotangents, self.inputs, create_graph)

    def push(self, tangents: Sequence[Tensor | None]) -> list[Tensor]:
        """`pull` is linear, and its own gradient is this."""
        dummies = [self._variable(_zeros_like(x)) if edge_of(x) else None for x in self.outputs]
        followed = [x for x in dummies if x is not None]
        found = iter(self._between(self.pull(dummies, True), tangents, followed, None))
        return [next(found) if edge_of(x) else _zeros_like(x) for x in self.outputs]

    def _between(
        self, outputs: list[Tensor], seeds: Sequence[Any], inputs: list[Tensor], create_graph: bool | None
    ) -> list[Tensor]:
        pairs = [(x, seed) for x, seed in zip(outputs, seeds, strict=True) if seed is not None and edge_of(x)]
        if create_graph is None:
            create_graph = self._leads_outside([x for pair in pairs for x in pair])
        starts, grads = [x for x, _ in pairs], [seed for _, seed in pairs]
        found = differentiate(starts, grads, inputs, True, create_graph, accumulate=False)
        return [_zeros_like(x) if grad is None else grad for x, grad in zip(inputs, found, strict=True)]

    def given(self, what: str, tree: Any, structure: Any) -> list[Tensor]:
        leaves, own = _tensors(self._op, what, tree)
        if own != structure:
            raise RuntimeError(f"{self._op}: {what} do not have the expected structure")
        return leaves


@contextlib.contextmanager
def _recording() -> Iterator[None]:
    inference, mode.inference = mode.inference, False
    try:
        with enable_grad():
            yield
    finally:
        mode.inference = inference


def _by(op: str, func: Function, argnums: ArgNums, has_aux: bool, args: Any, kwargs: Any) -> _Linearised:
    numbers = (argnums,) if isinstance(argnums, int) else argnums
    if not all(-len(args) <= at < len(args) for at in numbers):
        raise RuntimeError(f"{op}: argnums is {argnums}, but there are {len(args)} positional arguments")

    def partial(*primals: Any) -> Any:
        chosen = {at % len(args): x for at, x in zip(numbers, primals, strict=True)}
        return func(*[chosen.get(at, x) for at, x in enumerate(args)], **kwargs)

    return _Linearised(op, partial, [args[at] for at in numbers], has_aux)


def _like_arguments(call: _Linearised, argnums: ArgNums, leaves: Sequence[Tensor]) -> Any:
    tree = unflatten(call.input_structure, iter(leaves))
    return tree[0] if isinstance(argnums, int) else tree


def grad_and_value(func: Function, argnums: ArgNums = 0, has_aux: bool = False) -> Function:
    """Like `grad`, but the new function returns `(gradients, value)` or `(gradients, (value, aux))`."""

    @functools.wraps(func, updated=())
    def both(*args: Any, **kwargs: Any) -> Any:
        call = _by("grad", func, argnums, has_aux, args, kwargs)
        if call.output_structure is not None or call.outputs[0].ndim:
            raise RuntimeError("grad: expected the function to return a scalar Tensor; see vjp and jacrev")
        found = _like_arguments(call, argnums, call.pull([wrap(core.filled(1, call.outputs[0]._array))]))
        return found, call.returned() if has_aux else call.returned()[0]

    return both


def grad(func: Function, argnums: ArgNums = 0, has_aux: bool = False) -> Function:
    """The function that gives the gradients of `func` by the arguments that `argnums` names."""
    both = grad_and_value(func, argnums, has_aux)

    @functools.wraps(func, updated=())
    def gradients(*args: Any, **kwargs: Any) -> Any:
        found, value = both(*args, **kwargs)
        return (found, value[1]) if has_aux else found

    return gradients


def vjp(func: Function, *primals: Any, has_aux: bool = False) -> tuple[Any, ...]:
    """The output, the function from its cotangents to the gradients by `primals`, and any aux."""
    call = _Linearised("vjp", func, primals, has_aux)

    def pull(cotangents: Any, retain_graph: bool = True, create_graph: bool | None = None) -> Any:
        found = call.pull(call.given("the cotangents", cotangents, call.output_structure), create_graph)
        return unflatten(call.input_structure, iter(found))

    output, *aux = call.returned()
    return output, pull, *aux


def jvp(func: Function, primals: Any, tangents: Any, *, has_aux: bool = False) -> tuple[Any, ...]:
    """The output, its derivative in the direction of `tangents`, and any aux."""
    if not isinstance(primals, tuple):
        raise RuntimeError(f"jvp: expected primals to be a tuple, not {type(primals).__name__}")
    call = _Linearised("jvp", func, primals, has_aux)
    found = call.push(call.given("the tangents", tangents, call.input_structure))
    output, *aux = call.returned()
    return output, unflatten(call.output_structure, iter(found)), *aux


def _blocks(apply: Function, starts: list[Tensor], chunk_size: int | None, dim: int) -> list[list[Tensor]]:
    """For each of `starts`, the linear map of every unit tensor like it, along the first or last axis."""

    def of_one(at: int, unit: Tensor) -> Any:
        return apply([unit if other == at else None for other in range(len(starts))])

    return [
        vmap(functools.partial(of_one, at), out_dims=dim, chunk_size=chunk_size)(batching.basis(x))
        for at, x in enumerate(starts)
    ]


def _jacobian(
    op: str, func: Function, argnums: ArgNums, has_aux: bool, chunk_size: int | None = None
) -> Function:
    @functools.wraps(func, updated=())
    def jacobian(*args: Any, **kwargs: Any) -> Any:
        call = _by(op, func, argnums, has_aux, args, kwargs)
        if any(x.is_complex() for x in (*call.inputs, *call.outputs)):
            raise RuntimeError(f"{op}: expected all inputs and outputs to be real")
        if op == "jacrev":
            blocks: Any = _blocks(call.pull, call.outputs, chunk_size, 0)
        else:
            blocks = zip(*_blocks(call.push, call.inputs, chunk_size, -1), strict=True)
        rows = []
        for y, row in zip(call.outputs, blocks, strict=True):
            pairs = zip(call.inputs, row, strict=True)
            shaped = [run("view", core.reshape, (block, (*y.shape, *x.shape))) for x, block in pairs]
            rows.append(_like_arguments(call, argnums, shaped))
        tree = unflatten(call.output_structure, iter(rows))
        return (tree, call.returned()[1]) if has_aux else tree

    return jacobian


def jacrev(
    func: Function, argnums: ArgNums = 0, *, has_aux: bool = False, chunk_size: int | None = None
) -> Function:
    """The function that gives the Jacobian of `func`, row by row."""
    return _jacobian("jacrev", func, argnums, has_aux, chunk_size)


def jacfwd(func: Function, argnums: ArgNums = 0, has_aux: bool = False) -> Function:
    """The function that gives the Jacobian of `func`, column by column."""
    return _jacobian("jacfwd", func, argnums, has_aux)


def hessian(func: Function, argnums: ArgNums = 0) -> Function:
    """The function that gives the second derivatives of `func`."""
    return jacrev(jacrev(func, argnums), argnums)


def _moved(x: Tensor, source: int, destination: int) -> Tensor:
    return x if source == destination else run("permute", moveaxis, (x, source, destination), view=True)  # type: ignore[no-any-return]


def vmap(
    func: Function,
    in_dims: Any = 0,
    out_dims: Any = 0,
    randomness: str = "error",
    *,
    chunk_size: int | None = None,
) -> Function:
    """The function that applies `func` to every example of a batch. Each draws its own random numbers."""
    if randomness not in ("error", "different"):
        raise NotImplementedError(
            f"vmap: randomness={randomness!r} is not supported; draw outside and pass it"
        )

    @functools.wraps(func, updated=())
    def over_batch(*args: Any, **kwargs: Any) -> Any:
        leaves: list[Any] = []
        structure = flatten(args, leaves)
        dims = {at: dim for at, dim in enumerate(spread("vmap: in_dims", in_dims, args)) if dim is not None}
        for at, dim in dims.items():
            if not isinstance(leaves[at], Tensor) or not -leaves[at].ndim <= dim < leaves[at].ndim:
                raise ValueError(f"vmap: an input has no dimension {dim}; give None for it in in_dims")
        batches = [_moved(leaves[at], dim, 0) for at, dim in dims.items()]
        if len(sizes := set(map(len, batches))) != 1:
            raise ValueError(f"vmap: expected the mapped dimensions to have one size, not {sorted(sizes)}")
        size, outputs, returned = sizes.pop(), [], None

        def on_example(mapping: batching.Mapping, *examples: Tensor) -> list[Tensor]:
            nonlocal outputs, returned
            given = dict(zip(dims, examples, strict=True))
            returned = func(
                *unflatten(structure, (given.get(at, x) for at, x in enumerate(leaves))), **kwargs
            )
            found: list[Any] = []
            flatten(returned, found)
            outputs = list(zip(found, spread("vmap: out_dims", out_dims, returned), strict=True))
            if any(
                dim is None and isinstance(x, Tensor) and mapping.batcher.is_mapped(x._array._node)
                for x, dim in outputs
            ):
                raise ValueError("vmap: out_dims is None for a result that differs between the examples")
            return _tensors("vmap", "the output", [x for x, dim in outputs if dim is not None])[0]

        chunks, step = [], chunk_size or size or 1
        for start in range(0, size or 1, step):
            mapping = batching.Mapping(min(step, size - start))
            parts = batches if step >= size else [x[start : start + step] for x in batches]
            chunks.append(mapping.apply(functools.partial(on_example, mapping), parts))
        wholes = iter(chunks[0] if len(chunks) == 1 else map(_joined, zip(*chunks, strict=True)))
        results = (x if dim is None else _moved(next(wholes), 0, dim) for x, dim in outputs)
        return unflatten(flatten(returned, []), results)

    return over_batch


def _joined(parts: Sequence[Tensor]) -> Tensor:
    from .._arrays.manipulation import concat

    return run("cat", concat, (parts,))  # type: ignore[no-any-return]


def functional_call(
    module: Any,
    parameter_and_buffer_dicts: Mapping[str, Tensor] | Sequence[Mapping[str, Tensor]],
    args: Any = None,
    kwargs: dict[str, Any] | None = None,
    *,
    tie_weights: bool = True,
    strict: bool = False,
) -> Any:
    """Call the module with other tensors in place of its parameters and buffers."""
    given = parameter_and_buffer_dicts
    values = dict(given) if isinstance(given, Mapping) else {k: x for part in given for k, x in part.items()}
    own = dict(
        module.named_parameters(remove_duplicate=False), **dict(module.named_buffers(remove_duplicate=False))
    )
    if tie_weights:
        tied = {id(own[name]): x for name, x in values.items() if name in own}
        values = {name: tied[id(x)] for name, x in own.items() if id(x) in tied} | values
    if strict and values.keys() != own.keys():
        raise RuntimeError(
            f"functional_call: missing or unexpected keys {sorted(values.keys() ^ own.keys())}"
        )
    with contextlib.ExitStack() as undo:
        for name, value in values.items():
            path, _, key = name.rpartition(".")
            owner = module.get_submodule(path)
            place = next((x for x in (owner._parameters, owner._buffers) if key in x), vars(owner))
            undo.callback(place.update, {key: place[key]}) if key in place else undo.callback(place.pop, key)
            place[key] = value
        return module(*(() if args is None else args if isinstance(args, tuple) else (args,)), **kwargs or {})


def stack_module_state(models: Sequence[Any]) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    """The parameters and the buffers of like modules, each stacked along a new first axis, for `vmap`."""

    def stacked(states: list[dict[str, Tensor]]) -> dict[str, Tensor]:
        return {
            name: _joined([state[name].detach()[None] for state in states]).requires_grad_(x.requires_grad)
            for name, x in states[0].items()
        }

    return stacked([dict(x.named_parameters()) for x in models]), stacked(
        [dict(x.named_buffers()) for x in models]
    )
