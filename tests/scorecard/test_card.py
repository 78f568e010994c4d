import io
import json
import shlex

import numpy as np
import pandas as pd
import pytest

from tests.baselines.cohorts import cohort_of, tables
from tirp_core import Aggregation, EventPredictor, Line, Sign, TirpError, build_cohort, load_model
from tirp_core.cli import main
from tirp_core.cohort import scored_steps
from tirp_core.metrics import auroc
from tirp_core.views.tuning_recipe import Sources, as_command

OWN = Line((Sign("marker", at_least=2),), window=3)
RELATION = Line.during(Sign("a", symbols=("a",)), Sign("marker", at_least=1), window=2)


@pytest.fixture(scope="module")
def train():
    return cohort_of("raw", 150, seed=0)


@pytest.fixture(scope="module")
def test():
    return cohort_of("raw", 40, seed=1)


@pytest.fixture(scope="module")
def model(train):
    return EventPredictor(horizon=5).fit(train)


def test_the_card_finds_the_marker_and_nearly_matches_the_default(model, test):
    card, forecast = model.scorecard_, model.predict(test)
    assert card.lines[0].variables == ["marker"] and len(card.lines) <= 10
    assert all(isinstance(line.points, int) and line.points for line in card.lines)
    labels = scored_steps(test, model.grid_).labels(5)
    assert auroc(labels, forecast["card_probability"]) > auroc(labels, forecast["probability"]) - 0.03 > 0.9
    assert model.figures_.card_share > 0.7 and model.figures_.beats_clock
    assert model.figures_.lines[0].folds == 4 and model.figures_.lines[0].ratio_low > 1


def test_the_cards_risk_can_be_worked_out_by_hand(model, test):
    alone = model.with_aggregation(Aggregation("scorecard"))
    card, table = alone.scorecard_, alone.card_lines(test)
    total = table["clock_points"] + sum(
        line.points * table[f"line_{n}"] for n, line in enumerate(card.lines, 1)
    )
    risks = card.risk_table(rows=1_000).set_index("points")["risk"]
    listed = total.isin(risks.index)
    assert listed.mean() > 0.5
    np.testing.assert_allclose(alone.predict(test)["probability"][listed], risks[total[listed]])
    np.testing.assert_allclose(alone.predict(test)["probability"], model.predict(test)["card_probability"])


def test_lines_limits_the_card(train):
    assert len(EventPredictor(horizon=5, lines=2, max_size=2).fit(train).scorecard_.lines) == 2


@pytest.mark.parametrize("rule", ["learned", "scorecard"])
def test_nothing_from_tc_on_changes_a_line_or_the_curve(model, test, rule):
    model = model.with_edits(add=[OWN, RELATION]).with_aggregation(Aggregation(rule, smoothing=2))
    for tc in (4, 9):
        for table in (lambda cohort: model.predict(cohort, within=[2, 12]), model.card_lines):
            whole, cut = (table(cohort) for cohort in (test, test.until(tc)))
            early = [own[own["tc"] <= tc].reset_index(drop=True) for own in (whole, cut)]
            pd.testing.assert_frame_equal(*early, check_exact=True)


def test_a_smoothed_forecast_at_chosen_moments_is_that_of_the_same_steps(model, test):
    smooth = model.with_aggregation(Aggregation(smoothing=3))
    chosen = smooth.predict(test, at=[2, 7])
    same = smooth.predict(test).merge(chosen[["SeriesID", "tc"]])
    np.testing.assert_allclose(chosen[["probability", "time_low"]], same[["probability", "time_low"]])


