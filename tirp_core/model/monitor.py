"""Following entities as their data arrives."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tirp_core.abstraction.ranges import range_notices
from tirp_core.abstraction.series import Series
from tirp_core.cohort import Duration, Moment, Notice, Steps
from tirp_core.errors import TirpError
from tirp_core.files.study.mapping import StudyMapping
from tirp_core.live.history import History, steps_of
from tirp_core.live.inputs import ModelInputs, read_name
from tirp_core.live.record import RunningRecord
from tirp_core.model.predictor import EventPredictor
from tirp_core.model.preparation import refuse_states

TIMES = ("time_to_event", "time_low", "time_high")
_LATENESS_IN_STEPS, _LATENESS_IN_HORIZONS = 50, 2
# A cut costs about as much as a forecast, so a record must first have grown by this much.
_GROWTH, _NEW_ROWS = 1.25, 16
# Up to this size a lone record costs no more than a short one, so it may as well take any time.
_SHORT_RECORD = 2_000


class Reading(NamedTuple):
    """The forecast at one time. Durations are in the data's unit: seconds, for date-times."""

    probability: float
    time_to_event: float
    time_low: float
    time_high: float
    alarm: bool
    risks: dict[str, float]
    """The risk within each time that was asked for, by its column's name."""
    points: int | None
    """The scorecard's total, with the clock's points. None for a model without a card."""
    lines: tuple[str, ...]
    """The scorecard's lines that hold."""
    notices: tuple[Notice, ...]
    """Variables far from their training range, and rows since the last reading that were not used as fed."""


class Ward:
    """Forecasts any number of running records in one pass. The arguments are `Monitor`'s."""

    def __init__(
        self, model: EventPredictor, lateness: Duration | None = None, ignore_unknown: bool = False
    ) -> None:
        model.check_fitted()
        self.model, self._card = model, model.scorecard_
        grid, abstraction, engine, how = model.grid_, model.abstraction_, model.engine_, model.aggregation_
        self._lateness = max(_LATENESS_IN_STEPS * grid.step, _LATENESS_IN_HORIZONS * (model.horizon_ or 0))
        if lateness is not None:
            is_endless = lateness in (math.inf, "inf")
            self._lateness = math.inf if is_endless else grid.axis.duration(lateness, "The lateness")
        self._smoothed_over = (how.smoothing - 1) * grid.step
        left_out = [*(abstraction.giveaways_ if abstraction else ()), *model.names_]
        left_out += model.profile_.inputs if model.profile_ else ()
        measured = abstraction.seen_ if abstraction else ()
        left_out = [name for name in left_out if name not in measured]
        self.study = StudyMapping.from_study(model.study_) if model.study_ else StudyMapping(())
        self.inputs = ModelInputs(
            grid, model.vocabulary_, abstraction, engine.variables, self.study.units, left_out, ignore_unknown
        )
        evidence = engine.evidence(how)
        self._history = History(
            self.inputs,
            list(evidence.kinds.values()) if evidence else (),
            self._card.lines if self._card else (),
            0.0 if self._card else engine.max_gap or math.inf,
        )

    def symbol(self, symbol: object) -> str:
        """Its name, if it may be fed."""
        name = read_name(symbol)
        refuse_states([name], self.inputs.abstraction, self.inputs.valued)
        self.inputs.check_symbol(name)
        return name

    def forecast(
        self,
        records: Mapping[str, RunningRecord],
        times: Sequence[Sequence[float]],
        risks: Mapping[str, float],
    ) -> list[Reading]:
        """A reading for each of each record's `times`, which must be in order."""
        model, card, own = self.model, self._card, list(records.values())
        zeros = []
        for record, asked in zip(own, times, strict=True):
            self._check_tc(record, asked[0])
            zeros.append(min(record.zero, asked[0]) if record.given_zero is None else record.zero)
        packed, series = self._history.pack(own, list(records))
        steps = steps_of(times, zeros)
        holds = None
        points: list[int | None] = [None] * len(steps)
        lines: list[tuple[str, ...]] = [()] * len(steps)
        if card:
            holds, texts = card.holds(packed, steps), np.array([line.text for line in card.lines], object)
            points, lines = card.total(holds, steps.elapsed).tolist(), [tuple(texts[at]) for at in holds.T]
        columns = model.engine_.forecast(packed, steps, model.aggregation_, risks, holds=holds)
        unknown = np.full(len(steps), np.nan)
        figures = {name: columns.get(name, unknown).tolist() for name in ("probability", *TIMES, *risks)}
        notices = self._notices(own, series, steps)
        return [
            Reading(
                probability=probability,
                time_to_event=figures["time_to_event"][step],
                time_low=figures["time_low"][step],
                time_high=figures["time_high"][step],
                alarm=probability > model.threshold_,
                risks={name: figures[name][step] for name in risks},
                points=points[step],
                lines=lines[step],
                notices=notices[step],
            )
            for step, probability in enumerate(figures["probability"])
        ]

    def shorten(self, records: Mapping[str, RunningRecord], now: Sequence[float]) -> None:
        """Cut those that have grown, as far before each one's time `now` as lateness allows."""
        cuts = {}
        for (name, record), time in zip(records.items(), now, strict=True):
            cut = min(time, record.latest) - self._lateness - self._smoothed_over
            has_grown = record.rows >= _GROWTH * record.rows_after_cutting + _NEW_ROWS
            if has_grown and cut > max(record.cut, record.earliest):
                cuts[name] = cut
        if cuts:
            self._history.cut([records[name] for name in cuts], list(cuts), np.array(list(cuts.values())))

    def _check_tc(self, record: RunningRecord, tc: float) -> None:
        if tc < (first := record.cut + self._smoothed_over):
            label = self.model.grid_.axis.label
            raise TirpError(
                f"The forecast at {label(tc)} is too far back: the first that the record still allows is at "
                f"{label(first)}. Allow more lateness.",
                "lateness",
            )

    def _notices(
        self, records: Sequence[RunningRecord], series: Mapping[str, Series], steps: Steps
    ) -> list[tuple[Notice, ...]]:
        notices: list[tuple[Notice, ...]] = [()] * len(steps)
        for record, step in zip(records, steps.last, strict=True):
            notices[step], record.notices = tuple(record.notices.values()), {}
        for name, rule in self.inputs.rules.items():
            if rule.cuts is None or name not in series:
                continue
            own = series[name]
            if not (is_far := rule.is_far(own.value)).any():
                continue
            for step in np.flatnonzero(np.isin(steps.entity, own.entity[is_far])):
                rows = np.arange(
                    *np.searchsorted(own.entity, steps.entity[step] + np.arange(2, dtype=np.int32))
                )
                seen = own.take(rows[own.time[rows] < steps.tc[step]])
                notices[step] += tuple(range_notices({name: rule}, {name: seen}))
        return notices


