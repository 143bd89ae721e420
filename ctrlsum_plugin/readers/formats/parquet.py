"""Records from Parquet."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, BinaryIO

from ctrlsum_plugin.core.errors import InputError, one_line
from ctrlsum_plugin.core.limits import EXPANSION_WINDOW, MAX_EXPANSION, too_compressed
from ctrlsum_plugin.readers.records import Record, make_record, or_error
from ctrlsum_plugin.readers.source import Source

_MAGIC = b"PAR1"
# Batches are small, because each row may be a book.
_BATCH_ROWS = 8
# Batches are larger when sizes are measured, because each holds a copy of the dictionary.
_MEASURED_ROWS = 256
# The least memory that a value and a row take, however small they are in the file.
_BYTES_A_VALUE = 8
_BYTES_A_ROW = 64


def read(source: Source) -> Iterator[Record | InputError]:
    path = source.path
    try:
        import pyarrow
    except ImportError as error:
        raise InputError(
            f"{path}: reading Parquet needs pyarrow; run `pip install 'ctrlsum[parquet]'`"
        ) from error

    with _seekable(source) as file:
        try:
            table = _open(file)
            _check_expansion(file, table.metadata, path)
            rows = (batch.slice(i, 1) for batch in _batches(table) for i in range(len(batch)))
            for number, row in enumerate(rows, 1):
                yield or_error(_record, row, f"{path}: row {number}")
        except (pyarrow.ArrowException, OSError, UnicodeError) as error:
            raise InputError(
                f"{path}: not Parquet, or damaged ({one_line(error)[:200]}); copy it again"
            ) from error


def _record(row: Any, place: str) -> Record:
    try:
        return make_record(row.to_pylist()[0], place)
    except UnicodeError as error:
        raise InputError(f"{place}: holds a string that is not UTF-8; mend it") from error


@contextmanager
def _seekable(source: Source) -> Iterator[BinaryIO]:
    """Parquet is read from its end, so a file that is compressed as a whole is unpacked first."""
    if not source.is_on_disk:
        # An upload must never reach the disk.
        yield BytesIO(source.content())
        return
    with source.path.open("rb") as file:
        if file.read(len(_MAGIC)) == _MAGIC:
            yield file
            return
    with TemporaryFile() as copy:
        copy.writelines(source.blocks)
        yield copy


def _open(file: BinaryIO, **options: Any) -> Any:
    from pyarrow.parquet import ParquetFile

    return ParquetFile(file, buffer_size=1 << 20, pre_buffer=False, **options)


def _batches(table: Any) -> Iterator[Any]:
    from pyarrow import schema

    target = schema(map(_json_compatible, table.schema_arrow))
    return (batch.cast(target) for batch in table.iter_batches(_BATCH_ROWS, use_threads=False))


def _json_compatible(field: Any) -> Any:
    """The field with dictionaries decoded, and with dates and decimals as strings."""
    import pyarrow
    from pyarrow import types

    kind = field.type
    if types.is_dictionary(kind):
        return _json_compatible(field.with_type(kind.value_type))
    if types.is_temporal(kind) or types.is_decimal(kind):
        kind = pyarrow.string()
    elif types.is_struct(kind):
        kind = pyarrow.struct(map(_json_compatible, kind))
    elif types.is_map(kind):
        kind = pyarrow.map_(_json_compatible(kind.key_field), _json_compatible(kind.item_field))
    elif types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind):
        kind = pyarrow.large_list(_json_compatible(kind.value_field))
    return field.with_type(kind)


def _check_expansion(file: BinaryIO, metadata: Any, path: Path) -> None:
    """Check the declared sizes, and then the real ones, since a repeated value is stored once."""
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    chunks = [group.column(index) for group in groups for index in range(group.num_columns)]
    stored = sum(chunk.total_compressed_size for chunk in chunks)
    limit = max(EXPANSION_WINDOW, MAX_EXPANSION * stored)
    declared = _BYTES_A_ROW * metadata.num_rows + sum(
        chunk.total_uncompressed_size + _BYTES_A_VALUE * chunk.num_values for chunk in chunks
    )
    if declared > limit or any(size > limit for size in accumulate(_expanded_sizes(file, chunks))):
        raise too_compressed(str(path), "save it as JSON Lines")


def _expanded_sizes(file: BinaryIO, chunks: list[Any]) -> Iterator[int]:
    """The size that each batch would take in memory, found without expanding repeated values."""
    deltas = {chunk.path_in_schema for chunk in chunks if "DELTA" in "".join(chunk.encodings)}
    # pyarrow cannot keep a delta-coded column as a dictionary.
    table = _open(file, read_dictionary=list({chunk.path_in_schema for chunk in chunks} - deltas))
    rows = _BATCH_ROWS if deltas else _MEASURED_ROWS
    for group in range(table.num_row_groups):
        for batch in table.iter_batches(rows, row_groups=[group], use_threads=False):
            yield sum(map(_expanded_bytes, batch.columns))


def _expanded_bytes(array: Any) -> int:
    from pyarrow import compute, types

    if types.is_dictionary(array.type):
        lengths = compute.binary_length(array.dictionary).take(array.indices)
        return compute.sum(lengths, min_count=0).as_py()
    if types.is_struct(array.type):
        return sum(map(_expanded_bytes, array.flatten()))
    return _expanded_bytes(array.values) if types.is_nested(array.type) else array.nbytes
