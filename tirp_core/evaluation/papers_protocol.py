"""The papers' protocol: one verdict for each entity, on its first run of `tau` steps above a threshold."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tirp_core.cohort import Steps, add_time
from tirp_core.evaluation.bootstrap import Bootstrap, Estimate
from tirp_core.metrics import ratio

TAUS = (2, 3, 10)
W_STEPS = (10, 20, 30)
REFERENCE_THRESHOLDS = np.arange(-1, 11) / 10
_RESAMPLED_THRESHOLDS = 100


def run_levels(entity: np.ndarray, probability: np.ndarray, tau: int) -> np.ndarray:
    """The lowest probability of the `tau` steps that end at each; -inf before an entity has so many."""
    levels = pd.Series(probability).rolling(min(tau, len(entity) + 1)).min().to_numpy()
    has_run = np.arange(len(entity)) - np.searchsorted(entity, entity) >= tau - 1
    return np.where(has_run, levels, -np.inf)


class FirstAlarms:
    """The steps that are some threshold's first alarm: those whose run is higher than every earlier one.

    As the threshold falls below each, its entity's alarm moves there. So counts at all thresholds are sums.
    """

    def __init__(self, steps: Steps, probability: np.ndarray, time: np.ndarray, tau: int) -> None:
        levels = run_levels(steps.entity, probability, tau)
        highest = pd.Series(levels).groupby(steps.entity).cummax().to_numpy()
        before = np.where(np.diff(steps.entity, prepend=-1) == 0, np.roll(highest, 1), -np.inf)
        rows = np.flatnonzero(levels > before)
        self.entity, self.level = steps.entity[rows], levels[rows]
        self.miss = np.abs(add_time(time[rows], -steps.remaining[rows]))
        self.is_highest = np.diff(self.entity, append=-1) != 0
        self.is_case, self.weights = ~np.isnan(steps.bounds.event), steps.entity_weights()
        self.every_threshold = np.append(-np.inf, np.unique(self.level))

    def areas(self, w: float, thresholds: np.ndarray, bootstrap: Bootstrap, trapezoids: bool) -> np.ndarray:
        """[draw, (AUROC, AUPRC)] over these rising thresholds."""
        timely = (self.miss <= w).astype(np.float64)
        becomes_timely = timely - np.where(self.is_highest, 0, np.roll(timely, -1))
        size, everyone = len(thresholds) + 1, np.arange(len(self.is_case))
        place = len(thresholds) - np.searchsorted(thresholds, self.level)
        moves, last = np.flatnonzero(becomes_timely), self.entity[self.is_highest]
        # Three runs of cells: true alarms, controls alarmed, cases alarmed. Then all controls and all cases.
        entity = np.concatenate([self.entity[moves], last, everyone])
        cell = np.concatenate(
            [place[moves], place[self.is_highest] + size * (1 + self.is_case[last]), 3 * size + self.is_case]
        )
        change = np.append(becomes_timely[moves], np.ones(len(last) + len(everyone)))

        def judge(totals: np.ndarray) -> np.ndarray:
            running = totals[:, :-2].reshape(-1, 3, size).cumsum(axis=2)[:, :, :-1]
            true, controls, cases = running.transpose(1, 0, 2)
            false, quiet, missed = (
                controls + cases - true,
                totals[:, -2:-1] - controls,
                totals[:, -1:] - cases,
            )
            # Weights that cancel must give exactly 0, and equal rates must tie.
            true, false, quiet, missed = (count.round(7) for count in (true, false, quiet, missed))
            recall, precision = ratio(true, true + missed, 0.0), ratio(true, true + false, 0.0)
            auprc = _trapezoids(recall, precision) if trapezoids else _stepwise(recall, precision)
            return np.column_stack([_trapezoids(ratio(false, false + quiet, 0.0), recall), auprc])

        return bootstrap.draws(entity, cell, change * self.weights[entity], 3 * size + 2, judge)

    def estimates(self, w: float, bootstrap: Bootstrap, reference: bool) -> np.ndarray:
        if reference:
            return self.areas(w, REFERENCE_THRESHOLDS, bootstrap, trapezoids=True)
        exact = self.areas(w, self.every_threshold, Bootstrap(bootstrap.groups, 0), trapezoids=False)
        if not bootstrap.resamples:
            return exact
        # Sorting every threshold's point in every resample is slow, so the spread comes from fewer of them.
        ranks = np.linspace(0, 1, _RESAMPLED_THRESHOLDS)
        cases_highest = self.level[self.is_highest & self.is_case[self.entity]]
        spread = [
            np.quantile(np.append(-np.inf, own), ranks, method="lower") for own in (self.level, cases_highest)
        ]
        draws = self.areas(w, np.unique(spread), bootstrap, trapezoids=False)
        return (draws - draws[0] + exact).clip(0, 1)


def protocol_table(
    steps: Steps,
    probability: np.ndarray,
    time: np.ndarray,
    taus: Sequence[int],
    ws: Sequence[float],
    bootstrap: Bootstrap,
    reference: bool = False,
) -> pd.DataFrame:
    """`auroc` and `auprc`, with `_low` and `_high`, for each `tau` and `w`.

    With `reference`, thresholds are -0.1, 0, ..., 1 and precision is integrated by trapezoids.
    """
    rows = []
    for tau in taus:
        alarms = FirstAlarms(steps, probability, time, tau)
        for w in ws:
            draws = alarms.estimates(w, bootstrap, reference)
            roc, prc = map(Estimate, draws.T if alarms.is_case.any() else draws.T * np.nan)
            rows.append((tau, w, roc.value, roc.low, roc.high, prc.value, prc.low, prc.high))
    areas = [f"{area}{end}" for area in ("auroc", "auprc") for end in ("", "_low", "_high")]
    return pd.DataFrame(rows, columns=["tau", "w", *areas])


def _trapezoids(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    x, y = _in_order(x, y, np.lexsort((y, x)))
    return np.trapezoid(y, x, axis=1)


def _stepwise(recall: np.ndarray, precision: np.ndarray) -> np.ndarray:
    """Each gain in recall counts at the best precision that reaches it, as in average precision."""
    recall, precision = _in_order(recall, precision, np.lexsort((-precision, recall)))
    return (np.diff(recall, axis=1, prepend=0) * precision).sum(axis=1)


def _in_order(x: np.ndarray, y: np.ndarray, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.take_along_axis(x, order, axis=1), np.take_along_axis(y, order, axis=1)
