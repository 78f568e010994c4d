"""Everything that the player shows of one entity, as plain values. The browser computes no forecast."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tirp_core.cohort import Cohort
from tirp_core.errors import TirpError
from tirp_core.model import EventPredictor, Trace
from tirp_core.patterns import Pattern
from tirp_core.views import sentences, unusual
from tirp_core.views.player.ahead import ahead_data
from tirp_core.views.player.axis import axis_data
from tirp_core.views.player.card import card_data
from tirp_core.views.player.lanes import lanes_data
from tirp_core.views.player.reasons import marked_data, reasons_data
from tirp_core.views.player.record import Record, listed
from tirp_core.views.words import Words

_HORIZONS_IN_VIEW = 2


@dataclass(frozen=True, eq=False, repr=False)
class Timeline:
    record: Record
    data: dict[str, Any]
    """What the player's script reads."""
    words: Words

    @property
    def is_edited(self) -> bool:
        return "before" in self.data

    @property
    def title(self) -> str:
        name = f"{self.words.say('Entity')} {self.record.cohort.ids[0]}"
        if self.is_edited:
            return f"{name} · what-if: the model's response to an edited record, not a treatment effect"
        return name

    @property
    def tc(self) -> list[float]:
        return self.data["steps"]["tc"]

    def step_at(self, tc: float) -> int:
        """The latest step that is not after `tc`, or else the first."""
        return max(0, int(np.searchsorted(self.tc, tc, side="right")) - 1)

    def marking(self, pattern: Pattern, step: int, max_gap: float | None) -> Timeline:
        """With the pattern outlined as it stood at this step, from there on."""
        marked = marked_data(self.record, self.words, pattern, self.tc[step], max_gap)
        return self if marked is None else replace(self, data=self.data | {"marked": marked | {"step": step}})

    def over(self, original: Timeline) -> Timeline:
        """This timeline, of an edited record, with the original's curves beneath its own."""
        curves = {name: original.data["forecast"][name] for name in ("probability", "time", "headline")}
        if "card" in original.data:
            curves["points"] = original.data["card"]["total"]
        return replace(self, data=self.data | {"before": curves})


def timeline_of(
    model: EventPredictor,
    cohort: Cohort,
    entity: object,
    words: Words | None = None,
    threshold: float | None = None,
) -> Timeline:
    """By default the event has the model's name for it, and the alarm the model's threshold."""
    words = words or sentences.words_of(model)
    trace = model.trace(cohort, entity)
    if not len(trace.tc):
        raise TirpError(f"Entity {entity} has no step to play: its record is shorter than one step.")
    in_patterns = [symbol for pattern in model.patterns_ for symbol in pattern.symbols]
    abstraction = model.abstraction_
    states, rules = (abstraction.names_, abstraction.variables_) if abstraction else ({}, {})
    record = Record(trace.cohort, model.grid_, [*states, *model.names_, *in_patterns], rules)
    favoured = [trace.cohort.name(symbol).variable for symbol in in_patterns]
    lines = sorted(trace.card.lines, key=lambda line: -abs(line.points)) if trace.card else []
    on_card = [variable for line in lines for variable in line.variables]
    data = axis_data(record, trace.tc, _HORIZONS_IN_VIEW * (model.horizon_ or 0), words)
    data |= lanes_data(record, favoured, on_card) | reasons_data(model, trace, record, words)
    data["forecast"] = _forecast_data(
        model, trace, words, model.threshold_ if threshold is None else threshold
    )
    data["cautions"] = _cautions(model, trace, words)
    if trace.card:
        data |= card_data(trace.card, trace, record)
    if len(trace.ahead):
        data["ahead"] = ahead_data(model, trace, words)
    return Timeline(record, data, words)


def _cautions(model: EventPredictor, trace: Trace, words: Words) -> list[tuple[int, int, str]]:
    """Each with its first step, and the step after its last."""
    cautions = [(0, len(trace.tc), text) for text in sentences.cautions(model, words)]
    for far in unusual.far_values(model, trace.cohort):
        first, stop = (trace.tc.searchsorted(times, side="right").tolist() for times in (far.start, far.end))
        texts = [unusual.caution(far.rule, value) for value in far.value]
        cautions += zip(first, stop, texts, strict=True)
    return cautions


def _forecast_data(model: EventPredictor, trace: Trace, words: Words, threshold: float) -> dict[str, Any]:
    probability, time = trace.columns["probability"], trace.columns["time_to_event"]
    low, high = (trace.columns.get(name, np.full(len(time), np.nan)) for name in ("time_low", "time_high"))
    alarm = probability > threshold
    axis, reach, context = model.grid_.axis, model.reach_, sentences.context(model, words)
    if model.calibrated and reach is None:
        context += f"; usual {sentences.percent(model.usual_rate_)} of all moments"
    return {
        "probability": listed(probability, 6),
        "time": listed(time, 6),
        "low": listed(low, 6),
        "high": listed(high, 6),
        "headline": [sentences.headline(model, value) for value in probability.tolist()],
        "context": context,
        "when": [
            sentences.expected_time(axis, middle, first, last, reach)
            for middle, first, last in np.stack([time, low, high], 1).tolist()
        ],
        "doubt": sentences.doubt_about_time(model),
        "calibrated": model.calibrated,
        "subtitle": sentences.horizon_words(model) if model.calibrated and model.horizon_ else "",
        "threshold": float(threshold),
        "threshold_text": f"alarm above {sentences.headline(model, threshold)}"
        if threshold < 1
        else "never alarms",
        "alarm": alarm.tolist(),
        "first_alarm": int(alarm.argmax()) if alarm.any() else None,
    }
