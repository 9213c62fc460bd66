"""What the tests of `pywebgl.models` share."""

import sys

import local_hub
import pytest
import tiny_models

from pywebgl.models import pipeline

IN_PAGE = sys.platform == "emscripten"
GREEDY = {"do_sample": False, "max_new_tokens": 12}


@pytest.fixture
def serve(host):
    """`serve(model)` is the address of a stand-in hub."""
    yield lambda model=None: host(local_hub.start, model)
    host(local_hub.stop_all)


@pytest.fixture
def load(serve):
    """`await load(model)` is a pipeline for a tiny model: from a folder, or in a page from a URL."""

    def load(model, **options):
        tasks = {"bert": "feature-extraction", "whisper": "automatic-speech-recognition"}
        place = serve(model) if IN_PAGE else tiny_models.folder(model)
        return pipeline(tasks.get(model, "text-generation"), place, **options)

    return load
