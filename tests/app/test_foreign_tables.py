import pytest

from tests.app.driver import Visitor
from tests.hospital_tables import write_tables
from tests.small_study import intervals


def tables(folder, **options):
    return {path.stem: path.read_bytes() for path in write_tables(folder, **options)}


def show(visitor, view):
    visitor.open_tab("data", view)


def train(visitor):
    visitor.open("train")
    visitor.choose("text_input", "Horizon", "4h")
    visitor.choose("number_input", "Minimum support", 0.9)
    visitor.choose("number_input", "Most intervals in a pattern", 2)
    visitor.click("Train the model")
    return visitor.workspace.model


@pytest.fixture
def asked(tmp_path):
    visitor = Visitor()
    visitor.open("data")
    visitor.upload("Training data", **tables(tmp_path))
    return visitor


@pytest.fixture
def read(asked):
    asked.choose("selectbox", "billing\\_code", "fixed")
    asked.click("Read the tables")
    return asked


def test_foreign_tables_wait_for_their_roles_and_show_the_lag(asked):
    assert asked.workspace.train is None
    assert "by a median of 2 hours" in asked.text()
    asked.click("Read the tables")
    assert "The data follows 90 entities" in asked.text()
    rows = asked.workspace.loaded.whole.select(["S000"]).measurements
    assert rows[rows["variable"] == "lactate"]["time"].min() - rows["time"].min() == 2 * 3600


def test_the_study_takes_the_users_words(asked):
    asked.click("Read the tables")
    asked.choose("text_input", "Each record is of one", "patient")
    asked.choose("text_input", "The event is called", "collapse")
    assert "follows 90 patients" in asked.text() and "have the event, collapse," in asked.text()


def test_foreign_tables_are_asked_about_where_they_were_given(asked):
    assert asked.widget("selectbox", "pulse").value == "measurement"
    assert "Not in use yet: vitals.csv" in asked.text()


def test_tables_can_be_added_one_by_one_and_roles_changed(tmp_path):
    visitor = Visitor()
    visitor.open("data")
    for name, content in tables(tmp_path).items():
        visitor.upload("Add tables" if visitor.workspace.draft else "Training data", **{name: content})
        if name == "vitals":
            visitor.choose("selectbox", "billing\\_code", "ignore")
    visitor.click("Read the tables")
    whole = visitor.workspace.loaded.whole
    assert set(whole.measurements["variable"]) == {"pulse", "lactate"} and whole.is_case.sum() == 30


def test_roles_that_make_no_table_are_refused(asked):
    asked.choose("selectbox", "charted", "ignore")
    assert "needs a column with the role 'time'" in asked.text()


def test_a_mapping_serves_for_test_data_and_for_another_visitor(asked, tmp_path):
    asked.choose("selectbox", "billing\\_code", "ignore")
    asked.click("Read the tables")
    asked.upload("Test data", **tables(tmp_path, stays=9, seed=1, prefix="T"))
    assert set(asked.workspace.test.measurements["variable"]) == {"pulse", "lactate"}
    assert len(asked.workspace.test) == 9

    other = Visitor()
    other.open("data")
    other.upload("Training data", **tables(tmp_path))
    other.upload("Saved mapping", mapping="not a mapping")
    assert "is not a saved mapping" in other.text()
    other.upload("Saved mapping", mapping=asked.workspace.loaded.study.train.mapping.to_json())
    assert set(other.workspace.train.measurements["variable"]) == {"pulse", "lactate"}
    show(other, "Columns")
    assert other.widget("selectbox", "billing\\_code").value == "ignore"


def test_a_give_away_is_named_and_left_out_until_it_is_allowed(read):
    show(read, "States")
    assert "billing_code is left out" in read.text()
    assert "billing_code" not in train(read).abstraction_.variables_
    show(read, "States")
    read.app.checkbox[0].check()
    read.settle()
    assert "billing_code" in train(read).abstraction_.variables_


def test_cut_points_reach_the_model_and_bad_ones_are_refused(read):
    show(read, "States")
    read.choose("selectbox", "Variable", "pulse")
    read.choose("text_input", "Cut points", "70,5")
    assert "Write 70.5 or 70, 5" in read.text()
    read.choose("text_input", "Cut points", "70,5; 99,5")
    assert "70.5, 99.5" in read.app.dataframe[0].value["Cut points"].tolist()
    read.choose("text_input", "Cut points", "100, 70")
    assert "70, 100" in read.app.dataframe[0].value["Cut points"].tolist()
    read.choose("text_input", "Cut points", "high")
    assert "not 'high'" in read.text()
    assert train(read).abstraction_.variables_["pulse"].cuts == (70, 100)


