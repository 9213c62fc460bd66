"""The options of `transformers`' `generate` that are supported, checked."""

import operator
from collections.abc import Mapping
from typing import Any

from .._config import Config

# Options that are accepted only where they change nothing.
_NEUTRAL = {
    "num_beams": 1,
    "num_beam_groups": 1,
    "typical_p": 1.0,
    "epsilon_cutoff": 0.0,
    "eta_cutoff": 0.0,
    "diversity_penalty": 0.0,
    "no_repeat_ngram_size": 0,
    "encoder_no_repeat_ngram_size": 0,
    "output_scores": False,
    "output_attentions": False,
    "output_hidden_states": False,
    "return_dict_in_generate": False,
    "remove_invalid_values": False,
}
_WITHOUT_EFFECT = (
    "_.*|transformers_version|use_cache|cache_implementation|pad_token_id|length_penalty|early_stopping"
)
# The options that old models keep in config.json.
IN_MODEL_CONFIG = {
    *_NEUTRAL,
    *"do_sample temperature top_k top_p repetition_penalty length_penalty early_stopping".split(),  # noqa: SIM905
    *"max_length min_length num_return_sequences suppress_tokens begin_suppress_tokens".split(),  # noqa: SIM905
    *"bos_token_id eos_token_id pad_token_id decoder_start_token_id forced_decoder_ids".split(),  # noqa: SIM905
}


def layered(name: str, *layers: Mapping[str, Any]) -> Config:
    """Later layers win, also where one counts a length with the prompt and the other without."""
    values: dict[str, Any] = {}
    for layer in layers:
        for end in ("max", "min"):
            if layer.get(f"{end}_length") is not None:
                values.pop(f"{end}_new_tokens", None)
        values |= layer
    return Config(name, values)


class Settings:
    def __init__(self, config: Config, vocabulary: int) -> None:
        config.require(**_NEUTRAL)
        config.skip(_WITHOUT_EFFECT)
        self._config, self.vocabulary = config, vocabulary
        self._most = config.count("max_new_tokens", None), config.count("max_length", None)
        self._least = config.count("min_new_tokens", None, least=0), config.count("min_length", 0, least=0)
        self.samples = config.flag("do_sample", False)
        if self.samples:
            self.temperature = config.number("temperature", 1.0)
            self.top_k = min(config.count("top_k", 0, least=0) or vocabulary, vocabulary)
            self.top_p, self.min_p = config.number("top_p", 1.0, most=1), config.number("min_p", 0.0, most=1)
        config.skip("temperature|top_k|top_p|min_p")
        self.seed = config.count("seed", None, least=0)
        self.penalty = config.number("repetition_penalty", 1.0)
        self.starts, self.ends = self.tokens("bos_token_id"), self.tokens("eos_token_id")
        self.never, self.never_first = self.tokens("suppress_tokens"), self.tokens("begin_suppress_tokens")

    def tokens(self, key: str) -> list[int]:
        """One id or several. Those that the model cannot produce are left out."""
        given = self._config.get(key, [])
        try:
            ids = list(map(operator.index, given if hasattr(given, "__iter__") else [given]))
        except TypeError:
            raise ValueError(f"{self._config.name}: {key} must hold token ids, not {given!r}") from None
        return [token for token in ids if 0 <= token < self.vocabulary]

    def most_new(self, prompt: int, context: int) -> int:
        if prompt >= context:
            raise ValueError(
                f"{self._config.name}: the prompt has {prompt} tokens, and the model's context holds "
                f"{context}, the answer included"
            )
        new, total = self._most
        if new is None and total is not None and total <= prompt:
            raise ValueError(
                f"{self._config.name}: the prompt's {prompt} tokens leave no room within "
                f"max_length={total}; set max_new_tokens"
            )
        return int(min(new or (total or context) - prompt, context - prompt))

    def least_new(self, prompt: int) -> int:
        new, total = self._least
        return int(total - prompt if new is None else new)
