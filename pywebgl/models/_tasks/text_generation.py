"""Continuing a text, or answering in a chat."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import Any, Self

from .._architectures.parts import LanguageModel
from .._files.sources import Source
from .._generation.choosing import Chooser
from .._generation.decoder import Decoder
from .._generation.settings import Settings, layered
from .._tokenizer import Chat, TextStream, Tokenizer, load_tokenizer

_NAME = "text-generation"
_DEFAULTS = {"max_new_tokens": 256, "do_sample": True, "temperature": 0.7, "top_k": 50}


class _Options:
    def __init__(self, vocabulary: int, *layers: dict[str, Any]) -> None:
        config = layered(_NAME, _DEFAULTS, *layers)
        self.settings = Settings(config, vocabulary)
        self.answers = config.count("num_return_sequences", 1)
        if self.answers > 1 and not self.settings.samples:
            raise ValueError(f"{_NAME}: num_return_sequences={self.answers} needs do_sample=True")
        stops = [config.get(key, []) for key in ("stop_strings", "stop_sequence")]
        self.stops = [
            text for given in stops for text in (given if isinstance(given, (list, tuple)) else [given])
        ]
        if not all(isinstance(text, str) and text for text in self.stops):
            raise ValueError(f"{_NAME}: stop_strings must be strings that are not empty, not {self.stops!r}")
        self.full, self.as_ids = config.flag("return_full_text", True), config.flag("return_tensors", False)
        self.adds_special = config.flag("add_special_tokens", True)
        self.skips_special = config.flag("skip_special_tokens", True)
        self.continues = config.one_of("continue_final_message", (None, False, True), None)
        self.variables = {key: config.get(key, None) for key in ("tools", "documents")}
        self.variables |= config.get("tokenizer_encode_kwargs", {})
        config.require(clean_up_tokenization_spaces=False, truncation=False)
        config.skip("batch_size")
        config.refuse_the_rest(TypeError)


class TextGeneration:
    """Call it with a string, a chat or a list of either, or `stream` one."""

    def __init__(
        self, model: LanguageModel, tokenizer: Tokenizer, generation: dict[str, Any], options: dict[str, Any]
    ) -> None:
        self.model, self.tokenizer, self._layers = model, tokenizer, (generation, options)
        self._options({})
        self._decoder, self._queue = Decoder(model), asyncio.Lock()

    @classmethod
    async def load(
        cls, source: Source, model: Any, generation: dict[str, Any], options: dict[str, Any]
    ) -> Self:
        generation = await source.json("generation_config.json", needed=False) or generation
        return cls(model, await load_tokenizer(source, chats=True), generation, options)

    def _options(self, given: dict[str, Any]) -> _Options:
        return _Options(self.model.vocabulary, *self._layers, given)

    async def __call__(self, text_inputs: Any, **options: Any) -> Any:
        """`[{"generated_text": ...}]`, which for a chat holds its messages and the answer."""
        if isinstance(text_inputs, (list, tuple)) and not _is_chat(text_inputs):
            return [await self(one, **options) for one in text_inputs]
        chosen = self._options(options)
        prompt, continues = self._prompt(text_inputs, chosen)
        chooser, results = None, []
        async with self._queue:
            for _ in range(chosen.answers):
                chooser = chooser.another() if chooser else Chooser(chosen.settings, len(prompt))
                tokens = list(prompt)
                text = "".join([piece async for piece in self._pieces(tokens, continues, chooser, chosen)])
                whole = _joined(text_inputs, text, continues) if chosen.full else text
                results.append(
                    {"generated_token_ids": tokens} if chosen.as_ids else {"generated_text": whole}
                )
        return results

    def stream(
        self, text_inputs: str | Chat, *, on_token: Callable[[int], object] | None = None, **options: Any
    ) -> AsyncGenerator[str]:
        """The new text, in pieces of whole characters. Leaving the loop ends the work.

        A piece may take several tokens, and `on_token` is called with the id of each.
        """
        chosen = self._options(options)
        if chosen.answers > 1 or chosen.as_ids:
            raise TypeError(
                f"{_NAME}: a stream is one text, so it has no num_return_sequences or return_tensors"
            )
        prompt, continues = self._prompt(text_inputs, chosen)
        return self._pieces(prompt, continues, Chooser(chosen.settings, len(prompt)), chosen, on_token)

    def _prompt(self, given: Any, options: _Options) -> tuple[list[int], bool]:
        """The tokens, and whether the answer goes on in the same text."""
        if isinstance(given, str):
            continues = True
            tokens = self.tokenizer.encode(given, options.adds_special) or options.settings.starts[:1]
        elif _is_chat(given):
            continues = (
                given[-1].get("role") == "assistant" if options.continues is None else options.continues
            )
            tokens = self.tokenizer.apply_chat_template(
                given,
                add_generation_prompt=not continues,
                continue_final_message=continues,
                **options.variables,
            )
        else:
            raise TypeError(f"{_NAME}: expected a string or a list of messages, not {given!r:.60}")
        if not tokens:
            raise ValueError(f"{_NAME}: the prompt is empty, and the model has no bos_token_id to start from")
        options.settings.most_new(len(tokens), self.model.context)
        return tokens, continues

    async def _pieces(
        self,
        tokens: list[int],
        continues: bool,
        chooser: Chooser,
        options: _Options,
        on_token: Callable[[int], object] | None = None,
    ) -> AsyncGenerator[str]:
        """The text that follows `tokens`, to which its own are added."""
        before = tokens if continues else []
        text = TextStream(self.tokenizer, before, options.skips_special)
        stops = _Stops(self.tokenizer, tokens, options.stops) if options.stops else None
        count = options.settings.most_new(len(tokens), self.model.context)
        async with aclosing(self._decoder.generate(tuple(tokens), chooser, count)) as answer:
            async for token in answer:
                tokens.append(token)
                if on_token:
                    on_token(token)
                if piece := text.add(token):
                    yield piece
                if token in options.settings.ends or (stops and stops.ends_with(token)):
                    break
        if piece := text.rest():
            yield piece


class _Stops:
    """Finds a stop string that ends in the newest token. It may start in the prompt, or be special."""

    def __init__(self, tokenizer: Tokenizer, prompt: list[int], strings: list[str]) -> None:
        self._strings, self._stream = strings, TextStream(tokenizer, prompt, skip_special=False)
        self._text = tokenizer.decode(prompt)

    def ends_with(self, token: int) -> bool:
        known = len(self._text)
        self._text += self._stream.add(token)
        return any(self._text.find(stop, max(known + 1 - len(stop), 0)) >= 0 for stop in self._strings)


def _is_chat(given: Any) -> bool:
    return isinstance(given, (list, tuple)) and bool(given) and all(isinstance(x, dict) for x in given)


def _joined(prompt: Any, answer: str, continues: bool) -> Any:
    if isinstance(prompt, str):
        return prompt + answer
    if continues:
        return [*prompt[:-1], prompt[-1] | {"content": prompt[-1]["content"] + answer}]
    return [*prompt, {"role": "assistant", "content": answer}]
