"""Requests to the Hugging Face Hub. Each failure is reported in one line."""

import logging
import re
import time
from collections.abc import Callable, Iterator
from http import HTTPStatus
from pathlib import Path
from typing import TypeVar

from ctrlsum_plugin.core.errors import InputError, one_line
from ctrlsum_plugin.storage.checksums import sha256

Result = TypeVar("Result")

_RETRY_SECONDS = (1, 2, 4, 8)
_SHA256 = re.compile("[0-9a-f]{64}")


def download_file(name: str, file: str, revision: str | None) -> Path | None:
    """Download one of a model's files into Hugging Face's cache. Return None if it has none."""
    from huggingface_hub import hf_hub_download

    try:
        path = Path(request(name, lambda: hf_hub_download(name, file, revision=revision)))
    except InputError:
        raise
    # Different versions of the client raise the errors of different HTTP libraries.
    except Exception as error:
        # The status is tested, since a mirror may not send the Hub's code for a missing file.
        if _status(error) == HTTPStatus.NOT_FOUND:
            return None
        raise _download_failed(name, list(_causes(error))[-1]) from error
    # The cache names a large file by its SHA-256, which the client does not check.
    digest = path.readlink().name if path.is_symlink() else ""
    if _SHA256.fullmatch(digest) and sha256(path) != digest:
        path.resolve().unlink()
        path.unlink()
        raise _download_failed(name, OSError(f"{file} arrived damaged"))
    return path


def request(name: str, call: Callable[[], Result]) -> Result:
    """Run `call`, which downloads from the model `name`. Retry it, or explain a refusal."""
    from huggingface_hub.errors import GatedRepoError, HFValidationError, RepositoryNotFoundError

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    waits = list(_RETRY_SECONDS)
    while True:
        try:
            return call()
        except Exception as error:
            causes = list(_causes(error))
            if any(isinstance(cause, GatedRepoError) for cause in causes):
                raise InputError(
                    f"'{name}' is a gated model; accept its terms on its page at the Hub, then "
                    "run `hf auth login` or set HF_TOKEN"
                ) from error
            if any(isinstance(c, HFValidationError | RepositoryNotFoundError) for c in causes):
                raise unknown_model(name) from error
            # The client retries other failures itself, but not a 5xx reply to a file's download.
            if not waits or _status(error, "GET") < HTTPStatus.INTERNAL_SERVER_ERROR:
                raise
        time.sleep(waits.pop(0))


def unknown_model(name: str) -> InputError:
    return InputError(
        f"'{name}' is neither a folder nor a model that the Hub lets you read; check the name"
    )


def _download_failed(name: str, error: BaseException) -> InputError:
    cause = re.split(r"\. | For more| for url", one_line(error))[0] or type(error).__name__
    return InputError(
        f"cannot download '{name}' ({cause}); check the network and the disk, and run this again"
    )


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    """The chain of causes. The client and transformers each wrap the original error."""
    while error is not None:
        yield error
        error = error.__cause__


def _status(error: BaseException, method: str = "") -> int:
    """The HTTP status behind an error, or 0. With `method`, only such a request counts."""
    for cause in _causes(error):
        response = getattr(cause, "response", None)
        if response is not None and method in ("", response.request.method):
            return int(response.status_code)
    return 0
