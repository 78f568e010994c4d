"""The reasons that the player lists at each step."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tirp_core.cohort.time import Length
from tirp_core.model import EventPredictor, Trace
from tirp_core.patterns import Pattern, live_instances
from tirp_core.views.player.record import Record
from tirp_core.views.sentences import about, moment, percent
from tirp_core.views.words import Words

LISTED_PATTERNS = 12
LISTED_BESIDE_A_CARD = 1
LISTED_VARIABLES = 5
_TIMES_THE_USUAL = 2


class Prefixes:
    """The prefixes that some step's reasons mention, each described once."""

    def __init__(self, record: Record, words: Words) -> None:
        self.record, self.words = record, words
        self.data: list[dict[str, Any]] = []
        self._places: dict[tuple[Pattern, int], int] = {}

    def place(self, pattern: Pattern, stages_seen: int) -> int:
        if (pattern, stages_seen) not in self._places:
            self._places[pattern, stages_seen] = len(self.data)
            self.data.append(self.described(pattern, stages_seen))
        return self._places[pattern, stages_seen]

    def described(self, pattern: Pattern, stages_seen: int) -> dict[str, Any]:
        label = self.record.label
        intervals = zip(pattern.symbols[:-1], pattern.spans, strict=False)
        return {
            "words": pattern.in_words(label, stages_seen),
            "awaits": awaited_words(pattern, stages_seen, label, self.words.event),
            "whole": pattern.in_words(label),
            "spans": [[self.record.code[symbol], *span] for symbol, span in intervals],
            "seen": stages_seen,
            "event": pattern.prefixes,
        }


def awaited_words(pattern: Pattern, stage: int, label: Callable[[str], str], event: str = Words.event) -> str:
    """What a predicting pattern awaits when `stage`, counted from 0, is its next."""
    intervals = list(zip(pattern.symbols[:-1], pattern.spans, strict=False))
    ending = [label(symbol) for symbol, (_, end) in intervals if end == stage]
    starting = [label(symbol) for symbol, (start, _) in intervals if start == stage]
    changes = ", ".join(
        f"{names[0]} {verb}s" if len(names) == 1 else f"{' and '.join(names)} {verb}"
        for names, verb in ((ending, "end"), (starting, "start"))
        if names
    )
    if stage < pattern.prefixes:
        return changes
    if len(ending) > 1:
        return f"{event}, as the open ones end"
    return f"{event}, as {changes}" if changes else event


def reasons_data(model: EventPredictor, trace: Trace, record: Record, words: Words) -> dict[str, Any]:
    """Each step's strongest live patterns, by their strongest instance, and its strongest variables."""
    prefixes = Prefixes(record, words)
    bars: dict[int, list[int]] = {}

    def reason(step: int, pattern: int) -> dict[str, Any]:
        instance = int(trace.instance[step, pattern])
        if instance not in bars:
            bars[instance] = record.bars_of(trace.starts(instance))
        chance, time = float(trace.probability[step, pattern]), float(trace.time_to_event[step, pattern])
        figures = f"this pattern alone: {percent(chance)} chance, in {about(record.grid.axis, time)}"
        return {
            "key": f"pattern {pattern}",
            "prefix": prefixes.place(model.patterns_[pattern], int(trace.stages_seen[step, pattern])),
            "bars": bars[instance],
            "figures": figures,
            "effect": round(float(trace.contribution[step, pattern]), 2) if model.calibrated else None,
        }

    is_live = trace.count > 0
    strength = np.abs(trace.contribution) if model.calibrated else trace.probability
    is_listed = is_live & _stand_out(model, trace) if trace.card else is_live
    # Patterns that add nothing to the log-odds are told apart by their probability.
    strength = np.where(is_listed, strength + 1e-6 * trace.probability, -np.inf)
    listed = _strongest(strength, LISTED_BESIDE_A_CARD if trace.card else LISTED_PATTERNS)
    return {
        "reasons": [
            [reason(step, pattern) for pattern in patterns if is_listed[step, pattern]]
            for step, patterns in enumerate(listed)
        ],
        "prefixes": prefixes.data,
        "live": trace.count.sum(axis=1, dtype=np.int64).tolist(),
        "finer": {"variables": strongest_variables(trace, record, 1, 2)}
        if trace.variables and not trace.card
        else None,
    }


def _stand_out(model: EventPredictor, trace: Trace) -> np.ndarray:
    """Beside a card, a pattern is listed while it is short enough to read and its chance is unusual."""
    if not (trace.card and trace.card.lines):
        return np.zeros_like(trace.stages_seen, np.bool_)
    begun = np.zeros_like(trace.stages_seen)
    for position, pattern in enumerate(trace.patterns):
        starts = [start for start, _ in pattern.spans]
        begun[:, position] = np.searchsorted(starts, trace.stages_seen[:, position])
    return (begun == 2) & (trace.probability > _TIMES_THE_USUAL * model.usual_rate_)


def strongest_variables(
    trace: Trace, record: Record, unit: float, decimals: int
) -> list[list[tuple[str, float]]]:
    """Each step's variables with the largest effects either way, in this unit, among those on a lane."""
    on_lanes = {record.cohort.name(symbol).variable for symbol in record.known}
    is_named = [name in on_lanes for name in trace.variables]
    effects = (trace.variable_contribution.astype(np.float64) * is_named / unit).round(decimals)
    return [
        [(trace.variables[column], float(own[column])) for column in columns if own[column]]
        for own, columns in zip(effects, _strongest(np.abs(effects), LISTED_VARIABLES), strict=True)
    ]


def marked_data(
    record: Record, words: Words, pattern: Pattern, tc: float, max_gap: float | None
) -> dict[str, Any] | None:
    """The pattern's live instance that is furthest along at `tc`, if it has one."""
    gap = None if max_gap is None else Length(max_gap)
    live = live_instances(record.cohort, [pattern], record.cohort.ids[0], tc, max_gap=gap, grid=record.grid)
    if live.empty:
        return None
    instance = live.iloc[-1]
    return {
        "prefix": Prefixes(record, words).described(pattern, int(instance["stages_seen"])),
        "bars": record.bars_of(zip(pattern.symbols, instance["starts"], strict=False)),
        "figures": f"as it stood at {moment(record.grid.axis, tc)}",
    }


def _strongest(strength: np.ndarray, count: int) -> list[list[int]]:
    """Each row's largest columns, largest first."""
    return np.argsort(-strength, axis=1, kind="stable")[:, :count].tolist()
