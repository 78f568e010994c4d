"""A pattern as a diagram, and what the training data shows of it."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from plotly.graph_objects import Figure

from tirp_core.model import EventPredictor, PatternProfile
from tirp_core.patterns import Pattern
from tirp_core.views.sentences import time_unit
from tirp_core.views.theme import BLUE, GREY, GRID, ORANGE, RED, figure, plain, translucent

Label = Callable[[str], str]
_ROW_PIXELS, _ODDS_PIXELS = 36, 120


def labeller(model: EventPredictor) -> Label:
    """What the model calls each symbol."""
    return lambda symbol: model.names_[symbol].label if symbol in model.names_ else f"Symbol {symbol}"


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
    """The catalogue's rows whose words hold every phrase of the query. Commas separate phrases."""
    for phrase in query.split(","):
        table = table[table["pattern"].str.contains(phrase.strip(), case=False, regex=False)]
    return table


def stage_words(pattern: Pattern, stage: int, label: Label) -> str:
    """What happens at a stage, counted from 1."""
    return ", ".join(
        f"{label(symbol)} {verb}"
        for end, verb in ((1, "ends"), (0, "starts"))
        for symbol, span in zip(pattern.symbols, pattern.spans, strict=True)
        if span[end] == stage - 1
    )


def diagram(pattern: Pattern, label: Label, prefixes: pd.DataFrame | None = None) -> Figure:
    """A predicting pattern's intervals along its stages, over the SCPM of a profile's `prefixes`."""
    size, last = len(pattern), pattern.prefixes + 1
    lanes, odds = _ROW_PIXELS * size, _ODDS_PIXELS * (prefixes is not None)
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
    starts, ends = np.array(pattern.spans[:-1]).T + 1
    made.add_bar(
        y=list(range(size - 1)),
        base=starts,
        x=ends - starts,
        orientation="h",
        width=0.56,
        hoverinfo="skip",
        marker={"color": BLUE, "cornerradius": 4},
    )
    made.add_scatter(
        x=[last],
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
        text=[f"<b>{row.scpm:.0%}</b><br>of {row.entities:,}" for row in prefixes.itertuples()],
        textposition="outside",
        constraintext="none",
        hovertext=[
            f"{plain(stage_words(pattern, row.stages_seen, label))}<br>"
            f"{row.completing:,} of {row.entities:,} entities complete it"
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
