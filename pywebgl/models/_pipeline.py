"""From a task and a model's name to an object that does the task."""

import importlib
import os
from collections.abc import Mapping
from typing import Any

from ._config import Config
from ._files.sources import Progress, open_source
from ._generation.settings import IN_MODEL_CONFIG
from ._weights import DTYPES, Weights

# A page compiles each module that it imports, so these are named and not imported.
_TASKS = {
    "text-generation": (
        "text_generation.TextGeneration",
        {"gpt2": "gpt2.GPT2"} | dict.fromkeys(("llama", "mistral", "qwen2", "qwen3"), "llama.Llama"),
    ),
    "automatic-speech-recognition": ("speech_recognition.SpeechRecognition", {"whisper": "whisper.Whisper"}),
    "feature-extraction": ("feature_extraction.FeatureExtraction", {"bert": "bert.Bert"}),
}
# What config.json says about training, labels, types of storage and other programs.
_WITHOUT_EFFECT = (
    r"_.*|architectures|(torch_)?dtype|transformers_version|transformers\.js_config|unsloth_.*|use_cache|"
    r".*(dropout|pdrop|layerdrop).*|init_std|initializer_range|gradient_checkpointing|is_encoder_decoder|"
    r"id2label|label2id|num_labels|problem_type|finetuning_task|task_specific_params|tokenizer_class|"
    r"output_past|return_dict|chunk_size_feed_forward|(sep|mask|unk)_token_id"
)


async def pipeline(
    task: str,
    model: str | os.PathLike[str],
    *,
    dtype: str = "auto",
    progress: Progress | None = None,
    revision: str | None = None,
    token: str | None = None,
    local_files_only: bool = False,
    config: Mapping[str, Any] | None = None,
    **options: Any,
) -> Any:
    """Load a model for "text-generation", "automatic-speech-recognition" or "feature-extraction".

    `model` is a name on the Hugging Face hub, a folder's URL or a local folder. `dtype` is how its weights
    are stored: "auto" (as in the file), "float32", "float16", "bfloat16", "q8" or "q4". Sums are float32.
    `progress(file, received, total)` is told of downloads, in bytes. `config` replaces entries of the
    model's config.json, and `options` are defaults for each call.
    """
    arguments = Config("pipeline", {"task": task, "dtype": dtype})
    task_class, architectures = _TASKS[arguments.one_of("task", _TASKS)]
    weights = Weights(arguments.one_of("dtype", DTYPES, "auto"))
    try:
        source = await open_source(model, revision, token, local_files_only, progress)
        values = await source.json("config.json") | dict(config or {})
        generation = {key: values.pop(key) for key in IN_MODEL_CONFIG & values.keys()}
        settings = Config(f"config.json of {source.name}", values)
        network = _named("_architectures", architectures[settings.one_of("model_type", architectures)])(
            settings, weights
        )
        settings.require(add_cross_attention=False)
        settings.skip(_WITHOUT_EFFECT)
        settings.refuse_the_rest(
            advice=". To leave out an option that has no effect, pass config={NAME: None}"
        )
        result = await _named("_tasks", task_class).load(source, network.eval(), generation, options)
        await weights.load(source, network.rename, network.unused)
        await source.finish()
    except (OSError, ValueError, TypeError, NotImplementedError) as error:
        if len(error.args) == 1:
            error.args = (f"pipeline: {error}",)
        raise
    return result


def _named(package: str, name: str) -> Any:
    module, _, member = name.partition(".")
    return getattr(importlib.import_module(f".{package}.{module}", __package__), member)
