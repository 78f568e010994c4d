"""Every outcome as an ending: an entity, a time if there is one, and a meaning.

Statuses, columns of times and symbols all become such rows, so that the first of several is one rule.
An ending also has the `column` of its time and the `status` column that gave it ("" for none), whether
its time `is_bare` (only a date) and, for a symbol, `until` when it lasted.
"""

from contextlib import suppress

import numpy as np
import pandas as pd

from tirp_core.cohort import TimeAxis
from tirp_core.errors import TirpError
from tirp_core.files.study.mapped_table import MappedTable
from tirp_core.files.study.mapping import StudyMapping, columns_and_values
from tirp_core.files.study.outcomes.meanings import BLANK, Meanings, spelling
from tirp_core.files.tables import cells
from tirp_core.files.tables.headers import key


def no_endings() -> pd.DataFrame:
    kinds = {"id": "str", "column": "str", "status": "str", "until": float, "time": float, "is_bare": bool}
    return pd.DataFrame({name: pd.Series(dtype=kind) for name, kind in (kinds | {"meaning": "str"}).items()})


def among(ids: pd.Series | pd.Index, others: pd.Series | pd.Index) -> np.ndarray:
    """As `isin`, which is slow for many texts."""
    return pd.Index(others).unique().get_indexer(ids) >= 0


def is_plain_class(source: MappedTable, column: str) -> bool:
    """Whether it holds only yes and no. With other values it is a status, and they are asked about."""
    texts = source.table.distinct(column)[1]
    is_flag = ~np.isnan(cells.flags_of(texts)) | cells.is_missing(texts) | cells.is_broken(texts)
    return source.mapping.roles[column] == "class" and bool(is_flag.all())


def column_endings(source: MappedTable, meanings: Meanings, axis: TimeAxis) -> list[pd.DataFrame]:
    """The n-th status goes with the n-th column of times. Other such columns are outcomes of their own."""
    mapping = source.mapping
    statuses = [c for c in mapping.columns("status", "class") if not is_plain_class(source, c)]
    times = mapping.columns("event_time")
    for column in times:
        source.times[column] = _without_never(source.times[column], column, meanings.mapping, axis)
    paired = [column for column in times if statuses and not meanings.is_named(column)]
    if paired and len(paired) != len(statuses):
        raise TirpError(
            f"In {mapping.name}, which of {', '.join(paired)} is the time of {' and of '.join(statuses)}? "
            "Give each status one time, and name any other as an event or as competing.",
            "event",
            "competing",
        )
    time_of = dict(zip(statuses, paired, strict=False))
    return [
        *(_of_status(source, status, time_of.get(status), meanings) for status in statuses),
        *(
            _endings_of(np.isfinite(source.times[column]), source, column, meaning=meanings.of_times(column))
            for column in times
            if column not in paired
        ),
    ]


def symbol_endings(
    source: MappedTable, symbols: pd.Categorical, meaning_of: dict[str, str]
) -> tuple[np.ndarray, pd.DataFrame]:
    """Which rows have a symbol that is an outcome, and their endings. They came when they came, however late
    they were written down."""
    meaning = np.array([*(meaning_of.get(symbol) for symbol in symbols.categories), None], object)
    rows = pd.notna(meaning)[symbols.codes]
    time = source.mapping.column("time")
    until = np.nan_to_num(source.latest("end"), nan=np.inf) if source.mapping.column("end") else np.nan
    found = _endings_of(rows & ~source.table.bad, source, time, meaning=meaning[symbols.codes], until=until)
    return rows, found


def flag_endings(source: MappedTable, column: str) -> tuple[pd.DataFrame, set[str]]:
    """An event on each row on which the flag turns 1, and the IDs whose flag is 1 from their first row."""
    if (stop := source.mapping.column("end")) and not source.mapping.column("symbol"):
        raise TirpError(
            f"In {source.table.name}, rows last until {stop}, and an event_flag would put the event at "
            f"a row's start. Give {column} the role status.",
            "roles",
        )
    flags, time, entity = source.table.flags(column), source.earliest("time"), source.ids.codes
    rows = np.flatnonzero(np.isin(entity, entity[flags == 1]) & ~np.isnan(flags + time))
    rows = rows[np.lexsort((-flags[rows], time[rows], entity[rows]))]
    is_first = np.diff(entity[rows], prepend=-2) != 0
    turns = np.zeros(len(flags), bool)
    turns[rows[np.diff(flags[rows], prepend=1) == 1]] = True
    found = _endings_of(turns, source, source.mapping.column("time"), meaning="event")
    return found, {*source.ids[rows[is_first & (flags[rows] == 1)]].dropna()}