class Monitor:
    """Follows one entity. Feed it starts, ends and measurements: `forecast(tc)` equals the batch forecast.

    Parameters
    ----------
    model : a trained `EventPredictor`.
    start : the record's time zero; by default the earliest time fed.
    lateness : how far behind the latest forecast a row or another `tc` may be. Older rows are kept only as a
        summary, so that an update costs the same however long the record. By default it is 50 steps or two
        horizons, whichever is longer, and has no limit in a record of under 2,000 rows.
    ignore_unknown : pass over variables and symbols that the model does not know, instead of refusing them.

    Examples
    --------
    >>> from tirp_core import EventPredictor, demo_cohort
    >>> monitor = Monitor(EventPredictor(horizon=8, lines=5).fit(demo_cohort()))
    >>> monitor.measure("Lactate", 0, 4.1)
    >>> monitor.start("Oxygen", 1)
    >>> reading = monitor.forecast(6, within=24)
    >>> reading.probability <= reading.risks["risk_24"]
    True
    """

    def __init__(
        self,
        model: EventPredictor,
        start: Moment | None = None,
        *,
        lateness: Duration | None = None,
        ignore_unknown: bool = False,
    ) -> None:
        self._ward = Ward(model, lateness, ignore_unknown)
        self._moment = model.grid_.axis.moment
        self._record = RunningRecord(self._ward.inputs, None if start is None else self._moment(start))
        self._kept_whole = _SHORT_RECORD if lateness is None else 0

    def start(self, symbol: object, time: Moment) -> None:
        self._record.start(self._ward.symbol(symbol), self._moment(time))

    def end(self, symbol: object, time: Moment) -> None:
        self._record.end(self._ward.symbol(symbol), self._moment(time))

    def instant(self, symbol: object, time: Moment) -> None:
        self._record.interval(self._ward.symbol(symbol), self._moment(time), self._moment(time))

    def measure(self, variable: object, time: Moment, value: float | str) -> None:
        """Read as in a file: "4.1" and "4.1 mmol/L" are numbers, and "NA" is nothing."""
        name, read = self._ward.inputs.in_unit(read_name(variable), value)
        self._ward.inputs.check_variable(name)
        if read is not None:
            self._record.measure(name, self._moment(time), read)

    def forecast(self, tc: Moment, within: Duration | Sequence[Duration] = ()) -> Reading:
        """The forecast from what happened before `tc`, with the risk `within` each time."""
        time, records = self._moment(tc, "tc"), {"being monitored": self._record}
        (reading,) = self._ward.forecast(records, [[time]], self._ward.model.risk_columns(within))
        if self._record.rows >= self._kept_whole or self._record.past is not None:
            self._ward.shorten(records, [time])
        return reading
