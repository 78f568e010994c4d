"""Parquet files, and data frames that are already in memory."""

from collections.abc import Collection, Iterator

import pandas as pd
import pyarrow as pa
lazy from pyarrow import parquet

from tirp_core.files.tables.headers import column_names, key
from tirp_core.files.tables.sources import File, check_unpacked, refusing_damage
from tirp_core.files.tables.table import Table

_FIRST_ROWS = 20_000
_BLOCK_ROWS = 1_000_000


def read_parquet(file: File) -> Table:
    if file.large:
        return _read_large(file)
    with refusing_damage(file.name, "a Parquet file"):
        found = parquet.ParquetFile(pa.BufferReader(file.data))
        groups = [found.metadata.row_group(at) for at in range(found.num_row_groups)]
        chunks = [group.column(at) for group in groups for at in range(group.num_columns)]
        # A run of one value packs into a few bytes, so the cells count as well as the bytes.
        widest = max((column.length for column in found.schema), default=0)
        cells = sum(chunk.num_values for chunk in chunks)
        rows = sum(group.num_rows for group in groups)
        check_unpacked(file.name, max(2 * cells, 32 * rows), len(file.data))
        check_unpacked(file.name, cells * max(8, widest))
        check_unpacked(file.name, sum(chunk.total_uncompressed_size for chunk in chunks), len(file.data))
        flat = [field.name for field in found.schema_arrow if not pa.types.is_nested(field.type)]
        # Text stays encoded, each distinct value once.
        table = parquet.ParquetFile(pa.BufferReader(file.data), read_dictionary=flat).read(flat)
        return _table(file.name, table)


def _read_large(file: File) -> Table:
    """The first rows, and the means to scan them all."""

    def scan(columns: Collection[str] | None, rows: int = _BLOCK_ROWS) -> Iterator[Table]:
        with (
            refusing_damage(file.name, "a Parquet file"),
            parquet.ParquetFile(file.large, pre_buffer=False) as found,
        ):
            wanted = [field.name for field in found.schema_arrow if not pa.types.is_nested(field.type)]
            if columns is not None:
                keys = set(map(key, columns))
                wanted = [name for name in wanted if key(name) in keys]
            before = 0
            for batch in found.iter_batches(rows, columns=wanted):
                block = _table(file.name, pa.table(batch))
                block.frame.index += before
                before += len(batch)
                yield block

    table = next(scan(None, _FIRST_ROWS))
    table.scan = scan
    return table


def _table(name: str, table: pa.Table) -> Table:
    table.validate(full=True)
    # Nullable integers, since as floats long IDs would lose digits.
    integers = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}
    frame = table.to_pandas(
        ignore_metadata=True, types_mapper=integers.get, split_blocks=True, self_destruct=True
    )
    return frame_table(name, frame.drop(columns="__index_level_0__", errors="ignore"))


def frame_table(name: str, frame: pd.DataFrame) -> Table:
    """A data frame as a table. A named index counts as columns."""
    if any(level is not None and level not in frame for level in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    names = column_names([str(column).strip() for column in frame.columns], frame.shape[1])
    frame = frame.set_axis(names, axis="columns").set_axis(pd.RangeIndex(1, len(frame) + 1))
    filled = frame.notna().any(axis="columns")
    return Table(name, frame if filled.all() else frame[filled])
