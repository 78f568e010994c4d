"""Out-of-fold forecasts of training entities under any aggregation, without training again."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from tirp_core.cohort import Cohort, Notice, Steps, scored_steps
from tirp_core.errors import TirpError
from tirp_core.forecast.base import before_gap
from tirp_core.forecast.clock import ClockModel
from tirp_core.forecast.table import ForecastInfo, forecast_table
from tirp_core.metrics.odds import calibration_of, expit
from tirp_core.model.aggregation import LEARNED, RULES, SCORECARD, Aggregation
from tirp_core.model.engine import Engine, ScoredChunk, joined, smoothed_columns
from tirp_core.model.learned import Columns, Learned
from tirp_core.model.training.alarms import NEVER, choose_threshold
from tirp_core.model.training.examples import in_cases
from tirp_core.model.training.fitting import Validation
from tirp_core.model.training.folds import FOLDS
from tirp_core.parallel import in_threads

_MOST_STEPS, _MOST_CELLS = 120_000, 60_000_000
# The scored instances of more patterns than this are found anew each time: they could fill the memory.
_MOST_PATTERNS_KEPT = 500
_SCORES_KEPT = 4


class Tuning:
    """Forecasts of `cohort`, the training entities or a sample of them, by models that did not see them."""

    def __init__(self, validation: Validation) -> None:
        self._validation = validation
        self._training = training = validation.training
        self.notices = list(validation.notices)
        room = min(_MOST_STEPS, _MOST_CELLS // (len(validation.columns[-1]) + 1))
        order = np.random.default_rng(training.seed).permutation(len(training.cohort))
        counts = np.diff(training.steps.offsets)[order]
        kept = np.sort(order[np.cumsum(counts) - counts < room])
        self.cohort: Cohort = training.cohort
        self._packed = training.packed
        if len(kept) < len(training.cohort):
            message = f"Tuning uses a random {len(kept):,} of the {len(training.cohort):,} training entities."
            self.notices.append(Notice("sampled", message, len(kept)))
            self.cohort = training.cohort.take(kept)
            self._packed = validation.engines[0].pack(self.cohort, training.grid)
        self._steps = scored_steps(self.cohort, training.grid)
        self._rows = [
            np.flatnonzero(training.fold[kept][self._steps.entity] == fold) for fold in range(FOLDS)
        ]
        self._order = np.argsort(np.concatenate(self._rows))
        self._fold_steps = [self._steps.take(rows) for rows in self._rows]
        self._chunks: dict[int, list[ScoredChunk]] = {}
        self._remembered = lru_cache(_SCORES_KEPT)(self._unsmoothed)

    @property
    def rules(self) -> tuple[str, ...]:
        """The aggregations that can be tried."""
        return (*learned_rules(self._validation.engines[0]), *RULES)

    def forecast(self, aggregation: Aggregation) -> pd.DataFrame:
        """The forecast table. A smoothed risk is calibrated anew."""
        training, (calibration, threshold) = self._training, self.settle(aggregation)
        scores = self._scores(aggregation)
        engine = replace(self._validation.engines[0], calibration=calibration)
        columns = engine.finished(scores, self._steps, aggregation) | self._clock
        info = ForecastInfo(
            training.grid,
            training.horizon,
            threshold,
            aggregation.is_learned,
            (),
            training.gap,
            aggregation.name,
        )
        return forecast_table(self.cohort, self._steps, columns, info)

    def settle(self, how: Aggregation) -> tuple[tuple[float, float], float]:
        """The one way to a model's calibration and threshold, in training and in tuning alike."""
        check_patterns(how, len(self._validation.columns[-1]))
        check_rule(how, self._validation.engines[0])
        training, figures = self._training, self._validation.figures
        has_signal = not how.is_learned or (figures is not None and figures.beats_clock)
        rows = before_gap(self._steps, training.gap)
        steps, calibration = self._steps.take(rows), (1.0, 0.0)
        labels = steps.labels(training.horizon)
        if how.is_learned and how.smoothing > 1 and has_signal and labels.any():
            weights = in_cases(steps.weights(training.horizon), labels, steps.entity)
            calibration = calibration_of(self._scores(how)["probability"][rows], labels, weights)
        if how.threshold is not None:
            return calibration, how.threshold
        if not has_signal and how.alarm_rate is None and how.catch is None:
            return calibration, NEVER
        scores, of_clock = self._scores(how)["probability"][rows], self._clock["clock_probability"][rows]
        if how.is_learned:
            scores = expit(calibration[0] * scores + calibration[1])
        return calibration, choose_threshold(steps, scores, of_clock, training.horizon, training.grid, how)

    def _unsmoothed(self, how: Aggregation) -> Columns:
        if not how.is_learned:
            return self._in_order(in_threads(lambda fold: self._by_rule(fold, how), range(FOLDS)))
        engines = self._validation.engines
        return self._in_order(
            [engines[fold].scores(self._packed, self._fold_steps[fold], how) for fold in range(FOLDS)]
        )

    def _scores(self, how: Aggregation) -> Columns:
        """Smoothed, but not yet calibrated."""
        plain = (
            Aggregation(how.rule)
            if how.is_learned
            else Aggregation(how.rule, how.weight, how.top_share, how.patterns)
        )
        return smoothed_columns(self._remembered(plain), self._steps, how.smoothing)

    def _in_order(self, parts: list[Columns]) -> Columns:
        return {name: values[self._order] for name, values in joined(parts).items()}

    def _patterns(self, fold: int, how: Aggregation) -> np.ndarray:
        columns = self._validation.columns
        if how.patterns is None or sorted(how.patterns) == list(range(len(how.patterns))):
            # "The best k" are each fold's own best k, which keeps their ranking out of fold.
            return columns[fold][: None if how.patterns is None else len(how.patterns)]
        return columns[-1][list(how.patterns)]

    def _scored_chunks(self, fold: int) -> Iterator[ScoredChunk]:
        engine = self._validation.engines[fold]
        if fold in self._chunks:
            return iter(self._chunks[fold])
        found = engine.scored_chunks(engine.detector(self._packed), self._fold_steps[fold])
        if engine.patterns > _MOST_PATTERNS_KEPT:
            return found
        self._chunks[fold] = [ScoredChunk(instances[:0].copy(), scored) for instances, scored in found]
        return iter(self._chunks[fold])

    def _by_rule(self, fold: int, how: Aggregation) -> Columns:
        engine, patterns = self._validation.engines[fold], self._patterns(fold, how)
        chunks = (
            ScoredChunk(held, engine.restricted(scored, patterns))
            for held, scored in self._scored_chunks(fold)
        )
        return engine.rule_columns(self._fold_steps[fold], chunks, how)

    @cached_property
    def _clock(self) -> Columns:
        return self._in_order(list(map(clock_columns, self._training.fold_clocks, self._fold_steps)))


def clock_columns(clock: ClockModel, steps: Steps) -> Columns:
    return dict(zip(("clock_probability", "clock_time_to_event"), clock.predict(steps.elapsed), strict=True))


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
