"""Seeded properties on messy data: the slow oracle, no peeking, and one entity equal to the batch."""

import json

import numpy as np
import pytest

from tests.abstraction.cohorts import messy, spans
from tirp_core.abstraction import METHODS, Abstraction
from tirp_core.cohort import fit_grid, scored_steps

SETTINGS = [{}, {"smoothing": 4}, {"hysteresis": 0.4}, {"budget": 25}, {"smoothing": 3, "hysteresis": 0.2}]


@pytest.fixture(params=range(15))
def fitted(request):
    seed = request.param
    abstraction = Abstraction(method=METHODS[seed // 3], **SETTINGS[seed % 5]).fit(messy(seed))
    return abstraction, messy(seed + 30)


def measurements_of(cohort):
    for (entity, variable), rows in cohort.measurements.groupby(["entity", "variable"]):
        values = rows["value"].astype(object).where(rows["value"].notna(), rows["text"].astype(object))
        yield entity, variable, rows["time"].tolist(), values.tolist()


def naive_levels(values, cuts, margin):
    edges, levels = [-np.inf, *cuts, np.inf], []
    for value in values:
        stays = levels and edges[levels[-1]] - margin <= value < edges[levels[-1] + 1] + margin
        levels.append(levels[-1] if stays else sum(value >= cut for cut in cuts))
    return levels


def naive_means(values, span):
    means = values[:1]
    for seen, value in enumerate(values[1:], 2):
        means.append(means[-1] + (value - means[-1]) * max(1 / seen, 2 / (span + 1)))
    return means


def naive_states(rule, given):
    """For each time of an unbroken run of measurements, the positions of the states that hold."""
    if rule.cuts is None:
        texts = [{value if isinstance(value, str) else f"{value:g}" for value in tied} for tied in given]
        other = {len(rule.states)} if rule.other else set()
        return [
            set().union(*({rule.states.index(text)} if text in rule.states else other for text in tied))
            for tied in texts
        ]
    values = [min(tied) / 2 + max(tied) / 2 for tied in given]
    if rule.smoothing > 1:
        values = naive_means(list(np.clip(values, *rule.usual_range)), rule.smoothing)
    states = [{level} for level in naive_levels(values, rule.cuts, rule.hysteresis)]
    if rule.trend:
        tame = list(np.clip(values, *rule.usual_range))
        changes = [0, *np.subtract(tame[1:], naive_means(tame, 4 * rule.smoothing)[:-1])]
        cuts, margin = [np.nextafter(-rule.trend, 0), rule.trend], rule.trend / 2 * bool(rule.hysteresis)
        for held, level in list(zip(states, naive_levels(changes, cuts, margin), strict=True))[1:]:
            held.add(len(rule.states) + level)
    return states


def naive_spans(rule, times, values):
    at = {}
    for time, value in zip(times, values, strict=True):
        if rule.cuts is None or not isinstance(value, str):
            at.setdefault(time, []).append(value)
    limit, runs, found = rule.stale_after or np.inf, [], []
    for time in sorted(at):
        if not runs or time > round(runs[-1][-1] + limit, 9):
            runs.append([])
        runs[-1].append(time)
    for run in runs:
        began = {}
        states = naive_states(rule, [at[time] for time in run])
        for time, held in zip([*run, round(run[-1] + limit, 9)], [*states, set()], strict=True):
            found += [(state, began.pop(state), time) for state in set(began) - held]
            began = dict.fromkeys(held, time) | began
    return found


def test_intervals_equal_the_oracle_and_states_of(fitted):
    abstraction, cohort = fitted
    result = abstraction.transform(cohort)
    naive, live = [], []
    for entity, variable, times, values in measurements_of(cohort):
        live += [(entity, *row) for row in zip(*abstraction.states_of(variable, times, values), strict=True)]
        if variable in abstraction.variables_:
            rows = naive_spans(abstraction.variables_[variable], times, values)
            naive += [(entity, abstraction.symbols_[variable][state], *rest) for state, *rest in rows]
    assert sorted(live) == sorted(naive)
    end = result.entities["end"]
    closed = [(entity, symbol, start, min(stop, end[entity])) for entity, symbol, start, stop in live]
    assert spans(result) == sorted(closed + spans(cohort))
    assert len(closed) > 50


def test_cutting_raw_data_changes_no_earlier_endpoint(fitted):
    abstraction, cohort = fitted
    whole = abstraction.transform(cohort)
    tick = fit_grid(cohort).tick
    for share in (0.1, 0.3, 0.5, 0.8, 0.95, 1):
        tc = np.round(np.ceil(whole.entities["end"].to_numpy() * share / tick * 2) * tick / 2, 6)
        tc = np.minimum(tc, whole.entities["end"].to_numpy())
        assert spans(abstraction.transform(cohort.until(tc)).until(tc)) == spans(whole.until(tc))


def test_scored_steps_and_events_are_unchanged(fitted):
    abstraction, cohort = fitted
    before, after = (scored_steps(one, fit_grid(cohort)) for one in (cohort, abstraction.transform(cohort)))
    np.testing.assert_array_equal(before.tc, after.tc)
    np.testing.assert_array_equal(before.remaining, after.remaining)


def test_stored_abstraction_gives_the_same_intervals(fitted):
    abstraction, cohort = fitted
    loaded = Abstraction.from_json(json.loads(json.dumps(abstraction.to_json(), allow_nan=False)))
    made = abstraction.transform(cohort)
    assert spans(loaded.transform(cohort)) == spans(made)
    assert loaded.transform(made) is made
    assert loaded.notices_ == abstraction.notices_
    assert loaded.summary().equals(abstraction.summary())
