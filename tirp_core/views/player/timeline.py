"""Everything that the player shows of one entity, as plain values. The browser computes no forecast."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tirp_core.cohort import Cohort
from tirp_core.errors import TirpError
from tirp_core.model import EventPredictor, Trace
from tirp_core.views import sentences
from tirp_core.views.player.axis import axis_data
from tirp_core.views.player.lanes import lanes_data
from tirp_core.views.player.reasons import reasons_data
from tirp_core.views.player.record import Record, listed


@dataclass(frozen=True, eq=False, repr=False)
class Timeline:
    record: Record
    data: dict[str, Any]
    """What the player's script reads."""

    @property
    def is_edited(self) -> bool:
        return "before" in self.data

    @property
    def title(self) -> str:
        name = f"Entity {self.record.cohort.ids[0]}"
        if self.is_edited:
            return f"{name} · what-if: the model's response to an edited record, not a treatment effect"
        return name

    @property
    def tc(self) -> list[float]:
        return self.data["steps"]["tc"]

    def step_at(self, tc: float) -> int:
        """The latest step that is not after `tc`, or else the first."""
        return max(0, int(np.searchsorted(self.tc, tc, side="right")) - 1)

    def over(self, original: "Timeline") -> "Timeline":
        """This timeline, of an edited record, with the original's curves beneath its own."""
        curves = {name: original.data["forecast"][name] for name in ("probability", "time", "headline")}
        return replace(self, data=self.data | {"before": curves})


def timeline_of(model: EventPredictor, cohort: Cohort, entity: object) -> Timeline:
    trace = model.trace(cohort, entity)
    if not len(trace.tc):
        raise TirpError(f"Entity {entity} has no step to play: its record is shorter than one step.")
    in_patterns = [symbol for pattern in model.patterns_ for symbol in pattern.symbols]
    abstraction = model.abstraction_
    states, rules = (abstraction.names_, abstraction.variables_) if abstraction else ({}, {})
    record = Record(trace.cohort, model.grid_, [*states, *model.names_, *in_patterns], rules)
    return Timeline(
        record,
        axis_data(record, trace.tc, 3 * (model.horizon_ or 0))
        | lanes_data(record, in_patterns)
        | reasons_data(model, trace, record)
        | {"forecast": _forecast_data(model, trace)},
    )


def _forecast_data(model: EventPredictor, trace: Trace) -> dict[str, Any]:
    probability, time = trace.columns["probability"], trace.columns["time_to_event"]
    low, high = (trace.columns.get(name, np.full(len(time), np.nan)) for name in ("time_low", "time_high"))
    alarm = probability > model.threshold_
    axis = model.grid_.axis
    return {
        "probability": listed(probability, 6),
        "time": listed(time, 6),
        "low": listed(low, 6),
        "high": listed(high, 6),
        "headline": [sentences.headline(model, value) for value in probability.tolist()],
        "context": sentences.context(model),
        "when": [sentences.expected_time(axis, *times) for times in np.stack([time, low, high], 1).tolist()],
        "calibrated": model.calibrated,
        "subtitle": sentences.horizon_words(model) if model.calibrated and model.horizon_ else "",
        "threshold": float(model.threshold_),
        "threshold_text": f"alarm above {sentences.headline(model, model.threshold_)}",
        "alarm": alarm.tolist(),
        "first_alarm": int(alarm.argmax()) if alarm.any() else None,
    }
