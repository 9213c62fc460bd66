"""Links, anchors and the README's list of pages."""

import re
from urllib.parse import unquote, urlsplit

import pytest
from markdown_pages import PAGES, ROOT, headings, links, tokens


def anchors(page):
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings(page)}


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    for link in links(name):
        url = urlsplit(link)
        if not url.scheme:
            target = ((ROOT / name).parent / unquote(url.path) if url.path else ROOT / name).resolve()
            assert target.exists(), link
            assert not url.fragment or url.fragment in anchors(target), link


@pytest.mark.parametrize("name", PAGES)
def test_files_that_are_named_exist(name):
    spans = [part.content for token in tokens(name) for part in token.children or () if part.tag == "code"]
    paths = [
        span for span in spans if re.fullmatch(r"(pywebgl|tests|docs|examples|benchmarks)/[\w./-]*", span)
    ]
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_readme_leads_to_every_page():
    assert set(PAGES[1:]) <= {urlsplit(link).path for link in links("README.md")}
