"""The main measures again, for each horizon, stretch of elapsed time or subgroup."""

from typing import Any

import numpy as np
import pandas as pd

from tirp_core.cohort import Bounds, Duration, Steps
from tirp_core.cohort.attributes import entity_labels
from tirp_core.evaluation.accuracy import event_rate, main_measures
from tirp_core.evaluation.alarms import Alarms
from tirp_core.evaluation.bootstrap import Bootstrap
from tirp_core.evaluation.caveats import FEW_EVENTS, bootstrap_for, rarer_side
from tirp_core.evaluation.judged_columns import WHOLE_RECORD
from tirp_core.evaluation.measures import flat
from tirp_core.evaluation.performance import Performance
from tirp_core.forecast.clock import ClockModel
from tirp_core.forecast.table import risks_by_horizon
from tirp_core.metrics import auroc
from tirp_core.model import EventPredictor

_HORIZON_MULTIPLES = (0.25, 0.5, 2, 3)
_STEPS_WITHOUT_HORIZON = (3, 10, 30)
_ELAPSED_BANDS = 6
_MOST_MOMENTS = 12
_OF_ALARMS = ("events_caught", "alarms", "alarm_precision")


def horizons_to_judge(model: EventPredictor, wanted: Duration | None = None) -> list[str]:
    """For `predict`'s `within`: a few around the model's own, and the one `wanted`, if its curve has them."""
    grid, reach = model.grid_, model.reach_
    if reach is None:
        return []
    if model.horizon_ is None:
        times = [count * grid.step for count in _STEPS_WITHOUT_HORIZON]
    else:
        times = [multiple * model.horizon_ for multiple in _HORIZON_MULTIPLES]
    times = [time for time in times if max(grid.step, 2 * (model.gap_ or 0)) <= time <= reach]
    if wanted not in (None, WHOLE_RECORD):
        times.append(grid.axis.duration(wanted, "The horizon"))
    return list(dict.fromkeys(map(grid.axis.setting, times)))


def by_horizon(result: Performance) -> pd.DataFrame:
    """Beside each row is the AUROC of a clock that was fitted to these very steps, which favours it."""
    risks = risks_by_horizon(result.columns, result.cohort)
    if result.horizon and result.calibrated:
        risks[result.horizon] = result.columns["probability"]
    steps, rows = result.steps, []
    for horizon, risk in sorted(risks.items()):
        if np.isfinite(risk).all():
            clock, _ = ClockModel().fit(steps, horizon).predict(steps.elapsed)
            figures, _ = _figures(result, steps, risk, horizon, result.cohort.groups, calibrated=True)
            by_clock = auroc(steps.labels(horizon), clock, steps.weights(horizon))
            rows.append({"horizon": horizon / result.unit_length, **figures, "clock_auroc": by_clock})
    return pd.DataFrame(rows)


def by_elapsed(result: Performance) -> pd.DataFrame:
    """A row for each of a few chosen elapsed times, or for bands with equal shares of the events."""
    steps, rows = result.steps, []
    edges, labels = np.unique(steps.elapsed), steps.labels(result.horizon)
    if len(edges) > _MOST_MOMENTS:
        bands = np.clip(len(np.unique(steps.entity[labels])) // FEW_EVENTS, 2, _ELAPSED_BANDS)
        times = steps.elapsed[labels] if labels.any() else steps.elapsed
        edges = np.quantile(times, np.linspace(0, 1, bands + 1)[1:-1], method="lower")
    band = np.searchsorted(edges, steps.elapsed)
    for own in (band == index for index in np.unique(band)):
        part, probability = steps.take(own), result.columns["probability"][own]
        figures, _ = _figures(
            result, part, probability, result.horizon, result.cohort.groups, result.calibrated
        )
        first, last = part.elapsed.min() / result.unit_length, part.elapsed.max() / result.unit_length
        rows.append({"elapsed_from": first, "elapsed_to": last, **figures})
    return pd.DataFrame(rows)


def subgroups(result: Performance, by: str | pd.Series) -> pd.DataFrame:
    """Each subgroup is judged as a cohort of its own, with its own censoring weights and resamples."""
    labels, steps, rows = entity_labels(result.cohort, by), result.steps, []
    for name in labels.categories:
        members = np.asarray(labels == name)
        own = members[steps.entity]
        if not own.any():
            continue
        part = Steps(
            (np.cumsum(members, dtype=np.int32) - 1)[steps.entity[own]],
            steps.tc[own],
            Bounds(*(times[members] for times in steps.bounds)),
            steps.censored[members],
        )
        groups, probability = (
            pd.factorize(result.cohort.groups[members])[0],
            result.columns["probability"][own],
        )
        figures, bootstrap = _figures(result, part, probability, result.horizon, groups, result.calibrated)
        is_on, events = result.alarms.is_on[own], result.alarms.events[members]
        alarms = Alarms(part, is_on, result.horizon, result.silence, events).measures(bootstrap)
        counts = {"entities": int(members.sum()), "events": int(result.cohort.is_case[members].sum())}
        rows.append({"group": name, **figures, **counts, **flat({key: alarms[key] for key in _OF_ALARMS})})
    return pd.DataFrame(rows)


def _figures(
    result: Performance,
    steps: Steps,
    probability: np.ndarray,
    horizon: float | None,
    groups: np.ndarray,
    calibrated: bool,
) -> tuple[dict[str, Any], Bootstrap]:
    bootstrap = bootstrap_for(steps, horizon, groups, result.bootstrap.resamples, result.seed)
    figures = {
        "entities": len(steps.entities),
        "events": len(np.unique(steps.entity[steps.labels(horizon)])),
        "small": bool(rarer_side(steps, horizon, groups) < FEW_EVENTS),
        "usual_rate": event_rate(steps, horizon),
    }
    return figures | flat(main_measures(steps, probability, horizon, bootstrap, calibrated)), bootstrap
