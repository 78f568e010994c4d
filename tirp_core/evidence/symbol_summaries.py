"""The kernel behind `SymbolEvidence`. Every column is 0 until its symbol or variable is first seen.

A *lane* is a variable with ordered states. "Recent" fades over the memory, "latest" four times as fast.
"""

import numpy as np

from tirp_core.cohort.time import ROUNDING
from tirp_core.parallel import kernel

OF_A_SYMBOL = ("duration", "recency", "count", "recent share", "age", "share")
OF_A_TREND = ("level", "recent level", "recent changes")
OF_A_LANE = (
    *OF_A_TREND,
    *("latest level", "mean level", "drift", "high", "low", "recent high", "recent low"),
    *("lane recency", "change recency", "changes", "lane age"),
)
OF_ALL = ("present", "rate", "recent starts", "latest starts", "seen", "extreme", "recent extreme")
A_SYMBOL, A_LANE, OVERALL = len(OF_A_SYMBOL), len(OF_A_LANE), len(OF_ALL)
# A symbol's columns. `_DURATION` is how long it has been present, and 0 if it is not.
_DURATION, _RECENCY, _COUNT, _RECENT_SHARE, _AGE, _SHARE = range(A_SYMBOL)
# A lane's columns, of which a trend has the first three. Highs and lows count from just off the scale.
_LEVEL, _RECENT_LEVEL, _RECENT_CHANGES, _LATEST_LEVEL, _MEAN_LEVEL, _DRIFT, _HIGH = range(7)
_LOW, _RECENT_HIGH, _RECENT_LOW, _LANE_RECENCY, _CHANGE_RECENCY, _CHANGES, _LANE_AGE = range(7, A_LANE)
_RECENT_TIME, _LATEST_TIME, _ALL_TIME = range(A_LANE, A_LANE + 3)
# The columns of all symbols together. The clock follows them.
_PRESENT, _RATE, _RECENT_STARTS, _LATEST_STARTS, _SEEN, _EXTREME, _RECENT_EXTREME = range(OVERALL)
# A symbol's running sums. The first five are over its intervals before the latest one, faded to that one's
# start: time, recent time, latest time, recent starts and latest starts.
_CARRIED_COUNT, _FIRST_START, RUNNING = 5, 6, 7
_NOISE = 1e-9


