"""Chat with SmolLM2, a language model of 135 million weights."""

import time
from contextlib import aclosing

from jobs import followed, loading, pipelines

TASK = "text-generation"
MOST_TOKENS, MOST_NEW = 2048, 256  # in all, and in one answer


def load(name, revision):
    return loading(TASK, name, revision)


def fit(messages):
    """How many of the oldest messages to leave out; None if too few."""
    chat = pipelines[TASK]
    room = min(MOST_TOKENS, chat.model.context) - MOST_NEW
    fitting = None
    for first in reversed(range(len(messages))):
        if messages[first]["role"] == "user":
            prompt = chat.tokenizer.apply_chat_template(
                messages[first:], add_generation_prompt=True
            )
            if len(prompt) > room:
                break
            fitting = first
    return fitting


def answer(messages):
    state, times = {"text": "", "tokens": 0}, []

    def count(token):
        times.append(time.perf_counter())
        state["tokens"], state["full"] = len(times), len(times) == MOST_NEW
        # From the first token on: before it, the prompt is read.
        state["seconds"] = times[-1] - times[0]

    async def write():
        pieces = pipelines[TASK].stream(
            messages,
            on_token=count,
            max_new_tokens=MOST_NEW,
            do_sample=False,
            repetition_penalty=1.1,
        )
        async with aclosing(pieces):
            async for piece in pieces:
                state["text"] += piece

    return followed(write(), state)
