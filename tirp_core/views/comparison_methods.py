"""Pictures of the four neighbouring methods at their own jobs."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from plotly.graph_objects import Figure

from tirp_core.baselines.shapes import FEATURES
from tirp_core.views.theme import BLUE, GREY, ORANGE, PALETTE, add_band, figure, plain

_MARKERS = ("circle", "square", "diamond", "cross", "x")


def shape_space(features: pd.DataFrame, labels: ArrayLike, planes: pd.DataFrame) -> Figure:
    """Labelled series in feature space. One separating plane is drawn; the legend switches on the others."""
    ranges = np.column_stack([features.min(), features.max()])
    ranges += np.diff(ranges) * [-0.05, 0.05]
    scene = {
        f"{axis}axis": {"title": name, "range": span.tolist()}
        for axis, name, span in zip("xyz", FEATURES, ranges, strict=True)
    }
    chart = figure(
        height=560,
        scene=scene | {"aspectmode": "cube", "camera_eye": {"x": 1.7, "y": 1.7, "z": 0.9}},
        legend={"orientation": "v", "x": 1, "y": 0.3},
    )
    for place, (label, rows) in enumerate(features.groupby(np.asarray(labels))):
        x, y, z = rows.to_numpy().T
        marker = {
            "size": 4,
            "color": PALETTE[place % len(PALETTE)],
            "symbol": _MARKERS[place % len(_MARKERS)],
        }
        chart.add_scatter3d(x=x, y=y, z=z, mode="markers", name=plain(label), marker=marker)
    for place, plane in enumerate(planes.to_dict("records")):
        weights = np.array([plane[name] for name in FEATURES])
        # The plane is a height over the two axes along which it lies flattest.
        steep = int(np.abs(weights * np.diff(ranges)[:, 0]).argmax())
        corners = np.meshgrid(*np.delete(ranges, steep, axis=0))
        height = -(np.tensordot(np.delete(weights, steep), corners, 1) + plane["offset"]) / weights[steep]
        x, y, z = np.insert(corners, steep, height, axis=0)
        chart.add_surface(
            x=x,
            y=y,
            z=z,
            name=plain(f"{plane['first']} | {plane['second']}"),
            visible=place == 0 or "legendonly",
            colorscale=[[0, GREY], [1, GREY]],
            opacity=0.35,
            showscale=False,
            showlegend=True,
        )
    return chart


def waiting_chart(waiting: np.ndarray, low: float, high: float) -> Figure:
    """A waiting-time distribution, with the forecast interval picked out."""
    ahead = np.arange(1, len(waiting) + 1)
    inside = (ahead >= low) & (ahead <= high)
    chart = figure("Symbols until the next match", "Probability", barmode="overlay")
    chart.add_bar(x=ahead[inside], y=waiting[inside], name="Forecast interval", marker_color=BLUE)
    return chart.add_bar(x=ahead[~inside], y=waiting[~inside], name="Outside it", marker_color=GREY)


def regime_chart(signal: ArrayLike, bands: dict[str, Sequence[np.ndarray]], change: int) -> Figure:
    """A series over its change of regime, with each network's mean and two spreads either side."""
    chart = figure("Step", "Signal, and probability of the new regime")
    step = np.arange(np.size(signal))
    chart.add_scatter(x=step, y=signal, name="Signal", mode="lines+markers", line={"color": GREY, "width": 1})
    for (name, (mean, spread)), colour in zip(bands.items(), (BLUE, ORANGE, *PALETTE[2:]), strict=False):
        add_band(chart, step, (mean - 2 * spread).clip(0), (mean + 2 * spread).clip(max=1), colour, name)
        chart.add_scatter(x=step, y=mean, name=plain(name), legendgroup=name, mode="lines", line_color=colour)
    return chart.add_vline(change, line={"color": GREY, "dash": "dot"}, annotation_text="True change")
