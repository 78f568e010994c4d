"""Files that tools often misread, and linked tables, as the app reads them."""

import shutil

import pytest

from tests.app.driver import Visitor
from tests.files.layout_cases import CASES, FOLDER
from tirp_core.files import read_study, suggest_mapping
from tirp_core.synthetic.hospital import hospital_tables


def give(visitor, label, *paths):
    """Under their own names, and a folder as a zip."""
    uploader = visitor.widget("file_uploader", label)
    files = [(path.name, path.read_bytes(), "application/octet-stream") for path in paths]
    uploader.set_value(files if uploader.accept_multiple_files else files[0])
    visitor.settle()


@pytest.fixture
def visitor():
    visitor = Visitor()
    visitor.open("data")
    return visitor


@pytest.mark.parametrize("case", [c for c in CASES if "split" not in c.answers], ids=lambda case: case.path)
def test_each_case(case, visitor, tmp_path):
    path = FOLDER / case.path
    if path.is_dir():
        path = tmp_path / shutil.make_archive(tmp_path / path.name, "zip", path)
    give(visitor, "Training data", path)
    if case.answers:
        assert visitor.workspace.loaded.whole is None
        suggest_mapping(path).updated(**case.answers).save(tmp_path / "mapping.json")
        give(visitor, "Saved mapping", tmp_path / "mapping.json")
    assert case.found(visitor.workspace.loaded.whole) == case.expected


def test_linked_tables_by_their_suggested_roles(visitor):
    tables = {
        name.removesuffix(".csv"): rows.to_csv(index=False) for name, rows in hospital_tables(20).items()
    }
    visitor.upload("Training data", **tables)
    visitor.click("Read the tables")
    cohort = visitor.workspace.loaded.whole
    assert (len(cohort), len(set(cohort.groups)), cohort.fixed) == (20, 10, {"age"})
    assert "Lactate" in cohort.measurements["variable"].cat.categories


def test_the_mimic_demo_with_chosen_items(visitor, real_data):
    give(visitor, "Training data", *(real_data / "mimic-demo").glob("*.csv.gz"))
    visitor.choose("selectbox", "Outcome", "Death")
    visitor.choose("multiselect", "Or any of these, whichever is first", ["Intensive care"])
    visitor.click("Use this outcome")
    visitor.open_tab("data", "Columns")
    visitor.choose("number_input", "The commonest", 10)
    visitor.choose("multiselect", "And these, by name", ["Lactate (Blood Gas)"])
    visitor.click("Read the tables")
    options = {"event": ["Death", "Intensive care"], "top_items": 10, "items": ["Lactate (Blood Gas)"]}
    cohort, expected = visitor.workspace.loaded.whole, read_study(real_data / "mimic-demo", **options)
    assert (len(cohort), cohort.is_case.sum()) == (275, 128)
    assert set(cohort.measurements["variable"]) == set(expected.measurements["variable"])

    visitor.open_tab("data", "Columns")
    visitor.choose("number_input", "The commonest", 5)
    assert "Kept: 6," in visitor.text()
