"""The demo's chat and transcription, against `transformers`. Tiny models stand in, but for `models` tests."""

import contextlib
import io
import re
import wave

import local_hub
import numpy as np
import published_models
import pytest
import tiny_models
from demo_visitor import DESK, MARKUP, PATIENCE, PHONE, visiting
from playwright.sync_api import expect
from published_models import SMOLLM2, WHISPER

from pywebgl._tools.browser.chromium import launch
from pywebgl._tools.sites.site import DEMO

pytestmark = pytest.mark.one_driver
CHOOSING = {"do_sample": False, "repetition_penalty": 1.1}
LOAD_CHAT, LOAD_SPEECH = "Load SmolLM2 (271 MB)", "Load Whisper (154 MB)"
WATCH_MICROPHONE = """{
    const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
    navigator.mediaDevices.getUserMedia = async (wish) => (window.microphone = await open(wish));
}"""


def wav(samples, rate=16_000):
    """Samples of 16 bits, with a column for each channel."""
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((samples.size // len(samples) if len(samples) else 1, 2, rate, 0, "NONE", ""))
        file.writeframes(np.round(samples * 32768).astype("<i2").tobytes())
    return buffer.getvalue()


def warble(seconds):
    times = np.arange(int(seconds * 16_000)) / 16_000
    noise = np.random.default_rng(0).normal(0, 0.05, len(times))
    return np.float32(np.round((0.3 * np.sin(3000 * times + 40 * np.sin(9 * times)) + noise) * 32768) / 32768)


@contextlib.contextmanager
def with_microphone(playwright, driver, folder, samples):
    (heard := folder / "microphone.wav").write_bytes(wav(samples))
    flags = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-audio-capture={heard}"]
    with launch(playwright, driver, flags=flags) as browser, visiting(browser) as visitor:
        visitor.page.context.route(re.compile(r"https?://(?!127\.0\.0\.1)"), lambda route: route.abort())
        visitor.page.add_init_script(WATCH_MICROPHONE)
        yield visitor
    local_hub.stop_all()


@pytest.fixture(scope="module")
def visitor_on(playwright, tmp_path_factory):
    """The chat's model is on a stand-in for the hub, and Whisper is on the site."""
    visitors = {}

    def arrive(driver):
        if driver not in visitors:
            folder = tmp_path_factory.mktemp("sound")
            visitor = visitors[driver] = stack.enter_context(
                with_microphone(playwright, driver, folder, warble(2))
            )
            visitor.bundles({WHISPER: tiny_models.folder("whisper")})
            visitor.hub = local_hub.start("llama")
            visitor.page.goto(visitor.url + "#playground")
            use_the_hub(visitor)
        return visitors[driver]

    with contextlib.ExitStack() as stack:
        yield arrive


def use_the_hub(visitor, patience=60):
    settings = {"HF_ENDPOINT": visitor.hub, "HF_HUB_DOWNLOAD_TIMEOUT": str(patience)}
    visitor.runs(f"import os\nos.environ.update({settings})")


@pytest.fixture
def visitor(visitor_on, browser, driver):
    visitor = visitor_on(driver)
    yield visitor
    visitor.page.set_viewport_size(PHONE)
    fits = visitor.fits()
    visitor.page.set_viewport_size(DESK)
    assert fits and visitor.errors == [] and "hacked" not in visitor.page.title()
    assert [url for url in visitor.requests if not url.startswith((visitor.url, visitor.hub, "blob:"))] == []


def says(visitor, text):
    visitor.open("chat").get_by_label("Your message").fill(text)
    visitor.page.keyboard.press("Enter")


def conversation(visitor):
    return visitor.part.locator(".messages p").all_text_contents()


def figure(visitor, name):
    return float(visitor.part.locator(f"dd.{name}").inner_text())


def loads(visitor, part, button):
    if visitor.open(part).get_by_role("button", name=button).is_visible():
        visitor.press(button)
        visitor.waits()


@pytest.mark.slow
def test_a_download_that_is_cut_stalls_or_is_interrupted(visitor):
    use_the_hub(visitor, patience=4)
    visitor.open("chat")
    local_hub.misbehave(visitor.hub, {"model.safetensors.index.json": "cut"})
    visitor.press(LOAD_CHAT)
    visitor.is_told(re.compile("A download failed.*index.json.* cut short", re.DOTALL))
    local_hub.misbehave(visitor.hub, {"model.safetensors.index.json": "stall"})
    visitor.press("Try again")
    visitor.sees(".status", "Downloading SmolLM2: 0 of 271 MB")
    visitor.is_told("stalled: nothing came for 4 s")
    visitor.press("Try again")
    visitor.sees(".status", "Downloading SmolLM2")
    visitor.press("Interrupt")
    visitor.sees(".status", "Stopped")
    expect(visitor.part.get_by_role("button", name=LOAD_CHAT)).to_be_visible()
    local_hub.misbehave(visitor.hub, {})
    use_the_hub(visitor)


def test_a_chat_waits_for_a_click_streams_and_can_be_interrupted(visitor):
    before = len(local_hub.requests(visitor.hub))
    says(visitor, "Why is the sea wet?")
    visitor.sees(".status", "Load SmolLM2 first")
    part = visitor.part
    expect(part.locator(".origin")).to_have_text("huggingface.co")
    assert len(local_hub.requests(visitor.hub)) == before
    loads(visitor, "chat", LOAD_CHAT)
    asked = len(local_hub.requests(visitor.hub))
    assert (
        f"/{SMOLLM2}/resolve/{published_models._COMMITS[SMOLLM2]}/" in local_hub.requests(visitor.hub)[0][0]
    )

    visitor.runs("import chat\nchat.MOST_NEW = 12")
    chat = []
    for question in ("Why is the sea wet?", "café?"):
        says(visitor, question)
        visitor.waits()
        chat.append({"role": "user", "content": question})
        chat = tiny_models.piped("llama", chat, max_new_tokens=12, **CHOOSING)[0]["generated_text"]
        assert conversation(visitor) == [message["content"] for message in chat]
    assert figure(visitor, "tokens") == 12 and figure(visitor, "speed") > 0

    says(visitor, "wet " * 400)
    visitor.is_told("too long for the model")
    expect(part.get_by_label("Your message")).to_have_value("wet " * 400)

    visitor.runs(f"""import chat, time
def slow_markup(ids, skip):
    time.sleep(0.05)
    return {MARKUP!r} * len(ids)
chat.MOST_NEW = 280
chat.pipelines[chat.TASK].tokenizer.decode = slow_markup""")
    says(visitor, "Why?")
    visitor.sees(".messages li:last-child", MARKUP * 2)
    visitor.press("Interrupt")
    visitor.sees(".status", "Stopped")
    visitor.waits()
    assert conversation(visitor)[-1].startswith(MARKUP * 2) and figure(visitor, "tokens") < 280
    visitor.sees(".messages li:last-child", re.compile(r"Stopped. The model no longer sees the first \d"))

    visitor.runs("import chat\ndel chat.pipelines[chat.TASK].tokenizer.decode\nchat.MOST_NEW = 12")
    visitor.open("chat")
    stopped = conversation(visitor)
    for button, messages in (("New chat", []), ("Bring it back", stopped), ("New chat", [])):
        visitor.press(button)
        assert conversation(visitor) == messages
    says(visitor, chat[0]["content"])
    visitor.waits()
    assert conversation(visitor)[1] == chat[1]["content"] and len(local_hub.requests(visitor.hub)) == asked


def chooses(visitor, name, content):
    with visitor.page.expect_file_chooser() as chooser:
        visitor.press("Choose a file")
    chooser.value.set_files({"name": name, "mimeType": "audio/wav", "buffer": content})


def transcript(visitor, name):
    visitor.sees(".heard", name)
    visitor.waits()
    return visitor.part.locator(".transcript p").all_text_contents()


def records(visitor, seconds):
    visitor.page.context.grant_permissions(["microphone"])
    visitor.press("Record")
    visitor.sees(".elapsed", re.compile(rf"0:(0[{seconds}-9]|[1-5])"))
    assert visitor.page.evaluate("microphone.active")


@pytest.mark.slow
def test_transcribing_files(visitor):
    part, samples = visitor.open("speech"), warble(2.3)
    expect(part.locator(".origin")).to_have_text("this site")
    chooses(visitor, f"{MARKUP}.wav", wav(np.c_[samples, samples]))
    visitor.sees(".status", "Load Whisper first")
    assert not any(WHISPER in url for url in visitor.requests)
    visitor.press(LOAD_SPEECH)
    text, starts = tiny_models.transcribed(samples, return_timestamps=True)
    lines = transcript(visitor, MARKUP)
    assert len(lines) == len(starts) > 1
    visitor.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    visitor.press("Copy the text")
    visitor.sees(".copied", "Copied")
    assert visitor.page.evaluate("navigator.clipboard.readText()") == text.strip()

    for content, told in (
        (b"", "is empty"),
        (b"Dear diary", "has no sound that this browser can read"),
        (wav(np.zeros(0)), "has no sound"),
        (wav(np.zeros(8000)), "is silent"),
        (wav(np.full(3000 * 3700, 0.1), 3000), "lasts 61:40. The limit is 10 minutes"),
    ):
        chooses(visitor, "bad.wav", content)
        visitor.is_told(f"“bad.wav” {told}")
        assert part.locator(".transcript p").all_text_contents() == lines

    chooses(visitor, "long.wav", wav(warble(300)))
    visitor.sees(".status", "of 5:00")
    visitor.press("Interrupt")
    visitor.sees(".status", "Stopped")
    assert transcript(visitor, re.compile(r"long.wav”, up to \d:\d\d of 5:00"))
    expect(part.get_by_role("button", name="Transcribe")).to_be_visible()


@pytest.mark.slow
def test_the_microphone_is_released(visitor):
    visitor.open("speech")
    visitor.page.context.clear_permissions()
    visitor.page.context.grant_permissions([])
    visitor.press("Record")
    visitor.is_told("The microphone was refused")
    records(visitor, 1)
    visitor.press("Record")
    visitor.page.wait_for_function("!microphone.active")
    loads(visitor, "speech", LOAD_SPEECH)
    visitor.sees(".status", "Transcribed")
    assert transcript(visitor, "The recording")
    records(visitor, 1)
    visitor.open("chat")
    visitor.page.wait_for_function("!microphone.active")


@pytest.mark.slow
def test_a_reload_keeps_the_words_and_the_model(visitor):
    loads(visitor, "chat", LOAD_CHAT)
    says(visitor, "Once upon a time")
    visitor.waits()
    visitor.part.get_by_label("Your message").fill("half a\nthou")
    messages, asked = conversation(visitor), len(local_hub.requests(visitor.hub))
    lines = visitor.page.locator(".transcript p").all_text_contents()
    visitor.page.reload()
    expect(visitor.part.locator(".messages li")).to_have_count(len(messages), timeout=PATIENCE)
    assert conversation(visitor) == messages
    assert visitor.page.locator(".transcript p").all_text_contents() == lines
    expect(visitor.part.get_by_label("Your message")).to_have_value("half a\nthou")
    use_the_hub(visitor)
    loads(visitor, "chat", LOAD_CHAT)
    visitor.sees(".status", "Ready")
    assert len(local_hub.requests(visitor.hub)) == asked


@pytest.mark.models
@pytest.mark.parametrize(("part", "name"), [("chat", SMOLLM2), ("speech", WHISPER)])
def test_the_stated_size_is_the_download(part, name):
    folder, script = published_models.folder(name), (DEMO / f"js/parts/{part}.js").read_text("utf-8")
    size = sum(
        path.stat().st_size for path in folder.iterdir() if path.name not in ("vocab.json", "merges.txt")
    )
    assert f'commit: "{folder.name}"' in script and f"size: {round(size / 1e6)}e6" in script
    assert f"({round(size / 1e6)} MB)" in (LOAD_CHAT if part == "chat" else LOAD_SPEECH)


@pytest.mark.models
def test_smollm2(playwright, browser, driver, tmp_path):
    chat = [{"role": "user", "content": "What is the capital of France? Answer in one sentence."}]
    (expected,) = published_models.piped(SMOLLM2, chat, max_new_tokens=256, **CHOOSING)
    with with_microphone(playwright, driver, tmp_path, warble(1)) as visitor:
        visitor.bundles({SMOLLM2: published_models.folder(SMOLLM2)})
        visitor.page.goto(visitor.url + "#chat")
        loads(visitor, "chat", LOAD_CHAT)
        says(visitor, chat[0]["content"])
        visitor.waits()
        assert conversation(visitor) == [message["content"] for message in expected["generated_text"]]
        assert "Paris" in conversation(visitor)[1]


@pytest.mark.models
def test_whisper(playwright, browser, driver, tmp_path):
    samples = published_models.speech(1)
    expected = published_models.transcribed(WHISPER, (1,), return_timestamps=True)
    with with_microphone(playwright, driver, tmp_path, samples) as visitor:
        visitor.bundles({WHISPER: published_models.folder(WHISPER)})
        visitor.page.goto(visitor.url + "#speech")
        loads(visitor, "speech", LOAD_SPEECH)
        faster = np.fft.irfft(np.fft.rfft(samples), len(samples) * 3) * 3
        chooses(visitor, "austen.wav", wav(faster, 48_000))
        assert transcript(visitor, "austen.wav") == [chunk["text"].strip() for chunk in expected["chunks"]]
        records(visitor, 5)
        visitor.press("Record")
        assert "young man" in " ".join(transcript(visitor, "The recording"))
