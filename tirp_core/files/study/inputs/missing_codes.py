"""Values that may stand for nothing, such as -1, 999 or a blood pressure of 0. Only the user knows."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from tirp_core.cohort import Notice, counted, listed
from tirp_core.cohort.notices import first_few
from tirp_core.files.questions import Answer, StudyQuestion
from tirp_core.files.study.columns import usual_names as called
from tirp_core.files.study.mapping import StudyMapping, columns_and_values
from tirp_core.files.tables.headers import key

_NINES = [99, 999, 9_999, 99_999, 999_999, 99.9, 999.9, 9_999.9, 888, 8_888, 777, 7_777]
_CODES = np.array([-1, -9, -88, *_NINES, *(-code for code in _NINES)])
_FEW_ROWS, _FEW_VALUES = 3, 5
# With fewer distinct values a variable is a score or a setting, of which 0 is one more.
_CONTINUOUS_VALUES = 15
# Zeros must be this many times as common as the stray values near them.
_SPIKE = 3
# A sensor drops out for a while too, but not for this share of the rows.
_OFTEN_OFF = 0.1


def without_missing(
    measurements: pd.DataFrame, mapping: StudyMapping, may_ask: bool
) -> tuple[pd.DataFrame, list[Notice]]:
    """The measurements without the values that mean missing."""
    dropped = np.zeros(len(measurements), bool)
    variables = measurements["variable"].cat.categories
    for column, value in columns_and_values(mapping.missing):
        is_value = (measurements["value"] == pd.to_numeric(value, errors="coerce")) | (
            measurements["text"] == value
        )
        named = [name for name in variables if not column or key(name) == key(column)]
        dropped |= (is_value & measurements["variable"].isin(named)).to_numpy()
    kept = measurements[~dropped] if dropped.any() else measurements
    real = {(key(column), value) for column, value in columns_and_values(mapping.real)}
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


def _suspects(measurements: pd.DataFrame) -> Iterator[tuple[str, str, int]]:
    """Each variable's zeros and customary codes that lie apart from its other values, with their counts."""
    variable, values = measurements["variable"].cat.codes.to_numpy(), measurements["value"].to_numpy()
    names = measurements["variable"].cat.categories
    low, high = np.full(len(names), np.nan), np.full(len(names), np.nan)
    np.fmin.at(low, variable, values)
    np.fmax.at(high, variable, values)
    ends_in_code = np.isin(low, [0, *_CODES[_CODES < 0]]) | np.isin(high, _CODES[_CODES > 0])
    candidates = measurements.loc[ends_in_code[variable], ["id", "variable", "time", "value"]]
    for name, own in candidates.dropna(subset="value").groupby("variable"):
        distinct, counts = np.unique(own["value"].to_numpy(), return_counts=True)
        is_suspect = _are_codes_apart(distinct)
        if _is_zero_apart(distinct, counts) and not _means_none(str(name), own):
            is_suspect |= distinct == 0
        for code in np.flatnonzero(is_suspect & (counts >= _FEW_ROWS)):
            yield str(name), f"{distinct[code] + 0:g}", int(counts[code])


def _are_codes_apart(distinct: np.ndarray) -> np.ndarray:
    """Which are customary codes, well outside the range of the other values or negative among positives."""
    is_code = np.isin(distinct, _CODES)
    if len(rest := distinct[~is_code]) < 2:
        return np.zeros(len(distinct), bool)
    margin = (rest[-1] - rest[0]) / 2
    is_lone_negative = (distinct < 0) & (rest[0] >= 0) & (len(rest) >= _FEW_VALUES)
    return is_code & (
        (distinct > rest[-1] + margin) | (distinct < rest[0] - max(margin, 1)) | is_lone_negative
    )


def _is_zero_apart(distinct: np.ndarray, counts: np.ndarray) -> bool:
    """Whether the other values do not lead down to its 0: the gap is wider than their middle half."""
    is_zero = distinct == 0
    is_rest = ~is_zero & ~np.isin(distinct, _CODES)
    if not is_zero.any() or is_rest.sum() < _CONTINUOUS_VALUES:
        return False
    rest, weights = distinct[is_rest], counts[is_rest]
    lowest, lower, upper = np.quantile(rest, [0.01, 0.25, 0.75], weights=weights, method="inverted_cdf")
    return bool(lowest > upper - lower and counts[is_zero][0] > _SPIKE * weights[rest < lowest / 2].sum())


def _means_none(name: str, rows: pd.DataFrame) -> bool:
    """Whether 0 is an amount, as of a dose, or a state that lasts, as of a pump or an engine that is off."""
    if re.fullmatch(called.AMOUNT, key(name)):
        return True
    rows = rows.sort_values("time", kind="stable")
    is_zero = (rows["value"] == 0).astype(float)
    switches, share = is_zero.groupby(rows["id"]).diff().abs().mean(), is_zero.mean()
    by_chance = 2 * share * (1 - share)
    return bool(share >= _OFTEN_OFF and 0 < switches < by_chance / 2)
