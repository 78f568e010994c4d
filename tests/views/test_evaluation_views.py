import shlex

import numpy as np
import pandas as pd
import pytest

from tests.evaluation.studies import followed, forecast_of, study
from tirp_core import Abstraction, Aggregation, EventPredictor, Pattern, evaluate, load_model
from tirp_core.cli import main
from tirp_core.cohort import Notice
from tirp_core.evaluation.tuner import Trial, Tuner
from tirp_core.files import read_study
from tirp_core.synthetic import demo_tables
from tirp_core.views.evaluation import CHARTS
from tirp_core.views.patterns import diagram, stage_words
from tirp_core.views.report import html_report
from tirp_core.views.theme import plain
from tirp_core.views.tuning import entity_curve, heat_map, sweep_chart
from tirp_core.views.tuning_recipe import Sources, as_command, as_python


def test_plain_leaves_plotly_nothing_to_interpret():
    assert plain("<a href='x'>%{y} $x$ &") == "&lt;a href='x'&gt;%&#123;y} &#36;x&#36; &amp;"


def test_the_curves_enclose_the_reported_areas():
    cohort, forecast = study()
    result = evaluate(forecast, cohort)
    roc, precision, lead = (
        CHARTS[name].draw(result).data[0] for name in ("roc", "precision_recall", "lead_time")
    )
    assert np.trapezoid(roc.y, roc.x) == pytest.approx(result.measures["auroc"].value, abs=0.002)
    area = np.diff(precision.x, prepend=0) @ precision.y
    assert area == pytest.approx(result.measures["average_precision"].value, abs=0.005)
    assert lead.y[0] == pytest.approx(result.measures["events_caught"].value)


def test_the_report_holds_the_figures_and_keeps_text_as_text():
    cohort, forecast = study()
    forecast.attrs["notices"] = [Notice("unseen", "<img src=x>")]
    result = evaluate(forecast, cohort)
    report = html_report(result, "<i>Title")
    assert result.readable().loc["auroc", "Forecast"] in report
    assert report.count("<figure>") == len(CHARTS) - 2  # it has one horizon only
    assert "&lt;img src=x&gt;" in report and "<i>Title" not in report


def test_the_report_of_one_class_has_a_message_and_no_curves():
    cohort = followed([9.0] * 5, [np.nan] * 5)
    report = html_report(evaluate(forecast_of(cohort, lambda steps: {"probability": steps.tc / 10}), cohort))
    assert "The event follows no step" in report and "<figure>" not in report


def test_the_diagram_follows_the_stages():
    pattern = Pattern.of("ABCE", "obcbbb")
    bars, event = diagram(pattern, str).data
    assert (list(bars.base), list(bars.base + bars.x), event.x) == ([1, 2, 4], [3, 6, 5], (7,))
    assert stage_words(Pattern.of("ABE", "mbb"), 2, str) == "A ends, B starts"


def test_the_entity_curve_marks_the_papers_alarm():
    cohort = followed([20.0, 20], [20, np.nan])

    def columns(steps):
        return {"probability": 1.0 * np.isin(steps.tc, [3, 8, 9, 10]), "time_to_event": 0 * steps.tc + 6}

    chart = entity_curve(evaluate(forecast_of(cohort, columns, calibrated=False), cohort, tau=2, w=3), 0, {})
    assert list(chart.data[-1].x) == [9]
    assert [(shape.x0, shape.x1) for shape in chart.layout.shapes] == [(20, 20), (12, 18)]


def test_dated_raw_data_is_tuned_and_its_recipe_trains_the_same_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = ("my raw.csv", "events.csv")
    tables = demo_tables(40, 1)
    for name, table in zip(files, (tables["demo_raw.csv"], tables["demo_events.csv"]), strict=True):
        times = {
            column: pd.Timestamp("2024-03-01") + pd.to_timedelta(table[column], "h")
            for column in table
            if "Time" in column
        }
        table.assign(**times).to_csv(name, index=False)
    cohort = read_study(list(files))
    abstraction = Abstraction(
        states=2, trend=False, cut_points={"Heart rate": [-1.5, 100]}, stale_after={"MAP": "3h"}
    )
    how = Aggregation("mean", smoothing=2, threshold=0.25)
    model = EventPredictor(
        horizon="8h", max_gap="90min", max_size=2, top=4, aggregation=how, abstraction=abstraction
    )
    model.fit(cohort)

    tuner, trial = Tuner(model, model.tuning()), Trial(how, 4, "3h")
    assert "learned" not in tuner.rules
    assert list(heat_map(tuner.tau_by_w(trial), "auroc", "hours").data[0].x) == [
        "2",
        "3",
        "5",
        "10",
        "20",
        "30",
    ]
    swept = sweep_chart(tuner.sweep(trial, "w"), cohort.axis).data[0]
    assert swept.x[0] == "1 hour" and swept.y[0] < swept.y[-1]
    assert "2024-03-0" in entity_curve(tuner.evaluation(trial), cohort.ids[cohort.is_case][0], {}).to_json()

    names, sources = {}, Sources(files, options={"day_first": False})
    exec(as_python(model, how, sources), names)
    with pytest.raises(SystemExit, match="0"):
        main(shlex.split(as_command(model, how, sources).replace("\\\n", ""))[1:])
    for again in (names["model"], load_model("model.tirp")):
        pd.testing.assert_frame_equal(again.predict(cohort), model.predict(cohort))
