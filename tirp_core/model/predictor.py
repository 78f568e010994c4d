"""The product's forecaster: a scorecard of patterns over time, finer detail, and one risk curve."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, Self

import numpy as np
import pandas as pd

from tirp_core.abstraction import Abstraction
from tirp_core.cohort import Cohort, Duration, Moment, Notice, Steps, record_bounds, scored_steps
from tirp_core.errors import TirpError
from tirp_core.evidence.base import Packed
from tirp_core.forecast.base import Forecaster, as_cohort
from tirp_core.forecast.moments import At, Moments, steps_at
from tirp_core.forecast.table import ForecastInfo, forecast_table
from tirp_core.model.aggregation import LEARNED, Aggregation
from tirp_core.model.card_model import Columns
from tirp_core.model.explain.attribution import Attribution, contributions_by_variable
from tirp_core.model.explain.explanation import Explanation, steps_up_to
from tirp_core.model.explain.trace import Trace
from tirp_core.model.fingerprint import fingerprint, were_in
from tirp_core.model.format1 import Format1Model
from tirp_core.model.notices import (
    RECALIBRATED_ON_THESE,
    RECALIBRATION_UNDONE,
    TRAINED_ANEW,
    mismatches,
    overlap,
    stepless,
)
from tirp_core.model.parts import ModelParts
from tirp_core.model.preparation import abstracted, named
from tirp_core.model.recalibration import recalibrate
from tirp_core.model.storage.model_file import read_model, write_model
from tirp_core.model.training.card.editing import CardEditor
from tirp_core.model.training.card_models import fit_card_models
from tirp_core.model.training.pipeline import adopt, fit_model
from tirp_core.model.training.tuning import Tuning
from tirp_core.model.training.validation import Validation
from tirp_core.parallel import in_threads
from tirp_core.patterns import pattern_columns
from tirp_core.progress import Progress, silent
from tirp_core.scorecard import Line


class EventPredictor(ModelParts, Forecaster):
    """Forecasts an event, at every step of a record, from the patterns that hold by then.

    Parameters
    ----------
    patterns : candidates for the card and for the papers' rules. Without them, they are mined.
    aggregation : "learned" (the scorecard and finer detail), "scorecard", a rule's name, a function or an
        `Aggregation`.
    abstraction : how measurements become intervals. It is fitted too.
    **settings : those of `tirp_core.model.settings.Settings`, such as `horizon` and `lines`. Durations are
        numbers or, with date-times, texts such as "12h". `model` may be a scikit-learn classifier, and
        `select` a function of `PatternStatistics`.

    Examples
    --------
    >>> from tirp_core import demo_cohort, hold_out
    >>> train, test = hold_out(demo_cohort())
    >>> model = EventPredictor(horizon=8, lines=5).fit(train)
    >>> len(model.scorecard_.lines) <= 5
    True
    >>> list(model.predict(test, within=[24]).columns[:7])
    ['SeriesID', 'tc', 'probability', 'time_to_event', 'time_low', 'time_high', 'risk_24']
    """

    _validation: Validation | None = None
    _trained_anew: EventPredictor | None = None
    """For a loaded model: its twin from the training data, whose folds are in `_validation`."""

    def __getstate__(self) -> dict[str, Any]:
        """A pickle, like a model file, holds no training data."""
        return vars(self) | {"_validation": None, "_trained_anew": None}

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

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
        cohort = as_cohort(cohort)
        self.grid_.check(cohort)
        if self.event_symbol_ in cohort.intervals["symbol"].cat.categories.difference([cohort.event_symbol]):
            raise TirpError(
                f"The model's event is {self.event_symbol_}: read the data with that event.", "event"
            )
        if self.grid_.axis.unit and not cohort.axis.unit:
            cohort = replace(cohort, axis=self.grid_.axis)
        return named(abstracted(cohort, self.abstraction_, self.engine_.variables), self.names_)

    def mismatches(self, prepared: Cohort) -> list[Notice]:
        """How a prepared cohort differs from the training data. One with nothing in common is refused."""
        states = self.abstraction_.names_ if self.abstraction_ else {}
        given = [symbol for symbol in self.vocabulary_[1:] if symbol not in states]
        return mismatches(prepared, given, states, self.had_start_times_)

    def predict(
        self,
        cohort: Cohort,
        progress: Progress = silent,
        *,
        within: Duration | Sequence[Duration] = (),
        at: At | None = None,
    ) -> pd.DataFrame:
        """A row for each scored step, or `at` chosen moments, with the risk `within` each time."""
        cohort = self.prepare(cohort)
        steps = steps_at(cohort, self.grid_, at)
        return forecast_table(
            cohort, steps, *self._predict(cohort, steps, progress, self.risk_columns(within))
        )

    def risk_columns(self, within: Duration | Sequence[Duration]) -> dict[str, float]:
        """The name of each time's column, and that time in the data's unit."""
        axis, reach, columns = self.grid_.axis, self.reach_, {}
        for typed in np.atleast_1d(np.array(within, object)):
            time = axis.duration(typed, "The time to give the risk within")
            if reach is None:
                raise TirpError(
                    "This model has no risk curve. Train one with the learned aggregation.", "within"
                )
            if time > reach:
                message = (
                    f"The risk curve stops at {axis.in_words(reach)}, where training's follow-up stopped."
                )
                raise TirpError(message, "within")
            columns[f"risk_{typed.strip() if isinstance(typed, str) else axis.setting(time)}"] = time
        return columns

    def card_lines(self, cohort: Cohort, at: At | None = None) -> pd.DataFrame:
        """`SeriesID`, `tc`, `clock_points`, and `line_1`, `line_2`, ...: 1 where that line holds, else 0."""
        cohort, card = self.prepare(cohort), self.require_scorecard()
        steps = steps_at(cohort, self.grid_, at)
        holds = card.holds(self.engine_.pack(cohort, self.grid_), steps).astype(np.int8)
        columns = {f"line_{number}": own for number, own in enumerate(holds, 1)}
        return forecast_table(
            cohort, steps, {"clock_points": card.clock_points_at(steps.elapsed), **columns}, self._info()
        )

    def trained_on(self, cohort: Cohort) -> np.ndarray:
        """For each entity, whether it was trained on. A loaded model knows only its whole training set."""
        cohort = self.prepare(cohort)
        return self._recognised(cohort, Packed.of(cohort, self.grid_, self.vocabulary_, ()))

    def trace(self, cohort: Cohort, entity: object) -> Trace:
        """One entity's forecast and its parts, at every scored step."""
        own = self.prepare(cohort.select([entity]))
        return Trace(self, own, scored_steps(own, self.grid_))

    def explain(self, cohort: Cohort, entity: object, tc: Moment) -> Explanation:
        """The forecast at any `tc`: its lines and live instances, its contributions, and their change."""
        self.check_fitted()
        time, own = cohort.axis.moment(tc, "tc"), cohort.select([entity])
        start, end, _ = record_bounds(own, self.grid_)
        if time > end[0] and self.abstraction_ is not None:
            own = Abstraction.undo(own)  # its states were closed at the record's end
        steps = steps_up_to(time, start[0], self.grid_.step, self.aggregation_.smoothing + 1)
        return Explanation.of(Trace(self, self.prepare(own.until(time)), steps))

    def reasons(self, cohort: Cohort, at: float | None = None) -> pd.DataFrame:
        """Each entity's strongest reason at its last step, or its last within the elapsed time `at`."""
        cohort = self.prepare(cohort)
        steps = scored_steps(cohort, self.grid_)
        steps = steps if at is None else steps.take(steps.elapsed <= at)
        steps = steps.take(steps.last)
        packed = self.engine_.pack(cohort, self.grid_)
        if card := self.scorecard_:
            reasons = card.worded({**self.names_, **cohort.names}).main_reasons(card.holds(packed, steps))
        else:
            parts = in_threads(
                lambda own: Attribution(self, packed, own).reasons(cohort), self.engine_.pieces(steps)
            )
            reasons = [text for texts in parts for text in texts]
        return forecast_table(cohort, steps, {"reason": np.array(reasons, object)}, self._info())

    def importance(self, cohort: Cohort) -> tuple[Steps, pd.DataFrame]:
        """A sample of the steps, and what each variable adds to the log-odds at each of them."""
        return contributions_by_variable(self, self.prepare(cohort))

    def tuning(self, cohort: Cohort | None = None, progress: Progress = silent) -> Tuning:
        """Out-of-fold forecasts to tune on. A loaded model needs its training cohort, to refit the folds."""
        return Tuning(self._validated(cohort, progress))

    def editor(self, cohort: Cohort | None = None, progress: Progress = silent) -> CardEditor:
        """For trying edits to the card out of fold. A loaded model needs its training cohort."""
        editor = self._validated(cohort, progress).editor
        if editor is None:
            raise TirpError("Only a card that was learnt can be edited.", "aggregation")
        return editor

    def with_aggregation(self, aggregation: Aggregation, tuning: Tuning | None = None) -> Self:
        """A copy that aggregates in this way, with its calibration and threshold chosen out of fold."""
        tuned = self._to_tune()
        tuned.aggregation = tuned.aggregation_ = aggregation
        adopt(tuned, self._validated(), tuning)
        return tuned

    def with_edits(
        self, strike: Sequence[str] = (), add: Sequence[Line] = (), progress: Progress = silent
    ) -> Self:
        """A copy whose learnt card has these edits and no others, as training with them would give."""
        edited = self._to_tune()
        edited.strike, edited.add = tuple(strike), tuple(add)
        cards = fit_card_models(self.editor(), strike, add, progress)
        edited._validation = self._validated().with_cards(cards)
        adopt(edited, edited._validation)
        return edited

    def recalibrated(self, cohort: Cohort, progress: Progress = silent) -> Self:
        """A copy whose risks, clock and threshold fit these entities' outcomes. Needs no training data."""
        local = copy.copy(self)
        recalibrate(local, self.prepare(cohort), progress)
        return local

    def save(self, target: str | Path | IO[bytes]) -> None:
        """Write a model file. It holds no code, and nothing about any one entity."""
        self.check_fitted()
        write_model(self, target)

    def _fit(self, cohort: Cohort, steps: Steps, progress: Progress) -> None:
        self._validation, self._trained_anew = fit_model(self, cohort, steps, progress), None

    def _validated(self, cohort: Cohort | None = None, progress: Progress = silent) -> Validation:
        self.check_fitted()
        if self._validation is None:
            if cohort is None:
                raise TirpError(
                    "A model file holds no training data. Give the cohort that it was trained on."
                )
            if not self.trained_on(cohort).all():
                raise TirpError("This is not the data that the model was trained on.")
            again = copy.copy(self)
            if self.engine_.learned and not self.calibrated:
                again.aggregation = LEARNED  # It was tuned to a rule, and may go back.
            validation = again.fit(cohort, progress)._validation
            assert validation is not None
            if isinstance(self.engine_.learned, Format1Model) or again.patterns_ != self.patterns_:
                validation = replace(validation, notices=[TRAINED_ANEW, *validation.notices])
            self._validation, self._trained_anew = validation, again
        return self._validation

    def _to_tune(self) -> Self:
        """A copy of the model that the folds belong to."""
        twin = copy.copy(self._trained_anew or self)
        twin.aggregation, twin.aggregation_ = self.aggregation, self.aggregation_
        twin.names_, twin.clock_ = twin.names_ | self.names_, self._validated().training.clock
        twin.notices_ = [*self.notices_, RECALIBRATION_UNDONE] if self.recalibrated_on_ else self.notices_
        return twin  # type: ignore[return-value]

    def _recognised(self, cohort: Cohort, packed: Packed) -> np.ndarray:
        if fingerprint(packed.records) == self.fingerprint_:
            return np.ones(len(cohort), np.bool_)
        if self._validation is None:
            return np.zeros(len(cohort), np.bool_)
        return were_in(self._validation.training, cohort, packed.records)

    def _info(self, *notices: Notice) -> ForecastInfo:
        how = self.aggregation_
        return ForecastInfo(
            self.grid_, self.horizon_, self.threshold_, how.is_learned, notices, self.gap_, how.name
        )

    def _predict(
        self, cohort: Cohort, steps: Steps, progress: Progress, within: dict[str, float] | None = None
    ) -> tuple[Columns, ForecastInfo]:
        notices, packed = self.mismatches(cohort), self.engine_.pack(cohort, self.grid_)
        notices += overlap(self._recognised(cohort, packed))
        if self.recalibrated_on_ and fingerprint(packed.records) == self.recalibrated_on_:
            notices.append(RECALIBRATED_ON_THESE._replace(count=len(cohort)))
        if not isinstance(steps, Moments):
            notices += stepless(steps)
        columns = self.engine_.forecast(packed, steps, self.aggregation_, within, progress)
        return columns | self.clock_.columns(steps.elapsed), self._info(*notices)


def load_model(source: str | Path | IO[bytes]) -> EventPredictor:
    """Open a model file, or the model in a project file. One that is damaged or too new is refused.

    Parameters
    ----------
    source : a path, or an open binary file.

    Examples
    --------
    >>> import io
    >>> from tirp_core import demo_cohort
    >>> file = io.BytesIO()
    >>> EventPredictor(horizon=8, aggregation="mean").fit(demo_cohort()).save(file)
    >>> load_model(file).horizon_
    8.0
    """
    model = EventPredictor()
    read_model(source, model)
    return model
