"""Whether a forecast is worth using, in a few plain sentences. Each claim rests on an interval."""

import math
from typing import NamedTuple

from tirp_core.evaluation.bootstrap import Estimate
from tirp_core.evaluation.measures import MEASURES
from tirp_core.evaluation.performance import Performance
from tirp_core.metrics.ratios import percent

# A risk that is off by less than this factor misleads no decision.
_TOLERATED = 1.25
_TRAINED_ON = ("overlap", "group_overlap")


class Verdict(NamedTuple):
    is_favourable: bool
    headline: str
    reasons: list[str]


def verdict(result: Performance) -> Verdict:
    own, clock = result.measures, result.clock
    gain = own["auroc"] - clock["auroc"]
    if math.isnan(gain.value):
        return Verdict(False, "These data cannot show whether the model works.", _timing(result))
    figures = (
        "Given a moment that the event follows and one that it does not, it picks the right one "
        f"{percent(own['auroc'].value)} of the time. The clock, which knows only how long the record has "
        f"run, does so {percent(clock['auroc'].value)} of the time."
    )
    reasons = [figures, _alarms(result), *_calibration(result), *_timing(result)]
    if any(notice.kind in _TRAINED_ON for notice in result.notices):
        return Verdict(False, "The model has seen some of these data, so they cannot judge it.", reasons)
    if math.isnan(gain.low):
        return Verdict(False, "Without intervals, luck cannot be told from skill.", reasons)
    if gain.high < 0:
        return Verdict(False, "The model is worse than the clock alone: do not use it.", reasons)
    if gain.low <= 0:
        return Verdict(False, "The model is not shown to beat the clock alone.", reasons)
    if _is_off(own.get("observed_over_expected")) or _is_off(own.get("calibration_slope")):
        return Verdict(False, "The model beats the clock, but its risks need recalibrating here.", reasons)
    return Verdict(True, "The model beats the clock on these data.", reasons)


def _alarms(result: Performance) -> str:
    own, share = result.measures, MEASURES["events_caught"].number
    if not len(result.alarms.sounded):
        return "Its alarm never sounds."
    if not own["events_caught"].value > 0:
        return "Its alarm sounds, but catches no event."
    lead = result.cohort.axis.in_words(own["lead_time"].value * result.unit_length)
    return (
        f"Its alarm catches {share(own['events_caught'].value)} of the events, typically {lead} ahead; the "
        f"clock's, sounding about as often, catches {share(result.clock['events_caught'].value)}. Of its "
        f"alarms, {share(own['alarm_precision'].value)} are right."
    )


def _calibration(result: Performance) -> list[str]:
    if not result.calibrated:
        return ["Its figure is a score that ranks, not a risk."]
    level, slope = result.measures["observed_over_expected"], result.measures["calibration_slope"]
    came = f"the event came {level.value:.2f} times as often as forecast"
    sentences = []
    if _is_off(level):
        sentences.append(f"Its risks are too {'low' if level.value > 1 else 'high'}: {came}.")
    if _is_off(slope):
        how = "extreme" if slope.value < 1 else "timid"
        sentences.append(f"Its high and low risks are too {how} (slope {slope.value:.2f}).")
    if 1 / _TOLERATED <= level.value <= _TOLERATED:
        return sentences or [f"Its risks are about right on average: {came}."]
    return sentences or [f"Its risks may be off, though that could be luck: {came}."]


def _timing(result: Performance) -> list[str]:
    own, clock = result.measures["time_error"], result.clock["time_error"]
    if math.isnan(own.value):
        return []
    ours, theirs = (result.cohort.axis.in_words(each.value * result.unit_length) for each in (own, clock))
    gain = clock - own
    better = "against" if gain.low > 0 else "worse than" if gain.high < 0 else "not clearly better than"
    return [f"Its time to the event is off by {ours} on average, {better} the clock's {theirs}."]


def _is_off(ratio: Estimate | None) -> bool:
    """Whether a figure that should be 1 is both far from it, and clearly so."""
    if ratio is None:
        return False
    return (ratio.low > 1 and ratio.value > _TOLERATED) or (ratio.high < 1 and ratio.value < 1 / _TOLERATED)
