import numpy as np
import pandas as pd
import pytest

from tirp_core.abstraction import Abstraction
from tirp_core.files import read_intervals
from tirp_core.synthetic import demo_cohort
from tirp_core.views.abstraction import distribution_figure, entity_figure


@pytest.fixture(scope="module")
def cohort():
    return demo_cohort().take(range(60))


def test_each_value_is_drawn_in_its_state_or_counted_as_outlying(cohort):
    rule = Abstraction(cut_points={"Heart rate": [80, 100]}).fit(cohort).variables_["Heart rate"]
    figure = distribution_figure(cohort, "Heart rate", rule)
    values = cohort.measurements.query("variable == 'Heart rate'")["value"]
    low, middle, high = (np.sum(bars.y) for bars in figure.data)
    assert middle == values.between(80, 100, inclusive="left").sum()
    assert f"({len(values) - low - middle - high} outlying" in figure.layout.xaxis.title.text
    assert [line.x0 for line in figure.layout.shapes] == [80, 100]


def test_a_text_variable_is_counted_by_value(cohort):
    (bars,) = distribution_figure(cohort, "Admission").data
    assert "medical" in bars.x and np.sum(bars.y) == len(cohort)


def test_an_entity_has_bars_for_intervals_points_for_instants_and_plain_names():
    rows = {
        "SeriesID": "1",
        "SymbolID": ["<b>drug</b>", "scan", "999"],
        "StartTime": ["2024-03-01 10:00", "2024-03-01 11:00", "2024-03-02 00:00"],
        "EndTime": ["2024-03-01 12:00", "2024-03-01 11:00", "2024-03-02 00:00"],
    }
    figure = entity_figure(read_intervals(pd.DataFrame(rows)), "1")
    bars, points = figure.data
    assert list(bars.x) == [2 * 3600 * 1000] and len(points.x) == 1
    assert figure.layout.yaxis.ticktext == ("&lt;b&gt;drug&lt;/b&gt;", "scan")
