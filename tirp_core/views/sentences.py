"""A forecast in words."""

import math

import numpy as np

from tirp_core.cohort import Cohort, TimeAxis, TimeGrid
from tirp_core.cohort.time import SECONDS
from tirp_core.evaluation.wording import forecast_as_text, horizon_in_words
from tirp_core.metrics.ratios import percent as percent
from tirp_core.model import EventPredictor
from tirp_core.views.words import Words, event_words


def plural(count: float, noun: str) -> str:
    """A count with one of the product's own nouns.

    >>> plural(1, "point"), plural(1200, "line")
    ('1 point', '1,200 lines')
    """
    return f"{count:,.12g} {noun}" if count == 1 else f"{count:,.12g} {noun}s"


def signed(points: int) -> str:
    """Points with their sign, and a true minus."""
    return f"{points:+d}".replace("-", "\N{MINUS SIGN}") if points else "0"


def words_of(model: EventPredictor) -> Words:
    return Words(event=event_words(model.names_[model.event_symbol_]))


def cautions(model: EventPredictor, words: Words) -> list[str]:
    """What must be said before this model's risk."""
    kinds = ("no_better_than_clock", "open_ended", "missing_parts")
    return [words.say(str(notice)) for notice in model.notices_ if notice.kind in kinds]


def doubt_about_time(model: EventPredictor) -> str:
    """What must be said beside this model's time to the event."""
    kinds = ("implied_times", "time_no_better_than_clock")
    return " ".join(str(notice) for notice in model.notices_ if notice.kind in kinds)


def moment(axis: TimeAxis, time: float) -> str:
    """A time as the timeline's clock shows it.

    >>> moment(TimeAxis(dated=True, converted=True), 90_000)
    '1970-01-02 01:00 UTC'
    """
    if not axis.dated:
        return axis.label(time)
    clock = TimeAxis(dated=True).label(time).removesuffix(":00")
    return f"{clock} UTC" if axis.converted else clock


def headline(model: EventPredictor, probability: float) -> str:
    return forecast_as_text(probability, model.calibrated)


def horizon_words(model: EventPredictor) -> str:
    return horizon_in_words(model.grid_.axis, model.horizon_)


def context(model: EventPredictor, words: Words) -> str:
    """What follows the headline."""
    if model.calibrated:
        return f" risk of {words.event} {horizon_words(model)}"
    return f" score for {words.event}, not a calibrated risk"


def usual_rate(model: EventPredictor, words: Words) -> str:
    """The usual rate, and what it is a share of."""
    # A risk curve stops short only where some were censored.
    weighted = ", allowing for follow-up that ended early" if math.isfinite(model.reach_ or math.inf) else ""
    return (
        f"The usual rate is {percent(model.usual_rate_)}: the share of training moments, not of "
        f"{words.entities}, that {words.event} followed {horizon_words(model)}{weighted}."
    )


def time_unit(grid: TimeGrid) -> tuple[str, int]:
    """The unit for a column or an axis of durations, in the plural, and its length."""
    if not grid.axis.dated:
        return f"{grid.axis.unit or 'time unit'}s", 1
    return next(
        ((f"{unit}s", size) for unit, size in SECONDS.items() if size <= 12 * grid.step), ("seconds", 1)
    )


def time_title(axis: TimeAxis, name: str) -> str:
    """The title of a chart's axis of times, with their zone or unit."""
    if axis.converted:
        return f"{name} (UTC)"
    return f"{name} ({axis.unit}s)" if axis.unit and not axis.dated else name


def about(axis: TimeAxis, duration: float) -> str:
    """An estimated duration, to two figures of the unit that it is told in."""
    amount, unit = axis.in_words(duration).split(" ", 1)
    rounded = float(f"{float(amount.replace(',', '')):.2g}")
    return plural(rounded, unit.removesuffix("s"))


def expected_time(axis: TimeAxis, time: float, low: float, high: float, reach: float | None = None) -> str:
    """The time is that of an event which comes within the risk curve's `reach`."""
    if math.isnan(time):
        return "No estimate of the time"
    within = f" within {axis.in_words(reach)}" if reach and math.isfinite(reach) else ""
    sentence = f"If it comes{within}: in about {about(axis, time)}"
    if math.isnan(low):
        return sentence
    first, last = about(axis, low), about(axis, high)
    amount, unit = first.split(" ", 1)
    return f"{sentence} (80% range: {amount if unit in last else first} to {last})"


def outcomes(cohort: Cohort) -> np.ndarray:
    """What became of each entity, as far as the data tells: new ones often come without outcomes."""
    kinds = [cohort.is_case, cohort.entities["competing"], cohort.entities["censored"]]
    return np.select(kinds, ["Event", "Competing outcome", "Censored"], "No event recorded")
