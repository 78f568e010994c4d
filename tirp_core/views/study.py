"""A few records from start to outcome."""

import numpy as np
from plotly.graph_objects import Figure

from tirp_core.cohort import Cohort, TimeGrid
from tirp_core.cohort.examples import example_records
from tirp_core.cohort.time import SECONDS
from tirp_core.views.theme import BLUE, GREEN, GREY, PURPLE, RED, figure, plain

_MARKS = {
    "event": ("x", RED),
    "competing": ("square", PURPLE),
    "censored": ("triangle-right", GREY),
    "no event": ("circle", GREEN),
}
_MOST_DOTS = 300


def records_figure(cohort: Cohort, grid: TimeGrid) -> Figure:
    """A line a record: dots where it has data, solid while it is scored, and its outcome at the end."""
    records = example_records(cohort, grid)
    unit, size = cohort.axis.unit or "time unit", 1
    if cohort.axis.dated:
        longest = max([0, *(record.ending for record in records)])
        unit, size = next(
            ((name, size) for name, size in SECONDS.items() if longest >= 4 * size), ("second", 1)
        )
    made = figure(f"{unit.capitalize()}s from the start", height=360)
    for row, record in enumerate(records):
        for times, dash in (([0, record.scored_to], "solid"), ([record.scored_to, record.ending], "dot")):
            line = {"color": GREY, "width": 1.5, "dash": dash}
            made.add_scatter(
                x=np.array(times) / size,
                y=[row] * 2,
                mode="lines",
                line=line,
                showlegend=False,
                hoverinfo="skip",
            )
        data = record.data[(record.data >= 0) & (record.data <= record.ending)]
        data = data[:: len(data) // _MOST_DOTS + 1] / size
        marker = {"color": BLUE, "size": 5}
        made.add_scatter(
            x=data, y=[row] * len(data), mode="markers", marker=marker, name="Data", showlegend=row == 0
        )
    for outcome, (symbol, colour) in _MARKS.items():
        rows = [row for row, record in enumerate(records) if record.outcome == outcome]
        made.add_scatter(
            x=[records[row].ending / size for row in rows],
            y=rows,
            mode="markers",
            marker={"symbol": symbol, "color": colour, "size": 11},
            name=plain(cohort.event_name) if outcome == "event" else outcome.capitalize(),
        )
    ids = [plain(record.id) for record in records]
    return made.update_yaxes(
        tickvals=list(range(len(ids))), ticktext=ids, autorange="reversed", showgrid=False
    )
