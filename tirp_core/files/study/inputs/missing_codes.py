"""Values that stand for nothing, such as -1, 999 or a date in 2999. Only the user knows, so it asks."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pandas as pd

from tirp_core.cohort import Notice, TimeAxis, counted, listed
from tirp_core.cohort.notices import first_few
from tirp_core.errors import TirpError
from tirp_core.files.questions import Answer, StudyQuestion
from tirp_core.files.study.mapping import StudyMapping
from tirp_core.files.tables.headers import key

_NINES = [99, 999, 9_999, 99_999, 999_999, 99.9, 999.9, 9_999.9, 888, 8_888, 777, 7_777]
_CODES = np.array([-1, -9, -88, *_NINES, *(-code for code in _NINES)])
_FEW_ROWS, _FEW_VALUES = 3, 5
_FAR_SPANS, _FAR_NUMBER, _FAR_SECONDS = 20, 900, 20 * 365 * 86_400


def without_missing(
    measurements: pd.DataFrame, mapping: StudyMapping, may_ask: bool
) -> tuple[pd.DataFrame, list[Notice]]:
    """The measurements without the values that mean missing."""
    dropped = np.zeros(len(measurements), bool)
    variables = measurements["variable"].cat.categories
    for column, value in _settings(mapping.missing):
        is_value = (measurements["value"] == pd.to_numeric(value, errors="coerce")) | (
            measurements["text"] == value
        )
        named = [name for name in variables if not column or key(name) == key(column)]
        dropped |= (is_value & measurements["variable"].isin(named)).to_numpy()
    kept = measurements[~dropped] if dropped.any() else measurements
    real = {(key(column), value) for column, value in _settings(mapping.real)}
    suspects = {
        f"{name}={code}": count
        for name, code, count in _suspects(kept)
        if real.isdisjoint({("", code), (key(name), code), ("", name)})
    }
    described = [f"{name} ({count:,} times)" for name, count in suspects.items()]
    if suspects and may_ask:
        answers = [
            Answer("They mean missing", {"missing": list(suspects)}),
            Answer("They are real", {"real": list(suspects)}),
        ]
        message = f"Do these values mean missing? They stand apart from the rest: {first_few(described)}."
        raise StudyQuestion(message, mapping, answers)
    return kept, [
        *counted("missing_codes", dropped.sum(), "Values that mean missing, left out: {}."),
        *listed("odd_codes", described, "Values taken as real that may mean missing: {}.", "missing"),
    ]


def without_never(times: np.ndarray, column: str, mapping: StudyMapping, axis: TimeAxis) -> np.ndarray:
    """The column's times, blank where they are said to be missing."""
    for named, value in _settings(mapping.missing):
        if named and key(named) == key(column):
            with suppress(TirpError):
                times = np.where(times == TimeAxis(axis.dated).moment(value), np.nan, times)
    return times


def ask_about_far_events(
    endings: pd.DataFrame, seen: pd.DataFrame, entities: int, mapping: StudyMapping, axis: TimeAxis
) -> None:
    """Event times far from all data, or one time outside it that all those without an event would share."""
    first, last = seen["first"].min(), seen["last"].max()
    reach = max(_FAR_SPANS * (last - first), _FAR_NUMBER)
    reach = min(max(reach, _FAR_SECONDS / 20), _FAR_SECONDS) if axis.dated else reach
    events = endings[(endings["meaning"] == "event") & (endings["column"] != "")]
    for column, rows in events.groupby("column"):
        if key(str(column)) in map(key, mapping.real):
            continue
        counts = rows["time"].value_counts().sort_index()
        times = counts.index.to_numpy()
        is_extreme = ((times > last) & (times == times.max(initial=-np.inf))) | (times <= first)
        is_shared = is_extreme & (counts >= max(2, 0.1 * entities)) & (counts < entities)
        is_filler = is_shared & (rows["id"].nunique() == entities) & (rows["status"] == "").all()
        odd = counts[is_filler | (times > last + reach) | (times < first - reach)]
        if len(odd):
            labels = [axis.label(time) for time in odd.index]
            never = Answer(
                "They mean that the event never came", {"missing": [f"{column}={label}" for label in labels]}
            )
            real = Answer("They are real events", {"real": [column]})
            raise StudyQuestion(
                f"The data runs from {axis.label(first)} to {axis.label(last)}, but {column} has "
                f"{first_few(labels, 5)}, for {odd.sum():,} of {entities:,} entities. Is that a placeholder, "
                "the end of follow-up, or in another unit?",
                mapping,
                [never, real] if len(odd) <= _FEW_VALUES else [real],
            )


def _settings(given: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """`Temp=999` as its column and value, and a bare `999` with "" for any variable."""
    return (text.rpartition("=")[::2] for text in given)


def _suspects(measurements: pd.DataFrame) -> Iterator[tuple[str, str, int]]:
    """Each variable's customary codes that lie apart from its other values, with their counts."""
    variable, values = measurements["variable"].cat.codes.to_numpy(), measurements["value"].to_numpy()
    names = measurements["variable"].cat.categories
    low, high = np.full(len(names), np.nan), np.full(len(names), np.nan)
    np.fmin.at(low, variable, values)
    np.fmax.at(high, variable, values)
    for at in np.flatnonzero(np.isin(low, _CODES[_CODES < 0]) | np.isin(high, _CODES[_CODES > 0])):
        distinct, counts = np.unique(values[(variable == at) & ~np.isnan(values)], return_counts=True)
        is_code = np.isin(distinct, _CODES)
        if len(rest := distinct[~is_code]) < 2:
            continue
        margin = (rest[-1] - rest[0]) / 2
        is_lone_negative = (distinct < 0) & (rest[0] >= 0) & (len(rest) >= _FEW_VALUES)
        is_apart = (distinct > rest[-1] + margin) | (distinct < rest[0] - max(margin, 1)) | is_lone_negative
        for code in np.flatnonzero(is_code & is_apart & (counts >= _FEW_ROWS)):
            yield names[at], f"{distinct[code]:g}", int(counts[code])
