"""Models of the Hugging Face hub as files of a site, where `pywebgl.models.pipeline` looks first."""

import hashlib
import http.client
import json
import os
import re
import sys
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Sequence
from email.message import Message
from pathlib import Path

from ..downloads.assets import AssetError, cache_dir, download, opener
from ..downloads.atomic import atomic_write
from ..errors import HostError
from .site import MODEL_LIST, Site

_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
_NEEDED = ("config.json", "tokenizer.json")
_OPTIONAL = (
    "generation_config.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "chat_template.jinja",
    "preprocessor_config.json",
    "processor_config.json",
)
_INDEX = "model.safetensors.index.json"


class _Unreachable(AssetError):
    """The hub gave no answer, as opposed to a refusal."""


def model_files(names: Sequence[str]) -> Site:
    """The files that a pipeline reads of each model, and the list of the models."""
    folders = {name: f"models/{name}/" for name in names}
    files = {folder + file: path for name, folder in folders.items() for file, path in _model(name).items()}
    return {**files, MODEL_LIST: json.dumps(folders).encode()}


def _model(name: str) -> dict[str, Path]:
    if not _NAME.fullmatch(name):
        raise HostError(f"model: {name!r} is not a hub name such as 'owner/model'")
    hub = _Repository(name)
    listing = cache_dir() / "hub" / f"{_key(hub.url)}.json"
    try:
        files = hub.files()
    except _Unreachable as error:
        kept = json.loads(listing.read_bytes()) if listing.exists() else {}
        files = {file: cache_dir() / path for file, path in kept.items()}
        if not files or not all(path.exists() for path in files.values()):
            raise
        print(f"pywebgl: using the last download of {name}. {error}", file=sys.stderr)
    with atomic_write(listing) as file:
        file.write(
            json.dumps({k: path.relative_to(cache_dir()).as_posix() for k, path in files.items()}).encode()
        )
    return files


class _Repository:
    def __init__(self, name: str) -> None:
        self.name, self._revision = name, "main"
        self.url = f"{(os.environ.get('HF_ENDPOINT') or 'https://huggingface.co').rstrip('/')}/{name}/resolve"

    def files(self) -> dict[str, Path]:
        files = {name: self._needed(name) for name in _NEEDED}
        files |= {name: path for name in (*_OPTIONAL, _INDEX) if (path := self._get(name))}
        try:
            index = json.loads(files[_INDEX].read_bytes())["weight_map"] if _INDEX in files else {}
            shards = sorted(set(index.values())) or ["model.safetensors"]
            if not all(re.fullmatch(r"\w[\w.-]*", shard) for shard in shards):
                raise ValueError("a shard is not a plain file name")
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise HostError(f"model: {_INDEX} of {self.name} is damaged: {error}") from None
        return files | {shard: self._needed(shard) for shard in shards}

    def _needed(self, name: str) -> Path:
        if path := self._get(name):
            return path
        raise HostError(f"model: {self.name} has no {name} at {self.url}, and a pipeline needs one")

    def _get(self, name: str) -> Path | None:
        if (headers := self._ask(name)) is None:
            return None
        # From the first answer on, every file comes from one commit.
        self._revision = headers.get("X-Repo-Commit", self._revision)
        tag = (headers.get("X-Linked-Etag") or headers.get("ETag") or "").removeprefix("W/").strip('"')
        version = tag or (self._revision if self._revision != "main" else os.urandom(8).hex())
        sha256 = (
            tag if "X-Linked-Etag" in headers and len(tag) == 64 else None
        )  # a large file's tag is its hash
        folder = sha256[:16] if sha256 else _key(f"{self.url} {name} {version}")
        return download(self._request(name, "GET"), cache_dir() / folder / name, sha256)

    def _ask(self, name: str) -> Message | None:
        """The hub's own headers for a file. Those of the host that it redirects to say less."""
        try:
            with opener().open(self._request(name, "HEAD"), timeout=60) as answer:
                return answer.headers
        except urllib.error.HTTPError as error:
            if error.code < 400:
                return error.headers
            if error.code == 404:
                return None
            kind = _Unreachable if error.code == 429 or error.code >= 500 else AssetError
            advice = ". Check the name, and set HF_TOKEN for a private model" * (kind is AssetError)
            raise kind(f"model: {error.url} answered with HTTP status {error.code}{advice}") from None
        except (OSError, http.client.HTTPException) as error:
            raise _Unreachable(f"model: could not reach {self.url}: {error}") from None

    def _request(self, name: str, method: str) -> urllib.request.Request:
        request = urllib.request.Request(
            f"{self.url}/{self._revision}/{urllib.parse.quote(name)}", method=method
        )
        if token := os.environ.get("HF_TOKEN", "").strip():
            request.add_unredirected_header("Authorization", f"Bearer {token}")
        return request


def _key(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
