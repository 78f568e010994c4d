"""Out-of-fold forecasts of training entities under any aggregation, without training again."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from tirp_core.cohort import Cohort, Notice
from tirp_core.errors import TirpError
from tirp_core.forecast.base import before_gap
from tirp_core.forecast.table import ForecastInfo, forecast_table
from tirp_core.metrics.odds import calibration_of, expit
from tirp_core.model.aggregation import LEARNED, RULES, SCORECARD, Aggregation
from tirp_core.model.engine import Engine
from tirp_core.model.learned import Learned
from tirp_core.model.training.alarms import NEVER, choose_threshold
from tirp_core.model.training.examples import in_cases
from tirp_core.model.training.fitting import Validation
from tirp_core.model.training.out_of_fold import OutOfFold

_MOST_STEPS, _MOST_CELLS = 100_000, 60_000_000


class Tuning:
    """Forecasts of `cohort`, the training entities or a sample of them, by models that did not see them."""

    def __init__(self, validation: Validation) -> None:
        self._validation = validation
        self._training = training = validation.training
        self.notices = list(validation.notices)
        self._room = min(_MOST_STEPS, _MOST_CELLS // (len(validation.columns[-1]) + 1))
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
        return (*learned_rules(self._validation.engines[0]), *RULES)

    def forecast(self, aggregation: Aggregation) -> pd.DataFrame:
        """The forecast table. A smoothed risk is calibrated anew."""
        training, (calibration, threshold) = self._training, self.settle(aggregation)
        scores = self._shown.scores(aggregation)
        engine = replace(self._validation.engines[0], calibration=calibration)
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
        check_patterns(how, len(self._validation.columns[-1]))
        check_rule(how, self._validation.engines[0])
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


def learned_rules(engine: Engine) -> tuple[str, ...]:
    if isinstance(engine.learned, Learned):
        return (LEARNED, SCORECARD) if engine.learned.detail else (SCORECARD,)
    return (LEARNED,) if engine.learned else ()


def check_rule(how: Aggregation, engine: Engine) -> None:
    if how.is_learned and how.rule not in learned_rules(engine):
        trained = "has a written card" if engine.learned else "was trained with a rule"
        raise TirpError(
            f"This model {trained}. Train it again to use the {how.rule} aggregation.", "aggregation"
        )


def check_patterns(how: Aggregation, selected: int) -> None:
    if not all(0 <= position < selected for position in how.patterns or ()):
        message = f"The model has {selected:,} patterns, at the positions 0 to {selected - 1:,}."
        raise TirpError(message, "only_patterns")
