"""Converted models, kept in the user's cache."""

import hashlib
import json
import os
import shutil
import sys
from importlib import import_module
from pathlib import Path

from platformdirs import user_cache_path

from ctrlsum_plugin.backends.int8.encoder import Unsupported
from ctrlsum_plugin.backends.pretrained import local_folder
from ctrlsum_plugin.core.errors import one_line
from ctrlsum_plugin.storage.checksums import checksums

# Raise it whenever the conversion changes.
_VERSION = 2


def converted(name: str, conversion: str = "conversion", title: str = "") -> Path:
    """The folder that holds a model in int8, made now if it is missing, stale or damaged.

    `conversion` names the module beside this one whose `convert` makes it. `title` is what the
    user calls the model, if not `name`.
    """
    title = Path(title or name).name[:64]
    root = Path(os.environ.get("CTRLSUM_CACHE") or user_cache_path("ctrlsum"))
    key = hashlib.sha256(os.fsencode(f"{conversion} {name}")).hexdigest()[:12]
    folder = root / f"int8-{_VERSION}-{title}-{key}"
    if not _is_sound(name, folder):
        from filelock import FileLock

        try:
            root.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{folder}.lock"):
                # Another process may have made it while this one waited.
                if not _is_sound(name, folder):
                    _make(name, folder, conversion, title)
        except OSError as error:
            raise Unsupported(
                f"{one_line(error)}; set CTRLSUM_CACHE to a folder that can be written"
            ) from error
    return folder


def _make(name: str, folder: Path, conversion: str, title: str) -> None:
    from tqdm import tqdm

    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    title = f"ctrlsum: converting {title} to int8, once"
    # In a log, the bar waits for the first step: a download that fails then leaves one line.
    delay = 0 if sys.stderr and sys.stderr.isatty() else 1e-3
    try:
        with tqdm(desc=title, total=3, unit="step", mininterval=0, delay=delay) as bar:
            import_module(f"{__package__}.{conversion}").convert(name, folder, bar.update)
        # Written last, so that a run which is killed leaves nothing that passes for whole.
        Path(f"{folder}.json").write_bytes(_seal(name, folder))
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise


def _is_sound(name: str, folder: Path) -> bool:
    try:
        return Path(f"{folder}.json").read_bytes() == _seal(name, folder)
    except OSError:
        return False


def _seal(name: str, folder: Path) -> bytes:
    """What the folder was made from, and what it holds."""
    source = local_folder(name)
    files = {
        path: path.stat() for path in sorted(source.iterdir() if source else ()) if path.is_file()
    }
    made_from = {str(path): [stat.st_size, stat.st_mtime_ns] for path, stat in files.items()}
    return json.dumps({"from": made_from, "sha256": checksums(folder)}).encode()
