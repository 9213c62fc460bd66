"""A vector for each token of a text."""

from typing import Any, Self

import numpy as np

from ..._transforms.compile import Compiled
from .._architectures.parts import Model
from .._config import Config
from .._files.sources import Source
from .._tokenizer import Tokenizer, load_tokenizer

_NAME = "feature-extraction"


class FeatureExtraction:
    """Call it with a string or a list of them."""

    def __init__(self, model: Model, tokenizer: Tokenizer, options: dict[str, Any]) -> None:
        self.model, self.tokenizer, self._given, self._encode = model, tokenizer, options, Compiled(model)
        self._tokens("", {})

    @classmethod
    async def load(
        cls, source: Source, model: Any, generation: dict[str, Any], options: dict[str, Any]
    ) -> Self:
        return cls(model, await load_tokenizer(source), options)

    async def __call__(self, inputs: Any, **options: Any) -> Any:
        """Nested lists of the shape (1, tokens, width), or with `return_tensors` an array on the GPU."""
        if isinstance(inputs, (list, tuple)):
            return [await self(one, **options) for one in inputs]
        ids = self._tokens(inputs, options)
        if not ids:
            raise ValueError(f"{_NAME}: the text has no tokens")
        # Each length is traced once, so there are only four from one power of two to the next.
        step = max(16, 1 << max(len(ids).bit_length() - 3, 0))
        length = min(len(ids) + -len(ids) % step, self.model.context)
        arguments = np.array([ids + [0] * (length - len(ids))], np.int32), np.arange(length)[None] < len(ids)
        await self._encode.warm_up(*arguments)
        states = self._encode(*arguments)
        if (self._given | options).get("return_tensors"):
            return states[:, : len(ids)]
        return (await states.numpy_async())[:, : len(ids)].tolist()

    def _tokens(self, text: Any, options: dict[str, Any]) -> list[int]:
        if not isinstance(text, str):
            raise TypeError(f"{_NAME}: expected a string or a list of strings, not {type(text).__name__}")
        given = self._given | options
        config = Config(_NAME, (given.pop("tokenize_kwargs", None) or {}) | given)
        config.skip("return_tensors|batch_size")
        most = config.count("max_length", min(self.model.context, self.tokenizer.model_max_length))
        truncates = config.flag("truncation", "max_length" in config)
        ids = self.tokenizer.encode(text, config.flag("add_special_tokens", True))
        config.refuse_the_rest(TypeError)
        if truncates and len(ids) > most:
            bare = self.tokenizer.encode(text, add_special_tokens=False)
            end = next(at for at in range(len(ids), -1, -1) if ids[max(at - len(bare), 0) : at] == bare)
            ids = ids[: max(most - (len(ids) - end), end - len(bare))] + ids[end:]
        if len(ids) > self.model.context:
            raise ValueError(
                f"{_NAME}: the text has {len(ids)} tokens, and the model's context holds "
                f"{self.model.context}; pass truncation=True to cut it"
            )
        return ids
