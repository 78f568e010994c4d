"""A line as a small drawing: its signs over time, with the current time at the right edge."""

from typing import NamedTuple

from tirp_core.patterns.pattern import layout
from tirp_core.scorecard import SO_FAR, Line, Sign
from tirp_core.views.theme import BLUE, GREEN, GREY, OLIVE, PURPLE, RED

_NOW, _WINDOW_START = 100, 35
_STATE_COLOURS = (GREEN, PURPLE, OLIVE)


class Bar(NamedTuple):
    """Places are percentages of the drawing's width."""

    name: str
    start: float
    end: float
    colour: str


class Diagram(NamedTuple):
    bars: list[Bar]
    window_start: float


def diagram(line: Line) -> Diagram:
    window_start = 0 if line.window is SO_FAR else _WINDOW_START if line.window else _NOW
    places = _related(line) if line.relations else [_alone(line, sign) for sign in line.signs]
    bars = [
        Bar(sign.variable if len(line.signs) > 1 else "", *place, _colour(sign, row))
        for row, (sign, place) in enumerate(zip(line.signs, places, strict=True))
    ]
    return Diagram(bars, window_start)


def _alone(line: Line, sign: Sign) -> tuple[float, float]:
    if sign.fixed:
        return 0, _NOW
    if line.window == 0:
        return (20 if line.lasting or len(line.signs) > 1 else 65), _NOW
    if line.lasting or len(line.signs) > 1:
        return 20, 85
    return (64, 71) if sign.is_measured else (52, 82)


def _related(line: Line) -> list[tuple[float, float]]:
    """The stages seen are evenly spaced, and an interval that has not ended by then runs on."""
    seen, last = line.stages_seen, _NOW if line.window == 0 else 92

    def place(stage: int) -> float:
        return round(last * min(stage, seen) / seen, 1)

    return [(place(start), place(end)) for start, end in layout(len(line.signs), line.relations)]


def _colour(sign: Sign, row: int) -> str:
    if sign.at_least is not None:
        return RED if sign.under is None else GREY  # a band may be a low one or a high one
    return BLUE if sign.under is not None else _STATE_COLOURS[row]
