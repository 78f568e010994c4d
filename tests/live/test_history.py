"""A record that is cut again and again reads as the whole one does."""

from itertools import product

import numpy as np
import pytest

from tests.live.feeds import calls, stays
from tirp_core.cohort import scored_steps
from tirp_core.evidence.base import Packed
from tirp_core.live.history import History, steps_of
from tirp_core.live.inputs import ModelInputs
from tirp_core.live.record import RunningRecord
from tirp_core.patterns.pattern import layout
from tirp_core.scorecard import Line, Sign
from tirp_core.scorecard.detection import LineDetector

FAST, HIGH = Sign("Pulse", at_least=78), Sign("Lactate", at_least=1.8)
DRIP, EITHER = Sign("Drip", symbols=("Drip",)), Sign("Care", symbols=("Drip", "Oxygen", "Call"))
WINDOWS = (0, 3, 12, None)


def every_kind_of_line():
    signs = (FAST, HIGH, DRIP, EITHER)
    lines = [
        Line((sign,), window=window, lasting=length)
        for sign, length, window in product(signs, (0, 9), WINDOWS)
    ]
    lines += [Line((FAST, DRIP), window=2, absent=True), Line((Sign("Lactate"),), window=4)]
    related = [(pair, relation) for pair in ((EITHER, FAST), (HIGH, DRIP)) for relation in "bmocfse"]
    related += [((DRIP, DRIP), "b"), ((DRIP, HIGH, FAST), "bbo"), ((EITHER, FAST, HIGH), "ccb")]
    for (own, relations), gap in product(related, (None, 5)):
        stages = max(end for _, end in layout(len(own), relations)) + 1
        begun = max(start for start, _ in layout(len(own), relations)) + 1
        lines += [Line(own, relations, seen, gap, window) for seen in {begun, stages} for window in (0, 12)]
    return lines


@pytest.fixture(scope="module")
def replay(learned):
    """Lines and evidence at every third step, from records that are cut there; and from the whole ones."""
    cohort, lines, evidence = stays(1, 4, 150), every_kind_of_line(), learned.engine_.learned.detail.evidence
    inputs = ModelInputs(
        learned.grid_, learned.vocabulary_, learned.abstraction_, learned.engine_.variables, {}
    )
    history = History(inputs, list(evidence.kinds.values()), lines, 0.0)
    records, feeds = [RunningRecord(inputs) for _ in cohort.ids], [calls(cohort, own) for own in cohort.ids]
    holds, tables, sizes, times = [], [], [], range(3, 150, 3)
    for tc in times:
        for record, feed in zip(records, feeds, strict=True):
            while feed and feed[0][0] < tc:
                time, method, arguments = feed.pop(0)
                if method == "instant":
                    record.interval(*arguments, time)
                else:
                    getattr(record, method)(*arguments)
        packed, steps = history.pack(records, cohort.ids)[0], steps_of([[float(tc)]] * 4, [0.0] * 4)
        holds.append(LineDetector(packed, steps).holds(lines))
        tables.append(evidence.at(packed, steps))
        # One is never cut, and one is cut between two steps.
        history.cut(records[1:], cohort.ids[1:], tc - np.array([0, 1.5, 7]))
        sizes.append(records[1].rows + len(records[1].states))
    prepared = learned.prepare(cohort)
    packed = Packed.of(prepared, learned.grid_, learned.vocabulary_, learned.engine_.variables)
    steps = scored_steps(prepared, learned.grid_)
    steps = steps.take(np.isin(steps.tc, times))
    return {
        "lines": (np.stack(holds, axis=2).reshape(len(lines), -1), LineDetector(packed, steps).holds(lines)),
        "evidence": (np.stack(tables, axis=1).reshape(len(steps), -1), evidence.at(packed, steps)),
        "sizes": sizes,
    }


def test_every_kind_of_line_holds_as_in_batch(replay):
    live, batch = replay["lines"]
    assert batch.any(axis=1).mean() > 0.7
    np.testing.assert_array_equal(live, batch)


def test_the_evidence_is_that_of_batch_to_the_bit(replay):
    np.testing.assert_array_equal(*replay["evidence"])


def test_a_record_stops_growing(replay):
    assert max(replay["sizes"][35:]) <= 1.2 * max(replay["sizes"][:20])