def _endings_of(rows: np.ndarray, source: MappedTable, column: str | None, **values: object) -> pd.DataFrame:
    """Some rows' endings, at the times of a column. `values`, such as `meaning`, are for all rows."""
    timing = {"time": np.nan, "is_bare": False}
    if column:
        timing = {"time": source.times[column], "is_bare": source.is_bare[column]}  # type: ignore[dict-item]
    columns = {"id": source.ids, "column": column or "", "status": "", "until": np.nan} | timing | values
    rows = rows & source.ids.notna()
    taken = {name: value if np.isscalar(value) else value[rows] for name, value in columns.items()}  # type: ignore[index]
    return pd.DataFrame(taken).astype({"id": "str"}).drop_duplicates()


def _without_never(times: np.ndarray, column: str, mapping: StudyMapping, axis: TimeAxis) -> np.ndarray:
    """The column's times, blank where they are said to be missing."""
    for named, value in columns_and_values(mapping.missing):
        if named and key(named) == key(column):
            with suppress(TirpError):
                times = np.where(times == TimeAxis(axis.dated).moment(value), np.nan, times)
    return times


def _of_status(source: MappedTable, column: str, time: str | None, meanings: Meanings) -> pd.DataFrame:
    table, mapping, ids = source.table, source.mapping, pd.Series(source.ids)
    values = _values(source, column)
    is_blank = values.groupby(ids).transform("count").eq(0)
    if time:
        # With no time either, nothing is said to have happened.
        is_blank &= np.isfinite(source.times[time])
    values = values.cat.set_categories([*values.cat.categories.drop(BLANK, errors="ignore"), BLANK])
    values = values.mask(is_blank & ~table.bad_in([column]), BLANK)
    counts = ids.groupby(values).nunique()
    # To be censored takes a time, unless the status is a plain 0.
    is_timed = time or mapping.column("end") or meanings.mapping.columns("follow_end")
    is_survival = mapping.roles[column] == "status" and (
        is_timed or {*map(spelling, counts.index)} <= {"0", "1"}
    )
    rest = "censored" if is_survival else "no_event"
    meaning = values.map(meanings.of_values(column, counts, rest)).to_numpy(object)

    varies = values.groupby(ids).transform("nunique").gt(1)
    stop = None if mapping.column("symbol") else mapping.column("end")
    by_row = stop or (mapping.column("time") if varies.any() else None)
    rows = pd.notna(meaning)
    if varies.any() and not (time or by_row):
        first = values.groupby(ids).transform("first")
        table.flag(
            (rows & (values != first)).to_numpy(), column, "differs from an earlier row of the same entity"
        )
    if by_row and not time:
        rows &= _deciding_rows(ids, source.times[by_row], meaning, bool(varies.any()), bool(stop))
    return _endings_of(rows, source, time or by_row, meaning=meaning, status=column)


def _values(source: MappedTable, column: str) -> pd.Series:
    """Each row's status, with one spelling for each; missing where the cell is empty."""
    labels = source.table.labels(column, required=False)
    texts = pd.Series(labels.categories)
    usual = texts.groupby(texts.map(spelling)).transform("first").mask(cells.is_missing(texts))
    return pd.Series(pd.Categorical(usual).take(labels.codes, allow_fill=True))


def _deciding_rows(
    ids: pd.Series, times: np.ndarray, meaning: np.ndarray, varies: bool, is_start_stop: bool
) -> np.ndarray:
    """Of rows that each have a status: the last, and those on which an outcome comes."""
    rows = pd.DataFrame({"id": ids, "time": times, "meaning": meaning}).dropna(subset="meaning")
    rows = rows.sort_values("time", kind="stable")
    deciding = ~rows["id"].duplicated(keep="last")
    if varies:
        is_outcome = rows["meaning"].isin(["event", "competing"])
        # At visits, a status that stays is one event. Each start-stop row ends in its own.
        is_new = is_start_stop or rows["meaning"] != rows.groupby("id")["meaning"].shift()
        deciding = (deciding & ~is_outcome) | (is_outcome & is_new)
    return deciding.reindex(ids.index, fill_value=False).to_numpy()
