"""How a study was understood, in a few sentences."""

import numpy as np

from tirp_core.cohort import Cohort, TimeGrid, fit_grid, record_bounds
from tirp_core.cohort.episodes import EARLIER_EVENT


def describe_study(cohort: Cohort, grid: TimeGrid | None = None) -> list[str]:
    """Who is followed, from when to when, in what unit, and what counts as an event.

    Parameters
    ----------
    cohort : as a reader gave it.
    grid : a model's `grid_`; by default the one that training would choose.

    Examples
    --------
    >>> from tirp_core import demo_cohort
    >>> describe_study(demo_cohort())[2]
    'Times are in hours, and forecasts are 1 hour apart.'
    """
    grid = grid or fit_grid(cohort)
    given, axis = cohort.entities, cohort.axis
    bounds = record_bounds(cohort, grid)

    groups = f" in {_count(len(set(cohort.groups)), 'group')}, which every split keeps whole"
    contents = [
        f"{_count(len(rows), noun)} of {_count(rows[column].nunique(), column)}"
        for rows, noun, column in [
            (cohort.measurements, "measurement", "variable"),
            (cohort.intervals, "interval", "symbol"),
        ]
        if len(rows)
    ]
    who = (
        f"The data follows {_count(len(cohort), 'entity', 'entities')}"
        f"{groups if (given['group'] != '').any() else ''}, with {' and '.join(contents) or 'no rows'}."
    )

    has_start, has_end = given["start"].notna().any(), given["end"].notna().any()
    lengths = (bounds.end - bounds.start)[bounds.end >= bounds.start]
    span = (
        f"Each is followed from {'its start time' if has_start else 'its first data'} to its event or "
        f"{'the end of its follow-up' if has_end else 'its last data'}"
        f"{f', {axis.in_words(float(np.median(lengths)))} at the median' if len(lengths) else ''}."
        f"{' Earlier rows are history: seen, but not scored.' if has_start else ''}"
    )

    dates = "date-times in UTC" if axis.converted else "date-times"
    kind = dates if axis.dated else f"in {axis.unit}s" if axis.unit else "plain numbers"
    unit = f"Times are {kind}, and forecasts are {axis.in_words(grid.step)} apart."
    return [who, *map(str, cohort.left_out), span, unit, *_outcome(cohort)]


def _outcome(cohort: Cohort) -> list[str]:
    cases, censored = int(cohort.is_case.sum()), int(cohort.entities["censored"].sum())
    competing, name = int(cohort.entities["competing"].sum()), cohort.event_name
    event = "the event" if name == "Event" else f"the event, {name}"
    if not cases:
        usual = " By default that is symbol 999, an EventTime or a Class of 1." if name == "Event" else ""
        return [
            f"No entity is recorded as having {event}.{usual} This data can be forecast, but not trained on."
        ]
    when = "and only the first counts"
    if EARLIER_EVENT in cohort.names:
        when = "and a new episode begins after each"
    elif cohort.implied_event_times:
        when = "one step after the last data"
    sentences = [f"{cases:,} ({cases / len(cohort):.0%}) {'has' if cases == 1 else 'have'} {event}, {when}."]
    if competing:
        sentences.append(f"With a competing outcome, which rules the event out: {competing:,}.")
    if censored:
        sentences.append(f"Censored, so that what came after follow-up is unknown: {censored:,}.")
    if others := len(cohort) - cases - competing - censored:
        sentences.append(f"Counted as having no event: the other {others:,}.")
    elif not competing:
        sentences.append("Since none is known never to have it, training needs a horizon.")
    return sentences


def _count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
