"""Finding, downloading and keeping a model's files, and refusing those that do not fit."""

import asyncio
import json
import re

import local_hub
import numpy as np
import pytest
import tiny_models
from local_hub import misbehave, publish, requests
from model_fixtures import IN_PAGE, serve  # noqa: F401

import pywebgl as pw
from pywebgl.models import _weights, clear_cache, pipeline
from pywebgl.models._files import libraries

# ruff: noqa: F811
WEIGHTS, NAME = "model.safetensors", "owner/model"


def everywhere(test):
    return pytest.mark.backends(pytest.mark.one_driver(pytest.mark.no_draws(test)))


def in_a_page(test):
    return pytest.mark.browser(pytest.mark.one_driver(pytest.mark.no_draws(test)))


@pytest.fixture
def hub(serve, monkeypatch, tmp_path):
    """The address of the stand-in hub, which hub names now lead to."""
    monkeypatch.setenv("HF_ENDPOINT", url := serve("bert"))
    monkeypatch.delenv("HF_TOKEN", raising=False)
    if not IN_PAGE:
        monkeypatch.setenv("PYWEBGL_CACHE", str(tmp_path / "cache"))
    return url


async def downloads(model=NAME, **options):
    """Load a model, and give the files that had to be downloaded."""
    reports = {}
    await pipeline(
        "feature-extraction", model, progress=lambda name, *sizes: reports.update({name: sizes}), **options
    )
    assert all(received == total > 0 for received, total in reports.values())
    return set(reports)


@in_a_page
async def test_a_hub_name_leads_to_the_copy_on_the_site(hub, serve, host, monkeypatch):
    from pywebgl import _browser
    from pywebgl.models._files import sources

    await downloads()  # and with it the libraries, from the real site
    site = serve("bert")
    host(publish, site, "bert", {"models.json": json.dumps({NAME: f"models/{NAME}/"}).encode()})
    monkeypatch.setattr(_browser, "runtime_url", lambda: f"{site}/pyodide/")
    await downloads()
    assert host(requests, site) == []  # a CDN that has Pyodide is not the page's site

    monkeypatch.setattr(sources, "_page_origin", lambda: site)
    asked = len(host(requests, hub))
    assert WEIGHTS in await downloads(token="secret")
    assert any(path.endswith(f"/models/{NAME}/{WEIGHTS}") for path, _ in host(requests, site))
    assert not any(token for _, token in host(requests, site))
    host(misbehave, site, {"*": "offline"})
    assert await downloads() == await downloads(local_files_only=True) == set()
    assert len(host(requests, hub)) == asked
    assert WEIGHTS in await downloads(revision="other")

    host(publish, site, None)
    host(misbehave, site, {"*": "front page"})
    assert await downloads() == set() and host(requests, hub)[-1][0].count(f"{NAME}/resolve/main/")


@everywhere
async def test_a_second_visit_downloads_only_changes_and_works_offline(hub, host):
    everything = {"config.json", "tokenizer.json", "tokenizer_config.json", WEIGHTS}
    assert await downloads() == everything
    assert host(requests, hub)[0][0].endswith("/owner/model/resolve/main/config.json")
    assert await downloads() == set()
    host(publish, hub, "bert", {"tokenizer_config.json": b"{}"})
    assert await downloads() == {"tokenizer_config.json"}
    for fault in ("offline", 503):
        host(misbehave, hub, {"*": fault})
        assert await downloads() == set()
    await clear_cache()
    with pytest.raises(OSError, match="^pipeline: .*503"):
        await downloads()


@everywhere
async def test_an_update_that_breaks_off_leaves_the_old_model_whole(hub, host):
    await downloads()
    host(publish, hub, "bert", {"tokenizer_config.json": b'{"model_max_length": 7}', WEIGHTS: bytes(999)})
    host(misbehave, hub, {WEIGHTS: "cut"})
    with pytest.raises(OSError, match="cut short"):
        await downloads()
    host(misbehave, hub, {"*": "offline"})
    assert (await pipeline("feature-extraction", NAME)).tokenizer.model_max_length > 7


