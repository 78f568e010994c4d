"""The risk curve ahead of each step, beside the usual one."""

import math
from typing import Any

import numpy as np

from tirp_core.model import EventPredictor, Trace
from tirp_core.views.sentences import percent
from tirp_core.views.words import Words

# In horizons: the times that the outlook gives in figures. The curve is drawn as far as the last.
_OUTLOOK = (0.25, 1, 3)


def ahead_data(model: EventPredictor, trace: Trace, words: Words) -> dict[str, Any]:
    axis, step, times = model.grid_.axis, model.grid_.step, trace.ahead
    horizon = model.horizon_ or times[-1] / _OUTLOOK[-1]
    told = np.array([_in_whole_steps(share * horizon, step) for share in _OUTLOOK])
    told[_OUTLOOK.index(1)] = model.horizon_ or told[_OUTLOOK.index(1)]
    told = np.unique(told.clip(max=times[-1]))
    drawn = slice(times.searchsorted(told[-1]) + 1)
    risk, usual = trace.curve[:, drawn], trace.usual_curve[:, drawn]

    def in_figures(curve: list[float]) -> list[str]:
        return list(map(percent, np.interp(told, [0, *times[drawn]], [0, *curve])))

    note = words.say("Usual: the share of training entities, this far into their record, who had it by then.")
    if model.reach_ is not None and math.isfinite(model.reach_):
        note += f" The curve stops at {axis.in_words(model.reach_)}, where training's follow-up did."
    return {
        "times": times[drawn].tolist(),
        "horizon": None if model.horizon_ is None else int(np.abs(times - model.horizon_).argmin()),
        "risk": risk.round(4).tolist(),
        "usual": usual.round(4).tolist(),
        "highest": np.maximum(risk[:, -1], usual[:, -1]).round(4).tolist(),
        "within": [axis.in_words(time) for time in told],
        "outlook": [
            list(zip(in_figures(own), in_figures(other), strict=True))
            for own, other in zip(risk.tolist(), usual.tolist(), strict=True)
        ],
        "note": note,
    }


def _in_whole_steps(duration: float, step: float) -> float:
    return max(1, round(duration / step)) * step
