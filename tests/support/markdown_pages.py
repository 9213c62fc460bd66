"""The README and the manual, parsed. Pages are named by their path from the repository's root."""

import functools
import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", *sorted(path.relative_to(ROOT).as_posix() for path in ROOT.glob("docs/**/*.md"))]


class Sample(NamedTuple):
    page: str
    line: int  # of the opening fence
    language: str
    text: str
    runner: str | None  # the test file that a comment `<!-- run by PATH -->` names, just above the block

    @property
    def source(self):
        """The text, after enough empty lines for a traceback to give the page's line numbers."""
        return "\n" * self.line + self.text


@functools.cache
def tokens(page):
    from markdown_it import MarkdownIt

    return MarkdownIt().enable("table").parse((ROOT / page).read_text("utf-8"))


def samples(page):
    """Every block of code, in order."""
    found = []
    for before, token in zip(tokens(page), tokens(page)[1:], strict=False):
        if token.type in ("fence", "code_block"):
            named = before.type == "html_block" and re.search(r"<!-- run by (\S+) -->", before.content)
            runner = named[1] if named else None
            found.append(Sample(page, token.map[0] + 1, token.info.strip(), token.content, runner))
    return found


def blocks(page, language):
    """The text of each block in one language."""
    return [sample.text for sample in samples(page) if sample.language == language]


def headings(page):
    pairs = zip(tokens(page), tokens(page)[1:], strict=False)
    titles = [inline.children for opening, inline in pairs if opening.type == "heading_open"]
    return ["".join(part.content for part in title) for title in titles]


def links(page):
    """The targets of links and pictures."""
    parts = [part for token in tokens(page) for part in [token, *(token.children or ())]]
    html = "".join(part.content for part in parts if part.type.startswith("html"))
    targets = [part.attrs[key] for part in parts for key in ("href", "src") if key in part.attrs]
    return targets + re.findall(r'(?:href|src)="([^"]*)"', html)


def tables(page):
    """Each table as a list of rows, with the header first. A cell is Markdown text."""
    found, inside = [], False
    for token in tokens(page):
        if token.tag == "table":
            inside = token.nesting > 0
            found += [[]] * inside
        elif token.type == "tr_open":
            found[-1].append([])
        elif inside and token.type == "inline":
            found[-1][-1].append(token.content)
    return found
