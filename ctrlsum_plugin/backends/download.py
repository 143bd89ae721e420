"""Download a backbone into Hugging Face's cache.

The Hub's own client throws away a download that fails, which is too dear for a file of gigabytes.
"""

import json
import logging
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import Any

from ctrlsum_plugin.core.errors import InputError, one_line
from ctrlsum_plugin.storage.checksums import sha256

_WEIGHTS, _SHARDS = "model.safetensors", "model.safetensors.index.json"
_OPTIONAL = ("generation_config.json", "tokenizer_config.json")
_REQUIRED = ("config.json", "tokenizer.json")
_SHA256_LENGTH = 64


def weight_files(folder: Path) -> list[str]:
    """The names of a model's safetensors files, which may be shards."""
    if (folder / _WEIGHTS).exists() or not (folder / _SHARDS).exists():
        return [_WEIGHTS]
    shards = json.loads((folder / _SHARDS).read_bytes())["weight_map"].values()
    return sorted({Path(shard).name for shard in shards})


def is_whole(folder: Path, weights: bool) -> bool:
    needed = [*_REQUIRED, *(weight_files(folder) if weights else ())]
    return all((folder / name).is_file() for name in needed)


def download(name: str, commit: str | None, weights: bool, cached: Path) -> Path:
    """Fill and give a snapshot in `cached`, the model's folder. No `commit` means the newest."""
    from filelock import FileLock

    with _failure_named(name):
        found = _metadata(name, commit, _REQUIRED[0]).commit_hash
        folder = cached / "snapshots" / Path(found).name
        folder.mkdir(parents=True, exist_ok=True)
        if not commit:
            (cached / "refs").mkdir(exist_ok=True)
            (cached / "refs/main").write_text(found)
        with FileLock(cached / "blobs/ctrlsum.lock"):
            # What is required comes last, so that a folder which has that has all.
            small = [*_OPTIONAL, _SHARDS, *_REQUIRED]
            for file, facts in _lacking(name, folder, small).items():
                _download_file(name, folder / file, facts, None)
            if large := _lacking(name, folder, weight_files(folder) if weights else []):
                _download_weights(name, folder, large)
    return folder


def _metadata(name: str, commit: str | None, file: str) -> Any:
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    return get_hf_file_metadata(hf_hub_url(name, file, revision=commit))


def _lacking(name: str, folder: Path, files: list[str]) -> dict[str, Any]:
    """The Hub's facts about each of these files that is yet to be downloaded."""
    from huggingface_hub.errors import HfHubHTTPError

    lacking = {}
    for file in files:
        try:
            if not (folder / file).is_file():
                lacking[file] = _metadata(name, folder.name, file)
        except HfHubHTTPError as error:
            # By its status, since a mirror may not send the Hub's own code for a missing file.
            if error.response.status_code != HTTPStatus.NOT_FOUND:
                raise
            if file not in (*_OPTIONAL, _SHARDS):
                raise InputError(
                    f"'{name}' has no {file}; load it with transformers, `save_pretrained` the "
                    "model and its tokenizer, and name that folder"
                ) from None
    return lacking


def _download_weights(name: str, folder: Path, files: Mapping[str, Any]) -> None:
    from tqdm import tqdm

    total = sum(facts.size for facts in files.values())
    title = f"ctrlsum: downloading {name} ({tqdm.format_sizeof(total, 'B')}), once"
    # A log gets a few lines of progress, not thousands.
    interval = 0.1 if sys.stderr and sys.stderr.isatty() else 10
    with tqdm(desc=title, total=total, unit="B", unit_scale=True, mininterval=interval) as bar:
        for file, facts in files.items():
            _download_file(name, folder / file, facts, bar)


def _download_file(name: str, path: Path, facts: Any, bar: Any) -> None:
    from huggingface_hub import hf_hub_url
    from huggingface_hub.file_download import http_get
    from huggingface_hub.utils import build_hf_headers
    from tqdm import tqdm

    partial = path.parents[2] / "blobs" / f"{path.parent.name}.{path.name}.incomplete"
    if partial.exists() and partial.stat().st_size > facts.size:
        partial.unlink()
    bar = tqdm(disable=True) if bar is None else bar
    with partial.open("ab") as file:
        bar.update(file.tell())
        http_get(
            hf_hub_url(name, path.name, revision=path.parent.name),
            file,
            resume_size=file.tell(),
            headers=build_hf_headers(),
            expected_size=facts.size,
            _tqdm_bar=bar,
            _nb_retries=1,
        )
    # The Hub tags a large file with its SHA-256.
    if len(facts.etag or "") == _SHA256_LENGTH and sha256(partial) != facts.etag:
        partial.unlink()
        raise OSError(f"{path.name} arrived damaged")
    partial.replace(path)


@contextmanager
def _failure_named(name: str) -> Iterator[None]:
    from huggingface_hub.errors import HFValidationError, RepositoryNotFoundError

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        yield
    except InputError:
        raise
    except (HFValidationError, RepositoryNotFoundError) as error:
        raise InputError(
            f"'{name}' is neither a folder nor a model that the Hub lets you read; check the name"
        ) from error
    # The Hub's versions raise the errors of different HTTP libraries.
    except Exception as error:
        cause = re.split(r"\. | For more", one_line(error))[0] or type(error).__name__
        raise InputError(
            f"cannot download '{name}' ({cause}); check the network and the disk, and run this "
            "again: it goes on where it stopped"
        ) from error
