"""Sorting entities by what was known of them at the start: an attribute, their group or the date."""

from difflib import get_close_matches
from itertools import pairwise

import numpy as np
import pandas as pd

from tirp_core.cohort.cohort import Cohort
from tirp_core.cohort.grid import fit_grid, record_bounds
from tirp_core.cohort.names import canonical_id, id_order
from tirp_core.cohort.notices import first_few
from tirp_core.cohort.time import to_datetimes
from tirp_core.errors import TirpError

PERIOD, GROUP, NOT_RECORDED, OTHERS = "period", "group", "Not recorded", "All others"
_MOST_LABELS, _MOST_CODES, _MOST_PERIODS, _BANDS = 30, 10, 8, 4


def fixed_attributes(cohort: Cohort) -> list[str]:
    """The variables that are declared fixed, or that no entity has twice."""
    entity = cohort.measurements["entity"].to_numpy()
    codes, names = (
        cohort.measurements["variable"].cat.codes.to_numpy(),
        cohort.measurements["variable"].cat.categories,
    )
    counts = np.bincount(codes, minlength=len(names))
    return sorted(
        name
        for code, name in enumerate(names)
        if counts[code]
        and (name in cohort.fixed or (counts[code] <= len(cohort) and np.diff(entity[codes == code]).all()))
    )


def attributes(cohort: Cohort) -> list[str]:
    """What the entities can be sorted by: fixed attributes, then the period, then any other variable."""
    measured = cohort.measurements["variable"].unique().tolist()
    names = fixed_attributes(cohort)
    if cohort.axis.dated:
        names.append(PERIOD)
    if (cohort.entities["group"] != "").any():
        names.append(GROUP)
    return list(dict.fromkeys([*names, *sorted(measured)]))


def first_values(cohort: Cohort, variable: str) -> pd.Series:
    """Each entity's earliest value of a variable: numbers, or text if most are text."""
    rows = cohort.measurements[cohort.measurements["variable"] == variable]
    first = rows.loc[rows.groupby("entity")["time"].idxmin()].set_index("entity")
    if 2 * first["text"].count() <= len(first):
        return first["value"].reindex(range(len(cohort)))
    texts = first["text"].astype("str").fillna(first["value"].map("{:g}".format))
    return texts.reindex(range(len(cohort)))


def entity_values(cohort: Cohort, by: str | pd.Series) -> pd.Series:
    """For each entity, its value of one of `attributes`, or of a Series that is indexed by ID."""
    if isinstance(by, pd.Series):
        named = by.rename(index=canonical_id)
        if named.index.has_duplicates or not named.index.isin(cohort.ids).any():
            raise TirpError("A Series of attributes needs the entities' IDs as its index, each once.", "by")
        return named.reindex(cohort.ids).reset_index(drop=True)
    known = attributes(cohort)
    if by not in known:
        near = get_close_matches(by, known, 1)
        choice = f"Did you mean {near[0]}?" if near else f"It has {first_few(known) or 'none'}."
        raise TirpError(f"The data has no attribute '{by}'. {choice}", "by")
    if by in cohort.measurements["variable"].cat.categories:
        return first_values(cohort, by)
    if by == GROUP:
        return cohort.entities["group"].replace("", np.nan)
    return _periods(record_bounds(cohort, fit_grid(cohort)).start)


def entity_labels(cohort: Cohort, by: str | pd.Series) -> pd.Categorical:
    """The same in a few ordered labels. Numbers fall in quarters, and the rarest of many texts share one."""
    values = entity_values(cohort, by)
    if pd.api.types.is_any_real_numeric_dtype(values) and values.nunique() > _MOST_CODES:
        labels = _bands(values)
    else:
        texts = values.astype(object).map(canonical_id, na_action="ignore")
        common = sorted(texts.value_counts().index[:_MOST_LABELS], key=id_order)
        texts = texts.where(texts.isin(common) | texts.isna(), OTHERS)
        labels = pd.Categorical(texts, list(dict.fromkeys([*common, OTHERS])))
    if NOT_RECORDED not in labels.categories:
        labels = labels.add_categories(NOT_RECORDED)
    return labels.fillna(NOT_RECORDED).remove_unused_categories()


def _bands(values: pd.Series) -> pd.Categorical:
    quantiles = values.quantile(np.linspace(0, 1, _BANDS + 1)[1:-1])
    edges = sorted({float(f"{edge:.3g}") for edge in quantiles})
    between = (f"{low:g} to under {high:g}" for low, high in pairwise(edges))
    names = [f"Under {edges[0]:g}", *between, f"{edges[-1]:g} or more"]
    return pd.Categorical(pd.cut(values, [-np.inf, *edges, np.inf], right=False, labels=names))


def _periods(starts: np.ndarray) -> pd.Series:
    """The month, quarter, year or decade in which each record began: the finest of which there are few."""
    dates = pd.Series(to_datetimes(starts))
    for length in ("M", "Q", "Y"):
        periods = dates.dt.to_period(length)
        if periods.nunique() <= (_MOST_LABELS if length == "Y" else _MOST_PERIODS):
            return periods.astype("str")
    return (dates.dt.year // 10).map("{:.0f}0s".format, na_action="ignore")
