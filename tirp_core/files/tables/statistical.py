"""The files of Stata, SPSS and SAS."""

import io
import re

import pandas as pd
lazy import pyreadstat

from tirp_core.files.tables.parquet import frame_table
from tirp_core.files.tables.sources import File, check_unpacked, refusing_damage
from tirp_core.files.tables.table import Table

# How each kind of file begins: pyreadstat's reader, and what messages call it.
_KINDS = {
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00": ("read_dta", "a Stata file"),
    rb"\$FL[23]@": ("read_sav", "an SPSS file"),
    rb"\x00{12}\xc2\xea\x81\x60": ("read_sas7bdat", "a SAS file"),
    rb"HEADER RECORD\*{7}LIB": ("read_xport", "a SAS transport file"),
}


def read_statistical(file: File, encoding: str | None) -> Table | None:
    """The table, with codes replaced by their labels. None if the file is of another kind."""
    found = next((kind for mark, kind in _KINDS.items() if re.match(mark, file.data)), None)
    if found is None:
        return None
    read, data = getattr(pyreadstat, found[0]), file.whole().data
    with refusing_damage(file.name, found[1]):
        _, about = read(io.BytesIO(data), metadataonly=True, encoding=encoding)
        check_unpacked(file.name, (about.number_rows or 0) * about.number_columns * 8, len(data))
        frame, about = read(io.BytesIO(data), dates_as_pandas_datetime=True, encoding=encoding)
    for column, labels in about.variable_value_labels.items():
        # 0 and 1 say which is the event, as "control" and "case" would not.
        if column in frame and not set(labels) <= {0, 1}:
            frame[column] = _labelled(frame[column], labels)
    return frame_table(file.name, frame)


def _labelled(values: pd.Series, labels: dict) -> pd.Series:
    """A scale with only some labelled values, such as "0 no pain" and "10 worst", stays a number."""
    return values.map(labels).astype("str") if values.dropna().isin(list(labels)).all() else values
