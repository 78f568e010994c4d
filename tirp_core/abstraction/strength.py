"""How much each input tells on its own, so that one written with hindsight stands out."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tirp_core.abstraction.giveaways import find_giveaways
from tirp_core.abstraction.series import Series, by_variable, latest_rows, rows_by_label
from tirp_core.cohort import Bounds, Cohort, TimeGrid, fit_grid, record_bounds
from tirp_core.metrics import auroc

_PROBED_PER_CLASS = 2_000
_SHARES = (0.125, 0.375, 0.625, 0.875, 1.0)
_BINS, _FOLDS = 8, 5


def input_strengths(cohort: Cohort, grid: TimeGrid | None = None) -> pd.DataFrame:
    """Each input's strength alone, the strongest first.

    `who` is the AUROC with which its latest value tells the entities that have the event from the rest.
    `when` is that for telling, in those, the moments nearest the event from the others. 0.5 is chance.
    `doubt` says why training would leave it out.

    Parameters
    ----------
    cohort : as a reader gave it.
    grid : by default the one that training would choose.

    Examples
    --------
    >>> from tirp_core import demo_cohort
    >>> list(input_strengths(demo_cohort()))
    ['input', 'entities', 'who', 'when', 'doubt']
    """
    grid = grid or fit_grid(cohort)
    bounds = record_bounds(cohort, grid)
    entity, time = probed_moments(cohort, bounds, _SHARES)
    remaining, of_case = bounds.event[entity] - time, cohort.is_case[entity]
    is_near = remaining[of_case] <= (np.quantile(remaining[of_case], 0.3) if of_case.any() else 0)
    fold = np.random.default_rng(0).permutation(len(cohort))[cohort.groups[entity]] % _FOLDS

    measured = by_variable(cohort)
    doubts = find_giveaways(cohort, grid, measured)
    rows = []
    for name, series in (measured | _symbols(cohort)).items():
        series = series.comparable()
        at = latest_rows(series, entity, time)
        values, is_text = np.where(at >= 0, series.value[at], np.nan), bool(series.texts)
        rows.append(
            {
                "input": name if name in measured else cohort.name(name).label,
                "entities": int(series.is_first.sum()),
                "who": _strength(values, is_text, of_case, fold),
                "when": _strength(values[of_case], is_text, is_near, fold[of_case]),
                "doubt": doubts.get(name, ""),
            }
        )
    table = pd.DataFrame(rows, columns=["input", "entities", "who", "when", "doubt"])
    order = np.lexsort((-np.fmax(table["who"], table["when"]).fillna(0), table["doubt"] == ""))
    return table.take(order).reset_index(drop=True)


def probed_moments(cohort: Cohort, bounds: Bounds, shares: Sequence[float]) -> tuple[np.ndarray, np.ndarray]:
    """Entities and times: at these shares of each record, in a sample of those with and without the event."""
    start, end, _ = bounds
    shuffled = np.random.default_rng(0).permutation(np.flatnonzero(end > start))
    is_case = cohort.is_case[shuffled]
    probed = np.sort(np.append(shuffled[is_case][:_PROBED_PER_CLASS], shuffled[~is_case][:_PROBED_PER_CLASS]))
    entity = np.repeat(probed, len(shares))
    return entity, start[entity] + (end - start)[entity] * np.tile(shares, len(probed))


def _symbols(cohort: Cohort) -> dict[str, Series]:
    """Each symbol as a variable that is 1 from its first interval on."""
    entity, start = (cohort.intervals[name].to_numpy() for name in ("entity", "start"))
    return {
        symbol: Series(entity[rows], start[rows], np.ones(len(rows)), np.full(len(rows), -1)).in_order()
        for symbol, rows in rows_by_label(cohort.intervals["symbol"])
    }


def _strength(values: np.ndarray, is_text: bool, positive: np.ndarray, fold: np.ndarray) -> float:
    """The better of the value itself and of its bins' rates, learnt on other entities. Unknown is a bin."""
    if positive.all() or not positive.any():
        return np.nan
    known = ~np.isnan(values)
    if not known.any():
        return 0.5
    edges = np.unique(values[known] if is_text else np.quantile(values[known], np.arange(1, _BINS) / _BINS))
    bins = np.searchsorted(edges, values) + np.searchsorted(edges, values, side="right")
    bins = np.where(known, bins + 1, 0)
    lift = np.zeros(len(values))
    for held_out in (fold == at for at in range(_FOLDS)):
        if not held_out.all():
            excess = positive[~held_out] - positive[~held_out].mean()
            sums, counts = (np.bincount(bins[~held_out], each, bins.max() + 1) for each in (excess, None))
            lift[held_out] = (sums / (counts + len(_SHARES)))[bins[held_out]]
    # Rates that hardly differ are one: they would rank the folds, not the entities.
    lift = np.rint(lift / (0.1 * min(positive.mean(), 1 - positive.mean())))
    plain = 0.5 if is_text else auroc(positive, np.where(known, values, np.median(values[known])))
    return float(max(auroc(positive, lift), plain, 1 - plain))
