"""From each older format's header to the next. They spell out what that format held, and never change."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tirp_core.model.storage.arrays import Arrays

Stored = dict[str, Any]

_SETTINGS_1 = "model distribution select top min_support max_size seed horizon max_gap step epsilon"
_OF_A_SYMBOL_1 = "duration,recency,count,recent share,age,share"
_OF_A_LANE_1 = (
    "level,recent level,recent changes,latest level,mean level,drift,high,low,recent high,recent low,"
    "lane recency,change recency,changes,lane age"
)
_OF_ALL_1 = "present,rate,recent starts,latest starts,seen,extreme,recent extreme"
_OF_VALUES_1 = "last,since,count,short_count,long_count,short_mean,short_low,short_high,change,mean,spread"


def _from_format_1(old: Stored, arrays: Arrays) -> Stored:
    """Format 1 listed settings one by one, and knew its evidence's columns only by their order.

    Its hashes of single records are left behind. Their salt, a hash of all records, is the fingerprint.
    """
    settings = {name: old[name] for name in _SETTINGS_1.split()}
    if settings["select"] == "your own":
        del settings["select"]
    if isinstance(settings["top"], str) and settings["top"].isdecimal():
        settings["top"] = int(settings["top"])
    return old | {
        "settings": settings,
        "axis": {"dated": old["dated"], "unit": old["unit"], "converted": old.get("converted", False)},
        "variables": old["numeric"],
        "fingerprint": old["salt"],
        "learned": _stacked_1(old, arrays) if "time_errors" in arrays else None,
    }


def _stacked_1(old: Stored, arrays: Arrays) -> Stored:
    symbols, lanes, numeric = old["vocabulary"], old["variables"], old["numeric"]
    lane = arrays.take("variable", np.int32, len(symbols))
    level = arrays.take("level", np.float64, len(symbols), blanks=True)
    tracked, is_trend = (
        arrays.take("tracked", np.bool_, len(symbols)),
        arrays.take("is_trend", np.bool_, len(lanes)),
    )
    knots, repeats = (
        arrays.take("knots", np.float64, len(numeric), 13),
        arrays.take("repeats", np.bool_, len(numeric)),
    )
    summarised = [
        *((symbols[code], _OF_A_SYMBOL_1.split(",")) for code in np.flatnonzero(tracked)),
        *(
            (lanes[own], _OF_A_LANE_1.split(",")[: 3 if is_trend[own] else None])
            for own in np.unique(lane[~np.isnan(level)])
        ),
        ("all", _OF_ALL_1.split(",")),
        ("the record", ["elapsed"]),
        *(
            (name, [f"{summary} value" for summary in _OF_VALUES_1.split(",")[: None if repeated else 1]])
            for name, repeated in zip(numeric, repeats, strict=True)
        ),
    ]
    times = {"step": old["grid"][1], "memory": old["memory"]}
    described = [
        (
            symbols[code],
            lanes[lane[code]],
            None if np.isnan(level[code]) else level[code],
            bool(tracked[code]),
        )
        for code in range(1, len(symbols))
    ]
    return {
        "evidence": {
            "symbols": {
                "symbols": described,
                "trends": [lanes[own] for own in np.flatnonzero(is_trend)],
                **times,
            },
            "values": {"scales": list(zip(numeric, knots.tolist(), repeats.tolist(), strict=True)), **times},
        },
        "columns": [f"{summary} of {source}" for source, summaries in summarised for summary in summaries],
        "time_errors": arrays.take("time_errors", np.float64, 3).tolist(),
    }


MIGRATIONS: dict[int, Callable[[Stored, Arrays], Stored]] = {1: _from_format_1}
