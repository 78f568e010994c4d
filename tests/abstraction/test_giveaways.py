from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.abstraction.cohorts import raw, spans, stays
from tirp_core.abstraction import Abstraction, find_giveaways
from tirp_core.cohort import build_cohort, fit_grid


def left(hours):
    return np.arange(hours, 0, -1)


TELLTALE = {
    "status": lambda rng, case, n: int(case),
    "status with slips": lambda rng, case, n: int(case != (rng.random() < 0.01)),
    "status in the middle": lambda rng, case, n: 1 if case else rng.choice([0, 2]),
    "text status": lambda rng, case, n: "died" if case else rng.choice(["home", "transfer"]),
    "follow-up": lambda rng, case, n: n,
    "follow-up in days": lambda rng, case, n: round(n / 24, 1),
    "whole days": lambda rng, case, n: n // 24,
    "calendar days": lambda rng, case, n: (n + rng.integers(24)) // 24,
    "stay that outlasts the event": lambda rng, case, n: (n + case * rng.integers(100)) // 12,
    "length in bands": lambda rng, case, n: ["short", "medium", "long"][n // 20],
    "long stay": lambda rng, case, n: int(n > 40),
    "cause or none": lambda rng, case, n: (
        f"cause {rng.integers(25)}" if case and rng.random() < 0.6 else "none"
    ),
    "destination": lambda rng, case, n: (
        "mortuary" if case and rng.random() < 0.6 else rng.choice(["home", "care"])
    ),
    "time of death": lambda rng, case, n: n if case else None,
    "cause of death": lambda rng, case, n: [None] * (n - 1) + ["sepsis" if case else None],
    "discharged to": lambda rng, case, n: None if case else "home",
    "countdown": lambda rng, case, n: left(n),
    "capped countdown": lambda rng, case, n: np.minimum(left(n), 12),
    "label": lambda rng, case, n: 1 * (case & (left(n) <= 6)),
}
HONEST = {
    "strong": lambda rng, case, n: rng.normal(1.81 * case),
    "strong flag": lambda rng, case, n: int(case != (rng.random() < 0.1)),
    "turns abnormal": lambda rng, case, n: rng.normal(size=n) + 8 * (case & (left(n) <= 5)),
    "warning": lambda rng, case, n: np.where(case & (left(n) <= rng.integers(2, 9)), "red", "green"),
    "drifts": lambda rng, case, n: rng.normal(size=n) - 0.2 * left(n) * case + rng.normal() * 5,
    "wear": lambda rng, case, n: np.arange(n) / n + rng.normal(0, 0.01, n),
    "clock": lambda rng, case, n: np.arange(n),
    "ordered when ill": lambda rng, case, n: (
        [None] * (n - 1) + [1 if rng.random() < 0.15 + 0.7 * case else None]
    ),
    "stage": lambda rng, case, n: int(np.clip(4 - n / 15 + rng.normal(0, 0.7), 0, 3)),
    "bilirubin": lambda rng, case, n: round(np.exp(case - n / 20 + rng.normal(0, 0.5)), 1),
    "rare and grave": lambda rng, case, n: int(case and rng.random() < 0.15),
    "bed": lambda rng, case, n: f"bed {rng.integers(150)}",
}


def flagged(cohort):
    return set(find_giveaways(cohort, fit_grid(cohort)))


@pytest.mark.parametrize("seed", range(3))
def test_planted_columns_are_caught_and_honest_ones_are_not(seed):
    assert flagged(stays(TELLTALE | HONEST, seed=seed)) == set(TELLTALE)


@pytest.mark.parametrize("lengths", [(40, 120), (60, 61)])
def test_machines_that_all_fail_keep_their_sensors(lengths):
    sensors = {name: HONEST[name] for name in ("drifts", "wear", "clock", "turns abnormal")}
    assert not flagged(stays(sensors, 40, case_share=1, lengths=lengths))


def test_remaining_life_is_caught_among_machines_that_all_fail():
    columns = {name: TELLTALE[name] for name in ("countdown", "capped countdown", "follow-up")}
    assert flagged(stays(columns, 40, case_share=1)) == set(columns)


def test_the_date_of_the_event_is_caught_but_not_the_date_of_admission():
    admitted, ended = iter(range(0, 10**6, 1000)), iter(range(0, 10**6, 1000))
    columns = {"admitted": lambda *_: next(admitted), "ended": lambda rng, case, n: next(ended) + n}
    assert flagged(stays(columns, case_share=1, origin=1000)) == {"ended"}


@pytest.mark.parametrize("entities", [4, 8, 12, 20])
def test_chance_in_a_tiny_cohort_is_not_flagged(entities):
    columns = {f"flag {number}": lambda rng, *_: rng.integers(2) for number in range(100)}
    columns |= {f"value {number}": lambda rng, *_: rng.normal() for number in range(100)}
    assert not flagged(stays(columns, entities, case_share=0.5, lengths=(2, 12)))


def test_a_symbol_is_caught_only_if_it_tells_from_the_start():
    cohort = stays({}, 60)
    rows = [(case, symbol, start, 12) for case in range(18) for symbol, start in [("died", 0), ("shock", 9)]]
    cohort = replace(cohort, intervals=raw([(n, "x", 0, 0) for n in range(60)], intervals=rows).intervals)
    assert Abstraction().fit(cohort).transform(cohort).symbols[-1] == "shock"
    assert "died" not in Abstraction().fit(cohort).transform(cohort).symbols


def test_a_giveaway_is_left_out_and_named_until_allowed():
    cohort = stays({"status": TELLTALE["status"]}, 60)
    guarded, allowed = Abstraction().fit(cohort), Abstraction(allow=["status"]).fit(cohort)
    assert (guarded.giveaways_, allowed.giveaways_) == (["status"], [])
    assert "status is left out" in guarded.notices_[0].message
    assert not spans(guarded.transform(cohort), "status")
    assert len(spans(allowed.transform(cohort), "status")) == 60


@pytest.mark.parametrize(("leads", "is_caught"), [([6], True), (range(2, 12), False)])
def test_a_label_is_caught_on_uneven_rows_and_a_warning_is_not(leads, is_caught):
    rng, rows, events = np.random.default_rng(0), [], []
    for entity in range(200):
        event, lead = rng.integers(20, 60), rng.choice(leads) * (entity % 3 == 0)
        times = np.cumsum(rng.integers(1, 4, 60))
        rows += [(entity, "x", time, event - time <= lead) for time in times[times < event]]
        events.append((entity, event if lead else np.nan))
    cohort = build_cohort(
        None,
        pd.DataFrame(rows, columns=["id", "variable", "time", "value"]),
        pd.DataFrame(events, columns=["id", "event_time"]),
    )
    assert ("x" in find_giveaways(cohort, fit_grid(cohort))) == is_caught
