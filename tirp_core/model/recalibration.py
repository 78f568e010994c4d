"""Fitting a model's risks and alarm to another site's outcomes. Its lines and their points stay."""

from dataclasses import replace

import numpy as np

from tirp_core.cohort import Cohort, Notice, scored_steps
from tirp_core.errors import TirpError
from tirp_core.forecast.base import before_gap
from tirp_core.forecast.clock import ClockModel
from tirp_core.metrics.odds import calibration_of, expit, logit
from tirp_core.model.fingerprint import fingerprint
from tirp_core.model.parts import ModelParts
from tirp_core.model.training.alarms import NEVER, choose_threshold
from tirp_core.model.training.examples import in_cases
from tirp_core.progress import Progress

_FEWEST_EVENTS = 10
# In cases: with few local events the slope stays near the model's own.
_RIDGE = 10.0


def recalibrate(model: ModelParts, prepared: Cohort, progress: Progress) -> None:
    if not model.calibrated:
        raise TirpError("A rule gives a score and not a risk, so there is nothing to calibrate.")
    engine, how, horizon = model.engine_, model.aggregation_, model.horizon_
    every = scored_steps(prepared, model.grid_)
    rows = before_gap(every, model.gap_)
    steps = every.take(rows)
    labels, weights = steps.labels(horizon), steps.weights(horizon)
    events = len(np.unique(steps.entity[labels & (weights > 0)]))
    if events < _FEWEST_EVENTS or not weights[~labels].any():
        raise TirpError(
            f"Recalibration needs steps without the event, and at least {_FEWEST_EVENTS} events. "
            f"This data has {events}."
        )
    packed = engine.pack(prepared, model.grid_)
    model.recalibrated_on_ = fingerprint(packed.records)
    forecast = engine.forecast(packed, every, how, None, progress)
    log_odds = logit(forecast["probability"][rows])
    scale, shift = calibration_of(log_odds, labels, in_cases(weights, labels, steps.entity), _RIDGE)
    model.engine_ = replace(
        engine, calibration=(scale * engine.calibration[0], scale * engine.calibration[1] + shift)
    )
    model.clock_ = ClockModel().fit(steps, horizon)
    model.usual_rate_ = float(np.average(labels, weights=weights))
    if how.threshold is None and model.threshold_ != NEVER:
        risks, of_clock = expit(scale * log_odds + shift), model.clock_.predict(steps.elapsed)[0]
        model.threshold_ = choose_threshold(steps, risks, of_clock, horizon, model.grid_, how)
    message = (
        f"Risks and the alarm were recalibrated on {len(prepared):,} entities, {events:,} with the event."
    )
    others = [
        notice for notice in model.notices_ if notice.kind not in ("recalibrated", "recalibration_undone")
    ]
    model.notices_ = [*others, Notice("recalibrated", message, len(prepared))]
