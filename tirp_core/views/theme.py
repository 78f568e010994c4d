"""Colours and figure defaults that read on a light and on a dark page."""

import html
from typing import Any

from numpy.typing import ArrayLike
lazy from plotly.graph_objects import Figure

# After Okabe and Ito's colour-blind-safe set, with the blue lightened to stand on a dark page too.
BLUE = "#2b83c6"
ORANGE = "#e69f00"
GREEN = "#009e73"
RED = "#d55e00"
PURPLE = "#cc79a7"
SKY = "#56b4e9"
OLIVE = "#a39b2a"
GREY = "#8a919c"
PALETTE = (BLUE, ORANGE, GREEN, PURPLE, SKY, RED, OLIVE, GREY)
DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot")
GRID = "rgba(138, 145, 156, 0.22)"
GUIDE = {"color": GREY, "width": 1, "dash": "dot"}
RING = {"size": 16, "color": RED, "symbol": "circle-open", "line_width": 3}
"""The marker around a chosen point."""
CLEAR = "rgba(0, 0, 0, 0)"

PLOTLY_CONFIG: dict[str, Any] = {
    "displaylogo": False,
    "responsive": True,
    # Listing the buttons leaves out any that would send a chart elsewhere.
    "modeBarButtons": [["toImage", "zoom2d", "pan2d", "resetScale2d"]],
    "toImageButtonOptions": {"format": "png", "scale": 2},
}


def figure(x: str = "", y: str = "", *, height: int = 340, **layout: Any) -> Figure:
    """An empty figure with these axis titles. It has no background or text colour, so the page's apply."""
    axis = {"gridcolor": GRID, "linecolor": GRID, "zeroline": False, "automargin": True}
    made = Figure(
        layout={
            "template": "none",
            "height": height,
            "colorway": PALETTE,
            "paper_bgcolor": CLEAR,
            "plot_bgcolor": CLEAR,
            "margin": {"l": 10, "r": 16, "t": 34, "b": 10},
            "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "bgcolor": CLEAR},
            "xaxis": {**axis, "title": {"text": plain(x), "standoff": 8}},
            "yaxis": {**axis, "title": {"text": plain(y), "standoff": 16}},
        }
    )
    return made.update_layout(layout) if layout else made


def add_band(chart: Figure, x: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str, group: str) -> None:
    """A shaded band that the legend shows and hides with its group's line."""
    edge = {"x": x, "mode": "lines", "line_width": 0, "hoverinfo": "skip", "showlegend": False}
    chart.add_scatter(y=low, legendgroup=group, **edge)
    chart.add_scatter(y=high, legendgroup=group, fill="tonexty", fillcolor=translucent(colour, 0.18), **edge)


def plain(text: object) -> str:
    """Text that Plotly shows as it is: no tags, no `%{...}` templates and no TeX."""
    return html.escape(str(text), quote=False).replace("%{", "%&#123;").replace("$", "&#36;")


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return f"rgba({red}, {green}, {blue}, {opacity})"
