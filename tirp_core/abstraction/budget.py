"""Screening, smoothing and hysteresis that keep noisy or wide data within the interval budget."""

from collections.abc import Mapping

import numpy as np

from tirp_core.abstraction.candidates import Candidate, Training
from tirp_core.abstraction.series import Series, latest_rows
from tirp_core.abstraction.strength import probed_moments
from tirp_core.abstraction.variable import Variable

# Ever calmer pairs of smoothing (measurements) and hysteresis (standard deviations).
_CALMING = (
    (1, 0.0),
    (1, 0.15),
    (3, 0.15),
    (5, 0.2),
    (9, 0.25),
    (17, 0.25),
    (50, 0.25),
    (150, 0.25),
    (500, 0.25),
)
# Below this many intervals an entity, smoothing would remove signal: whole variables go instead.
_CALM_ENOUGH = 10
_PROBED_SHARES = (0.25, 0.5, 0.75, 1.0)


def within_budget(
    candidates: Mapping[str, Candidate], training: Training
) -> tuple[dict[str, Variable], dict[str, float]]:
    """The rules and loads of the variables that stay. The busiest are calmed, then the least telling go."""
    settings = training.settings
    ladder = list(
        dict.fromkeys(
            (settings.smoothing or span, margin if settings.hysteresis is None else settings.hysteresis)
            for span, margin in _CALMING
        )
    )
    names = list(candidates)
    if len(names) > settings.max_variables:
        names = _most_telling_first(names, candidates, training)[: settings.max_variables]
    rules = {name: candidates[name].fit(*ladder[0]) for name in names}
    loads = {name: candidates[name].load(rules[name]) for name in names}
    rungs_left = {
        name: [rung for rung in ladder[1:] if rung[0] <= max(ladder[0][0], candidates[name].repeats / 4)]
        for name in names
    }
    while sum(loads.values()) > settings.budget:
        busy = [name for name in names if rungs_left[name] and loads[name] > _CALM_ENOUGH]
        if not busy:
            names = _most_telling_first(names, candidates, training)
            fitting = np.cumsum([loads[name] for name in names]) <= settings.budget
            names = names[: max(1, int(fitting.sum()))]
            break
        name = max(busy, key=loads.__getitem__)
        rules[name] = candidates[name].fit(*rungs_left[name].pop(0))
        loads[name] = candidates[name].load(rules[name])
    return {name: rules[name] for name in sorted(names)}, {name: loads[name] for name in names}


def _most_telling_first(
    names: list[str], candidates: Mapping[str, Candidate], training: Training
) -> list[str]:
    """Variables that the user has set up, then the rest by what their latest value says of the event."""
    entity, time = probed_moments(training.cohort, training.bounds, _PROBED_SHARES)
    positive = training.precedes_event(entity, time)
    chosen = {*training.settings.cut_points, *training.settings.stale_after, *training.settings.allow}

    telling = {
        name: _association(_latest_bin(candidates[name].whole, entity, time), positive) for name in names
    }
    ranked = sorted(names, key=telling.__getitem__, reverse=True)
    return [name for name in ranked if name in chosen] + [name for name in ranked if name not in chosen]


def _latest_bin(series: Series, entity: np.ndarray, time: np.ndarray) -> np.ndarray:
    """The text or the fifth of the latest value before each time, from 1; 0 if there is none."""
    row = latest_rows(series, entity, time)
    known = row >= 0
    bins = series.text[row]
    if not series.texts and known.any():
        values = series.value[row]
        fifths = np.quantile(values[known], [0.2, 0.4, 0.6, 0.8])
        bins = np.searchsorted(fifths, values) + np.searchsorted(fifths, values, side="right")
    return np.where(known, bins + 1, 0)


def _association(bins: np.ndarray, positive: np.ndarray) -> float:
    """Chi-squared, less what chance gives when each entity is probed several times."""
    totals = np.bincount(bins)
    hits, totals = np.bincount(bins, positive)[totals > 0], totals[totals > 0]
    rate = positive.mean()
    deviation = ((hits - totals * rate) ** 2 / totals).sum() / max(rate * (1 - rate), 1e-12)
    return float(deviation - len(_PROBED_SHARES) * (len(totals) - 1))