def test_an_interval_that_gives_the_outcome_away_can_be_allowed_too():
    visitor = Visitor()
    visitor.open("data")
    planted = "".join(f"{entity},8,8,0,3\n" for entity in range(0, 90, 3))
    visitor.upload("Training data", train=intervals(90) + planted)
    show(visitor, "States")
    assert "8 is left out" in visitor.text()
    visitor.app.checkbox[0].check()
    visitor.settle()
    visitor.open("train")
    visitor.click("Train the model")
    assert "8" in visitor.workspace.model.vocabulary_


def test_a_table_can_be_said_to_have_no_header(asked):
    next(toggle for toggle in asked.app.toggle if toggle.label == "Has a header row").set_value(False)
    asked.settle()
    assert asked.widget("selectbox", "Column 1").value == "id"


def test_reading_the_same_tables_again_keeps_typed_settings(read):
    settings, before = read.workspace.settings, read.workspace.train
    settings |= {"train.horizon": "12h", "prepare.cut_points": {"pulse": [70], "gone": [1]}}
    show(read, "Columns")
    read.choose("selectbox", "billing\\_code", "ignore")
    read.click("Read the tables")
    assert read.workspace.train is not before
    assert (settings["train.horizon"], settings["prepare.cut_points"]) == ("12h", {"pulse": [70]})


def test_a_change_of_columns_that_was_not_read_is_pointed_out_until_it_is_read_or_discarded(read):
    for button, role in (("Discard", "fixed"), ("Read the tables", "ignore")):
        show(read, "Columns")
        assert "count once you press" not in read.text()
        read.choose("selectbox", "billing\\_code", "ignore")
        assert "count once you press" in read.text()
        read.open("train")
        assert "not in use yet" in read.text()
        show(read, "Columns")
        read.click(button)
        show(read, "Columns")
        assert read.widget("selectbox", "billing\\_code").value == role
        read.open("train")
        assert "not in use yet" not in read.text()


def test_the_columns_show_the_roles_in_use_after_a_change_is_taken_back(read):
    for role in ("ignore", "fixed", "ignore", "fixed"):
        show(read, "Columns")
        read.choose("selectbox", "billing\\_code", role)
        read.click("Read the tables")
        show(read, "Columns")
        assert read.widget("selectbox", "billing\\_code").value == role
        assert ("billing_code" in read.workspace.train.fixed) == (role == "fixed")


def test_a_question_and_the_list_of_roles_follow_each_other(asked):
    asked.choose("multiselect", "Known at the start", ["billing_code (vitals.csv)"])
    assert asked.widget("selectbox", "billing\\_code").value == "fixed"
    asked.choose("selectbox", "collapse", "ignore")
    assert asked.widget("selectbox", "When it happened").value == ""
    asked.choose("selectbox", "When it happened", "collapse (stays.csv)")
    assert asked.widget("selectbox", "collapse").value == "event_time"


def test_pbc_becomes_a_study_by_answering_questions(real_data):
    visitor = Visitor()
    visitor.open("data")
    visitor.upload("Training data", pbcseq=real_data / "pbc/pbcseq.csv")
    assert visitor.widget("selectbox", "When each row happened").value == "day"
    visitor.click("Read the tables")
    assert visitor.widget("button", "Use these meanings").disabled
    visitor.choose("selectbox", "2 (140 entities)", "event")
    visitor.choose("selectbox", "1 (29 entities)", "competing")
    visitor.click("Use these meanings")
    assert [metric.value for metric in visitor.app.metric] == ["312", "0", "140", "29", "143", "0"]
    inputs = visitor.app.dataframe[0].value["input"].tolist()
    assert inputs[0] == "bili" and {"futime", "status"}.isdisjoint(inputs)


def test_codes_for_missing_values_are_asked_about():
    rows = "".join(f"{at % 10},{at},{999 if at % 7 == 0 else 36 + at % 9 / 4}\n" for at in range(80))
    visitor = Visitor()
    visitor.open("data")
    visitor.upload("Training data", raw="SeriesID,TimeStamp,Temp\n" + rows)
    visitor.choose("radio", "Which is true?", "They mean missing")
    visitor.click("Go on")
    assert visitor.workspace.loaded.whole.measurements["value"].max() == 38
