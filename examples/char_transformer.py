"""Train a character-level transformer on a text, and let it continue a prompt."""

from collections.abc import Callable

import numpy as np
from progress import Progress

import pywebgl as pw
import pywebgl.nn.functional as F
from pywebgl import nn, optim

CONTEXT = 8
_NUMBERS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
COUNTING = " ".join(_NUMBERS * 4)


class Block(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(width), nn.LayerNorm(width)
        self.attention = nn.MultiheadAttention(width, heads, batch_first=True)
        self.mlp = nn.Sequential(
            nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width), nn.Dropout(0.1)
        )

    def forward(self, x: pw.Array) -> pw.Array:
        places = pw.arange(x.shape[1])
        y = self.norm1(x)
        x = x + self.attention(y, y, y, attn_mask=places > places[:, None], need_weights=False)[0]
        return x + self.mlp(self.norm2(x))


class Transformer(nn.Module):
    def __init__(self, letters: int, width: int = 32, heads: int = 2, depth: int = 2) -> None:
        super().__init__()
        self.embedding = nn.Embedding(letters, width)
        self.position = nn.Parameter(pw.random.randn(CONTEXT, width))
        self.blocks = nn.Sequential(*[Block(width, heads) for _ in range(depth)])
        self.head = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, letters))

    def forward(self, codes: pw.Array) -> pw.Array:
        """For (N, CONTEXT) letters, the scores (N, CONTEXT, letters) of the one after each."""
        return self.head(self.blocks(self.embedding(codes) + self.position))


async def write(model: Transformer, alphabet: list[str], prompt: str, count: int) -> str:
    """`prompt`, and the likeliest next letter `count` times."""
    codes = [alphabet.index(letter) for letter in prompt]
    scores_of = pw.compile(model.eval())
    for _ in range(count):
        recent = codes[-CONTEXT:]
        padded = np.pad(recent, (0, CONTEXT - len(recent)))  # one shape, so one trace
        scores = await scores_of(padded[None]).numpy_async()
        codes.append(int(scores[0, len(recent) - 1].argmax()))
    return "".join(alphabet[code] for code in codes)


async def main(
    text: str = COUNTING, prompt: str = "three ", steps: int = 150, show: Callable[[Progress], object] = print
) -> tuple[Transformer, str]:
    """The trained model, and how it goes on from `prompt`."""
    if len(text) <= CONTEXT or not prompt or not set(prompt) <= set(text):
        raise ValueError(f"the text needs over {CONTEXT} letters, and the prompt one or more of them")
    pw.random.seed(0)
    alphabet, codes = np.unique(list(text), return_inverse=True)
    model, random, progress = Transformer(len(alphabet)), np.random.default_rng(0), Progress(steps, show)
    opt = optim.AdamW(model.parameters(), lr=0.01)
    schedule = optim.lr_scheduler.CosineAnnealingLR(opt, T_max=steps)

    def loss_of(model: Transformer, passages: pw.Array) -> pw.Array:
        scores = model(passages[:, :-1])
        return F.cross_entropy(scores.reshape(-1, len(alphabet)), passages[:, 1:].reshape(-1))

    @pw.compile
    def step(passages: pw.Array) -> pw.Array:
        loss, grads = pw.value_and_grad(loss_of)(model, passages)
        optim.clip_grad_norm_(grads, 1.0)
        opt.step(grads)
        return loss

    for _ in range(steps):
        starts = random.integers(len(codes) - CONTEXT, size=(16, 1))
        await progress.add(step(codes[starts + np.arange(CONTEXT + 1)]))
        schedule.step()
    return model, await write(model, alphabet.tolist(), prompt, 40)
