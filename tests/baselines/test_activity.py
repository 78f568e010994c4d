import numpy as np
import pandas as pd
import pytest

from tirp_core.baselines import PrefixClassifier
from tirp_core.cohort import build_cohort
from tirp_core.files import read_event_log
from tirp_core.metrics import auroc


def log_of(traces):
    rows = [(case, name, at // 2) for case, trace in enumerate(traces) for at, name in enumerate(trace)]
    table = pd.DataFrame(rows, columns=["id", "symbol", "start"])
    return build_cohort(table.assign(end=table["start"]), event_symbol="!", event_log=True)


def test_only_the_first_k_events_count_in_file_order():
    cohort = log_of(["abzaa!!", "abazz"] * 20)
    two, three = (PrefixClassifier(k).fit(cohort).predict(cohort) for k in (2, 3))
    assert np.ptp(two["probability"]) < 1e-9
    assert ((three["probability"] > 0.5) == cohort.is_case).all()


def test_the_outcome_is_not_an_input():
    cohort = log_of(["ab!", "ab"] * 20)
    forecast = PrefixClassifier(5).cross_validate(cohort, folds=2)
    assert forecast["probability"].between(0.4, 0.6).all()
    assert not forecast["running"].any()


def test_returns_to_the_emergency_room_are_mostly_told_by_cases_that_had_ended(real_data):
    cohort = read_event_log(real_data / "sepsis-cases" / "SEPSIS.xes.gz", outcome="Return ER")
    table = PrefixClassifier(10).cross_validate(cohort, folds=5)
    running = table[table["running"]]
    assert (len(table), table["outcome"].sum(), len(running)) == (1_050, 294, 693)
    assert auroc(table["outcome"], table["probability"]) == pytest.approx(0.70, abs=0.03)
    assert ((table["probability"] > 0.5) == table["outcome"]).mean() == pytest.approx(0.70, abs=0.02)
    assert 1 - table["outcome"].mean() == pytest.approx(0.72)
    assert auroc(running["outcome"], running["probability"]) == pytest.approx(0.53, abs=0.04)
