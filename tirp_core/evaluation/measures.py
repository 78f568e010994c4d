"""What each measure is called, what it means and how it is written."""

import math
from typing import NamedTuple

from tirp_core.evaluation.bootstrap import Estimate


class Measure(NamedTuple):
    label: str
    meaning: str
    style: str = ".3f"
    is_duration: bool = False

    def number(self, value: float, signed: bool = False) -> str:
        if math.isnan(value):
            return "n/a"
        style = ",.0f" if self.style == ".3g" and abs(value) >= 999.5 else self.style
        return format(value, "+" * signed + "z" + style)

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
    "auroc": Measure(
        "AUROC",
        "How often a step that the event follows ranks above one that it does not. 0.5 is chance.",
    ),
    "average_precision": Measure(
        "Average precision", "The area under the precision-recall curve. Chance is the usual rate."
    ),
    "same_time_auroc": Measure(
        "Same-time AUROC", "AUROC among entities at the same elapsed time, which a clock cannot win."
    ),
    "brier": Measure("Brier score", "The mean squared error of the risk. Lower is better.", ".4f"),
    "calibration_slope": Measure(
        "Calibration slope", "1 is ideal. Below it risks are too extreme, above it too timid.", ".2f"
    ),
    "events_caught": Measure(
        "Events caught",
        "The share of events with the alarm on within the horizon before them.",
        ".0%",
    ),
    "alarm_precision": Measure(
        "Alarms that were right",
        "Precision: the share of alarms followed by the event within the horizon.",
        ".0%",
    ),
    "lead_time": Measure(
        "Lead time",
        "The median time from the first alarm within the horizon to the event.",
        ".3g",
        True,
    ),
    "false_alarms": Measure(
        "False alarms per 100 steps",
        "Counted over 100 steps of one entity. After it sounds, an alarm is silent for a while.",
        ".2f",
    ),
    "net_benefit": Measure(
        "Net benefit",
        "True alarms per step, less false ones at the threshold's odds. Never alarming gets 0.",
        ".4f",
    ),
    "time_error": Measure(
        "Time error",
        "The mean absolute error of the time to the event, over the steps of cases.",
        ".3g",
        True,
    ),
    "last_time_error": Measure(
        "Time error at the last step",
        "The same error, at each entity's last observation only.",
        ".3g",
        True,
    ),
    "range_coverage": Measure(
        "80% range holds the event",
        "How often the event falls in the forecast's range. 80% is ideal.",
        ".0%",
    ),
}
