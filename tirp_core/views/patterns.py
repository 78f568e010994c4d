"""A pattern as a diagram, and what the training data shows of it."""

import numpy as np
import pandas as pd
from plotly.graph_objects import Figure

from tirp_core.model import EventPredictor, PatternProfile
from tirp_core.patterns import Pattern
from tirp_core.patterns.wording import LINKS, Label, distinct_labels
from tirp_core.views.sentences import percent, time_unit
from tirp_core.views.theme import BLUE, GREY, GRID, ORANGE, RED, figure, plain, translucent

_ROW_PIXELS, _ODDS_PIXELS = 36, 120


def labeller(model: EventPredictor) -> Label:
    """What the model calls each symbol."""
    return distinct_labels(model.names_)


def catalogue(model: EventPredictor) -> pd.DataFrame:
    """The model's pattern table with each `pattern` in words, the selected first, by `rank` from 1.

    The index is the position in `candidates_`.
    """
    table, label = model.pattern_table(), labeller(model)
    rank = (table.pop("selected") + 1).replace(0, None).astype("Int64")
    table.insert(
        0, "pattern", pd.Series([pattern.in_words(label) for pattern in model.candidates_], dtype="str")
    )
    table.insert(0, "rank", rank)
    return table.sort_values(["rank", "score"], ascending=[True, False])


def search(table: pd.DataFrame, query: str) -> pd.DataFrame:
    """The rows whose `pattern` holds every phrase of the query, those with its very words first.

    Commas and linking words separate phrases, since the timeline words a pattern's first stages differently.
    """
    for phrase in LINKS.split(query):
        table = table[table["pattern"].str.contains(phrase.strip(), case=False, regex=False)]
    is_exact = table["pattern"].str.contains(query.strip(), case=False, regex=False)
    return pd.concat([table[is_exact], table[~is_exact]])


def stage_words(pattern: Pattern, stage: int, label: Label) -> str:
    """What happens at a stage, counted from 1."""
    return ", ".join(
        f"{label(symbol)} {verb}"
        for end, verb in ((1, "ends"), (0, "starts"))
        for symbol, span in zip(pattern.symbols, pattern.spans, strict=True)
        if span[end] == stage - 1
    )


def diagram(
    pattern: Pattern, label: Label, prefixes: pd.DataFrame | None = None, *, event: str | None = None
) -> Figure:
    """A pattern's intervals along its stages, over the SCPM of a profile's `prefixes`.

    Its last symbol is drawn as the event, unless `event` names another.
    """
    size, predicts = len(pattern), event in (None, pattern.symbols[-1])
    bars = pattern.spans[:-1] if predicts else pattern.spans
    last = (pattern.prefixes if predicts else max(end for _, end in bars)) + 1
    lanes, odds = _ROW_PIXELS * size, 0 if prefixes is None else _ODDS_PIXELS
    split = odds / (lanes + odds)
    stages = {
        "tickvals": list(range(1, last + 1)),
        "range": [0.5, last + 0.5],
        "showgrid": True,
        "fixedrange": True,
    }
    made = figure(
        "Stage",
        height=lanes + odds + 60,
        showlegend=False,
        margin={"t": 6},
        xaxis={**stages, "anchor": "y2" if odds else "y"},
        yaxis={
            "tickvals": list(range(size)),
            "ticktext": [plain(label(symbol)) + " " for symbol in pattern.symbols],
            "range": [size - 0.5, -0.5],
            "domain": [split, 1],
            "showgrid": False,
            "fixedrange": True,
        },
    )
    starts, ends = np.array(bars).T + 1
    made.add_bar(
        y=list(range(len(bars))),
        base=starts,
        x=ends - starts,
        orientation="h",
        width=0.56,
        hoverinfo="skip",
        marker={"color": BLUE, "cornerradius": 4},
    )
    made.add_scatter(
        x=[last] if predicts else [],
        y=[size - 1],
        mode="markers",
        marker={"color": RED, "size": 15, "symbol": "diamond"},
        hoverinfo="skip",
    )
    if prefixes is None:
        return made
    made.add_bar(
        x=prefixes["stages_seen"],
        y=prefixes["scpm"],
        yaxis="y2",
        width=0.45,
        marker={"color": translucent(GREY, 0.6)},
        text=[f"<b>{percent(row.scpm)}</b><br>of {row.entities:,}" for row in prefixes.itertuples()],
        textposition="outside",
        constraintext="none",
        hovertext=[
            f"{plain(stage_words(pattern, row.stages_seen, label))}<br>"
            f"{row.completing:,} of {row.entities:,} complete it"
            for row in prefixes.itertuples()
        ],
        hoverinfo="text",
    )
    top = 1.75 * max(prefixes["scpm"].max(), 0.01)
    below = {
        "domain": [0, split],
        "range": [0, top],
        "showgrid": False,
        "fixedrange": True,
        "automargin": True,
    }
    made.add_shape(
        type="line", x0=0, x1=1, y0=split, y1=split, xref="paper", yref="paper", line={"color": GRID}
    )
    return made.update_layout(
        yaxis2={**below, "tickvals": [top / 3], "ticktext": ["Go on to complete it "], "zeroline": False}
    )


def duration_chart(model: EventPredictor, profile: PatternProfile, stages_seen: int, gap: int) -> Figure:
    """FCPM's fitted distribution of one gap of one prefix, over the observed shares, for both classes."""
    rows = profile.durations.query("stages_seen == @stages_seen and gap == @gap")
    rows = rows[rows["low"] <= rows.loc[rows["observed"] > 0, "high"].max()]
    unit, length = time_unit(model.grid_)
    made = figure(
        f"Time from stage {gap} to stage {gap + 1}, up to ({unit})",
        "Share of instances",
        height=270,
        hovermode="x unified",
        xaxis={"type": "category", "showgrid": False},
        yaxis={"tickformat": ".1~%"},
    )
    for completes, name, colour, dash in (
        (True, "Completing", BLUE, "solid"),
        (False, "Other", ORANGE, "dash"),
    ):
        own = rows[rows["completes"] == completes]
        x = [f"{high / length:.4g}" for high in own["high"]]
        made.add_bar(
            x=x, y=own["observed"], name=f"{name}, observed", marker={"color": translucent(colour, 0.4)}
        )
        made.add_scatter(
            x=x, y=own["fitted"], name="fitted", mode="lines", line={"color": colour, "dash": dash}
        )
    return made
