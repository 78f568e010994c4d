"""A small synthetic study in the standard files: symbol 1 and then 2 come before most events."""

import numpy as np

HEADER = "SeriesID,VarID,SymbolID,StartTime,EndTime\n"
PATTERNS = """STIs,TempRels
"[1, 999]",['b']
"[2, 999]",['b']
"[1, 2, 999]","['b', 'b', 'b']"
"[1, 3]",['b']
"""


def intervals(entities=40, seed=0, every=3):
    """The text of an intervals file in which one entity in `every` has the event."""
    random, rows = np.random.default_rng(seed), []
    for entity in range(1000 * seed, 1000 * seed + entities):
        is_case, end = entity % every == 0, int(random.integers(20, 40))
        spans = [(3, 0, int(random.integers(2, 9))), (4, int(random.integers(1, 9)), end)]
        if is_case or random.random() < 0.3:
            spans += [(1, end - 9, end - 6), (2, end - 4, end - 1)]
        spans += [(999, end + 1, end + 1)] * is_case
        rows += [f"{entity},{symbol},{symbol},{start},{stop}\n" for symbol, start, stop in spans]
    return HEADER + "".join(rows)
