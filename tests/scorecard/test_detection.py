"""Lines against their definition, read off each record by hand."""

from dataclasses import replace

import numpy as np
import pytest

from tests import naive
from tests.baselines.cohorts import cohort_of
from tirp_core import Line, Sign, TirpError
from tirp_core.cohort import SymbolName, TimeAxis, fit_grid, scored_steps
from tirp_core.evidence.base import Packed
from tirp_core.scorecard import SO_FAR
from tirp_core.scorecard.detection import LineDetector, _latest
from tirp_core.scorecard.wording import line_in_words

WINDOWS = (0, 2, 5, SO_FAR)


def symbol(*names):
    return Sign(names[0], symbols=names)


def detector_of(cohort):
    grid = fit_grid(cohort)
    steps = scored_steps(cohort, grid)
    packed = Packed.of(cohort, grid, [cohort.event_symbol, *cohort.symbols], ["marker"])
    return steps, LineDetector(packed, steps)


def detected(cohort, lines):
    steps, detector = detector_of(cohort)
    return steps, detector.holds(lines)


def in_window(until, tc, window):
    return window is SO_FAR or tc - until <= window


@pytest.mark.parametrize("seed", range(3))
def test_a_measured_sign_is_its_latest_value_or_any_in_the_window(seed):
    cohort = cohort_of("raw", 6, seed)
    tests = {
        Sign("marker", at_least=0.5): lambda value: value >= 0.5,
        Sign("marker", under=-0.3): lambda value: value < -0.3,
        Sign("marker", at_least=0, under=1): lambda value: 0 <= value < 1,
        Sign("marker", equals=0.1): lambda value: value == 0.1,
        Sign("marker"): lambda value: True,
    }
    lines = [
        Line((sign,), window=window, absent=absent)
        for sign in tests
        for window in WINDOWS
        for absent in (False, True)
    ]
    steps, holds = detected(cohort, lines)
    rows = cohort.measurements.query("variable == 'marker'")
    for step, (entity, tc) in enumerate(zip(steps.entity, steps.tc, strict=True)):
        seen = rows[(rows["entity"] == entity) & (rows["time"] < tc)][["time", "value"]].to_numpy()
        for line, found in zip(lines, holds[:, step], strict=True):
            counted = (
                seen[-1:] if line.window == 0 else [row for row in seen if in_window(row[0], tc, line.window)]
            )
            assert found == (any(tests[line.signs[0]](value) for _, value in counted) != line.absent)


@pytest.mark.parametrize("seed", range(3))
def test_symbols_hold_while_they_go_on_and_for_the_window_after(seed):
    cohort = naive.random_cohort(seed, intervals=9, span=20)
    lines = [
        Line((sign,), window=window, lasting=lasting)
        for sign in (symbol("1"), symbol("2", "3"))
        for lasting in (0, 3)
        for window in WINDOWS
    ]
    steps, holds = detected(cohort, lines)
    for step, (entity, tc) in enumerate(zip(steps.entity, steps.tc, strict=True)):
        record = naive.record(cohort, entity)
        for line, found in zip(lines, holds[:, step], strict=True):
            going_on = {
                at
                for start, end, own in record
                if own in line.signs[0].symbols
                for at in range(int(start), int(min(end, 99)))
            }
            ends = [at + 1 for at in going_on if at < tc and going_on >= set(range(at - line.lasting, at))]
            assert found == any(in_window(end, tc, line.window) for end in ends)


@pytest.mark.parametrize("seed", range(3))
def test_a_prefix_holds_from_its_last_stage_until_its_window_has_passed(seed):
    cohort = naive.random_cohort(seed, intervals=9, span=20)
    prefixes = [
        (pattern, stages, line)
        for pattern in naive.predicting_patterns(cohort.take(range(3)), 25)
        for stages in range(1, pattern.prefixes + 1)
        if (line := Line.of_prefix(pattern, stages, symbol, None)) and line.relations
    ]
    assert {len(line.signs) for *_, line in prefixes} == {2, 3}
    for pattern, stages, line in prefixes:
        steps, holds = detected(cohort, [replace(line, window=window) for window in WINDOWS])
        is_open = any(start < stages <= end for start, end in pattern.spans)
        for entity in steps.entities:
            found = naive.prefix_instances(naive.record(cohort, entity), pattern, stages)
            spans = [(times[-1], next_end if is_open else times[-1]) for times, _, next_end, _ in found]
            for step in range(steps.offsets[entity], steps.offsets[entity + 1]):
                tc = steps.tc[step]
                expected = [
                    any(time < tc and in_window(until, tc, window) for time, until in spans)
                    for window in WINDOWS
                ]
                assert holds[:, step].tolist() == expected


