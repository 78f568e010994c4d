"""Out-of-fold forecasts of training entities under any aggregation, without training again."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from tirp_core.cohort import Cohort, Notice
from tirp_core.forecast.base import before_gap
from tirp_core.forecast.table import ForecastInfo, forecast_table
from tirp_core.metrics.odds import calibration_of, expit
from tirp_core.model.aggregation import Aggregation
from tirp_core.model.training.alarms import NEVER, choose_threshold
from tirp_core.model.training.examples import in_cases
from tirp_core.model.training.out_of_fold import OutOfFold
from tirp_core.model.training.validation import Validation

_MOST_STEPS, _MOST_CELLS = 100_000, 60_000_000


class Tuning:
    """Forecasts of `cohort`, the training entities or a sample of them, by models that did not see them."""

    def __init__(self, validation: Validation) -> None:
        self._validation = validation
        self._training = training = validation.training
        self.notices = list(validation.notices)
        self._room = min(_MOST_STEPS, _MOST_CELLS // (validation.engine.patterns + 1))
        self._kept = kept = self._sample(np.ones(len(training.cohort), np.bool_), self._room)
        if len(kept) < len(training.cohort):
            message = f"Tuning uses a random {len(kept):,} of the {len(training.cohort):,} training entities."
            self.notices.append(Notice("sampled", message, len(kept)))

    @property
    def cohort(self) -> Cohort:
        return self._shown.cohort

    @property
    def rules(self) -> tuple[str, ...]:
        """The aggregations that can be tried."""
        return self._validation.engine.rules

    def forecast(self, aggregation: Aggregation) -> pd.DataFrame:
        """The forecast table. A smoothed risk is calibrated anew."""
        training, (calibration, threshold) = self._training, self.settle(aggregation)
        scores = self._shown.scores(aggregation)
        engine = replace(self._validation.engine, calibration=calibration)
        columns = engine.finished(scores, self._shown.steps, aggregation) | self._shown.clock
        info = ForecastInfo(
            training.grid,
            training.horizon,
            threshold,
            aggregation.is_learned,
            (),
            training.gap,
            aggregation.name,
        )
        return forecast_table(self.cohort, self._shown.steps, columns, info)

    def settle(self, how: Aggregation) -> tuple[tuple[float, float], float]:
        """The one way to a model's calibration and threshold, in training and in tuning alike."""
        self._validation.engine.check(how)
        training, figures = self._training, self._validation.figures
        has_signal = not how.is_learned or (figures is not None and figures.beats_clock)
        sample, stands_for = (
            self._rich_in_cases if how.is_learned else (self._shown, np.ones(len(self._kept)))
        )
        rows = before_gap(sample.steps, training.gap)
        steps, calibration = sample.steps.take(rows), (1.0, 0.0)
        labels = steps.labels(training.horizon)
        if how.is_learned and how.smoothing > 1 and has_signal and labels.any():
            weights = in_cases(
                steps.weights(training.horizon) * stands_for[steps.entity], labels, steps.entity
            )
            calibration = calibration_of(sample.scores(how)["probability"][rows], labels, weights)
        if how.threshold is not None:
            return calibration, how.threshold
        if not has_signal and how.alarm_rate is None and how.catch is None:
            return calibration, NEVER
        scores, of_clock = sample.scores(how)["probability"][rows], sample.clock["clock_probability"][rows]
        if how.is_learned:
            scores = expit(calibration[0] * scores + calibration[1])
        return calibration, choose_threshold(
            steps, scores, of_clock, training.horizon, training.grid, how, stands_for
        )

    @cached_property
    def _shown(self) -> OutOfFold:
        return OutOfFold(self._validation, self._kept)

    @cached_property
    def _rich_in_cases(self) -> tuple[OutOfFold, np.ndarray]:
        """A sample as large with more of the events, and how many entities each of its own stands for."""
        if len(self._kept) == len(self._training.cohort):
            return self._shown, np.ones(len(self._kept))
        is_case = self._training.cohort.is_case
        kept = np.sort(np.concatenate([self._sample(side, self._room // 2) for side in (is_case, ~is_case)]))
        counts = np.bincount(is_case, minlength=2) / np.maximum(np.bincount(is_case[kept], minlength=2), 1)
        return OutOfFold(self._validation, kept), counts[is_case[kept].astype(np.int64)]

    def _sample(self, among: np.ndarray, room: int) -> np.ndarray:
        """Random entities with about so many steps in all."""
        order = np.random.default_rng(self._training.seed).permutation(np.flatnonzero(among))
        counts = np.diff(self._training.steps.offsets)[order]
        return np.sort(order[np.cumsum(counts) - counts < room])
