"""Text to tokens and back, and chat templates, by Hugging Face's libraries for the page or the desktop."""

import importlib
import json
import sys
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NoReturn, Protocol

from .. import _browser
from ._files import libraries
from ._files.sources import Source

Chat = Sequence[dict[str, Any]]
_Template = Callable[[dict[str, Any]], str]

_SPECIAL = [f"{name}_token" for name in ("bos", "eos", "unk", "sep", "pad", "cls", "mask")]
_GOES_ON = "PYWEBGL_THE_MESSAGE_GOES_ON "


class _Codec(Protocol):
    def encode(self, text: str, special: bool) -> list[int]: ...

    def decode(self, ids: list[int], skip_special: bool) -> str: ...


class _PageCodec:
    def __init__(self, module: Any, text: str) -> None:
        with _browser.errors_as(ValueError):
            source = Path(__file__).with_name("_tokenizer.js").read_text("utf-8")
            self._tokenizer = _browser.run_script(source)(module, text)

    def encode(self, text: str, special: bool) -> list[int]:
        ids: list[int] = json.loads(self._tokenizer.encode(text, special))
        return ids

    def decode(self, ids: list[int], skip_special: bool) -> str:
        return str(self._tokenizer.decode(json.dumps(ids), skip_special))


class _HostCodec:
    def __init__(self, module: Any, text: str) -> None:
        try:
            self._tokenizer = module.Tokenizer.from_str(text)
        except Exception as error:  # the library raises no narrower type
            raise ValueError(str(error)) from None
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()

    def encode(self, text: str, special: bool) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=special).ids)

    def decode(self, ids: list[int], skip_special: bool) -> str:
        return str(self._tokenizer.decode(ids, skip_special_tokens=skip_special))


class Tokenizer:
    """A pipeline's `tokenizer`."""

    def __init__(self, codec: _Codec, config: dict[str, Any], template: _Template | None) -> None:
        self._codec, self._template = codec, template
        given = {name: config[name] for name in _SPECIAL if config.get(name)}
        self._special = {name: x["content"] if isinstance(x, dict) else x for name, x in given.items()}
        self.model_max_length = int(min(config.get("model_max_length") or sys.maxsize, sys.maxsize))

    def encode(self, text: str, add_special_tokens: bool = True) -> list[int]:
        """The ids of the text's tokens."""
        if not isinstance(text, str):
            raise TypeError(f"encode: expected a string, not {type(text).__name__}")
        return self._codec.encode(text, add_special_tokens)

    def decode(self, token_ids: Sequence[int], skip_special_tokens: bool = False) -> str:
        """The text of these tokens."""
        return self._codec.decode([int(token) for token in token_ids], skip_special_tokens)

    def apply_chat_template(
        self,
        conversation: Chat,
        *,
        add_generation_prompt: bool = False,
        continue_final_message: bool = False,
        tokenize: bool = True,
        **variables: Any,
    ) -> Any:
        """A chat as the model is to read it: a list of ids, or with `tokenize=False` a string."""
        if self._template is None:
            raise ValueError("this model has no chat template, so give it a string and not a chat")
        messages = list(conversation)
        if not messages or not all(isinstance(message, dict) and "role" in message for message in messages):
            raise ValueError("a chat is a list of dicts, each with a 'role' and a 'content'")
        if continue_final_message:
            if not isinstance(content := messages[-1].get("content"), str):
                raise ValueError("the final message has no text to continue")
            messages[-1] = messages[-1] | {"content": content + _GOES_ON}
        given = {"messages": messages, "add_generation_prompt": add_generation_prompt}
        text = self._template(self._special | {"tools": None, "documents": None} | variables | given)
        if continue_final_message:
            text, found, rest = text.rpartition(_GOES_ON.strip())
            if not found:
                raise ValueError("the chat template leaves out the final message, so it cannot be continued")
            text = text if rest.startswith(" ") else text.rstrip()  # as the template trims its messages
        return self.encode(text, add_special_tokens=False) if tokenize else text


class TextStream:
    """Turns tokens into text as they come, without splitting a character.

    A token's text can depend on the one before it, so each is decoded after those of the last piece.
    """

    def __init__(self, tokenizer: Tokenizer, before: Sequence[int], skip_special: bool) -> None:
        self._decode = lambda ids: tokenizer.decode(ids, skip_special)
        self._before, self._known = list(before), len(self._decode(before))
        self._waiting: list[int] = []

    def add(self, token: int) -> str:
        self._waiting.append(token)
        piece = self.rest()
        if not piece or piece.endswith("\ufffd"):
            return ""
        self._before, self._known, self._waiting = self._waiting, len(self._decode(self._waiting)), []
        return piece

    def rest(self) -> str:
        return self._decode(self._before + self._waiting)[self._known :]


async def load_tokenizer(source: Source, chats: bool = False) -> Tokenizer:
    in_page = sys.platform == "emscripten"
    module = await libraries.load(libraries.TOKENIZERS) if in_page else _host_library("tokenizers")
    codec = await source.text("tokenizer.json", lambda x: (_PageCodec if in_page else _HostCodec)(module, x))
    config = await source.json("tokenizer_config.json", needed=False)
    if not chats:
        return Tokenizer(codec, config, None)
    text = await source.text("chat_template.jinja", needed=False) or config.get("chat_template")
    if isinstance(text, list):
        text = next((entry["template"] for entry in text if entry["name"] == "default"), None)
    if not text:
        return Tokenizer(codec, config, None)
    if "added_tokens_decoder" not in config:  # an older layout
        config |= await source.json("special_tokens_map.json", needed=False)
    return Tokenizer(codec, config, await _page_template(text) if in_page else _host_template(text))


def _host_library(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"on a desktop, models need `pip install pywebgl[models]`: {error}"
        ) from None


async def _page_template(text: str) -> _Template:
    module = await libraries.load(libraries.JINJA)
    run = _browser.run_script("({ Template }, text, values) => new Template(text).render(JSON.parse(values))")

    def render(variables: dict[str, Any]) -> str:
        with _browser.errors_as(ValueError, "the chat template failed: "):
            return str(run(module, text, json.dumps(variables)))

    return render


def _host_template(text: str) -> _Template:
    jinja2 = _host_library("jinja2")

    class Generation(_host_library("jinja2.ext").Extension):  # type: ignore[misc]
        """`{% generation %}` marks text for training, and changes nothing."""

        tags = {"generation"}

        def parse(self, parser: Any) -> Any:
            next(parser.stream)
            return parser.parse_statements(("name:endgeneration",), drop_needle=True)

    def refuse(message: str) -> NoReturn:
        raise jinja2.TemplateError(message)

    environment = _host_library("jinja2.sandbox").ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=[Generation, "jinja2.ext.loopcontrols"]
    )
    environment.filters["tojson"] = lambda value, **how: json.dumps(value, **{"ensure_ascii": False} | how)
    environment.globals.update(raise_exception=refuse, strftime_now=lambda form: f"{datetime.now():{form}}")

    def render(variables: dict[str, Any]) -> str:
        try:
            return str(environment.from_string(text).render(variables))
        except jinja2.TemplateError as error:
            raise ValueError(f"the chat template failed: {error}") from None

    return render
