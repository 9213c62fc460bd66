"""A loaded model, with the interface of onnxruntime's session."""

import functools
import os
from collections import OrderedDict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from .._arrays import Array, core
from .._errors import ContextLostError, retried, retried_async
from .._lazy import state
from .._lazy.damage import is_lost
from .._transforms.compile import tuning_seconds
from . import _files
from ._download import Progress, download_model
from ._growing import Growth
from ._halves import insert_roundings
from ._model import Graph, Port, read_model
from ._ops.element_types import STRING
from ._options import PROVIDERS, RunOptions, SessionOptions
from ._origin import Origin
from ._program import Program, values_in_use
from ._signature import NodeArg, checked_feed, in_declared_type
from ._stand_ins import Vocabulary
from ._values import arrays_in, map_tensors, to_gpu
from ._waiting import Read, Waiting, finish, finish_async, on_backend
from ._weights import pack_weights

_MOST_PROGRAMS = 8  # one for each choice of outputs
_REPORTED = (
    FileNotFoundError,
    OSError,
    NotImplementedError,
    OverflowError,
    ValueError,
    TypeError,
    IndexError,
)


@dataclass
class ModelMetadata:
    """What `get_modelmeta` returns."""

    producer_name: str
    graph_name: str
    graph_description: str
    domain: str
    description: str
    version: int
    custom_metadata_map: dict[str, str]


@contextmanager
def _errors_start_with(name: str) -> Iterator[None]:
    try:
        yield
    except _REPORTED as error:
        if type(error) not in _REPORTED:
            raise
        raise type(error)(f"{name}: {error}").with_traceback(error.__traceback__) from error.__cause__


