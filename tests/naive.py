"""Slow, obvious versions of the pattern kernels, and random cohorts to compare them on."""

import itertools
import math
import operator
from collections import Counter, defaultdict

import numpy as np
import pandas as pd

from tirp_core.cohort import build_cohort, id_order
from tirp_core.patterns import Pattern

EVENT = "999"


def random_cohort(seed, entities=8, symbols=3, intervals=7, span=12, case_share=0.5, keep_touching=False):
    """Few symbols and few distinct times, so that ties, repeats, instants and open ends abound."""
    rng = np.random.default_rng(seed)
    rows = []
    for entity in range(entities):
        for _ in range(intervals):
            start = rng.integers(span)
            end = np.nan if rng.random() < 0.05 else start + rng.integers(4)
            rows.append((entity, rng.integers(1, symbols + 1), start, end))
        if entity < entities * case_share:
            time = rng.integers(span - 2, span + 5)
            rows.append((entity, EVENT, time, time + 1))
    return build_cohort(
        pd.DataFrame(rows, columns=["id", "symbol", "start", "end"]), keep_touching=keep_touching
    )


def record(cohort, entity):
    """One entity's (start, end, symbol) triples with instants widened, merged, and the event's."""
    event = cohort.entities["event_time"][entity]
    merged = []
    own = cohort.intervals[cohort.intervals["entity"] == entity]
    for symbol, start, end in sorted(zip(own["symbol"], own["start"], own["end"], strict=True)):
        end = np.fmin(end if end > start else start + 1, event)
        reaches = operator.lt if cohort.keeps_touching else operator.le
        if merged and merged[-1][2] == symbol and reaches(start, merged[-1][1]):
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]), symbol)
        else:
            merged.append((start, end, symbol))
    if not math.isnan(event):
        merged.append((event, event + 1, EVENT))
    return sorted(merged, key=lambda interval: (*interval[:2], id_order(interval[2])))


def relation(a, b):
    tests = {
        "b": a[1] < b[0],
        "m": a[1] == b[0],
        "o": a[0] < b[0] < a[1] < b[1],
        "f": a[0] < b[0] and a[1] == b[1],
        "c": a[0] < b[0] and b[1] < a[1],
        "s": a[0] == b[0] and a[1] < b[1],
        "e": a[:2] == b[:2],
    }
    (name,) = (name for name, holds in tests.items() if holds)
    return name


def whole_instances(intervals, max_size, max_gap=None):
    """Every choice of intervals, with the pattern that it forms."""
    for size in range(1, max_size + 1):
        for chosen in itertools.combinations(intervals, size):
            if max_gap is None or chosen[-1][0] < min(interval[1] for interval in chosen) + max_gap:
                relations = [relation(a, b) for at, b in enumerate(chosen) for a in chosen[:at]]
                yield Pattern.of([interval[2] for interval in chosen], relations), chosen


def supports(cohort, max_size, max_gap=None):
    """For every pattern that occurs, its entities and its instances."""
    counts = defaultdict(Counter)
    for entity in range(len(cohort)):
        for pattern, _ in whole_instances(record(cohort, entity), max_size, max_gap):
            counts[pattern][entity] += 1
    return {pattern: (len(held), held.total()) for pattern, held in counts.items()}


def prefix_instances(intervals, pattern, stages, max_gap=None):
    """The (stage times, chosen intervals, next end, gap limit) of each instance of a prefix."""
    begun = [
        (symbol, span)
        for symbol, span in zip(pattern.symbols, pattern.spans, strict=True)
        if span[0] < stages
    ]
    choices = [[interval for interval in intervals if interval[2] == symbol] for symbol, _ in begun]
    for chosen in itertools.product(*choices):
        times, open_ends = [set() for _ in range(stages)], [math.inf]
        for (start, end, _), (_, (start_stage, end_stage)) in zip(chosen, begun, strict=True):
            times[start_stage].add(start)
            (times[end_stage].add if end_stage < stages else open_ends.append)(end)
        ordered = [min(stage) for stage in times]
        limit = min(interval[1] for interval in chosen) + (max_gap or math.inf)
        if (
            len(set(chosen)) == len(chosen)
            and all(len(stage) == 1 for stage in times)
            and all(a < b for a, b in itertools.pairwise([*ordered, min(open_ends)]))
            and max(interval[0] for interval in chosen) < limit
        ):
            yield tuple(ordered), chosen, min(open_ends), limit


def live(intervals, patterns, tc, max_gap=None):
    """The (pattern, stages seen, stage times) of each live instance."""
    return sorted(
        (index, stages, times)
        for index, pattern in enumerate(patterns)
        for stages in range(1, pattern.prefixes + 1)
        for times, _, next_end, limit in prefix_instances(intervals, pattern, stages, max_gap)
        if times[-1] < tc <= next_end and tc < limit
    )


def predicting_patterns(cohort, count, seed=0):
    """Some of the patterns that occur and end in the event."""
    occurring = [pattern for pattern in supports(cohort, 4) if pattern.predicts()]
    return [occurring[index] for index in np.random.default_rng(seed).permutation(len(occurring))[:count]]
