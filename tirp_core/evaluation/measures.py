"""What each measure is called, what it means and how it is written."""

import json
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from tirp_core.evaluation.bootstrap import Estimate
from tirp_core.metrics.ratios import percent


class Measure(NamedTuple):
    label: str
    meaning: str
    style: str = ".3f"
    is_duration: bool = False

    def number(self, value: float, signed: bool = False) -> str:
        if math.isnan(value):
            return "n/a"
        if self.style == ".0%" and not signed:
            return percent(value)
        style = ",.0f" if self.style == ".3g" and abs(value) >= 999.5 else self.style
        return format(value, f"+z{style}" if signed else f"z{style}")

    def interval(self, estimate: Estimate, signed: bool = False) -> str:
        if math.isnan(estimate.low):
            return ""
        return f"{self.number(estimate.low, signed)} to {self.number(estimate.high, signed)}"

    def text(self, estimate: Estimate | None, signed: bool = False) -> str:
        """As in "0.912 (0.890 to 0.931)"."""
        if estimate is None:
            return ""
        interval = self.interval(estimate, signed)
        return self.number(estimate.value, signed) + (f" ({interval})" if interval else "")


MEASURES = {
    "auroc": Measure("AUROC", "How often a step before the event outranks another. 0.5 is chance."),
    "average_precision": Measure(
        "Average precision", "The area under the precision-recall curve. Chance is the usual rate."
    ),
    "same_time_auroc": Measure(
        "Same-time AUROC", "AUROC among entities at the same elapsed time, which a clock cannot win."
    ),
    "brier": Measure("Brier score", "The mean squared error of the risk. Lower is better.", ".4f"),
    "observed_over_expected": Measure(
        "Observed over expected", "Events seen over events forecast. Above 1, the risks are too low.", ".2f"
    ),
    "calibration_intercept": Measure(
        "Calibration intercept", "The shift in log-odds that would mend that. 0 is ideal.", ".2f"
    ),
    "calibration_slope": Measure(
        "Calibration slope", "1 is ideal. Below it risks are too extreme, above it too timid.", ".2f"
    ),
    "events_caught": Measure(
        "Events caught", "The share of events with the alarm on within the horizon before them.", ".0%"
    ),
    "early_events_caught": Measure(
        "Early events caught",
        "The same share, of the half of the events that come soonest in their record.",
        ".0%",
    ),
    "late_events_caught": Measure(
        "Late events caught", "The same share, of the other half. A mere timer catches only these.", ".0%"
    ),
    "alarms": Measure("Alarms per 100 steps", "How often it sounds, with a silence after each time.", ".2f"),
    "alarms_a_day": Measure("Alarms an entity-day", "The same, in a day of one entity.", ".2f"),
    "alarms_a_year": Measure("Alarms an entity-year", "The same, in a year of one entity.", ".2f"),
    "alarm_precision": Measure(
        "Alarms that were right",
        "Precision: the share of alarms followed by the event within the horizon.",
        ".0%",
    ),
    "lead_time": Measure(
        "Lead time", "The median time from the first alarm within the horizon to the event.", ".3g", True
    ),
    "false_alarms": Measure(
        "False alarms per 100 steps", "Those that the event does not follow within the horizon.", ".2f"
    ),
    "net_benefit": Measure(
        "Net benefit",
        "True alarms per step, less false ones at the threshold's odds. Never alarming gets 0.",
        ".4f",
    ),
    "time_error": Measure(
        "Time error", "The mean absolute error of the time to the event, in those who had it.", ".3g", True
    ),
    "last_time_error": Measure(
        "Time error at the last step", "The same error, at each entity's last observation only.", ".3g", True
    ),
    "last_time_rmse": Measure(
        "RMSE at the last step",
        "The root mean squared error at that step: the usual figure for remaining life.",
        ".3g",
        True,
    ),
    "range_coverage": Measure(
        "80% range holds the event", "How often the event falls in the forecast's range. 80% is ideal.", ".0%"
    ),
}

RANKING = ("auroc", "average_precision", "same_time_auroc")
"""The measures that every forecast has, a score too."""

REDUCED = {
    "card_probability": "The scorecard alone",
    "intervals_probability": "Without relations",
}
"""The columns in which a model forecasts with a part of itself left out."""


def flat(estimates: Mapping[str, Estimate | None]) -> dict[str, float]:
    """A table's row: each figure with its `_low` and `_high`."""
    row: dict[str, float] = {}
    for name, estimate in estimates.items():
        values = (estimate.value, estimate.low, estimate.high) if estimate else (math.nan,) * 3
        row |= dict(zip((name, f"{name}_low", f"{name}_high"), values, strict=True))
    return row


def for_json(figures: Any) -> Any:
    """Nested figures as plain values, with None for any that is undefined or infinite."""
    return json.loads(json.dumps(figures), parse_constant=lambda _: None)
