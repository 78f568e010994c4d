import io
import json
import zipfile
from dataclasses import replace

import pandas as pd
import pytest

from tests.app.driver import FILES, Visitor, trained_visitor
from tests.small_study import intervals
from tirp_app.state.card_edits import Edits, pending_edits
from tirp_app.state.project import project_bytes
from tirp_app.state.views import CARD_DRAFT
from tirp_core import Aggregation, limits, load_model
from tirp_core.errors import LimitError, TirpError
from tirp_core.evaluation.tuner import Trial
from tirp_core.files.project.project_file import VERSION, cohort_in, load_project, model_in
from tirp_core.files.project.uploads import Upload


def saved(visitor):
    return project_bytes(visitor.workspace.snapshot(), visitor.workspace.settings.view)


def opened(content, slot="Saved project", visitor=None):
    visitor = visitor or Visitor()
    visitor.open("data")
    visitor.upload(slot, project=content)
    return visitor


def rewritten(content, change):
    """The project, with its header changed in place by `change`."""
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(file, "w") as new:
        header = json.loads(old.read("project.json"))
        change(header)
        for name in old.namelist():
            new.writestr(name, json.dumps(header) if name == "project.json" else old.read(name))
    return file.getvalue()


@pytest.fixture(scope="module")
def project():
    return saved(trained_visitor())


def test_a_project_opens_as_it_was_saved():
    first = trained_visitor()
    first.open("data")
    first.upload("New entities", today=intervals(12, seed=3) + "5,1,1,soon,9\n")
    first.click("Drop this row")
    first.choose("text_input", "Each record is of one", "patient")
    first.workspace.pins.append(Trial(Aggregation("top_share", patterns=(0, 2)), 3, 4.0))
    first.workspace.settings["compare.files"] = (Upload("rival.csv", b"SeriesID"),)
    first.open("timeline")
    entity = first.workspace.settings["timeline"].entity = first.workspace.new.ids[5]

    second = opened(saved(first))
    before, after = first.workspace, second.workspace
    assert after.loaded.study == before.loaded.study and after.patterns == before.patterns
    assert after.pins == before.pins and after.settings.shared == before.settings.shared
    assert not after.model_uploaded and "New patients" in second.text()
    for split in ("new", "test", "train"):
        pd.testing.assert_frame_equal(after.results.forecast(split), before.results.forecast(split))
    second.open("timeline")
    assert after.settings["timeline"].entity == entity
    assert not second.open("tune").error


def test_the_demo_and_data_without_a_model_can_be_saved():
    demo = Visitor(demo=True)
    again = opened(saved(demo)).workspace
    assert again.is_demo and again.test.ids.equals(demo.workspace.test.ids)
    untrained = Visitor()
    untrained.open("data")
    untrained.upload("Training data", train=FILES["train"])
    assert len(opened(saved(untrained)).workspace.train) == 63
    with pytest.raises(TirpError, match="has no model"):
        model_in(io.BytesIO(saved(untrained)))


def test_card_edits_are_saved_whether_applied_or_not():
    workspace = (visitor := Visitor(demo=True)).workspace
    first, second, *_ = workspace.model.scorecard_.lines
    workspace.model.tuning(workspace.train)
    workspace.set_model(workspace.model.with_edits([first.text], []))
    edits = Edits((first.text, second.text), (replace(first, points=0),))
    workspace.settings[CARD_DRAFT] = workspace.origin, edits
    again = opened(saved(visitor)).workspace
    assert again.model.scorecard_.lines == workspace.model.scorecard_.lines
    assert pending_edits(again, again.model) == edits


def test_a_project_opens_from_any_slot_and_can_be_undone(project):
    visitor = Visitor(demo=True)
    model = visitor.workspace.model
    opened(project, "Training data", visitor)
    assert len(visitor.workspace.train) == 63 and visitor.workspace.model.horizon_ == 5
    visitor.click("Undo")
    assert visitor.workspace.model is model and visitor.workspace.is_demo


def test_the_library_takes_its_model_and_its_cohorts(project):
    assert load_model(model_in(io.BytesIO(project))).horizon_ == 5
    sizes = {part: len(cohort_in(io.BytesIO(project), part)[0]) for part in ("train", "test", "new")}
    assert sizes == {"train": 63, "test": 27, "new": 27}


@pytest.mark.parametrize(
    ("damage", "told"),
    [
        (lambda content: content[:-50], "damaged or cut short"),
        (lambda content: content[:900] + bytes(40) + content[940:], "damaged or cut short"),
        (lambda content: rewritten(content, lambda h: h.update(version=VERSION + 1)), "Upgrade"),
        (lambda content: rewritten(content, lambda h: h.update(held_out=-5)), "damaged"),
        (lambda content: rewritten(content, lambda h: h["slots"].pop("test")), "damaged"),
        (
            lambda content: rewritten(content, lambda h: h["slots"]["test"].update(tables=[["a", 9]])),
            "damaged",
        ),
        (lambda content: rewritten(content, lambda h: h["notes"].update(pins=[{"tau": "x"}])), "damaged"),
        (
            lambda content: rewritten(content, lambda h: h["notes"].update(settings={"words.noun": 5})),
            "damaged",
        ),
    ],
)
def test_a_faulty_project_says_so_and_replaces_nothing(project, damage, told):
    visitor = trained_visitor()
    results = visitor.workspace.results
    opened(damage(project), visitor=visitor)
    assert told in visitor.text() and visitor.workspace.results is results


def test_a_project_that_unpacks_past_the_limit_is_refused(project, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1000)
    with pytest.raises(LimitError):
        load_project(io.BytesIO(project))


def test_a_project_does_not_open_with_a_change_of_columns_waiting():
    visitor = trained_visitor()
    visitor.open_tab("data", "Columns")
    visitor.choose("selectbox", "Unit of plain-number times", "day")
    assert visitor.workspace.has_unused_change
    assert not opened(saved(visitor)).workspace.has_unused_change
