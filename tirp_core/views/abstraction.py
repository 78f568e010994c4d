"""A variable's values with its cut points, and one entity's intervals."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from plotly.colors import make_colorscale, sample_colorscale
from plotly.graph_objects import Figure

from tirp_core.abstraction import Variable
from tirp_core.abstraction.series import by_variable, spell
from tirp_core.cohort import Cohort, SymbolName, id_order
from tirp_core.views.sentences import time_title
from tirp_core.views.theme import BLUE, GREEN, GUIDE, ORANGE, RED, SKY, figure, plain

_BINS = 60
_MOST_TEXTS = 20
_OUTLYING = 0.005


def distribution_figure(cohort: Cohort, variable: str, rule: Variable | None = None) -> Figure:
    """The variable's measurements, coloured by the state of each under `rule`, without far outliers."""
    rows = cohort.measurements[cohort.measurements["variable"] == variable]
    values = rows["value"].dropna().to_numpy()
    if rule is None:
        is_numeric = any(own.is_numeric for own in by_variable(replace(cohort, measurements=rows)).values())
    else:
        is_numeric = rule.cuts is not None
    if not is_numeric:
        return _text_figure(variable, rows["text"].astype("str").fillna(rows["value"].astype("str")))
    cuts = np.array((rule and rule.cuts) or (), float)
    low, high = np.quantile(values, [_OUTLYING, 1 - _OUTLYING], method="nearest")
    low, high = min([low, *cuts]), max([high, *cuts])
    inside = values[(values >= low) & (values <= high)]
    outside = f" ({left:,} outlying values not drawn)" if (left := len(values) - len(inside)) else ""
    made = figure(variable + outside, "Measurements", height=320, barmode="stack", legend_traceorder="normal")

    # Bins are whole multiples of the values' spacing; others would draw a comb.
    spacing = np.diff(np.unique(inside)).min(initial=max(high - low, 1.0))
    width = spacing * max(1, round((high - low) / _BINS / spacing))
    edges = low - spacing / 2 + width * np.arange(np.ceil((high - low + spacing) / width) + 1)
    states = np.searchsorted(cuts, inside, side="right")
    names = rule.names[: len(cuts) + 1] if rule else [SymbolName(variable)]
    for state, name in enumerate(names):
        counts = np.histogram(inside[states == state], edges)[0]
        made.add_bar(
            x=(edges[:-1] + width / 2)[counts > 0],
            y=counts[counts > 0],
            width=width,
            name=plain(name.state),
            marker={"color": _colour(name.level, len(names)), "line_width": 0},
            hovertemplate=f"{plain(name.label)} {plain(name.detail)}<br>%{{y:,}} near %{{x}}<extra></extra>",
        )
    for cut in cuts:
        made.add_vline(cut, line=GUIDE, annotation_text=spell(cut))
    return made.update_layout(showlegend=rule is not None)


def entity_figure(cohort: Cohort, entity: object) -> Figure:
    """One entity's intervals, a lane for each variable. The event is not drawn."""
    own = cohort.select([entity]).intervals
    levels = pd.Series([name.variable for name in cohort.names.values()], dtype="str").value_counts()
    last = own[["start", "end"]].replace(np.inf, np.nan).max(axis=None)
    names = {symbol: cohort.name(symbol) for symbol in own["symbol"].unique()}
    lanes = sorted(
        {name.variable for name in names.values()},
        key=lambda lane: [id_order(word) for word in lane.casefold().split()],
    )
    made = figure(
        time_title(cohort.axis, "Time"),
        height=90 + 24 * max(len(lanes), 4),
        barmode="overlay",
        showlegend=False,
        margin_t=10,
    )

    shown = [names[symbol] for symbol in own["symbol"]]
    lane = np.array([lanes.index(name.variable) for name in shown], int)
    colours = np.array([_colour(name.level, levels.get(name.variable, 1)) for name in shown], object)
    hover = np.array([plain(f"{name.label} {name.detail}") for name in shown], object)
    start, length = own["start"].to_numpy(), (own["end"].clip(upper=last) - own["start"]).to_numpy()
    lasts = length > 0
    made.add_bar(
        orientation="h",
        y=lane[lasts],
        base=cohort.axis.shown(start[lasts]),
        # Plotly counts a date axis in milliseconds.
        x=length[lasts] * (1000 if cohort.axis.dated else 1),
        width=0.86,
        marker={"color": colours[lasts], "line": {"width": 0.5, "color": "white"}},
        text=np.array([plain(name.state) for name in shown], object)[lasts],
        textposition="inside",
        insidetextanchor="middle",
        textangle=0,
        textfont={"color": "#10161c", "size": 10},
        hovertext=hover[lasts],
        hoverinfo="text",
    )
    made.add_scatter(
        x=cohort.axis.shown(start[~lasts]),
        y=lane[~lasts],
        mode="markers",
        marker={"symbol": "diamond", "size": 9, "color": GREEN},
        hovertext=hover[~lasts],
        hoverinfo="text",
    )
    made.update_xaxes(type="date" if cohort.axis.dated else "linear")
    made.update_yaxes(
        tickvals=list(range(len(lanes))),
        ticktext=list(map(plain, lanes)),
        range=[len(lanes) - 0.5, -0.5],
        showgrid=False,
    )
    return made.update_layout(uniformtext={"minsize": 8, "mode": "hide"})


def _text_figure(variable: str, texts: pd.Series) -> Figure:
    counts = texts.value_counts()
    rest = f" (the commonest {_MOST_TEXTS} of {len(counts):,} values)" if len(counts) > _MOST_TEXTS else ""
    counts = counts.head(_MOST_TEXTS)
    made = figure(variable + rest, "Measurements", height=320, xaxis_type="category")
    return made.add_bar(x=list(map(plain, counts.index)), y=counts.to_numpy(), marker_color=BLUE)


@cache
def _colour(level: int | None, levels: int) -> str:
    """Blue for a variable's lowest state, through grey, to red for its highest."""
    if level is None or levels < 2:
        return SKY
    scale = make_colorscale([BLUE, SKY, "#b9c0c9", ORANGE, RED])
    return sample_colorscale(scale, min(max(level / (levels - 1), 0), 1))[0]
