"""Parquet files, and data frames that are already in memory."""

import pandas as pd
import pyarrow as pa

from tirp_core.files.tables.headers import column_names
from tirp_core.files.tables.sources import File, check_unpacked, decoding
from tirp_core.files.tables.table import Table


def read_parquet(file: File) -> Table:
    from pyarrow import parquet

    with decoding(file.name, "a Parquet file"):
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
        table.validate(full=True)
        # Nullable integers, since as floats long IDs would lose digits.
        integers = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}
        frame = table.to_pandas(
            ignore_metadata=True, types_mapper=integers.get, split_blocks=True, self_destruct=True
        )
    return frame_table(file.name, frame.drop(columns="__index_level_0__", errors="ignore"))


def frame_table(name: str, frame: pd.DataFrame) -> Table:
    """A data frame as a table. A named index counts as columns."""
    if any(level is not None and level not in frame for level in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    names = column_names([str(column).strip() for column in frame.columns], frame.shape[1])
    frame = frame.set_axis(names, axis="columns").set_axis(pd.RangeIndex(1, len(frame) + 1))
    filled = frame.notna().any(axis="columns")
    return Table(name, frame if filled.all() else frame[filled])
