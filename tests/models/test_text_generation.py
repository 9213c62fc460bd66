"""Language models and their pipeline, against `transformers` on tiny models."""

import asyncio
import gc
import weakref

import numpy as np
import pytest
import tiny_models
from model_fixtures import GREEDY, IN_PAGE, load, serve  # noqa: F401
from tiny_models import CORPUS, LANGUAGE_MODELS, piped

import pywebgl as pw
from pywebgl.models._config import Config
from pywebgl.models._generation.choosing import Chooser
from pywebgl.models._generation.settings import Settings
from pywebgl.models._tokenizer import TextStream

# ruff: noqa: F811
CHAT = [{"role": "user", "content": "Why is the sky blue? "}]
IDS = np.random.default_rng(0).integers(0, 290, 60).tolist()


def logits_of(model):
    return model.logits(model(pw.asarray([IDS]), model.new_cache())).numpy()


@pytest.mark.parametrize("name", LANGUAGE_MODELS)
async def test_each_architecture(load, name):
    generate = await load(name)
    np.testing.assert_allclose(logits_of(generate.model), tiny_models.logits(name, IDS), atol=1e-4)
    assert await generate(CORPUS[:70], **GREEDY) == piped(name, CORPUS[:70], **GREEDY)


@pytest.mark.parametrize(
    ("dtype", "least", "most"), [("float16", 1e-5, 4e-3), ("q8", 2e-3, 0.05), ("q4", 0.05, 0.5)]
)
async def test_weights_are_rounded_to_the_dtype(load, dtype, least, most):
    expected = tiny_models.logits("gpt2", IDS)
    error = logits_of((await load("gpt2", dtype=dtype)).model) - expected
    assert least < np.linalg.norm(error) / np.linalg.norm(expected) < most


@pytest.mark.browser
@pytest.mark.one_driver
async def test_a_chat_on_webgl(load, host):
    generate = await load("llama", **GREEDY)
    (first,) = await generate(CHAT)
    assert [first] == host(piped, "llama", CHAT, **GREEDY)
    chat = [*first["generated_text"], {"role": "user", "content": CORPUS}]
    (second,) = host(piped, "llama", chat, **GREEDY)
    pieces, programs = zip(*[(x, pw.stats()["programs"]) async for x in generate.stream(chat)], strict=True)
    assert "".join(pieces) == second["generated_text"][-1]["content"]
    assert len(pieces) > 3 and len(set(programs)) == 1


@pytest.mark.browser
@pytest.mark.slow
@pytest.mark.parametrize("name", ["qwen2", "gpt2"])
async def test_other_architectures_and_rules_on_webgl(load, host, name):
    generate, options = await load(name), GREEDY | {"repetition_penalty": 1.5, "min_new_tokens": 4}
    expected = host(piped, name, "Once", **options)
    assert await generate("Once", **options) == expected
    assert await generate("Once", **options | {"do_sample": True, "top_k": 1}) == expected


@pytest.mark.parametrize(
    ("inputs", "options"),
    [
        (CHAT, {}),
        (CHAT, {"return_full_text": False}),
        (CHAT, {"tools": [{"name": "café", "parameters": {"b": 1, "a": "<"}}]}),
        ([*CHAT, {"role": "assistant", "content": "It is "}], {}),
        ([CHAT, CHAT * 2], {}),
        (["Once", "a"], {"return_full_text": False}),
        ("", {}),
        ("Once", {"return_tensors": True, "repetition_penalty": 1.8}),
        ("Once", {"return_tensors": True, "max_new_tokens": None, "max_length": 9}),
        ("Once", {"return_tensors": True, "eos_token_id": list(range(200))}),
        ("Once", {"return_tensors": True, "eos_token_id": list(range(200)), "min_new_tokens": 5}),
        ("Once", {"return_tensors": True, "suppress_tokens": list(range(0, 290, 2))}),
        ("Once", {"return_tensors": True, "begin_suppress_tokens": list(range(1, 294))}),
        ("Once", {"return_tensors": True, "max_new_tokens": 300, "min_new_tokens": 300}),  # the cache grows
    ],
)
async def test_arguments_and_results_are_transformers(load, inputs, options):
    options = {key: value for key, value in (GREEDY | options).items() if value is not None}
    assert await (await load("qwen3"))(inputs, **options) == piped("qwen3", inputs, **options)


async def test_a_stream_tells_of_each_token(load):
    generate, tokens = await load("llama"), []
    async for _ in generate.stream("Once", on_token=tokens.append, **GREEDY):
        pass
    (expected,) = piped("llama", "Once", return_tensors=True, **GREEDY)
    assert generate.tokenizer.encode("Once") + tokens == expected["generated_token_ids"]


async def test_stop_strings(load):
    generate = await load("qwen3", do_sample=False, max_new_tokens=30, suppress_tokens=list(range(94, 256)))
    pieces = [piece async for piece in generate.stream("Once")]
    across = pieces[6][-1] + pieces[7][0]
    end = next(at for at in range(9) if across in "".join(pieces[:at]))
    assert await generate("Once", stop_strings=["never", across]) == [
        {"generated_text": "Once" + "".join(pieces[:end])}
    ]
    assert [piece async for piece in generate.stream("Once", stop_sequence="ce" + pieces[0])] == pieces[:1]
    assert [piece async for piece in generate.stream("Once", stop_strings="Once")] == pieces


