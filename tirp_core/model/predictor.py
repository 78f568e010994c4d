"""The product's forecaster: patterns, their completion models and an aggregation."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, Self

import numpy as np
import pandas as pd

from tirp_core.abstraction import Abstraction
from tirp_core.cohort import (
    Cohort,
    Duration,
    Moment,
    Notice,
    Records,
    Steps,
    SymbolName,
    pack,
    record_bounds,
    scored_steps,
)
from tirp_core.completion.distributions import DISTRIBUTIONS
from tirp_core.completion.model import MODELS
from tirp_core.errors import TirpError
from tirp_core.forecast.base import Forecaster
from tirp_core.forecast.clock import ClockModel
from tirp_core.forecast.table import ForecastInfo, forecast_table
from tirp_core.model.aggregation import LEARNED, Aggregation, Rule, check_choice
from tirp_core.model.engine import Columns, Engine
from tirp_core.model.explain.attribution import Attribution, Trace
from tirp_core.model.explain.explanation import Explanation, steps_up_to
from tirp_core.model.fingerprints import Fingerprints
from tirp_core.model.notices import idle_settings, mismatches, optimism, overlap, stepless, unvalidated
from tirp_core.model.preparation import abstracted, fit_abstraction, named
from tirp_core.model.training.candidates import given_candidates, mined_candidates
from tirp_core.model.training.fitting import train
from tirp_core.model.training.folds import Study, select_patterns
from tirp_core.model.training.selection import SELECTION_SCORES, Score
from tirp_core.model.training.tuning import Tuning, Validation, clock_columns
from tirp_core.parallel import in_threads
from tirp_core.patterns import Pattern, pattern_columns
from tirp_core.progress import Progress, part, silent

DEFAULT_TOP = 50


class EventPredictor(Forecaster):
    """Forecasts an event from the live prefixes of time-interval patterns.

    Without `patterns`, they are mined from the training cases. Measurements are turned into intervals by
    `abstraction`, which is fitted too. `model` is "scpm", "fcpm", "xgboost" or a scikit-learn classifier;
    `select` is one of `SELECTION_SCORES` or a function; `aggregation` is "learned", one of `RULES`, a
    function or an `Aggregation`. Durations are numbers or, with date-times, texts such as "12h".
    """

    engine_: Engine
    aggregation_: Aggregation
    threshold_: float
    clock_: ClockModel
    abstraction_: Abstraction | None
    names_: dict[str, SymbolName]
    """Of the event, and of every symbol that training saw."""
    candidates_: list[Pattern]
    candidate_figures_: np.ndarray
    """[candidate]: support in cases and in controls, score, and position in `patterns_` or -1."""
    fingerprints_: Fingerprints
    had_start_times_: bool
    _validation: Validation | None = None

    def __init__(
        self,
        patterns: Sequence[Pattern] | None = None,
        *,
        model: Any = "fcpm",
        distribution: str = "histogram",
        select: str | Score = "auroc",
        top: int | str = DEFAULT_TOP,
        aggregation: str | Rule | Aggregation = LEARNED,
        horizon: Duration | None = None,
        max_gap: Duration | None = None,
        step: Duration | None = None,
        epsilon: Duration | None = None,
        min_support: float | None = None,
        max_size: int | None = None,
        abstraction: Abstraction | None = None,
        seed: int = 0,
    ) -> None:
        super().__init__(horizon=horizon, step=step, seed=seed)
        self.patterns = patterns
        self.model = model
        self.distribution = distribution
        self.select = select
        self.top = top
        self.aggregation = aggregation
        self.max_gap = max_gap
        self.epsilon = epsilon
        self.min_support = min_support
        self.max_size = max_size
        self.abstraction = abstraction

    @property
    def patterns_(self) -> list[Pattern]:
        """The selected patterns, best first."""
        return self.engine_.completion.tree.patterns

    @property
    def vocabulary_(self) -> list[str]:
        return self.engine_.completion.tree.vocabulary

    @property
    def event_symbol_(self) -> str:
        return self.vocabulary_[0]

    @property
    def max_gap_(self) -> float | None:
        return self.engine_.max_gap

    @property
    def epsilon_(self) -> float:
        return self.grid_.step if self.epsilon is None else self.grid_.axis.duration(self.epsilon, "Epsilon")

    @property
    def calibrated(self) -> bool:
        """Whether `probability` is a risk. A rule's score only ranks."""
        return self.aggregation_.is_learned

    def pattern_table(self) -> pd.DataFrame:
        """A row for each of `candidates_`. Supports are those of the pattern without its event."""
        cases, controls, score, selected = self.candidate_figures_.T
        return pattern_columns(self.candidates_).assign(
            size=[len(pattern) for pattern in self.candidates_],
            case_support=cases,
            control_support=controls,
            score=score,
            selected=selected.astype(np.int64),
        )

    def prepare(self, cohort: Cohort) -> Cohort:
        """The cohort as the model sees it: abstracted, and with the model's names unless its own say more."""
        self.check_fitted()
        self.grid_.check(cohort)
        if self.event_symbol_ in cohort.intervals["symbol"].cat.categories.difference([cohort.event_symbol]):
            raise TirpError(
                f"The model's event is {self.event_symbol_}: read the data with that event.", "event"
            )
        valued = self.engine_.singles.values.variables
        if self.grid_.axis.unit and not cohort.axis.unit:
            cohort = replace(cohort, axis=self.grid_.axis)
        return named(abstracted(cohort, self.abstraction_, valued), self.names_)

    def mismatches(self, prepared: Cohort) -> list[Notice]:
        """How a prepared cohort differs from the training data. One with nothing in common is refused."""
        states = self.abstraction_.names_ if self.abstraction_ else {}
        given = [symbol for symbol in self.names_ if symbol not in states and symbol != self.event_symbol_]
        return mismatches(prepared, given, states, self.had_start_times_)

    def predict(self, cohort: Cohort, progress: Progress = silent) -> pd.DataFrame:
        """A row for each scored step, with the clock's forecast beside the model's."""
        return super().predict(self.prepare(cohort), progress)

    def trained_on(self, cohort: Cohort) -> np.ndarray:
        """For each entity, whether its record, or one of its group's, was among the training records."""
        cohort = self.prepare(cohort)
        return self._recognised(cohort, pack(cohort, self.grid_, self.vocabulary_))

    def trace(self, cohort: Cohort, entity: object) -> Trace:
        """One entity's forecast and its parts, at every scored step."""
        own = self.prepare(cohort.select([entity]))
        return Trace(self.engine_, own, self.grid_, scored_steps(own, self.grid_), self.aggregation_)

    def explain(self, cohort: Cohort, entity: object, tc: Moment) -> Explanation:
        """The forecast at any `tc`: its live instances, its contributions, and their change in a step."""
        self.check_fitted()
        time, own = cohort.axis.moment(tc, "tc"), cohort.select([entity])
        start, end, _ = record_bounds(own, self.grid_)
        if time > end[0] and self.abstraction_ is not None:
            own = self.abstraction_.undo(own)  # its states were closed at the record's end
        steps = steps_up_to(time, start[0], self.grid_.step, self.aggregation_.smoothing + 1)
        return Explanation.of(
            Trace(self.engine_, self.prepare(own.until(time)), self.grid_, steps, self.aggregation_)
        )

    def reasons(self, cohort: Cohort, at: float | None = None) -> pd.DataFrame:
        """Each entity's strongest reason at its last step, or its last within the elapsed time `at`."""
        cohort = self.prepare(cohort)
        steps = scored_steps(cohort, self.grid_)
        steps = steps if at is None else steps.take(steps.elapsed <= at)
        steps = steps.take(steps.last)
        packed = self.engine_.pack(cohort, self.grid_)
        parts = in_threads(
            lambda piece: Attribution(self.engine_, packed, piece, self.aggregation_).reasons(cohort),
            self.engine_.pieces(steps),
        )
        reason = np.array([text for texts in parts for text in texts], object)
        return forecast_table(cohort, steps, {"reason": reason}, ForecastInfo(self.grid_, self.horizon_))

    def tuning(self, cohort: Cohort | None = None, progress: Progress = silent) -> Tuning:
        """Out-of-fold forecasts to tune on. A loaded model needs its training cohort, to refit the folds."""
        self.check_fitted()
        if self._validation is None:
            if cohort is None:
                raise TirpError(
                    "A model file holds no training data. Give the cohort that it was trained on."
                )
            again = copy.copy(self).fit(cohort, progress)
            if again.fingerprints_.salt != self.fingerprints_.salt or again.patterns_ != self.patterns_:
                raise TirpError("This is not the data that the model was trained on.")
            self._validation = again._validation
        assert self._validation is not None
        return Tuning(self._validation)

    def with_aggregation(self, aggregation: Aggregation, tuning: Tuning | None = None) -> Self:
        """A copy that aggregates in this way, with its calibration and threshold chosen out of fold."""
        tuning = tuning or self.tuning()
        _, (scale, shift), threshold = tuning.settle(aggregation)
        tuned = copy.copy(self)
        tuned.aggregation = tuned.aggregation_ = aggregation
        tuned.engine_, tuned.threshold_ = replace(self.engine_, calibration=(scale, shift)), threshold
        return tuned

    def save(self, target: str | Path | IO[bytes]) -> None:
        """Write a model file, which holds no entity's ID, intervals or forecasts."""
        from tirp_core.model.storage.model_file import save_model

        save_model(self, target)

    def _fit(self, cohort: Cohort, steps: Steps, progress: Progress) -> None:
        how, top = self._checked_settings()
        progress("Preparing the intervals", 0.0)
        self.had_start_times_ = cohort.has_start_times
        self.abstraction_ = fit_abstraction(
            cohort, self.grid_, self.horizon_, self.abstraction or Abstraction(), self.patterns or ()
        )
        if self.abstraction_ is not None:
            self.notices_ += self.abstraction_.notices_
            cohort = self.abstraction_.transform(cohort)
        found = (
            given_candidates(self.patterns, cohort, self.max_gap)
            if self.patterns is not None
            else mined_candidates(
                cohort,
                self.grid_,
                self.horizon_,
                self.min_support,
                self.max_size,
                self.max_gap,
                self.seed,
                part(progress, 0.05, 0.1),
            )
        )
        study = Study(cohort, self.grid_, steps, self.horizon_, found.max_gap, found.patterns, self.seed)
        selections = select_patterns(study, self.select, top, found.min_support, part(progress, 0.1, 0.3))
        if not how.is_learned and not len(selections[-1].chosen):
            raise TirpError("No pattern is frequent enough for a rule. Lower the support.", "min_support")
        rules = self.abstraction_.variables_.values() if self.abstraction_ else ()
        settings = (self.model, self.distribution, self.epsilon_)
        self.engine_, self._validation, self.threshold_ = train(
            study,
            selections,
            settings,
            how,
            [rule.name for rule in rules if rule.cuts is not None],
            optimism(self.patterns is not None, self.abstraction_),
            part(progress, 0.3, 1),
        )
        chosen, eligible, scores, seen, (in_controls, in_cases) = selections[-1]
        position = np.full(len(scores), -1)
        position[chosen] = np.arange(len(chosen))
        self.candidates_ = [found.patterns[index] for index in np.flatnonzero(eligible)]
        self.candidate_figures_ = np.column_stack([in_cases, in_controls, scores, position])[eligible]
        self.notices_ += found.report(cohort, seen.support[eligible])
        self.names_ = {symbol: cohort.name(symbol) for symbol in (cohort.event_symbol, *cohort.symbols)}
        self.notices_ += idle_settings(self.patterns is not None, self.min_support, self.max_size, how)
        self.notices_ += unvalidated(study.fold[cohort.is_case])
        self.clock_ = ClockModel().fit(steps, self.horizon_)
        self.fingerprints_ = Fingerprints.of(study.detector.records)
        self.aggregation_ = how
        if how.patterns is not None or how.smoothing > 1:
            vars(self).update(vars(self.with_aggregation(how)))
        elif how.threshold is not None:
            self.threshold_ = how.threshold

    def _checked_settings(self) -> tuple[Aggregation, int | None]:
        if not hasattr(self.model, "predict_proba"):
            check_choice("model", self.model, MODELS)
        if not callable(self.select):
            check_choice("selection score", self.select, tuple(SELECTION_SCORES))
        check_choice("distribution", self.distribution, DISTRIBUTIONS)
        if self.top != "all" and not (str(self.top).isdecimal() and int(self.top) > 0):
            raise TirpError(f"The number of patterns must be 'all' or at least 1, not '{self.top}'.", "top")
        how = self.aggregation if isinstance(self.aggregation, Aggregation) else Aggregation(self.aggregation)
        return how, None if self.top == "all" else int(self.top)

    def _recognised(self, cohort: Cohort, records: Records) -> np.ndarray:
        known = self.fingerprints_.recognise(records)
        if self._validation is not None:
            groups, trained = cohort.entities["group"], self._validation.study.cohort.entities["group"]
            known |= (groups.isin(trained) & (groups != "")).to_numpy()
        return np.isin(cohort.groups, cohort.groups[known])

    def _predict(self, cohort: Cohort, steps: Steps, progress: Progress) -> tuple[Columns, ForecastInfo]:
        notices, packed = self.mismatches(cohort), self.engine_.pack(cohort, self.grid_)
        notices += overlap(self._recognised(cohort, packed.detector.records)) + stepless(steps)
        columns = self.engine_.forecast(packed, steps, self.aggregation_, progress)
        info = ForecastInfo(self.grid_, self.horizon_, self.threshold_, self.calibrated, tuple(notices))
        return columns | clock_columns(self.clock_, steps), info
