"""Other tools' formats."""

import doctest
import shutil
from collections import Counter
from importlib import import_module

import numpy as np
import pandas as pd
import pytest

from tests.files import samples
from tests.files.samples import content, noted, rows, upload
from tirp_core import files
from tirp_core.cohort import to_seconds
from tirp_core.errors import TirpError
from tirp_core.patterns import Pattern


def test_lanes_are_named_by_variable_until_names_are_given():
    assert files.read_intervals(upload(samples.INTERVALS)).name("2").label == "Variable 1 symbol 2"
    cohort = files.read_intervals(upload(samples.INTERVALS), names=upload(samples.NAMES))
    assert [cohort.name(symbol).label for symbol in ("1", "999")] == ["Lactate high", "Event"]


def test_a_word_that_two_variables_share_is_two_symbols():
    text = "SeriesID,VarID,SymbolID,StartTime,EndTime\n1,HR,high,1,3\n1,BP,high,2,4\n1,x,999,5,6\n"
    cohort = files.read_intervals(upload(text))
    assert rows(cohort, "intervals") == [("1", "HR high", 1, 3), ("1", "BP high", 2, 4)]
    assert cohort.name("HR high")[:2] == ("HR", "high") and cohort.is_case.all()


def test_pattern_spellings():
    text = "STIs;TempRels\n[np.int64(1), 2.0];['B']\n(1, 3);<\n[np.str_('a, b'), HR high];[=]\n"
    expected = [Pattern.of([1, 2], "b"), Pattern.of([1, 3], "b"), Pattern.of(["a, b", "HR high"], "e")]
    assert files.read_patterns(upload(text)) == expected


def test_karmalego_intervals():
    cohort = files.read_intervals(upload(samples.KARMALEGO))
    assert rows(cohort, "intervals") == [("1", "8", 1, 15), ("1", "246", 12, 21), ("4", "8", 2, 15)]
    with pytest.raises(TirpError, match="row 5, column EndTime"):
        files.read_intervals(upload(samples.KARMALEGO.replace("12,21", "21,12")))
    with pytest.raises(TirpError, match="cut short"):
        files.read_intervals(upload(samples.KARMALEGO.partition("4,1;")[0]))


@pytest.mark.parametrize("listing", ["1-2-3-4 <.<.<.c.m.<.", "1-2-3-4- <.<.c.<.m.<."])
@pytest.mark.parametrize("instances", [True, False])
def test_miners_relations_by_row_or_by_column(listing, instances):
    text = samples.TIRPCLO.replace("1-2-3-4 <.<.<.c.m.<.", listing)
    single, whole = files.read_patterns(upload(text if instances else text.partition(" 1 [1-2]")[0]))
    assert whole == Pattern.of([1, 2, 3, 4], "bbcbmb")
    assert (single.vertical_support, single.horizontal_support) == (1, 1.5)


def test_a_log_is_the_same_from_csv_and_xes_with_ties_in_file_order():
    cohort = files.read_event_log(upload(samples.LOG), outcome="ICU")
    assert [row[:2] for row in rows(cohort, "intervals")] == [
        ("B", "Triage"),
        *(("NA", activity) for activity in ("Triage", "Lab", "CRP")),
    ]
    assert cohort.event_log and cohort.is_case.tolist() == [False, True]
    assert content(files.read_intervals(upload(samples.XES), event="ICU")) == content(cohort)


def test_a_log_needs_an_outcome_but_new_cases_may_lack_it():
    for outcome in (None, "icu"):
        with pytest.raises(files.NeedsOutcomeError) as error:
            files.read_event_log(upload(samples.LOG), outcome=outcome)
        assert error.value.counts == {"Triage": 2, "CRP": 1, "ICU": 1, "Lab": 1}
    assert "no_event" in noted(files.read_event_log(upload(samples.LOG), outcome="Death"))


def test_a_start_and_its_completion_make_an_interval():
    text = "case,activity,time,lifecycle\n1,A,1,start\n1,B,2,complete\n1,A,4,COMPLETE\n1,C,5,start\n2,Z,1,\n"
    cohort = files.read_event_log(upload(text), outcome="Z")
    assert rows(cohort, "intervals") == [("1", "A", 1, 4), ("1", "B", 2, 2), ("1", "C", 5, np.inf)]


