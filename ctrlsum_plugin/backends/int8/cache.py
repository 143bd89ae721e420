"""The cache of models that have been converted to int8."""

import hashlib
import json
import os
import shutil
import time
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from platformdirs import user_cache_path

from ctrlsum_plugin.backends.int8 import UnsupportedModel
from ctrlsum_plugin.backends.pretrained import is_snapshot, local_folder
from ctrlsum_plugin.core.errors import one_line
from ctrlsum_plugin.storage.checksums import checksums

# Raise this whenever a conversion changes, so that cached models are converted again.
_VERSION = 2
# A file that is a minute old has reached the disk, so a power cut can no longer damage it.
_SETTLING_SECONDS = 60


def cached_conversion(
    name: str, conversion: str = "conversion", title: str = "", version: int = _VERSION
) -> Path:
    """Return the folder of a converted model. Convert it first if it is missing, stale or damaged.

    `conversion` names the module of this package whose `convert` fills the folder. `title` is the
    model's name in messages, if that is not `name`.
    """
    title = Path(title or name).name[:64]
    root = Path(os.environ.get("CTRLSUM_CACHE") or user_cache_path("ctrlsum"))
    key = hashlib.sha256(os.fsencode(f"{conversion} {name}")).hexdigest()[:12]
    folder = root / f"int8-{version}-{title}-{key}"
    if not _is_valid(name, folder):
        from filelock import FileLock

        try:
            root.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{folder}.lock"):
                # Another process may have made it while this one waited.
                if not _is_valid(name, folder):
                    _convert(name, folder, conversion, title)
        except OSError as error:
            raise UnsupportedModel(
                f"{one_line(error)}; set CTRLSUM_CACHE to a folder that can be written"
            ) from error
    return folder


def _convert(name: str, folder: Path, conversion: str, title: str) -> None:
    from tqdm import tqdm

    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    title = f"ctrlsum: converting {title} to int8, once"
    try:
        with tqdm(desc=title, total=3, unit="step", mininterval=0, disable=None) as bar:
            import_module(f"{__package__}.{conversion}").convert(name, folder, bar.update)
        # The record is written last, so that a killed conversion never passes for a complete one.
        record = {"from": _file_stamps(local_folder(name)), "sha256": checksums(folder)}
        Path(f"{folder}.json").write_text(json.dumps(record), encoding="utf-8")
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise


def _is_valid(name: str, folder: Path) -> bool:
    """Whether the folder is undamaged, and was made from the model's current files."""
    try:
        record = json.loads(Path(f"{folder}.json").read_bytes())
        source = local_folder(name)
        stamps = _file_stamps(source)
        # Other programs may add files to a snapshot, which does not change its weights.
        if source and is_snapshot(source):
            stamps = {path: stamps.get(path, []) for path in record["from"]}
        return bool(record["from"] == stamps) and _has_checksums(folder, record["sha256"])
    except (OSError, ValueError, KeyError, TypeError):
        return False


def _has_checksums(folder: Path, expected: dict[str, str]) -> bool:
    """Hashing a large model takes as long as a summary. So files that have passed once are hashed
    again only if their sizes or timestamps change."""
    stats = {path.name: path.stat() for path in sorted(folder.iterdir())}
    now = repr(
        [expected, *((n, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for n, s in stats.items())]
    )
    record = Path(f"{folder}.checked")
    with suppress(OSError):
        if record.read_bytes() == now.encode():
            return True
    # A second change within one tick of the file system's clock would not show.
    is_settled = all(time.time() - stat.st_ctime > _SETTLING_SECONDS for stat in stats.values())
    if checksums(folder) != expected:
        return False
    if is_settled:
        with suppress(OSError):
            record.write_bytes(now.encode())
    return True


def _file_stamps(source: Path | None) -> dict[str, list[int]]:
    """The size and modification time of each file."""
    stats = {path: path.stat() for path in (source.iterdir() if source else ()) if path.is_file()}
    return {str(path): [stat.st_size, stat.st_mtime_ns] for path, stat in stats.items()}
