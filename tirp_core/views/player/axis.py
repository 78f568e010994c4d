"""The player's time axis, its steps, and the outcome that lies past them."""

from typing import Any

import numpy as np

from tirp_core.cohort import record_bounds
from tirp_core.views.player.record import Record
from tirp_core.views.sentences import moment, outcomes, time_unit
from tirp_core.views.words import Words

_FIRST_VIEW_STEPS = 36
_QUIET_STEPS = 12


def axis_data(record: Record, tc: np.ndarray, least_span: float, words: Words) -> dict[str, Any]:
    """The first view spans the same for every entity, whatever its record's length."""
    cohort, step, axis = record.cohort, record.grid.step, record.grid.axis
    start, _, event = (float(times[0]) for times in record_bounds(cohort, record.grid))
    measured = np.sort(cohort.measurements["time"].to_numpy())
    ages = tc - np.append(np.nan, measured)[np.searchsorted(measured, tc)]
    unit, unit_size = time_unit(record.grid)
    outcome = str(outcomes(cohort)[0])
    name = "Event" if words.event == Words.event else words.say("The event")

    def note(now: float, age: float) -> str:
        elapsed = [f"{axis.in_words(now - start)} in"] if start or axis.dated else []
        return " · ".join(
            elapsed + ([f"last measured {axis.in_words(age)} ago"] if age > _QUIET_STEPS * step else [])
        )

    return {
        "axis": {
            "dated": axis.dated,
            "zone": "UTC" if axis.converted else "",
            "start": start,
            "first": float(min(record.start.min(initial=start), measured.min(initial=start))),
            "step": step,
            "span": max(_FIRST_VIEW_STEPS * step, least_span),
            "unit": unit,
            "unit_size": unit_size,
        },
        "steps": {"tc": tc.tolist(), "note": list(map(note, tc.tolist(), ages.tolist(), strict=True))},
        "outcome": {"time": None, "text": outcome}
        if np.isnan(event)
        else {
            "time": event,
            "name": name,
            "text": f"{name} at {moment(axis, event)}",
        },
    }