def test_physionet_label_rule(tmp_path):
    stays = tmp_path / "stays"
    stays.mkdir()
    for name, labels in {"p1": "0011", "p2": "00", "p3": "11"}.items():
        lines = [f"{80 + hour}|60|{hour}|{label}\n" for hour, label in enumerate(labels, 3)]
        (stays / f"{name}.psv").write_text("HR|Age|ICULOS|SepsisLabel\n" + "".join(lines))
    cohort = files.read_raw(stays)
    assert cohort.entities.set_index("id")["event_time"].fillna(0).to_dict() == {"p1": 11, "p2": 0}
    assert rows(cohort.select(["p2"]), "measurements") == [
        ("p2", "Age", 3, 60),
        ("p2", "HR", 3, 83),
        ("p2", "HR", 4, 84),
    ]
    assert (noted(cohort)["unknown_onset"], cohort.axis.unit, cohort.fixed) == (1, "hour", {"Age"})
    assert content(files.read_raw(shutil.make_archive(tmp_path / "all", "zip", stays))) == content(cohort)
    (stays / "p2.psv").write_text("HR|Age|ICULOS|SepsisLabel\n80|60|1|0\n80|60|x|0\n")
    with pytest.raises(TirpError, match=r"p2\.psv, row 3, column ICULOS"):
        files.read_raw(stays)


def test_meds_shards(tmp_path):
    events = pd.DataFrame(
        [
            (1, None, "SEX//F", None, None),
            (1, "1960-06-01", "MEDS_BIRTH", None, None),
            (1, "2024-03-01", "LAB//K", 4.1, "4.1 mmol/L"),
            (1, "2024-03-02", "DRUG//X", None, None),
            (1, "2024-03-03", "MEDS_DEATH", None, None),
            (2, "2024-03-01", "RHYTHM", None, "sinus"),
        ],
        columns=["subject_id", "time", "code", "numeric_value", "text_value"],
    ).astype({"time": "datetime64[us]", "numeric_value": "float32", "text_value": "str"})
    for folder, part in {
        "data/train": events[:5],
        "data/tuning": events[5:],
        "metadata": events[["code"]],
    }.items():
        (tmp_path / folder).mkdir(parents=True)
        part.to_parquet(tmp_path / folder / "0.parquet")
    cohort = files.read_raw(tmp_path)
    first, second, third = to_seconds(["2024-03-01", "2024-03-02", "2024-03-03"])
    assert set(rows(cohort, "measurements")) == {
        ("1", "SEX", "F", first),
        ("1", "Age", first, 63),
        ("1", "LAB//K", first, 4.1),
        ("2", "RHYTHM", "sinus", first),
    }
    assert rows(cohort, "intervals") == [("1", "DRUG//X", second, second)]
    assert cohort.entities["event_time"][0] == third and cohort.fixed == {"SEX", "Age"}
    other = files.read_raw(tmp_path, events=upload("SeriesID,EventTime\n2,2024-03-05\n"))
    assert other.is_case.tolist() == [False, True]


def test_the_authors_files(real_data):
    folder = real_data / "authors-sample"
    patterns = files.read_patterns(folder / "patterns.csv")
    assert (len(patterns), sum(pattern.predicts() for pattern in patterns)) == (17_649, 8_639)
    cohort = files.read_intervals(folder / "sti_test.csv")
    assert (len(cohort), cohort.is_case.sum(), len(cohort.intervals)) == (520, 71, 25_729 - 71)
    forecast = folder / "expected/reference_predictions.csv"
    assert len(files.read_forecast(forecast, cohort)) == len(pd.read_csv(forecast))


def test_asl(real_data):
    assert len(files.read_intervals(real_data / "asl/asl.csv")) == 65
    patterns = files.read_patterns(real_data / "asl/tirpclo-support-0.1-gap-30.txt")
    assert Counter(map(len, patterns)) == {1: 65, 2: 604, 3: 525, 4: 108, 5: 8}
    found = patterns[patterns.index(Pattern.of([246, 17, 13, 17], "bbmbbb"))]
    assert (found.vertical_support, found.horizontal_support) == (7 / 65, 9 / 7)


def test_hospital_a(real_data):
    cohort = files.read_raw(real_data / "physionet2019/hospital_A.parquet")
    assert (len(cohort), cohort.is_case.sum(), noted(cohort)["unknown_onset"]) == (20_133, 1_587, 203)
    assert not {"SepsisLabel", "ICULOS"} & set(cohort.measurements["variable"].cat.categories)
    stays = files.read_raw(real_data / "physionet2019/psv")
    assert content(stays) == content(cohort.select(stays.ids))