@everywhere
@pytest.mark.parametrize(
    ("fault", "error", "message"),
    [
        ("cut", OSError, r"model.safetensors' was cut short after \d+ bytes"),
        ("cut unannounced", ValueError, "model.safetensors of .* the file is cut short"),
        ("stall", OSError, "model.safetensors' stalled: nothing came for 0.5 s"),
        ("offline", OSError, "could not fetch .*model.safetensors"),
        (401, OSError, "401: it needs a valid token"),
        (404, FileNotFoundError, "has no model.safetensors: .*404"),
    ],
)
async def test_a_failed_download_names_its_cause_and_leaves_nothing(
    hub, host, monkeypatch, fault, error, message
):
    host(misbehave, hub, {WEIGHTS: fault})
    with monkeypatch.context() as patch, pytest.raises(error, match=f"^pipeline: .*{message}"):
        if fault == "stall":
            patch.setenv("HF_HUB_DOWNLOAD_TIMEOUT", "0.5")
        await downloads()
    host(misbehave, hub, {})
    assert WEIGHTS in await downloads()


@everywhere
async def test_a_cancelled_download_leaves_nothing(hub, host):
    host(misbehave, hub, {WEIGHTS: "stall"})
    task = asyncio.ensure_future(
        pipeline("feature-extraction", NAME, progress=lambda name, *_: name == WEIGHTS and task.cancel())
    )
    with pytest.raises(asyncio.CancelledError):
        await task
    host(misbehave, hub, {})
    assert await downloads() == {WEIGHTS}


@everywhere
async def test_a_token_goes_to_the_hub_alone(hub, host, serve, monkeypatch):
    other = serve("bert")
    monkeypatch.setenv("HF_TOKEN", "made-up")
    host(misbehave, hub, {WEIGHTS: other, "config.json": "moved"})
    await downloads()
    await downloads(f"{other}/folder")
    with pytest.raises(ValueError, match="only ever sent to the hub"):
        await downloads(f"{other}/folder", token="made-up")
    assert {token for _, token in host(requests, hub)} == {"Bearer made-up"}
    assert {token for _, token in host(requests, other)} == {None}


async def test_a_plain_host(hub, tmp_path):
    """It names no versions, and answers for missing files with a page."""
    url = f"{hub}/my%20model?key=1"
    misbehave(hub, {"*": "no version"})
    assert await downloads(url) == await downloads(url) != set()
    assert requests(hub)[0][0].endswith("/my%20model/config.json?key=1")
    assert len(list(tmp_path.glob("cache/models/*/*"))) == 5  # one version of each file, and their listing
    publish(hub, "gpt2")
    misbehave(hub, {"*": "front page"})
    with pytest.raises(ValueError, match="no chat template"):
        await (await pipeline("text-generation", url))([{"role": "user", "content": ""}])


async def test_a_commit_or_local_files_only_asks_no_server(hub):
    with pytest.raises(FileNotFoundError, match="has not been downloaded"):
        await downloads(local_files_only=True)
    await downloads(), await downloads(revision="a" * 40)
    requests(hub).clear()
    await downloads(local_files_only=True), await downloads(revision="a" * 40)
    assert not requests(hub)


async def test_a_disk_that_cannot_be_written(hub, tmp_path):
    (tmp_path / "cache").write_text("")
    with pytest.raises(OSError, match="could not keep a download in .*cache"):
        await downloads()


@in_a_page
@pytest.mark.main_thread
@pytest.mark.slow
async def test_a_full_or_absent_store(hub):
    from pyodide.code import run_js

    run_js("globalThis.kept = [Cache.prototype.put, caches]")
    try:
        run_js(
            "Cache.prototype.put = async () => { throw new DOMException('no room', 'QuotaExceededError'); }"
        )
        with pytest.warns(RuntimeWarning, match="Cache Storage is full"):
            assert WEIGHTS in await downloads()
        run_js("Object.defineProperty(globalThis, 'caches', { value: undefined, configurable: true })")
        assert await downloads() == await downloads() != set()
    finally:
        run_js(
            "Cache.prototype.put = kept[0]; Object.defineProperty(globalThis, 'caches', { value: kept[1] })"
        )


def pinned_library(name):
    from pywebgl._tools.sites.site import read, runtime_files

    return read(runtime_files()[f"libraries/{name}"])


