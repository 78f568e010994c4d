"""Out-of-fold forecasts of training entities under any aggregation, without training again."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from tirp_core.cohort import Cohort, Notice, Steps, scored_steps
from tirp_core.errors import TirpError
from tirp_core.forecast.clock import ClockModel
from tirp_core.forecast.table import ForecastInfo, forecast_table
from tirp_core.metrics import best_threshold
from tirp_core.model.aggregation import Aggregation
from tirp_core.model.engine import Columns, Engine, Packed, Sighting, finished, joined, smoothed
from tirp_core.model.learned import blend
from tirp_core.model.training.folds import FOLDS, Study
from tirp_core.parallel import in_threads
from tirp_core.progress import Progress, part

_MOST_STEPS, _MOST_CELLS = 80_000, 60_000_000
# The scored instances of more patterns than this are found anew each time: they could fill the memory.
_MOST_PATTERNS_KEPT = 500


@dataclass(frozen=True, eq=False)
class Validation:
    """For each fold, a model that has not seen it."""

    study: Study
    engines: list[Engine]
    """Over every pattern that any selection chose, for the rules."""
    columns: list[np.ndarray]
    """Each selection's positions among those patterns. The last is the model's own."""
    notices: list[Notice]

    def rule_scores(self, steps: Steps, how: Aggregation, progress: Progress) -> np.ndarray:
        """Out-of-fold probabilities at some of the training steps."""
        scores = np.zeros(len(steps))
        for fold, engine in enumerate(self.engines):
            rows = np.flatnonzero(self.study.fold[steps.entity] == fold)
            detector = replace(self.study.detector, tree=engine.completion.tree)
            own = replace(how, patterns=tuple(self.columns[fold]))
            report = part(progress, fold / FOLDS, (fold + 1) / FOLDS)
            scores[rows] = engine.forecast(Packed(detector), steps.take(rows), own, report)["probability"]
        return scores


class Tuning:
    """Forecasts of `cohort`, the training entities or a sample of them, by the models of `Validation`."""

    def __init__(self, validation: Validation) -> None:
        study, engine = validation.study, validation.engines[0]
        self._validation = validation
        self.notices = list(validation.notices)
        room = min(_MOST_STEPS, _MOST_CELLS // (len(engine.singles.owners) + len(validation.columns[-1])))
        order = np.random.default_rng(study.seed).permutation(len(study.cohort))
        counts = np.diff(study.steps.offsets)[order]
        kept = np.sort(order[np.cumsum(counts) - counts < room])
        self.cohort: Cohort = study.cohort.take(kept)
        if len(kept) < len(study.cohort):
            message = f"Tuning uses a random {len(kept):,} of the {len(study.cohort):,} training entities."
            self.notices.append(Notice("sampled", message, len(kept)))
        self._steps = scored_steps(self.cohort, study.grid)
        self._labels, self._weights = self._steps.labels(study.horizon), self._steps.weights(study.horizon)
        self._packed = engine.pack(self.cohort, study.grid)
        self._rows = [np.flatnonzero(study.fold[kept][self._steps.entity] == fold) for fold in range(FOLDS)]
        self._order = np.argsort(np.concatenate(self._rows))
        self._fold_steps = [self._steps.take(rows) for rows in self._rows]
        self._kept: dict[int, list[Sighting]] = {}

    def forecast(self, aggregation: Aggregation) -> pd.DataFrame:
        """The forecast table. A learned forecast is calibrated anew for its patterns and smoothing."""
        study = self._validation.study
        columns, _, threshold = self.settle(aggregation)
        info = ForecastInfo(study.grid, study.horizon, threshold, aggregation.is_learned)
        return forecast_table(self.cohort, self._steps, columns | self._clock, info)

    def settle(self, how: Aggregation) -> tuple[Columns, tuple[float, float], float]:
        """The forecast's columns, the scale and shift that calibrate its log-odds, and its threshold."""
        check_patterns(how, len(self._validation.columns[-1]))
        scale, shift = 1.0, 0.0
        if not how.is_learned:
            columns = self._in_order(in_threads(lambda fold: self._by_rule(fold, how), range(FOLDS)))
        elif self._validation.engines[0].learned is None:
            raise TirpError(
                "This model was trained with a rule. Train it again to use the learned aggregation."
            )
        elif how.patterns is None:
            columns = self._all_learned
        else:
            columns = self._in_order(in_threads(lambda fold: self._by_learning(fold, how), range(FOLDS)))
        if how.is_learned and (how.patterns is not None or how.smoothing > 1):
            log_odds = smoothed(columns["probability"], self._steps, how.smoothing)
            scale, shift = blend(log_odds[:, None], self._labels, self._weights)
            columns = columns | {"probability": scale * columns["probability"] + shift}
        columns = finished(columns, self._steps, how)
        if how.threshold is not None:
            return columns, (scale, shift), how.threshold
        return columns, (scale, shift), best_threshold(self._labels, columns["probability"], self._weights)

    def _in_order(self, parts: list[Columns]) -> Columns:
        return {name: values[self._order] for name, values in joined(parts).items()}

    def _patterns(self, fold: int, how: Aggregation) -> np.ndarray:
        columns = self._validation.columns
        if how.patterns is None or sorted(how.patterns) == list(range(len(how.patterns))):
            # "The best k" are each fold's own best k, which keeps their ranking out of fold.
            return columns[fold][: None if how.patterns is None else len(how.patterns)]
        return columns[-1][list(how.patterns)]

    def _sightings(self, fold: int) -> Iterator[Sighting]:
        engine = self._validation.engines[fold]
        found = engine.sightings(self._packed.detector, self._fold_steps[fold])
        if engine.patterns > _MOST_PATTERNS_KEPT:
            return found
        if fold not in self._kept:
            self._kept[fold] = [Sighting(instances[:0].copy(), scored) for instances, scored in found]
        return iter(self._kept[fold])

    def _by_rule(self, fold: int, how: Aggregation) -> Columns:
        engine, patterns = self._validation.engines[fold], self._patterns(fold, how)
        sightings = (
            Sighting(held, engine.restricted(scored, patterns)) for held, scored in self._sightings(fold)
        )
        return engine.rule_columns(self._fold_steps[fold], sightings, how)

    def _by_learning(self, fold: int, how: Aggregation) -> Columns:
        engine, features = self._validation.engines[fold], self._features[fold]
        if how.patterns is not None:
            is_kept = np.isin(self._validation.columns[fold], self._patterns(fold, how))
            features = features * np.append(np.ones(len(engine.singles.owners), np.bool_), is_kept)
        return engine.learned_columns(features)

    @cached_property
    def _features(self) -> list[np.ndarray]:
        def of_fold(fold: int) -> np.ndarray:
            engine, width = self._validation.engines[fold], len(self._validation.engines[fold].singles.owners)
            table = engine.features(self._packed, self._fold_steps[fold], self._sightings(fold))
            return table.take(np.append(np.arange(width), width + self._validation.columns[fold]), axis=1)

        return in_threads(of_fold, range(FOLDS))

    @cached_property
    def _all_learned(self) -> Columns:
        return self._in_order([self._by_learning(fold, Aggregation()) for fold in range(FOLDS)])

    @cached_property
    def _clock(self) -> Columns:
        study = self._validation.study

        def of_fold(fold: int) -> Columns:
            others = study.steps.take(study.fold[study.steps.entity] != fold)
            return clock_columns(ClockModel().fit(others, study.horizon), self._fold_steps[fold])

        return self._in_order(in_threads(of_fold, range(FOLDS)))


def clock_columns(clock: ClockModel, steps: Steps) -> Columns:
    return dict(zip(("clock_probability", "clock_time_to_event"), clock.predict(steps.elapsed), strict=True))


def check_patterns(how: Aggregation, selected: int) -> None:
    if not all(0 <= position < selected for position in how.patterns or ()):
        raise TirpError(f"The model has {selected:,} patterns, at the positions 0 to {selected - 1:,}.")
