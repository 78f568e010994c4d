"""The scorecard along one record: which lines hold at each step, why, and the finer detail."""

from typing import Any

import numpy as np

from tirp_core.model import Trace
from tirp_core.patterns.pattern import layout
from tirp_core.scorecard import SO_FAR, Line, Scorecard
from tirp_core.scorecard.wording import sign_in_words
from tirp_core.views.player.reasons import strongest_variables
from tirp_core.views.player.record import Record

Stretch = dict[str, Any]
"""A part of a lane to outline: from `start` to `end` or, for an absence, the `window` before now."""


def card_data(card: Scorecard, trace: Trace, record: Record) -> dict[str, Any]:
    outlines: list[list[Stretch]] = []
    held: list[list[tuple[int, int]]] = [[] for _ in trace.tc]
    for position in np.argsort(-card.points, kind="stable").tolist():
        steps = np.flatnonzero(trace.holds[:, position])
        own, which = _outlines(card.lines[position], trace, steps, record)
        for step, outline in zip(steps.tolist(), which, strict=True):
            held[step].append((position, len(outlines) + outline))
        outlines += own
    changed = np.argwhere(np.diff(trace.holds, axis=0, prepend=False))
    data = {
        "lines": [{"text": line.text, "points": line.points} for line in card.lines],
        "held": held,
        "outlines": outlines,
        "changes": [(step, line, bool(trace.holds[step, line])) for step, line in changed.tolist()],
        "awaited": _awaited(card, trace),
        "clock": trace.clock_points.tolist() if any(card.clock_points) else None,
        "total": (trace.holds @ card.points + trace.clock_points).tolist(),
    }
    return {"card": data, "finer": _finer_detail(card, trace, record, np.array(data["total"]))}


def _outlines(
    line: Line, trace: Trace, steps: np.ndarray, record: Record
) -> tuple[list[list[Stretch]], list[int]]:
    """The distinct outlines of a line, and which of them it has at each of these steps."""
    lanes = [record.lane_of(sign.variable) for sign in line.signs]
    if line.absent:
        window = None if line.window is SO_FAR else max(line.window, record.grid.step)
        return [[{"lane": lane, "absent": True, "window": window} for lane in lanes]], [0] * len(steps)
    spans = trace.line_detector.witnesses(line)[steps]
    distinct, which = np.unique(spans, axis=0, return_inverse=True)
    outlines = [
        [
            {
                "lane": lane,
                "start": start,
                "end": None if np.isinf(end) else end,
                "measured": bool(sign.limits),
            }
            for sign, lane, (start, end) in zip(line.signs, lanes, outline, strict=True)
        ]
        for outline in distinct.tolist()
    ]
    return outlines, which.tolist()


def _awaited(card: Scorecard, trace: Trace) -> list[dict[str, Any]]:
    """Each line of two signs that the second one's start would complete, and the steps at which it would."""
    awaited = []
    for position, line in enumerate(card.lines):
        if len(line.signs) != 2 or line.relations not in tuple("bfoc") or line.absent:
            continue
        if layout(2, line.relations)[1][0] + 1 != line.stages_seen:
            continue
        first, second = line.signs
        is_open = trace.line_detector.holds([Line((first,))])[0]
        if line.relations == "b":
            is_open = trace.line_detector.holds([Line((first,), window=line.gap)])[0] & ~is_open
        steps = np.flatnonzero(is_open & ~trace.holds[:, position])
        words = f"{sign_in_words(second, trace.cohort.names)} starts"
        awaited.append({"line": position, "awaits": words, "steps": steps.tolist()})
    return awaited


def _finer_detail(card: Scorecard, trace: Trace, record: Record, total: np.ndarray) -> dict[str, Any] | None:
    """In points: all that the forecast has beyond the card's total."""
    beyond = ((trace.total - card.log_odds(total)) / card.unit).round(1) + 0.0
    if not trace.variables and not beyond.any():
        return None
    return {"points": beyond.tolist(), "variables": strongest_variables(trace, record, card.unit, 1)}
