"""The player's lanes. Order and colours follow the model, so they foretell nothing of the entity."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from tirp_core.cohort import SymbolName
from tirp_core.views.player.record import Record, listed
from tirp_core.views.theme import BLUE, GREEN, GREY, OLIVE, PALETTE, PURPLE, RED

FEW_LANES = 18
_ARROWS = "\N{SOUTH EAST ARROW}\N{RIGHTWARDS ARROW}\N{NORTH EAST ARROW}"


def lanes_data(record: Record, favoured: Iterable[str] = (), pinned: Iterable[str] = ()) -> dict[str, Any]:
    """A lane for each variable, with its trend as a strip.

    Of many, the `pinned` variables come first and are always listed, and then come the most `favoured`.
    """
    names, rules = [record.cohort.name(symbol) for symbol in record.symbols], record.rules
    lane_of = [record.lane_of(name.variable) for name in names]
    known = list(dict.fromkeys(lane_of[: len(record.known)]))
    many = len(known) > FEW_LANES
    if many:
        uses = Counter(map(record.lane_of, favoured))
        known.sort(key=lambda lane: -uses[lane])
    first = list(dict.fromkeys(map(record.lane_of, pinned))) if many else known
    places = {lane: place for place, lane in enumerate(dict.fromkeys([*first, *known, *lane_of]))}

    lane = np.array([places[name] for name in lane_of], np.int64)[record.symbol]
    is_trend = np.array([name.variable != own for name, own in zip(names, lane_of, strict=True)], np.bool_)
    rows = np.zeros(len(lane), np.int64)
    for place in np.unique(lane):
        own = np.flatnonzero((lane == place) & ~is_trend[record.symbol])
        rows[own] = _rows(record.start[own].tolist(), record.end[own].tolist())

    # Only variables that the model reads are drawn, so a column that gives away the outcome stays out.
    measured = record.cohort.measurements.sort_values("time", kind="stable")
    measured = measured[measured["variable"].isin(list(rules)) & np.isfinite(measured["value"])]
    taken = measured.groupby("variable", observed=True).indices
    times, values = measured["time"].to_numpy(), measured["value"].to_numpy()
    return {
        "symbols": [
            name._asdict()
            | {"label": name.label, "lane": places[own], "colour": colour, "depth": depth}
            | {"arrow": _ARROWS[name.level or 0] if trend else ""}
            for name, own, trend, (colour, depth) in zip(
                names, lane_of, is_trend, _colours(names), strict=True
            )
        ],
        "bars": {
            "symbol": record.symbol.tolist(),
            "start": record.start.tolist(),
            "end": listed(record.end),
            "row": rows.tolist(),
        },
        "lanes": [
            {
                "name": name,
                "always": place < len(first),
                "bars": np.flatnonzero(lane == place).tolist(),
                "times": times[taken.get(name, [])].tolist(),
                "values": values[taken.get(name, [])].tolist(),
                "cuts": list(rules[name].cuts or ()) if name in rules else [],
                "has_trend": name in rules and bool(rules[name].trend),
            }
            for name, place in places.items()
        ],
        "many_lanes": many,
    }


def _rows(starts: Sequence[float], ends: Sequence[float]) -> list[int]:
    """For a lane's intervals in order of start, the first row that is free when each begins."""
    busy_until: list[float] = []
    rows = []
    for start, end in zip(starts, ends, strict=True):
        row = next((row for row, until in enumerate(busy_until) if until <= start), len(busy_until))
        busy_until[row : row + 1] = [end]
        rows.append(row)
    return rows


def _colours(names: Sequence[SymbolName]) -> list[tuple[str, float]]:
    """Each state's colour and its depth. Levels run from blue through grey to orange, deepest at the ends."""
    variables: defaultdict[str, list[SymbolName]] = defaultdict(list)
    for name in names:
        variables[name.variable].append(name)
    has_levels = any(name.level is not None for name in names)
    palette = (GREEN, PURPLE, OLIVE) if has_levels else PALETTE
    stateless = {
        states[0]: place for place, states in enumerate(s for s in variables.values() if len(s) == 1)
    }

    def colour(name: SymbolName) -> tuple[str, float]:
        states = variables[name.variable]
        if name.level is None:
            return palette[stateless.get(name, states.index(name)) % len(palette)], 0.9
        top = max(other.level or 0 for other in states)
        side = 2 * name.level / top - 1 if top else 0
        return RED if side > 0 else BLUE if side else GREY, round(0.35 + 0.65 * abs(side), 2)

    return [colour(name) for name in names]
