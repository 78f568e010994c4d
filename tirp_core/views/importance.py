"""Charts of what a model has learnt."""

import pandas as pd
from plotly.graph_objects import Figure

from tirp_core.evaluation import curves
from tirp_core.views.evaluation import STYLES, error_bars
from tirp_core.views.theme import BLUE, GREY, GUIDE, figure, plain

ABOUT_IMPORTANCE = "Each variable's share of all that moves the forecast away from its average."
ABOUT_RISK = "At the steps with such a latest value, whatever else went with it."
ABOUT_ODDS = "What the model does with this variable alone. It is no effect of treating it."
_MOST_BARS = 15


def importance_chart(table: pd.DataFrame) -> Figure:
    top = table.head(_MOST_BARS)
    made = figure("Share", height=90 + 24 * len(top), xaxis={"tickformat": ".0%"}, margin_t=6)
    made.add_bar(x=top["share"], y=top["variable"].map(plain), orientation="h", name="", marker_color=BLUE)
    return made.update_yaxes(type="category", autorange="reversed", ticklabelstandoff=8, showgrid=False)


def risk_chart(bands: pd.DataFrame, variable: str) -> Figure:
    made = figure(
        f"Latest {variable}", "Risk", height=300, yaxis={"tickformat": ".1~%", "rangemode": "tozero"}
    )
    made.add_scatter(
        x=bands["value"],
        y=bands["forecast"],
        name=curves.FORECAST,
        mode="lines",
        line=STYLES[curves.FORECAST],
    )
    return made.add_scatter(
        x=bands["value"],
        y=bands["observed"],
        name="Observed",
        mode="markers",
        marker={"color": GREY, "size": 8},
        error_y=error_bars(bands, "observed") | {"color": GREY},
    )


def odds_chart(bands: pd.DataFrame, variable: str) -> Figure:
    made = figure(f"Latest {variable}", "Factor on the odds", height=300, yaxis={"rangemode": "tozero"})
    made.add_scatter(
        x=bands["value"], y=bands["odds_factor"], name="", mode="lines+markers", line=STYLES[curves.FORECAST]
    )
    return made.add_hline(1, line=GUIDE)
