import subprocess
import sys

import numpy as np

from tirp_core.abstraction import Abstraction
from tirp_core.cohort import fit_grid, record_bounds
from tirp_core.metrics import auroc
from tirp_core.synthetic import DEMO_EVENT, demo_cohort, demo_folder


def test_the_committed_files_are_the_generators(tmp_path):
    subprocess.run([sys.executable, "-m", "tirp_core.synthetic", tmp_path], check=True)
    made = {path.name: path.read_text().splitlines() for path in tmp_path.iterdir()}
    assert made == {path.name: path.read_text().splitlines() for path in demo_folder().glob("demo_*.csv")}
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 1_500_000


def test_the_demo_is_named_and_needs_no_repair():
    cohort = demo_cohort()
    assert len(cohort) == 400
    assert cohort.name(cohort.event_symbol).label == DEMO_EVENT
    assert cohort.axis.in_words(8) == "8 hours"
    assert {notice.kind for notice in cohort.notices} <= {"instants"}
    assert Abstraction().fit(cohort).notices_ == []


def test_a_stays_length_does_not_tell_its_outcome():
    cohort = demo_cohort()
    start, end, event = record_bounds(cohort, fit_grid(cohort))
    assert abs(auroc(cohort.is_case, end - start) - 0.5) < 0.07
    np.testing.assert_array_equal(end[cohort.is_case], event[cohort.is_case])
