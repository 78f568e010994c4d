"""The lesson's drawings."""

from collections.abc import Mapping, Sequence

import pandas as pd
lazy from plotly.graph_objects import Figure

from tirp_core.patterns import Pattern
from tirp_core.views.lesson import example
from tirp_core.views.theme import BLUE, GREEN, GREY, ORANGE, RED, figure, translucent

_COLOURS = {"A": BLUE, "B": ORANGE, "C": GREEN, "Event": RED}

Bar = tuple[str, float, float, float, bool]
"""An interval's name, row, start and end, and whether it is drawn in full colour."""


def _bars(bars: Sequence[Bar], x: str, height: int, thickness: float = 0.6) -> Figure:
    names, rows, starts, ends, strong = zip(*bars, strict=True)
    drawn = figure(x, height=height, showlegend=False, margin={"t": 10}, hovermode=False, dragmode=False)
    drawn.add_bar(
        orientation="h",
        y=rows,
        base=starts,
        x=[end - start for start, end in zip(starts, ends, strict=True)],
        width=thickness,
        text=names,
        textposition="inside",
        insidetextanchor="middle",
        constraintext="none",
        textangle=0,
        textfont_color=["black" if on else GREY for on in strong],
        marker_color=[
            translucent(_COLOURS[name], 1 if on else 0.2) for name, on in zip(names, strong, strict=True)
        ],
    )
    return drawn.update_yaxes(autorange="reversed", showticklabels=False, showgrid=False)


def relation_figure(a: tuple[int, int], b: tuple[int, int], last: int) -> Figure:
    drawn = _bars([("A", 0, *a, True), ("B", 1, *b, True)], "Time", 190)
    return drawn.update_xaxes(range=[-0.2, last + 0.2], dtick=1)


def stages_figure(pattern: Pattern, stages_seen: int) -> Figure:
    """The pattern over its stages, pale where it is still awaited."""
    now = stages_seen - 0.5
    bars: list[Bar] = []
    for row, (symbol, (start, end)) in enumerate(zip(pattern.symbols, pattern.spans, strict=True)):
        parts = ((start, min(end, now), True), (max(start, now), end, False))
        bars += [(example.label(symbol), row, low, high, seen) for low, high, seen in parts if low < high]
    stages = range(pattern.prefixes + 1)
    drawn = _bars(bars, "", 250).add_vline(now, line={"color": GREY, "width": 2})
    labels = [f"Stage {stage + 1}<br><b>{tieps(pattern, stage)}</b>" for stage in stages]
    return drawn.update_xaxes(tickvals=list(stages), ticktext=labels, range=[-0.4, pattern.prefixes + 1.1])


def tieps(pattern: Pattern, stage: int) -> str:
    """A stage's endpoints, with + for a start and a minus for an end."""
    intervals = list(zip(map(example.label, pattern.symbols), pattern.spans, strict=True))
    ends = [f"{name}\N{MINUS SIGN}" for name, (_, end) in intervals if end == stage]
    return " ".join([*ends, *(f"{name}+" for name, (start, _) in intervals if start == stage)])


def records_figure(held: pd.DataFrame) -> Figure:
    """Every entity's record, pale unless it holds the prefix, with what it holds beside it."""
    cohort, has_prefix = example.cohort(), held["prefix"].tolist()
    bars: list[Bar] = [
        (example.label(symbol), entity + 0.27 * (int(symbol) - 2), start, end, has_prefix[entity])
        for entity, symbol, start, end in cohort.intervals.itertuples(index=False)
    ]
    events = cohort.entities["event_time"].dropna()
    drawn = _bars(bars, "Time", 440, 0.26).update_traces(textfont_size=10)
    drawn.add_scatter(
        x=events,
        y=events.index,
        mode="markers+text",
        text="Event",
        textposition="middle right",
        marker={"symbol": "diamond", "size": 11, "color": RED},
    )
    for row in range(1, len(cohort)):
        drawn.add_hline(row - 0.5, line={"color": GREY, "width": 0.5})
    verdicts = [
        f"Entity {entity}: " + ("<b>prefix, whole</b>" if whole else "<b>prefix</b>" if prefix else "neither")
        for entity, prefix, whole in held.itertuples()
    ]
    drawn.update_yaxes(showticklabels=True, tickvals=list(range(len(cohort))), ticktext=verdicts)
    return drawn.update_xaxes(range=[0, example.LAST_TIME])


def aggregation_figure(
    answers: Sequence[tuple[float, float]], by_rule: Mapping[str, tuple[float, float]]
) -> Figure:
    """Each instance's probability and event time, and each rule's."""
    probabilities, times = zip(*answers, strict=True)
    drawn = figure("Time of the event", "Probability", height=300, dragmode=False)
    drawn.add_scatter(
        x=times,
        y=probabilities,
        name="Instances",
        mode="markers+text",
        text=list(range(1, len(times) + 1)),
        textposition="middle right",
        marker={"size": 11, "color": BLUE},
    )
    scores, expected = zip(*by_rule.values(), strict=True)
    drawn.add_scatter(
        x=expected,
        y=scores,
        name="Rules",
        mode="markers+text",
        text=list(by_rule),
        textposition="middle right",
        marker={"size": 11, "symbol": "diamond", "color": RED},
    )
    drawn.add_vline(example.TC, line={"color": GREY, "width": 2}, annotation_text="now")
    return drawn.update_yaxes(range=[0, 1.08])
