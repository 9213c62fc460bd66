"""Speech to text, with Whisper."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any, Self

import numpy as np

import pywebgl as pw

from ..._transforms.compile import Compiled
from .._architectures.whisper import Whisper
from .._config import Config
from .._files.sources import Source
from .._generation.choosing import Chooser
from .._generation.decoder import Decoder
from .._generation.settings import Settings, layered
from .._speech.languages import NAMES
from .._speech.sound import mono_samples
from .._speech.spectrogram import Spectrogram
from .._speech.timestamps import Segment, StampChooser, segments_of
from .._tokenizer import Tokenizer, load_tokenizer

_NAME = "automatic-speech-recognition"


class _Options:
    def __init__(self, model: Whisper, generation: dict[str, Any], *given: dict[str, Any]) -> None:
        layers = [{**layer, **(layer.get("generate_kwargs") or {})} for layer in given]
        config = layered(_NAME, {"top_k": 50}, generation, *layers)
        if "temperature" in config:  # for Whisper, that alone turns sampling on
            config = layered(
                _NAME, {"top_k": 50}, generation, *layers, {"do_sample": config.get("temperature") != 0}
            )
        self.settings = Settings(config, model.vocabulary)
        self.start, self.no_stamps = (
            config.count("decoder_start_token_id"),
            config.count("no_timestamps_token_id"),
        )
        self.latest_first = config.count("max_initial_timestamp_index", None, least=0)
        self.stamps, self.names_language = (
            config.flag("return_timestamps", False),
            config.flag("return_language", False),
        )
        self.languages = {token: code.strip("<|>") for code, token in config.get("lang_to_id", {}).items()}
        tasks = config.get("task_to_id", {})
        self.language: int | None = None
        self.task: list[int] = []
        if config.flag("is_multilingual", True) and self.languages:
            self.task = [tasks[config.one_of("task", tasks, "transcribe")]]
            # A fine-tuned model may give its language and task in this older form.
            forced = dict(config.get("forced_decoder_ids", []))
            if "language" in config:
                self.language = self._language_token(config.get("language"))
            elif "task" not in config and forced.get(1) in self.languages:
                self.language = forced[1]
            if "language" not in config and "task" not in config and forced.get(2) in tasks.values():
                self.task = [forced[2]]
        elif "language" in config or "task" in config:
            raise ValueError(f"{_NAME}: this model knows only English, so it takes no language or task")
        config.require(num_return_sequences=1, condition_on_prev_tokens=False)
        config.skip("generate_kwargs|batch_size|alignment_heads|prev_sot_token_id|forced_decoder_ids")
        config.refuse_the_rest(TypeError)

    def named_language(self) -> dict[str, str]:
        """What `return_language` adds to a chunk."""
        code = self.languages.get(self.language, "en")
        return {"language": NAMES.get(code, code)} if self.names_language else {}

    def _language_token(self, name: Any) -> int:
        for token, code in self.languages.items():
            if str(name).lower() in (code, f"<|{code}|>", NAMES.get(code)):
                return int(token)
        raise ValueError(f"{_NAME}: the language {name!r} is not one of {', '.join(self.languages.values())}")


class SpeechRecognition:
    """Call it with `{"raw": samples, "sampling_rate": rate}`, samples at 16 kHz, a WAV file, or a list."""

    def __init__(
        self,
        model: Whisper,
        tokenizer: Tokenizer,
        spectrogram: Spectrogram,
        generation: dict[str, Any],
        options: dict[str, Any],
    ) -> None:
        self.model, self.tokenizer, self._spectrogram = model, tokenizer, spectrogram
        self._layers = generation, options
        _Options(model, *self._layers)
        self._decoder, self._listen, self._queue = Decoder(model), Compiled(model.listen), asyncio.Lock()

    @classmethod
    async def load(
        cls, source: Source, model: Any, generation: dict[str, Any], options: dict[str, Any]
    ) -> Self:
        generation = await source.json("generation_config.json")
        values = await source.json("preprocessor_config.json", needed=False)
        if not values:  # where newer models keep it
            values = (await source.json("processor_config.json")).get("feature_extractor", {})
        spectrogram = Spectrogram(
            Config(f"the preprocessor of {source.name}", values), model.bands, model.frames
        )
        return cls(model, await load_tokenizer(source), spectrogram, generation, options)

    async def __call__(self, inputs: Any, **options: Any) -> Any:
        """`{"text": ...}`, and with `return_timestamps` or `return_language` also its `"chunks"`."""
        if isinstance(inputs, (list, tuple)) and not (
            inputs and np.isscalar(inputs[0]) and np.isreal(inputs[0])
        ):
            return [await self(one, **options) for one in inputs]
        chosen = _Options(self.model, *self._layers, options)
        chunks = [chunk async for chunk in self._chunks(inputs, chosen)]
        result: dict[str, Any] = {"text": "".join(chunk["text"] for chunk in chunks)}
        if chosen.stamps:
            result["chunks"] = chunks
        elif chosen.names_language:
            result["chunks"] = [chosen.named_language() | result]
        return result

    def stream(self, inputs: Any, **options: Any) -> AsyncGenerator[dict[str, Any]]:
        """The chunks of `return_timestamps=True`, as each window is read. Leaving the loop ends the work."""
        return self._chunks(inputs, _Options(self.model, *self._layers, options, {"return_timestamps": True}))

    async def _chunks(self, inputs: Any, options: _Options) -> AsyncGenerator[dict[str, Any]]:
        """Each window starts where the last whole segment of the one before ended."""
        features = await self._spectrogram(await mono_samples(_NAME, inputs, self._spectrogram.rate))
        width, total, start = self.model.frames, features.shape[1], 0
        while start < total:
            async with self._queue:
                segments, resume = await self._transcribe(
                    features[:, start : start + width], options, options.stamps or total > width
                )
            for first, last, tokens in segments:
                times = self._seconds(start + first), None if last is None else self._seconds(start + last)
                text = self.tokenizer.decode(tokens, skip_special_tokens=True)
                yield options.named_language() | {"timestamp": times, "text": text}
            start += resume or width

    def _seconds(self, frame: int) -> float:
        return round(frame * self._spectrogram.hop / self._spectrogram.rate, 2)

    async def _transcribe(
        self, part: np.ndarray, options: _Options, stamps: bool
    ) -> tuple[list[Segment], int | None]:
        settings, zero = options.settings, options.no_stamps + 1
        window = pw.asarray(np.pad(part, ((0, 0), (0, self.model.frames - part.shape[1])))[None])
        self._decoder.forget()
        await self._listen.warm_up(window)
        self._listen(window)
        if options.task and options.language is None:
            options.language = await self._detect_language(options)
        prompt = [options.start, *([options.language] if options.language else []), *options.task]
        if stamps:
            chooser: Chooser = StampChooser(settings, len(prompt), zero, options.latest_first)
        else:
            prompt.append(options.no_stamps)
            chooser = Chooser(settings, len(prompt))
        return segments_of(await self._tokens(prompt, chooser, settings), zero)

    async def _tokens(self, prompt: list[int], chooser: Chooser, settings: Settings) -> list[int]:
        tokens, count = [], settings.most_new(len(prompt), self.model.context)
        async with aclosing(self._decoder.generate(prompt, chooser, count)) as answer:
            async for token in answer:
                if token in settings.ends:
                    break
                tokens.append(token)
        return tokens

    async def _detect_language(self, options: _Options) -> int:
        others = [token for token in range(self.model.vocabulary) if token not in options.languages]
        greedy = Settings(
            Config(_NAME, {"suppress_tokens": others, "max_new_tokens": 1}), self.model.vocabulary
        )
        (language,) = await self._tokens([options.start], Chooser(greedy, 1), greedy)
        return language
