import copy
import html
import re
import shlex

import pandas as pd
import pytest

from tests.app.driver import FILES, Visitor, trained_visitor
from tests.player.wards import DRIP, FAST, HOUR, ward, ward_model, written_model
from tirp_core import EventPredictor, load_model
from tirp_core.cli import main
from tirp_core.scorecard import Line, Sign
from tirp_core.views.scorecard import scorecard_sheet
from tirp_core.views.sentences import percent, signed
from tirp_core.views.words import Words


def opened(model, train=None):
    visitor = Visitor()
    visitor.workspace.set_data(train, None)
    visitor.workspace.set_model(copy.copy(model), uploaded=train is None)
    visitor.open("scorecard")
    return visitor


def editing(kind):
    visitor = opened(ward_model(), ward())
    visitor.choose("toggle", "Edit the card", True)
    visitor.choose("segmented_control", "Kind of edit", kind)
    return visitor


def card_text(visitor):
    return html.unescape(visitor.app.main.get("html")[-1].proto.body)


def test_a_risk_can_be_worked_out_from_the_sheet():
    model = ward_model("scorecard")
    card, page = model.scorecard_, html.unescape(scorecard_sheet(model).html())
    listed = dict(re.findall(r"<b>(\S+)</b> <span>(\S+)</span>", page))
    lines, forecast = model.card_lines(ward()), model.predict(ward())
    totals = lines.filter(like="line_").to_numpy() @ card.points + lines["clock_points"]
    telling = forecast["probability"].between(0.001, 0.98)
    assert telling.any()
    for total, risk in zip(totals[telling], forecast["probability"][telling], strict=True):
        assert listed[signed(total).removeprefix("+")] == percent(risk)
    for line, figures in zip(card.lines, model.figures_.lines, strict=True):
        row = next(row for row in page.split("<tr>") if f">{line.text}<" in row)
        assert f">{signed(line.points)}<" in row and f"<td>{percent(figures.rate_with)}</td>" in row


def test_the_users_words_stay_text_on_the_sheet():
    page = scorecard_sheet(ward_model(), Words("<i>bed</i>", "<script>x</script>")).html()
    assert "<i>" not in page and "<script>" not in page and "&lt;script&gt;" in page


def test_a_model_without_a_card_says_so_and_a_written_card_is_not_edited():
    assert "has no scorecard" in opened(ward_model("mean")).text()
    visitor = opened(written_model())
    assert "No Drip so far" in card_text(visitor) and not visitor.app.toggle


def test_a_written_card_keeps_its_order_and_gives_no_figure_that_it_lacks():
    never = Line((Sign("Pulse", at_least=900),), points=9, label="Never held")
    model = EventPredictor(horizon="6h", top=3, max_size=2, card=[*written_model().card, never]).fit(ward())
    page = scorecard_sheet(model).html()
    assert "<td>0%</td><td>n/a</td>" in "".join(page.split("Never held")[-1].split())
    assert page.index("No Drip so far") < page.index("Never held") and "Stable" not in page


def test_a_model_file_shows_its_card_and_asks_for_data_to_edit_it():
    visitor = opened(ward_model())
    assert visitor.open_tab("scorecard", "Its accuracy").get("plotly_chart")
    visitor.choose("toggle", "Edit the card", True)
    assert "upload the data that it was trained on" in visitor.text()


def test_a_struck_line_goes_at_once_and_can_be_taken_back():
    visitor, text = editing("Strike out"), ward_model().scorecard_.lines[0].text
    visitor.choose("selectbox", "A line", text)
    assert f">{text}<" not in card_text(visitor) and not visitor.workspace.model.strike
    next(button for button in visitor.app.button if button.help == "Take this edit back").click()
    visitor.run()
    assert f">{text}<" in card_text(visitor)
    assert visitor.widget("button", "Apply to the model").disabled


def test_a_struck_variable_leaves_the_model():
    visitor = editing("Strike out")
    visitor.choose("selectbox", "Or a variable, with its finer detail", "Pulse")
    visitor.click("Apply to the model")
    lines = visitor.workspace.model.scorecard_.lines
    assert lines and not any("Pulse" in line.variables for line in lines)


def test_a_threshold_is_rounded():
    visitor = editing("Round a threshold")
    old = next(
        line for line in ward_model().scorecard_.lines if line.variables == ["Pulse"] and line.signs[0].limits
    )
    visitor.choose("selectbox", "A line with a threshold", old.text)
    visitor.choose("number_input", "Pulse", 101.5)
    visitor.click("Use this threshold")
    visitor.click("Apply to the model")
    lines = visitor.workspace.model.scorecard_.lines
    assert old not in lines and [101.5] in [line.signs[0].limits for line in lines]


def test_a_written_line_is_judged_at_once_and_put_on_the_card():
    visitor = editing("Write a line")
    visitor.choose("selectbox", "Intervals", 2)
    visitor.choose("number_input", "A's limit", 105.0)
    visitor.choose("selectbox", "B", "Drip")
    visitor.choose("selectbox", "When", "in the last")
    line = Line.during(FAST, DRIP, 6 * HOUR)
    figures = ward_model().editor().judge(line).figures
    assert f"{percent(figures.holders)} of training entities hold it" in visitor.text()
    assert f"{percent(figures.rate_with)} of the moments with it" in visitor.text()
    visitor.click("Put it on the card")
    assert "your own" in card_text(visitor) and visitor.widget("button", "Put it on the card").disabled
    visitor.click("Apply to the model")
    assert line in visitor.workspace.model.scorecard_.lines


def test_a_line_that_cannot_hold_is_not_offered():
    visitor = editing("Write a line")
    visitor.choose("number_input", "A's limit", 900.0)
    assert (
        "No training entity holds it" in visitor.text()
        and visitor.widget("button", "Put it on the card").disabled
    )
    visitor.choose("selectbox", "Intervals", 3)
    visitor.choose("selectbox", "A and C", "A equals C")
    assert "no intervals could satisfy these relations" in visitor.text().lower()


def test_copy_trains_the_edited_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        (tmp_path / f"{name}.csv").write_text(text)
    visitor = trained_visitor()
    visitor.open("scorecard")
    visitor.choose("toggle", "Edit the card", True)
    visitor.choose("selectbox", "A line", visitor.workspace.model.scorecard_.lines[0].text)
    visitor.choose("segmented_control", "Kind of edit", "Write a line")
    visitor.choose("checkbox", "Its absence", True)
    visitor.click("Put it on the card")
    visitor.app.session_state["scorecard.code"] = True
    python, command = (block.value for block in visitor.run().code)
    visitor.click("Apply to the model")
    assert len(visitor.workspace.model.strike) == len(visitor.workspace.model.add) == 1

    names = {}
    exec(python, names)
    with pytest.raises(SystemExit, match="0"):
        main(shlex.split(command.replace("\\\n", ""))[1:])
    for model in (names["model"], load_model("model.tirp")):
        pd.testing.assert_frame_equal(model.predict(names["test"]), visitor.workspace.results.forecast())


def test_a_line_on_the_card_is_not_judged_as_an_addition_and_train_tells_of_the_edit():
    visitor = editing("Write a line")
    assert "It would get" in visitor.text()
    visitor.click("Put it on the card")
    assert "It is on the card." in visitor.text() and "It would get" not in visitor.text()
    visitor.click("Apply to the model")
    visitor.open("train")
    assert "a newly trained model starts without those edits" in visitor.text()