def test_sepsis_cases(real_data):
    """The CSV marks as UTC the very clock times to which the XES gives Dutch offsets."""
    table, xes = (real_data / "sepsis-cases" / name for name in ("sepsis.csv", "SEPSIS.xes.gz"))
    cohort = files.read_event_log(table, outcome="Admission IC")
    assert len(cohort) == 1_050 and "NA" in cohort.ids
    assert content(files.read_event_log(xes, outcome="Admission IC", timezone="ignore")) == content(cohort)
    zoned = files.read_event_log(xes, outcome="Admission IC")
    assert [row[:2] for row in rows(zoned, "intervals")] == [row[:2] for row in rows(cohort, "intervals")]
    assert set(cohort.intervals["start"] - zoned.intervals["start"]) == {3_600, 7_200}


def log(*steps, columns="case,activity,time,lifecycle"):
    text = "\n".join([columns, *(f"1,{step}" for step in steps), "2,Z,1" + "," * (columns.count(",") - 2)])
    return [row[1:] for row in rows(files.read_event_log(upload(text), outcome="Z"), "intervals")]


def test_an_activity_is_an_interval_only_while_it_runs():
    steps = ["A,1,schedule", "A,2,start", "A,3,suspend", "A,5,resume", "A,6,complete", "B,7,manualskip"]
    assert log(*steps) == [("A (schedule)", 1, 1), ("A", 2, 3), ("A", 5, 6), ("B (manualskip)", 7, 7)]
    assert log("A,1,Open.Running.InProgress", "A,4,Closed.Cancelled.Aborted") == [("A", 1, 4)]


def test_instances_of_one_activity_end_apart():
    steps = ["A,1,start,x", "A,2,complete,y", "A,5,complete,x"]
    assert log(*steps, columns="case,activity,time,lifecycle,concept:instance") == [("A", 1, 5), ("A", 2, 2)]


def test_a_log_with_starts_and_ends():
    text = "case,activity,start_time,end_time\n1,A,1,4\n1,B,,5\n1,C,6,\n2,Z,1,2\n"
    cohort = files.read_event_log(upload(text), outcome="Z")
    assert rows(cohort, "intervals") == [("1", "A", 1, 4), ("1", "B", 5, 5), ("1", "C", 6, np.inf)]


@pytest.fixture
def meds_root(tmp_path):
    """One shard that holds both splits."""
    events = [(1, 1, "LAB//1", 4.0), (1, 2, "LAB//2", 5.0), (1, 3, "ICU//MICU", None), (2, 1, "LAB//1", 3.0)]
    tables = {
        "data/0": pd.DataFrame(
            [*events, (3, 1, "LAB//1", 2.0)], columns=["subject_id", "time", "code", "numeric_value"]
        ),
        "metadata/codes": pd.DataFrame(
            {"code": ["LAB//1", "LAB//2", "ICU//MICU"], "description": ["Potassium", None, "Medical ICU"]}
        ),
        "metadata/subject_splits": pd.DataFrame(
            {"subject_id": [1, 2, 3], "split": ["train", "tuning", "held_out"]}
        ),
        "tasks/a": pd.DataFrame({"subject_id": [1, 2], "prediction_time": 2, "boolean_value": [False, True]}),
    }
    for name, table in tables.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        table.to_parquet(tmp_path / f"{name}.parquet")
    return tmp_path


def test_meds_descriptions_splits_and_an_event_by_its_prefix(meds_root):
    cohort = files.read_raw(meds_root, event="ICU")
    assert (list(cohort.ids), cohort.is_case.tolist()) == (["1", "2"], [True, False])
    assert set(cohort.measurements["variable"]) == {"Potassium", "LAB//2"}
    assert list(files.read_raw(meds_root, study=cohort.study, split="held_out").ids) == ["3"]
    with pytest.raises(TirpError, match="The splits are held_out, train, tuning"):
        files.read_raw(meds_root, split="test")


def test_meds_labels_as_outcomes(meds_root):
    cohort = files.read_raw(meds_root, events=meds_root / "tasks/a.parquet")
    assert (cohort.is_case.tolist(), cohort.entities["end"][0]) == ([False, True], 2)


def test_karmalego_files_by_class(tmp_path):
    for label in (0, 1):
        text = f"startToncepts\nnumberOfEntities,1\n{label + 5};\n1,3,1,7;\n"
        (tmp_path / f"KL-class-{label}.0.txt").write_text(text)
    assert files.read_intervals(tmp_path).is_case.tolist() == [False, True]


def test_an_epsilon_is_refused():
    with pytest.raises(TirpError, match="epsilon=2"):
        files.read_patterns(upload("num_relations=7;epsilon=2\n" + samples.TIRPCLO))


@pytest.mark.parametrize(
    "function", [files.events_table, files.read_names, files.read_patterns, files.write_table]
)
def test_docstring_examples(function):
    failed, tried = doctest.testmod(import_module(function.__module__))
    assert tried and not failed