def test_edits_are_previewed_applied_and_reproduced_by_training(model, train, test):
    struck = model.scorecard_.lines[0].text
    preview, edited = model.editor().preview([struck], [OWN]), model.with_edits([struck], [OWN])
    texts = [line.text for line in edited.scorecard_.lines]
    assert struck not in texts and "marker 2 or more, in the last 3 time units" in texts
    assert (preview.card, preview.auroc) == (edited.scorecard_, edited.figures_.card_auroc)
    again = EventPredictor(horizon=5, strike=[struck], add=[OWN]).fit(train)
    pd.testing.assert_frame_equal(again.predict(test), edited.predict(test))
    words = shlex.split(as_command(edited, edited.aggregation_, Sources(("a.csv",))).replace("\\\n", ""))
    assert words[words.index("--strike") + 1] == struck
    assert Line.from_json(words[words.index("--add") + 1]) == OWN


def test_a_struck_variable_leaves_the_finer_detail_too(model):
    without = model.with_edits(["marker"])
    intervals, measurements, outcomes = tables(10, seed=2)
    moved = measurements.assign(value=measurements["value"] + 3)
    cohorts = (build_cohort(intervals.query("symbol == 'a'"), own, outcomes) for own in (measurements, moved))
    np.testing.assert_array_equal(*(without.predict(cohort)["probability"] for cohort in cohorts))


def test_a_line_of_ones_own_is_judged_at_once(model):
    editor, every = model.editor(), [line.text for line in model.scorecard_.lines]
    useful, idle = (editor.judge(line, strike=every) for line in (OWN, Line((Sign("a", symbols=("a",)),))))
    assert useful.points > 0 and useful.gain > 0.05 and useful.figures.ratio_low > 3
    assert idle.figures.ratio_low < 1 < idle.figures.ratio_high and idle.gain < 0.01


@pytest.mark.parametrize(
    ("edits", "cause"),
    [
        ({"strike": ["markr"]}, "neither a line"),
        ({"add": [Line((Sign("pulse", under=3),))]}, "no variable 'pulse'"),
    ],
)
def test_an_edit_that_fits_nothing_is_refused(model, edits, cause):
    with pytest.raises(TirpError, match=cause):
        model.with_edits(**edits)


def test_a_written_card_keeps_its_points_and_learns_their_risk(train, test):
    lines = [
        Line((Sign("marker", at_least=cut),), points=points, label=f"Grade {cut}")
        for cut, points in ((1, 2), (2, 1))
    ]
    file = io.BytesIO()
    EventPredictor(horizon=5, card=lines).fit(train).save(file)
    model = load_model(file)
    assert [(line.text, line.points) for line in model.scorecard_.lines] == [("Grade 1", 2), ("Grade 2", 1)]
    forecast, labels = model.predict(test), scored_steps(test, model.grid_).labels(5)
    assert forecast["probability"].nunique() == 3
    assert forecast["probability"].mean() == pytest.approx(labels.mean(), rel=0.2)


def test_the_command_prints_the_card_and_writes_its_lines(model, test, tmp_path, capsys):
    def tirp(*arguments):
        with pytest.raises(SystemExit, match="0"):
            main(["scorecard", str(tmp_path / "model.tirp"), *map(str, arguments)])
        return capsys.readouterr().out

    model.save(tmp_path / "model.tirp")
    lines = model.scorecard_.lines
    assert f"{lines[0].points:+d}  {lines[0].text}" in tirp()
    printed = json.loads(tirp("--json"))["lines"]
    assert [(line["text"], line["points"]) for line in printed] == [
        (line.text, line.points) for line in lines
    ]
    rows = test.measurements.query("variable == 'marker'")
    raw = pd.DataFrame(
        {"SeriesID": rows["entity"], "VarID": "marker", "TimeStamp": rows["time"], "VarVal": rows["value"]}
    )
    raw.to_csv(tmp_path / "raw.csv", index=False)
    tirp("--raw", tmp_path / "raw.csv", "--out", tmp_path / "lines.csv")
    written = pd.read_csv(tmp_path / "lines.csv")
    assert list(written) == ["SeriesID", "tc", "clock_points", *(f"line_{n + 1}" for n in range(len(lines)))]
    assert set(written["line_1"]) == {0, 1}