@pytest.mark.backends
@pytest.mark.no_draws
@pytest.mark.one_driver
async def test_tokenizer_and_template(load, host):
    tokenizer = (await load("llama")).tokenizer
    text = "\ufeffcafé 日本語 🙂 it 's  . <s>"
    stream = TextStream(tokenizer, [], skip_special=False)
    pieces = [stream.add(token) for token in tokenizer.encode(text)]
    assert "".join(pieces) == text and "" in pieces and not stream.rest()
    assert tokenizer.decode([*tokenizer.encode("a</s>"), 296], skip_special_tokens=True) == "a"
    for options in (
        {"add_generation_prompt": True, "tools": [{"é": [1, "<"]}]},
        {"continue_final_message": True},
    ):
        expected = host(tiny_models.templated, "llama", CHAT, **options)
        assert tokenizer.apply_chat_template(CHAT, tokenize=False, **options) == expected
    with pytest.raises(ValueError, match="chat template failed.*no robots"):
        tokenizer.apply_chat_template([{"role": "robot", "content": ""}])


async def test_a_second_turn_reads_only_what_is_new(load, monkeypatch):
    generate = await load("qwen3", **GREEDY)
    await generate(CORPUS)
    starts, seek = [], pw.nn.KeyValueCache.seek
    monkeypatch.setattr(pw.nn.KeyValueCache, "seek", lambda cache, at: (starts.append(at), seek(cache, at)))
    for text in (CORPUS + " Tell me", CORPUS, "Why"):
        assert await generate(text) == piped("qwen3", text, **GREEDY)
    length = len(generate.tokenizer.encode(CORPUS))
    assert starts == [length, length - 1, 0]


async def test_overlapping_abandoned_and_cancelled_answers(load):
    generate = await load("qwen3", max_new_tokens=8, repetition_penalty=1.3, seed=3, return_full_text=False)
    prompts = [CORPUS, "Why is", "Once"]
    alone = [(await generate(prompt))[0]["generated_text"] for prompt in prompts]

    async def streamed(prompt):
        return "".join([piece async for piece in generate.stream(prompt)])

    assert await asyncio.gather(*map(streamed, prompts)) == alone
    abandoned = generate.stream(prompts[1])
    start = await anext(abandoned)
    for turns in range(1, 8):
        await generate("a")
        task = asyncio.ensure_future(generate(CORPUS))
        for _ in range(turns):
            await asyncio.sleep(0)
        assert task.cancel()
        assert await streamed(CORPUS) == alone[0]
    assert start + "".join([piece async for piece in abandoned]) == alone[1]


async def test_a_dropped_pipeline_frees_its_weights(load):
    generate = await load("llama", **GREEDY)
    await generate(CHAT)
    table = weakref.ref(generate.model.embedding.weight)
    del generate
    gc.collect()
    assert table() is None


async def test_a_seed_repeats_its_answers(load):
    generate = await load("qwen3", max_new_tokens=8, num_return_sequences=2)
    first = await generate("Once", seed=1)
    assert first == await generate("Once", seed=1) != await generate("Once", seed=2)
    assert first[0] != first[1] and await generate("Once") != await generate("Once")


@pytest.mark.backends
@pytest.mark.one_driver
async def test_sampling_has_transformers_odds(host):
    """Rolls that are spread evenly choose each token in proportion to its odds, to within one."""
    scores, rolls = np.random.default_rng(1).normal(0, 2, 150).astype(np.float32), 50
    choose = pw.compile(Chooser.choose)
    cases = [
        {"temperature": 0.7, "top_k": 5, "top_p": 0.8},
        {"top_k": 9, "min_p": 0.3},
        {"top_k": 3, "top_p": 0},
    ]
    for options in cases if IN_PAGE else [*cases, {}, {"temperature": 2.0, "top_p": 0.3}, {"min_p": 0.1}]:
        chooser = Chooser(Settings(Config("test", options | {"do_sample": True}), len(scores)), 1)
        chooser._rolls = np.linspace(0, 1 - 2**-24, rolls).tolist()
        tokens = [choose(scores, {}, chooser.at(at))[0].item() for at in range(rolls)]
        counts, odds = (
            np.bincount(tokens, minlength=len(scores)),
            host(tiny_models.next_token_odds, scores, **options),
        )
        assert np.abs(counts - odds * (rolls - 1)).max() <= 1.001 and not counts[odds == 0].any()


async def test_the_context_ends_an_answer_and_refuses_a_prompt(load):
    generate = await load("gpt2", do_sample=False, return_tensors=True, min_new_tokens=99)
    assert await generate("z" * 67) == piped(
        "gpt2", "z" * 67, do_sample=False, return_tensors=True, max_length=70
    )
    with pytest.raises(ValueError, match="prompt has 70 tokens, and the model's context holds 70"):
        await generate("z" * 70)


@pytest.mark.parametrize(
    ("inputs", "options", "error", "message"),
    [
        ("a", {"max_tokens": 3}, TypeError, "no support for max_tokens"),
        ("a", {"num_beams": 4}, NotImplementedError, "num_beams=4"),
        ("a", {"temperature": 0}, ValueError, "temperature must be a number above 0"),
        ("a", {"top_p": 1.5}, ValueError, "top_p must be a number from 0 to 1"),
        ("a", {"max_new_tokens": 2.5}, ValueError, "max_new_tokens must be an integer"),
        ("a b c", {"max_length": 2}, ValueError, "no room within max_length=2"),
        ("a", {"stop_strings": [""]}, ValueError, "stop_strings"),
        ("a", {"eos_token_id": "</s>"}, ValueError, "eos_token_id must hold token ids"),
        ("a", {"num_return_sequences": 2, "do_sample": False}, ValueError, "needs do_sample"),
        (3, {}, TypeError, "a string or a list of messages"),
        (CHAT, {}, ValueError, "no chat template"),
    ],
)
async def test_bad_arguments_are_named(load, inputs, options, error, message):
    with pytest.raises(error, match=message):
        await (await load("gpt2"))(inputs, **options)