@in_a_page
async def test_libraries_come_from_the_cdn_if_the_site_lacks_them(serve, host, monkeypatch):
    site, cdn, jinja = serve(), serve(), libraries.JINJA
    monkeypatch.setattr(libraries, "CDN", f"{cdn}/")
    monkeypatch.setattr(pw._browser, "runtime_url", lambda: f"{site}/pyodide/")
    await clear_cache()
    source = host(pinned_library, f"jinja-{jinja.version}.js")
    host(publish, cdn, None, {"index.js": source + b" "})
    with pytest.raises(OSError, match="404.*index.js' is not the pinned file"):
        await libraries.load(jinja)
    host(publish, cdn, None, {"index.js": source})
    await libraries.load(jinja)
    host(local_hub.stop_all)
    libraries._modules.clear()
    assert (await libraries.load(jinja)).Template.new("{{ 1 + 2 }}").render() == "3"


@pytest.mark.parametrize(
    ("name", "config", "message"),
    [
        ("gpt2", {"model_type": "mamba"}, "model_type='mamba' is not supported"),
        ("bert", {}, "model_type='bert' is not supported"),
        ("gpt2", {"quantization_config": {"bits": 4}}, "no support for quantization_config"),
        ("gpt2", {"activation_function": "mish"}, "activation_function='mish'"),
        ("gpt2", {"add_cross_attention": True}, "add_cross_attention=True"),
        ("gpt2", {"n_layer": 1}, r"they also hold h\.1\."),
        ("gpt2", {"n_layer": 3}, r"they lack h\.2\."),
        ("gpt2", {"n_inner": 8}, r"c_fc.weight .* has the shape \(32, 128\); config.json says \(32, 8\)"),
        ("gpt2", {"n_head": 5}, "32 cannot be divided among 5 heads"),
        ("gpt2", {"n_head": None}, "n_head is missing"),
        ("llama", {"rope_scaling": {"rope_type": "longrope"}}, "rope_type='longrope'"),
        ("llama", {"rope_scaling": {"short_factor": [1]}}, "no support for short_factor"),
        ("llama", {"partial_rotary_factor": 0.5}, "partial_rotary_factor=0.5"),
        ("llama", {"sliding_window": 4}, "no support for sliding_window"),
    ],
)
async def test_what_is_not_understood_is_refused_by_name(tmp_path, name, config, message):
    with pytest.raises((NotImplementedError, ValueError), match=f"^pipeline: .*{message}"):
        await pipeline("text-generation", tiny_models.copied(name, tmp_path, **config))


async def test_bad_arguments_and_folders(tmp_path):
    folder = tiny_models.copied("llama", tmp_path, novelty=1)
    for task, model, options, message in [
        ("translation", folder, {}, "task='translation'"),
        ("text-generation", folder, {"dtype": "q2"}, "dtype='q2'"),
        ("text-generation", folder, {"revision": "main"}, "not a hub name"),
        ("text-generation", folder, {"config": {"novelty": None}, "device_map": "auto"}, "device_map"),
        ("text-generation", "./no/such/folder", {}, "neither a folder"),
    ]:
        with pytest.raises(Exception, match=f"^pipeline: .*{message}"):
            await pipeline(task, model, **options)
    for name, content, message in [
        ("model.safetensors.index.json", json.dumps({"weight_map": {"a": "../x"}}), "not a file beside it"),
        (WEIGHTS, "version https://git-lfs.github.com/spec/v1", "not a safetensors file.*git-lfs"),
        ("tokenizer.json", "{", "tokenizer.json of .* is damaged"),
    ]:
        (folder / name).write_text(content)
        with pytest.raises(ValueError, match=message):
            await pipeline("text-generation", folder, config={"novelty": None})


async def test_weights_are_read_in_slices(monkeypatch):
    from pywebgl.models._files.stores import DiskFile

    folder, sizes, read = tiny_models.folder("llama"), [], DiskFile.read
    assert len([path for path in folder.iterdir() if re.match(r"model-\d+", path.name)]) > 1

    def noted(file, start, end):
        sizes.append(end - start if start else 0)
        return read(file, start, end)

    monkeypatch.setattr(_weights, "_SLICE", 200)
    monkeypatch.setattr(DiskFile, "read", noted)
    model = (await pipeline("text-generation", folder)).model
    assert max(sizes) <= 400 and model.embedding.weight.format == "bfloat16"
    found = model.logits(model(pw.asarray([[1, 280]]), model.new_cache())).numpy()
    np.testing.assert_allclose(found, tiny_models.logits("llama", [1, 280]), atol=1e-4)