class InferenceSession:
    """An ONNX model, from a path or from bytes, with its weights on the current backend.

    `sess_options`, `providers`, `provider_options` and further keywords are onnxruntime's, and are ignored.
    `tune` is as in `pw.compile`.
    """

    _rebuilds = 0  # of the weights, after faults of the GPU

    def __init__(
        self,
        path_or_bytes: str | os.PathLike[str] | bytes,
        sess_options: SessionOptions | None = None,
        providers: Sequence[Any] | None = None,
        provider_options: Sequence[Mapping[str, Any]] | None = None,
        *,
        tune: bool | float = False,
        **kwargs: Any,
    ) -> None:
        self._tune = tuning_seconds("InferenceSession", tune)
        with _errors_start_with("InferenceSession"):
            self._origin = Origin(path_or_bytes)
            self._read(*self._origin.watching(*_open(path_or_bytes)), sess_options)
            self._upload()

    @classmethod
    async def from_url(
        cls,
        url: str,
        sess_options: SessionOptions | None = None,
        providers: Sequence[Any] | None = None,
        provider_options: Sequence[Mapping[str, Any]] | None = None,
        *,
        progress: Progress | None = None,
        tune: bool | float = False,
        **kwargs: Any,
    ) -> Self:
        """Download a model, and any weight files beside it.

        `progress(received, total)` is called with numbers of bytes. The total is None while it is unknown,
        and grows when a weight file starts.
        """
        session = cls.__new__(cls)
        session._tune = tuning_seconds("from_url", tune)
        with _errors_start_with("from_url"):
            session._origin = Origin(url=url)
            session._read(*await download_model(url, progress), sess_options)
            session._upload()
        return session

    def _read(self, proto: Any, external: _files.ExternalReader, options: SessionOptions | None) -> None:
        self._options = options or SessionOptions()
        if self._options.optimized_model_filepath:
            raise NotImplementedError("optimized_model_filepath is not supported")
        self._backend = state.backend
        self._metadata = ModelMetadata(
            producer_name=proto.producer_name,
            graph_name=proto.graph.name,
            graph_description=proto.graph.doc_string,
            domain=proto.domain,
            description=proto.doc_string,
            version=proto.model_version,
            custom_metadata_map={entry.key: entry.value for entry in proto.metadata_props},
        )
        self._graph: Graph
        self._graph, self._constants, self._vocabulary = read_model(proto, external)
        insert_roundings(self._graph, self._constants)
        ports = self._graph.inputs
        self._inputs = {port.name: port for port in ports if port.value not in self._constants}
        self._overridable = {p.name: p for p in ports if p.value in self._constants and proto.ir_version >= 4}
        pack_weights(self._graph, self._constants, {port.value for port in self._overridable.values()})
        kept = values_in_use(self._graph) | {
            p.value for p in (*self._inputs.values(), *self._overridable.values())
        }
        self._graph.inputs = [port for port in ports if port.value in kept]
        self._constants = {value: x for value, x in self._constants.items() if value in kept}
        self._outputs = {port.name: port for port in self._graph.outputs}
        self._programs: OrderedDict[tuple[tuple[str, ...], frozenset[str]], Program] = OrderedDict()

    def _upload(self) -> None:
        """The message is gone by now, so each weight's bytes are freed as it goes up."""
        program = self._program(tuple(port.name for port in self._graph.outputs), frozenset())
        for constant in program.all_constants().values():
            constant.offload()

    def get_inputs(self) -> list[NodeArg]:
        """The inputs that a run must be fed."""
        return _described(list(self._inputs.values()))

    def get_outputs(self) -> list[NodeArg]:
        """The outputs, in the order in which `run(None, ...)` returns them."""
        return _described(self._graph.outputs)

    def get_overridable_initializers(self) -> list[NodeArg]:
        """The inputs that have a default."""
        return _described(list(self._overridable.values()))

    def get_modelmeta(self) -> ModelMetadata:
        """The model's producer, description and custom metadata."""
        return self._metadata

    def get_providers(self) -> list[str]:
        """Where the model runs: "WebGLExecutionProvider" or "NumPyExecutionProvider"."""
        return [PROVIDERS[self._backend.name]]

    def get_session_options(self) -> SessionOptions:
        """The options that the session was given."""
        return self._options

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        run_options: RunOptions | None = None,
        *,
        device_outputs: bool = False,
    ) -> list[Any]:
        """The named outputs, or all of them for None, as NumPy arrays of their declared types.

        Feeds are NumPy or pywebgl arrays. With `device_outputs`, results stay on the GPU as pywebgl arrays.
        """
        with _errors_start_with("run"):
            return retried(
                lambda: finish(self._work(output_names, input_feed, device_outputs), self._backend),
                functools.partial(self._recover, "run", input_feed, self._rebuilds),
            )

    async def arun(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        run_options: RunOptions | None = None,
        *,
        device_outputs: bool = False,
    ) -> list[Any]:
        """`run`, leaving the page responsive while shaders compile and the GPU works."""
        with _errors_start_with("arun"):
            return await retried_async(
                lambda: finish_async(self._work(output_names, input_feed, device_outputs), self._backend),
                functools.partial(self._recover, "arun", input_feed, self._rebuilds),
            )

    def _recover(self, op: str, feed: Mapping[str, Any], rebuilds: int) -> bool:
        """Replace the weights that a fault has destroyed. True if a run from before is worth repeating."""
        folded = [x for program in self._programs.values() for x in program.all_constants().values()]
        if lost := [x for x in [*self._constants.values(), *folded] if x.is_lost]:
            if all(x.restore() for x in lost):
                self._programs.clear()
            elif (path := self._origin.unchanged_path()) is not None:
                with on_backend(self._backend):
                    self._read(*_open(path), self._options)
                    self._upload()
            else:
                raise ContextLostError(f"{op}: the GPU has lost the model's weights. {self._origin.advice}")
            self._rebuilds += 1
        if gone := [name for name, value in feed.items() if any(is_lost(x._node) for x in arrays_in(value))]:
            raise ContextLostError(f"{op}: the GPU has lost the inputs {gone}. Make them again")
        return self._rebuilds != rebuilds

    def _work(self, names: Sequence[str] | None, feed: Mapping[str, Any], stay: bool) -> Waiting[list[Any]]:
        self._check_names(names, feed)
        names = tuple(names or [port.name for port in self._graph.outputs])
        program = self._program(names, frozenset(feed.keys() & self._overridable.keys()))
        vocabulary = Vocabulary(self._vocabulary)
        values = {port.value: self._fed(port, feed.get(port.name), vocabulary) for port in program.inputs}
        if program.growth is None:
            program.growth = Growth(program)
        found = yield from program.growth.run(program, values)
        types = [port.declared for port in program.outputs]
        stays = [stay and not kind.keys and kind.code != STRING for kind in types]
        wanted = arrays_in([x for (x, _), on_gpu in zip(found, stays, strict=True) if not on_gpu])
        read = iter((yield Read(wanted)) if wanted else ())
        results = []
        for (x, shape), declared, on_gpu in zip(found, types, stays, strict=True):
            if on_gpu:
                x = x if shape is None else core.window(x, (0,) * x.ndim, shape)
                results.append(map_tensors(core.snapshot, to_gpu(x)))
                continue
            x = map_tensors(lambda x: next(read) if isinstance(x, Array) else x.copy(), x)
            x = x if shape is None else x[tuple(map(slice, shape))].copy()
            if declared.keys:
                results.append([dict(zip(declared.keys, row, strict=True)) for row in x.tolist()])
            else:
                results.append(
                    vocabulary.decoded(x) if declared.code == STRING else in_declared_type(x, declared)
                )
        return results

    def _check_names(self, outputs: Sequence[str] | None, feed: Mapping[str, Any]) -> None:
        if isinstance(outputs, str) or not isinstance(feed, Mapping):
            raise TypeError("the arguments are a list of output names or None, and a dict of inputs")
        if unknown := [name for name in outputs or () if name not in self._outputs]:
            raise ValueError(f"there is no output {unknown[0]!r}; the outputs are {list(self._outputs)}")
        if unknown := [name for name in feed if name not in self._inputs and name not in self._overridable]:
            raise ValueError(f"there is no input {unknown[0]!r}; the inputs are {list(self._inputs)}")
        required = [name for name, port in self._inputs.items() if port.declared.kind != "optional"]
        if missing := [name for name in required if feed.get(name) is None]:
            raise ValueError(f"the feed lacks the inputs {missing}")

    def _fed(self, port: Port, value: Any, vocabulary: Vocabulary) -> Any:
        if port.declared.code == STRING:
            with _errors_start_with(f"the input {port.name!r}"):
                value = vocabulary.encoded(value)
        value = checked_feed(port.name, value, port.declared)
        if any(core.backend_of(x) is not self._backend for x in arrays_in(value)):
            raise ValueError(f"the input {port.name!r} is not on the session's backend, {self._backend.name}")
        return value

    def _program(self, outputs: tuple[str, ...], overridden: frozenset[str]) -> Program:
        key = (outputs, overridden)
        if key not in self._programs:
            fed = {self._overridable[name].value for name in overridden}
            constants = {value: known for value, known in self._constants.items() if value not in fed}
            self._programs[key] = Program(
                self._graph, [self._outputs[name] for name in outputs], constants, self._tune
            )
            if len(self._programs) > _MOST_PROGRAMS:
                self._programs.popitem(last=False)
        self._programs.move_to_end(key)
        return self._programs[key]


def _open(source: Any) -> tuple[Any, _files.ExternalReader]:
    if isinstance(source, (bytes, bytearray, memoryview)):
        return _files.parse(source, "the data"), _files.no_external_data
    if not isinstance(source, (str, os.PathLike)):
        raise TypeError(f"a model is a path or bytes, not {type(source).__name__}")
    if str(source).startswith(("http://", "https://")):
        raise ValueError(f"{source!r} is a URL: use `await InferenceSession.from_url(url)`")
    path = Path(source)
    proto = _files.parse(_files.read_file(path), repr(str(path)))
    return proto, _files.folder_reader(path.parent, path.resolve().parent)


def _described(ports: Sequence[Port]) -> list[NodeArg]:
    return [NodeArg(port.name, port.declared) for port in ports]
