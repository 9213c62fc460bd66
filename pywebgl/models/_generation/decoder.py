"""The decoding loop. Each token is one replay, and the next is queued before it is read."""

import asyncio
import functools
from collections.abc import AsyncGenerator, Sequence
from typing import Any, NamedTuple

import numpy as np

import pywebgl as pw

from ... import nn
from ..._arrays import Array
from ..._transforms.compile import Compiled
from .._architectures.parts import LanguageModel
from .choosing import Chooser, Inputs

_RESERVED = 256  # new tokens that have room from the start; a longer answer grows the cache on its way


class _Step(NamedTuple):
    """A step that has been queued."""

    token: Array
    carried: Inputs
    reading: "asyncio.Future[np.ndarray]"


class Decoder:
    """A model and its one cache, which keeps whatever start a prompt shares with the tokens before.

    Answers may overlap. One that finds the cache used by another first reads its own tokens again.
    """

    def __init__(self, model: LanguageModel) -> None:
        self._model, self._cache = model, model.new_cache()
        self._cached: list[int] = []  # the tokens that are sure to be in the cache
        self._owner: object = None
        self._turn = asyncio.Lock()
        self._compiled: dict[type[Chooser] | None, Compiled[..., Any]] = {}

    def forget(self) -> None:
        self._cached, self._owner = [], None

    async def generate(self, prompt: Sequence[int], chooser: Chooser, count: int) -> AsyncGenerator[int]:
        """`count` tokens that follow the prompt."""
        if not 0 <= min(prompt) <= max(prompt) < self._model.vocabulary:
            raise ValueError(f"the prompt has a token outside the model's {self._model.vocabulary}")
        tokens, steps = list(prompt), list[_Step]()
        try:
            for made in range(count):
                async with self._turn:
                    if self._owner is not chooser:
                        _drop(steps)
                        self._owner = chooser
                        self._reserve(len(tokens) + min(count - made, _RESERVED))
                        await self._read_prompt(tokens[:-1])
                        last = pw.asarray(tokens[-1:], pw.int32)
                        arguments = last, chooser.start(tokens, made), chooser.at(made)
                        await self._function(type(chooser)).warm_up(*arguments)
                        steps.append(await self._queue(chooser, *arguments))
                    if made + 1 < count:
                        self._reserve(len(tokens) + 1)
                        steps.append(await self._queue(chooser, *steps[0][:2], chooser.at(made + 1)))
                    token = int((await steps[0].reading)[0])
                    del steps[0]
                    self._cached[len(tokens) - 1 :] = [tokens[-1], token] if steps else tokens[-1:]
                    tokens.append(token)
                yield token
        except Exception:
            self.forget()
            raise
        finally:
            _drop(steps)

    async def _read_prompt(self, tokens: list[int]) -> None:
        pairs = zip(self._cached, tokens, strict=False)
        shared = next((at for at, (old, new) in enumerate(pairs) if old != new), len(tokens))
        del self._cached[shared:]
        self._cache.seek(len(self._cached))
        chunk = self._model.chunk
        for start in range(len(self._cached), len(tokens), chunk):
            part = tokens[start : start + chunk]
            self._reserve(start + chunk)
            arguments = np.array([part + [0] * (chunk - len(part))], np.int32), np.array(len(part), np.int32)
            await self._function(None).warm_up(*arguments)
            self._function(None)(*arguments)
            await self._cache.position.numpy_async()  # keeps pace with the GPU, and lets a cancel through
            self._cached += part

    async def _queue(self, chooser: Chooser, token: Array, carried: Inputs, inputs: Inputs) -> _Step:
        token, changed = self._function(type(chooser))(token, carried, inputs)
        reading = asyncio.ensure_future(token.numpy_async())
        reading.add_done_callback(lambda done: done.cancelled() or done.exception())  # it may be dropped
        await asyncio.sleep(0)  # the read starts now, and so waits for no later step
        return _Step(token, carried | changed, reading)

    def _reserve(self, total: int) -> None:
        if total > self._cache.capacity:
            self._compiled.clear()
            self._cache.reserve(total)

    def _function(self, chooser: type[Chooser] | None) -> Compiled[..., Any]:
        """A step with this kind of chooser, or for None a chunk of a prompt."""
        if chooser not in self._compiled:
            function = functools.partial(_step, chooser) if chooser else _read_chunk
            self._compiled[chooser] = Compiled(functools.partial(function, self._model, self._cache))
        return self._compiled[chooser]


def _read_chunk(model: LanguageModel, cache: nn.KeyValueCache, ids: Array, count: Array) -> None:
    model(ids, cache)
    cache.advance(count)
    _drop_checks(cache.position)


def _step(
    chooser: type[Chooser],
    model: LanguageModel,
    cache: nn.KeyValueCache,
    token: Array,
    carried: Inputs,
    inputs: Inputs,
) -> tuple[Array, Inputs]:
    logits = model.logits(model(token[None], cache))
    cache.advance(1)
    _drop_checks(cache.position, logits)
    return chooser.choose(logits[0, 0], carried, inputs)


def _drop_checks(*arrays: Array) -> None:
    """The tokens are in range and their room is reserved, and to check that on the GPU takes draws."""
    for x in arrays:
        x._node.checks = ()


def _drop(steps: list[_Step]) -> None:
    while steps:
        steps.pop().reading.cancel()
