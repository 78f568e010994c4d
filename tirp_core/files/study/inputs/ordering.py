"""Rows from several tables in one order, so that shuffled and repeated rows change nothing."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from tirp_core.cohort import Notice, counted
from tirp_core.files.tables.cells import in_id_order


def stacked(parts: list[pd.DataFrame], labels: list[str], numbers: list[str]) -> pd.DataFrame:
    """The parts as one table, with labels in `id_order`. To save memory, the parts are used up."""
    parts[:] = [part for part in parts if len(part)]
    columns = {}
    for name in labels:
        pieces = [pd.Categorical(part.pop(name) if name in part else [None] * len(part)) for part in parts]
        texts = [piece.rename_categories(piece.categories.astype("str")) for piece in pieces]
        joined = union_categoricals(texts) if texts else pd.Categorical(pd.Index([], dtype="str"))
        ordered = in_id_order(joined.categories)
        columns[name] = joined if ordered.equals(joined.categories) else joined.reorder_categories(ordered)
    for name in numbers:
        values = [part.pop(name) if name in part else np.full(len(part), np.nan) for part in parts]
        columns[name] = np.asarray(values[0], float) if len(values) == 1 else np.concatenate([[], *values])
    parts.clear()
    return pd.DataFrame(columns, copy=False)


def in_order(
    intervals: pd.DataFrame, measurements: pd.DataFrame, is_event_log: bool
) -> tuple[pd.DataFrame, pd.DataFrame, list[Notice]]:
    """Without repeated rows, and without results that a newer one had overtaken."""
    count, taken = len(intervals) + len(measurements), ["taken"] if "taken" in measurements else []
    measurements = distinct_in_order(measurements, ["id", "variable", "time"], [*taken, "value", "text"])
    if is_event_log:
        intervals = intervals.sort_values(["id", "start"], kind="stable")
    else:
        intervals = distinct_in_order(intervals, ["id", "start", "end", "symbol"])
    repeats = count - len(intervals) - len(measurements)
    notices = counted("duplicates", repeats, "Repeated rows or values, kept once: {}.")
    if taken:
        overtaken = _is_overtaken(measurements)
        measurements = measurements[~overtaken]
        notices += counted("overtaken", overtaken.sum(), "Late results left out for a newer one: {}.")
    return intervals, measurements, notices


def distinct_in_order(
    rows: pd.DataFrame, columns: list[str], tie_breakers: Sequence[str] = ()
) -> pd.DataFrame:
    """As `drop_duplicates` and `sort_values`, but through one integer key: several times faster.

    The `tie_breakers` are further columns that rarely matter, and are looked at only in the rows that tie.
    To save memory, `rows` is used up.
    """
    if _rises(rows, columns):
        return rows.reset_index(drop=True)
    rank = _rank(rows, columns)
    order = np.argsort(rank, kind="stable")
    rank = rank[order]
    repeats = np.append(False, rank[1:] == rank[:-1])[: len(rank)]
    if tie_breakers and repeats.any():
        tied = np.flatnonzero(repeats | np.roll(repeats, -1))
        finer = _rank(rows.take(order[tied]), [*columns, *tie_breakers])
        among = np.argsort(finer, kind="stable")
        order[tied] = order[tied[among]]
        repeats[tied] = np.diff(finer[among], prepend=-1) == 0
    del rank
    order = order[~repeats] if repeats.any() else order
    return pd.DataFrame({name: rows.pop(name).array.take(order) for name in list(rows)}, copy=False)


def _rises(rows: pd.DataFrame, columns: list[str]) -> bool:
    """Whether each row already comes after the one before it, as in most exports."""
    tied = np.ones(max(len(rows) - 1, 0), bool)
    for name in columns:
        values = (rows[name].cat.codes if rows[name].dtype == "category" else rows[name]).to_numpy()
        if (tied & ~(values[1:] >= values[:-1])).any():
            return False
        tied &= values[1:] == values[:-1]
    return not tied.any()


def _rank(rows: pd.DataFrame, columns: list[str]) -> np.ndarray:
    rank, size = np.zeros(len(rows), np.int64), 1
    for name in columns:
        if isinstance(rows[name].dtype, pd.CategoricalDtype):
            codes, values = rows[name].cat.codes.to_numpy(), rows[name].cat.categories
        else:
            codes, values = pd.factorize(rows[name], sort=True)
        if size * (len(values) + 1) >= 2**63:
            rank, size = np.unique(rank, return_inverse=True)[1], len(rows)
        size *= len(values) + 1
        rank *= len(values) + 1
        rank += codes
        rank += 1
    return rank


def _is_overtaken(measurements: pd.DataFrame) -> pd.Series:
    """Which results, sorted by `time`, became known no sooner than a newer one of their variable."""
    taken = measurements["taken"].fillna(measurements["time"])
    series = [measurements["id"], measurements["variable"]]
    return taken < taken.groupby(series).cummax().groupby([*series, measurements["time"]]).transform("max")
