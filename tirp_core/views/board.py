"""The cohort at a glance: every entity's forecast at one elapsed time, and entities worth a look."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tirp_core.cohort import Cohort, Steps, TimeGrid, add_time, scored_steps
from tirp_core.forecast.table import forecast_arrays
from tirp_core.model import EventPredictor
from tirp_core.views.sentences import outcomes, time_unit
from tirp_core.views.unusual import far_values

TREND_STEPS = 24
MOST_TIMES = 400
ALARM, EARLIER_ALARM = "▲ Alarm", "△ Earlier"


def board(model: EventPredictor, cohort: Cohort, forecast: pd.DataFrame, at: float | None) -> pd.DataFrame:
    """A row an entity, highest forecast first, at its last step within the elapsed time `at`, or its last.

    A record that had ended before `at` has no row. Only `Outcome` tells of anything after the row's step.
    """
    cohort = model.prepare(cohort)
    steps, columns = forecast_arrays(forecast, cohort, model.grid_)
    probability = columns["probability"]
    reached = np.bincount(steps.entity, steps.elapsed <= (np.inf if at is None else at), len(cohort))
    entities = np.flatnonzero(reached)
    first = steps.offsets[entities]
    now = first + reached[entities].astype(np.int64) - 1
    alarms = np.append(0, np.cumsum(probability > model.threshold_))
    unit, size = time_unit(model.grid_)
    table = pd.DataFrame(
        {
            "Entity": cohort.ids[entities],
            "Forecast": probability[now],
            "Trend": [
                probability[max(begin, last + 1 - TREND_STEPS) : last + 1].round(4).tolist()
                for begin, last in zip(first.tolist(), now.tolist(), strict=True)
            ],
            "Alarm": np.select(
                [alarms[now + 1] > alarms[now], alarms[now] > alarms[first]], [ALARM, EARLIER_ALARM], ""
            ),
            **_reasons(model, cohort, steps.take(now), at),
            "Unusual values": _unusual(model, cohort, steps.take(now)),
            f"Elapsed ({unit})": steps.elapsed[now] / size,
            "Trained on": model.trained_on(cohort)[entities],
            "Outcome": outcomes(cohort)[entities],
            "tc": steps.tc[now],
        }
    )
    is_running = steps.elapsed[now] + model.grid_.step * (1 - 1e-9) > (at or 0)
    table = table[is_running].sort_values("Forecast", ascending=False, kind="stable", ignore_index=True)
    table.insert(0, "Rank", table.index + 1)
    return table


def _reasons(model: EventPredictor, cohort: Cohort, steps: Steps, at: float | None) -> dict[str, Any]:
    """The main reason at each of these steps, and all the reasons as one text to search."""
    main, card = model.reasons(cohort, at)["reason"], model.scorecard_
    if card is None:
        worded = _with_states(main, cohort, steps.entity, steps.tc)
        return {"Main reason": worded, "All reasons": worded}
    holds = card.holds(model.engine_.pack(cohort, model.grid_), steps)
    texts = np.array([line.text for line in card.worded({**model.names_, **cohort.names}).lines], object)
    return {
        "Points": card.total(holds, steps.elapsed),
        "Main reason": main.to_numpy(),
        "All reasons": ["\n".join(texts[own]) for own in holds.T],
    }


def _unusual(model: EventPredictor, cohort: Cohort, steps: Steps) -> list[str]:
    """At each entity's one step, the variables whose latest value is far from those of training."""
    tc = np.full(len(cohort), np.nan)
    tc[steps.entity] = steps.tc
    names = defaultdict(list)
    for far in far_values(model, cohort):
        for entity in far.entity[(far.start < tc[far.entity]) & (tc[far.entity] <= far.end)].tolist():
            names[entity].append(far.rule.name)
    return [", ".join(names[entity]) for entity in steps.entity.tolist()]


def _with_states(reasons: pd.Series, cohort: Cohort, entities: np.ndarray, tc: np.ndarray) -> list[str]:
    """A reason that is a variable gains its state at that time, as in "MAP, now low"."""
    now = pd.Series(tc, entities).reindex(range(len(cohort))).to_numpy()[cohort.intervals["entity"]]
    going_on = cohort.intervals[(cohort.intervals["start"] < now) & (cohort.intervals["end"] >= now)]
    names = zip(going_on["entity"].tolist(), map(cohort.name, going_on["symbol"].tolist()), strict=True)
    states = {(entity, name.variable): f", now {name.state}" for entity, name in names if name.state}
    return [key[1] + states.get(key, "") for key in zip(entities.tolist(), reasons.tolist(), strict=True)]


def elapsed_times(cohort: Cohort, grid: TimeGrid) -> list[float]:
    """The elapsed times to choose from: every step's, or for long records evenly spaced ones."""
    longest = max(2, int(np.diff(scored_steps(cohort, grid).offsets).max()))
    stride = -(-longest // MOST_TIMES)
    return add_time(0, np.arange(stride, longest + stride, stride) * grid.step).tolist()


def matching(table: pd.DataFrame, search: str, *, alarms_only: bool) -> pd.DataFrame:
    """The rows whose ID, or one of whose reasons, has every word of the search."""
    wanted = search.casefold().replace(",", " ").split()

    def has_all(text: str) -> bool:
        return all(word in text for word in wanted)

    texts = (table["Entity"].astype("str") + "\n" + table["All reasons"].astype("str")).str.casefold()
    found = table.loc[[any(map(has_all, text.splitlines())) for text in texts]]
    return found[found["Alarm"] == ALARM] if alarms_only else found


class Bookmarks(NamedTuple):
    """An entity of each kind; None where the forecasts have no such entity."""

    early_catch: str | None
    """The case with the strongest and steadiest alarm that began within the horizon of its event."""
    miss: str | None
    """The longest-followed case without any alarm."""
    false_alarm: str | None
    """The entity without the event that spent the most steps in alarm."""


def bookmarks(model: EventPredictor, cohort: Cohort, forecast: pd.DataFrame) -> Bookmarks:
    steps, columns = forecast_arrays(forecast, cohort, model.grid_)
    alarm = columns["probability"] > model.threshold_
    alarms = np.bincount(steps.entity, alarm, len(cohort))
    strength = np.bincount(steps.entity, alarm * columns["probability"], len(cohort))
    lead = np.zeros(len(cohort))
    np.fmax.at(lead, steps.entity[alarm], steps.remaining[alarm])

    def best(merit: np.ndarray) -> str | None:
        return cohort.ids[merit.argmax()] if merit.any() else None

    return Bookmarks(
        best((lead <= (model.horizon_ or np.inf)) * cohort.is_case * strength),
        best((alarms == 0) * cohort.is_case * np.diff(steps.offsets)),
        best(alarms * ~cohort.is_case * ~steps.censored),
    )
