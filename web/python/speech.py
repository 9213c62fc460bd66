"""Write down what is said, with the smallest Whisper."""

from contextlib import aclosing

import numpy as np

from jobs import followed, loading, pipelines

TASK = "automatic-speech-recognition"


def load(name, revision):
    return loading(TASK, name, revision)


def transcribe(samples, rate):
    """Chunks of text with their times, for 30 s of sound at a time."""
    sound = {"raw": np.asarray(samples), "sampling_rate": rate}
    state = {"chunks": []}

    async def write():
        chunks = pipelines[TASK].stream(sound, return_language=True)
        async with aclosing(chunks):
            async for chunk in chunks:
                state["chunks"].append(chunk)

    return followed(write(), state)