@kernel
def summarise(
    offsets: np.ndarray,
    symbol: np.ndarray,
    start: np.ndarray,
    end: np.ndarray,
    entity: np.ndarray,
    tc: np.ndarray,
    elapsed: np.ndarray,
    step: float,
    memory: float,
    column_of: np.ndarray,
    lane_of: np.ndarray,
    level: np.ndarray,
    lane_columns: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
    out: np.ndarray,
) -> None:
    """Running sums start from `before[entity, symbol]`, and are left in `after`. Either may be empty."""
    # For each symbol that the entity holds: its first interval, the next not yet begun, and its running sums.
    first, cursor = np.empty(len(level) + 1, np.int64), np.empty(len(level), np.int64)
    past, lanes = np.empty((len(level), RUNNING)), np.empty((len(lane_columns) - 1, A_LANE + 3))
    held, overall = 0, np.empty(OVERALL)
    for row in range(len(tc)):
        now, own_entity = tc[row], entity[row]
        if row == 0 or own_entity != entity[row - 1]:
            held, past[:] = 0, 0
            for at in range(offsets[own_entity], offsets[own_entity + 1]):
                if held == 0 or symbol[at] != symbol[at - 1]:
                    first[held] = cursor[held] = at
                    past[held, _FIRST_START] = start[at]
                    if len(before) and before[own_entity, symbol[at], _CARRIED_COUNT] > 0:
                        for place in range(RUNNING):
                            past[held, place] = before[own_entity, symbol[at], place]
                    held += 1
            first[held] = offsets[own_entity + 1]
        lanes[:], overall[:] = 0, 0
        for own in range(held):
            while cursor[own] < first[own + 1] and start[cursor[own]] < now:
                at = cursor[own]
                cursor[own] += 1
                if at > first[own]:
                    past[own, 0], past[own, 1], past[own, 2], past[own, 3], past[own, 4] = _sums_at(
                        past, own, start[at - 1], end[at - 1], start[at], memory
                    )
            if cursor[own] == first[own]:
                continue
            at, count = cursor[own] - 1, cursor[own] - first[own] + past[own, _CARRIED_COUNT]
            if len(after):
                for place in range(RUNNING):
                    after[own_entity, symbol[at], place] = past[own, place]
                after[own_entity, symbol[at], _CARRIED_COUNT] = count - 1
            until = min(end[at], now)
            lasted, recent, latest, recent_starts, latest_starts = _sums_at(
                past, own, start[at], until, now, memory
            )
            recency, age = 1 / np.sqrt(1 + (now - until) / step), (now - past[own, _FIRST_START]) / step
            overall[_PRESENT] += until == now
            overall[_RATE] += count * step / (elapsed[row] + step)
            overall[_RECENT_STARTS] += recent_starts
            overall[_LATEST_STARTS] += latest_starts
            column, lane, height = column_of[symbol[at]], lane_of[symbol[at]], level[symbol[at]]
            overall[_SEEN] += lane < 0 or lanes[lane, _CHANGES] == 0
            if column >= 0:
                out[row, column + _DURATION] = np.log1p((now - start[at]) / step) if until == now else 0
                out[row, column + _RECENCY], out[row, column + _RECENT_SHARE] = recency, recent
                out[row, column + _COUNT], out[row, column + _AGE] = np.log1p(count), np.log1p(age)
                out[row, column + _SHARE] = lasted / max(elapsed[row], age * step)
            if lane < 0:
                continue
            change_recency = 1 / np.sqrt(1 + (now - start[at]) / step)
            if change_recency > lanes[lane, _CHANGE_RECENCY]:
                lanes[lane, _LEVEL], lanes[lane, _LANE_RECENCY] = height, recency
                lanes[lane, _CHANGE_RECENCY] = change_recency
            is_recent = now - until < memory * (1 - ROUNDING)
            for place, value in (
                (_HIGH, 2 + height),
                (_LOW, 2 - height),
                (_RECENT_HIGH, (2 + height) * is_recent),
                (_RECENT_LOW, (2 - height) * is_recent),
                (_LANE_AGE, age),
            ):
                lanes[lane, place] = max(lanes[lane, place], value)
            for place, time_place, time in (
                (_RECENT_LEVEL, _RECENT_TIME, recent),
                (_LATEST_LEVEL, _LATEST_TIME, latest),
                (_MEAN_LEVEL, _ALL_TIME, lasted),
            ):
                lanes[lane, place] += height * time
                lanes[lane, time_place] += time
            lanes[lane, _RECENT_CHANGES] += recent_starts
            lanes[lane, _CHANGES] += count

        for lane in range(len(lanes)):
            if lanes[lane, _CHANGES] == 0:
                continue
            sums = lanes[lane]
            sums[_RECENT_LEVEL] /= sums[_RECENT_TIME] + 1e-12
            sums[_LATEST_LEVEL] /= sums[_LATEST_TIME] + 1e-48
            sums[_MEAN_LEVEL] /= sums[_ALL_TIME]
            sums[_DRIFT] = sums[_LATEST_LEVEL] - sums[_MEAN_LEVEL]
            sums[_CHANGES], sums[_LANE_AGE] = np.log1p(sums[_CHANGES]), np.log1p(sums[_LANE_AGE])
            overall[_EXTREME] += sums[_LEVEL] ** 2 * (sums[_LANE_RECENCY] == 1)
            overall[_RECENT_EXTREME] += sums[_RECENT_LEVEL] ** 2
            for column in range(lane_columns[lane], lane_columns[lane + 1]):
                value = sums[column - lane_columns[lane]]
                # Trees would split on the rounding noise of levels that cancel.
                out[row, column] = value if abs(value) > _NOISE else 0
        for place in range(OVERALL):
            out[row, lane_columns[-1] + place] = np.log1p(overall[place])
        out[row, lane_columns[-1] + OVERALL] = np.log1p(elapsed[row] / step)


@kernel
def _sums_at(
    past: np.ndarray, own: int, start: float, end: float, now: float, memory: float
) -> tuple[float, float, float, float, float]:
    """A symbol's sums with one more interval, faded from that interval's start to `now`."""
    since_start = np.exp((start - now) / memory)
    since_end = np.exp((end - now) / memory) if end < now else 1.0
    return (
        past[own, 0] + (end - start),
        (past[own, 1] - 1) * since_start + since_end,
        (past[own, 2] - 1) * since_start**4 + since_end**4,
        (past[own, 3] + 1) * since_start,
        (past[own, 4] + 1) * since_start**4,
    )