@pytest.mark.parametrize("seed", range(3))
def test_the_witness_is_the_occurrence_that_lasted_longest_and_of_equals_the_later(seed):
    cohort = naive.random_cohort(seed, intervals=20, span=40)
    steps, detector = detector_of(cohort)
    found = detector.witnesses(Line.after(symbol("1"), symbol("2"), None, SO_FAR))
    expected = np.full((len(steps), 2, 2), np.nan)
    for step, (entity, tc) in enumerate(zip(steps.entity, steps.tc, strict=True)):
        record = naive.record(cohort, entity)
        ones, twos = ([row[:2] for row in record if row[2] == name and row[0] < tc] for name in "12")
        if pairs := [(one, two) for one in ones for two in twos if one[1] < two[0]]:
            times = np.array(max(pairs, key=lambda pair: (min(pair[1][1], tc), pair[1][0], pair[0][0])))
            expected[step] = np.where(times < tc, times, np.inf)
    assert np.isfinite(expected).any() and np.isinf(expected).any()
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("seed", range(3))
def test_the_latest_of_nested_spans_equals_a_search_at_each_step(seed):
    random = np.random.default_rng(seed)
    owner = np.repeat(np.array([0, 1, 3], np.int32), 15)
    start = np.sort(random.integers(30, size=(3, 15))).ravel().astype(float)
    end = start + random.integers(12, size=45)
    entity, tc = np.repeat(np.array([0, 2, 3], np.int32), 45), np.tile(np.arange(45.0), 3)
    expected = []
    for own, now in zip(entity, tc, strict=True):
        begun = np.flatnonzero((owner == own) & (start < now))
        expected.append(max(begun, key=lambda span: (min(end[span], now), span), default=-1))
    assert _latest(owner, start, end, entity, tc).tolist() == expected


OXYGEN, DRUG, FEVER = symbol("Oxygen"), symbol("Antibiotics"), Sign("Temperature", at_least=37.8)


@pytest.mark.parametrize(
    ("line", "text"),
    [
        (Line((FEVER,), window=6), "Temperature 37.8 or more, in the last 6 hours"),
        (Line((FEVER,)), "Temperature 37.8 or more, when last measured"),
        (Line((Sign("Age", under=50, fixed=True),)), "Age under 50"),
        (Line((OXYGEN,), window=SO_FAR, absent=True), "No Oxygen so far"),
        (Line((OXYGEN,), lasting=12), "Oxygen, for over 12 hours"),
        (Line((Sign("Lactate"),), window=1, absent=True), "Lactate not measured in the last hour"),
        (Line.during(OXYGEN, DRUG), "Antibiotics started during Oxygen, and both still going on"),
        (
            Line.after(OXYGEN, DRUG, 3, SO_FAR),
            "Antibiotics started within 3 hours after Oxygen ended, at any time so far",
        ),
        (
            replace(Line.during(OXYGEN, DRUG, 1), lasting=3),
            "Antibiotics started during Oxygen, in the last hour",
        ),
        (Line((symbol("2", "3"),)), "Pain moderate or above, now"),
    ],
)
def test_a_line_is_told_in_plain_words_and_survives_its_json(line, text):
    names = {"2": SymbolName("Pain", "moderate", level=1), "3": SymbolName("Pain", "severe", level=2)}
    assert line_in_words(line, names, TimeAxis(unit="hour")) == text
    assert Line.from_json(line.to_json()) == line


@pytest.mark.parametrize("text", ["Temp > 38", '{"signs": []}', '{"signs": [{"variable": "x", "above": 1}]}'])
def test_a_line_that_cannot_be_read_shows_how_to_write_one(text):
    with pytest.raises(TirpError, match="A line is written as in"):
        Line.from_json(text)


def test_signs_without_relations_must_all_hold():
    cohort = naive.random_cohort(0, intervals=9, span=20)
    _, (first, second, both) = detected(
        cohort, [Line((symbol("1"),)), Line((symbol("2"),)), Line((symbol("1"), symbol("2")))]
    )
    assert both.any() and np.array_equal(both, first & second)
