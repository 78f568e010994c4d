"""Tables that refer to each other: stays, patients, dictionaries and the choice of items."""

import pandas as pd
import pytest

from tests.files import samples
from tests.files.samples import content, noted, rows, upload
from tirp_core import files
from tirp_core.errors import TirpError
from tirp_core.files.linked import item_counts
from tirp_core.files.tables import sources
from tirp_core.files.tables.reading import read_tables

TABLES = {
    "stays": "stay,patient,admitted,left\na1,A,0,10\na2,A,20,30\nb1,B,5,15\nc1,C,0,9\n",
    "patients": "patient,age\nA,70\nB,50\nZ,20\n",
    "labs": "stay,patient,test_code,taken,result\n"
    "a1,A,1,2,4.0\n,A,1,25,5.0\n,A,1,15,6.0\n,B,2,7,140\nb1,B,3,8,1\nb1,B,1,9,3.5\nz1,Z,1,1,9\n,Z,1,1,9\n",
    "tests": "code,name,fluid\n1,Potassium,Blood\n2,Sodium,Blood\n3,Sodium,Urine\n4,Lactate,Blood\n",
    "deaths": "stay,died\na2,30\nz1,2\n",
}
ROLES = {
    "stays": {"stay": "id", "patient": "group", "admitted": "follow_start", "left": "follow_end"},
    "patients": {"patient": "group", "age": "fixed"},
    "labs": {"stay": "id", "patient": "group", "test_code": "variable", "taken": "time", "result": "value"},
    "tests": {"code": "item_code", "name": "item_name", "fluid": "item_name"},
    "deaths": {"stay": "id", "died": "event_time"},
}
FIRST_OUTCOME = ["Death", "Intensive care"]


def read(names=tuple(TABLES), changed=None, **options):
    texts = TABLES | (changed or {})
    mapping = files.StudyMapping(tuple(files.TableMapping(name, ROLES[name]) for name in names))
    return files.read_study([upload(texts[name], name) for name in names], mapping, **options)


def variables(cohort):
    return set(cohort.measurements["variable"])


def test_rows_find_their_stay_and_items_their_names():
    cohort = read()
    assert set(rows(cohort, "measurements")) == {
        *(("a1", "age", 0, 70), ("a2", "age", 20, 70), ("b1", "age", 5, 50)),
        *(("a1", "Potassium", 2, 4), ("a2", "Potassium", 25, 5), ("b1", "Potassium", 9, 3.5)),
        *(("b1", "Sodium (Blood)", 7, 140), ("b1", "Sodium (Urine)", 8, 1)),
    }
    assert (noted(cohort)["placed"], noted(cohort)["between_stays"]) == (2, 2)
    assert list(cohort.ids[cohort.is_case]) == ["a2"]
    assert cohort.groups[0] == cohort.groups[1] != cohort.groups[2]


@pytest.mark.parametrize("names", [("stays", "labs"), ("labs", "deaths", "stays"), tuple(TABLES)])
def test_adding_a_table_never_changes_who_is_followed(names):
    assert list(read(names).ids) == ["a1", "a2", "b1", "c1"]


def test_a_row_that_cannot_be_placed_for_its_time_is_a_bad_row():
    with pytest.raises(files.BadRowsError, match="labs, row 3, column taken: 'soon'"):
        read(changed={"labs": TABLES["labs"].replace(",25,", ",soon,")})


def test_a_patients_table_needs_the_stays():
    with pytest.raises(TirpError, match="patients names only a patient"):
        read(("patients", "labs"))


def test_ids_of_another_kind_are_not_dropped_in_silence():
    with pytest.raises(TirpError, match="No ID in column stay of deaths"):
        read(changed={"deaths": "stay,died\nA,30\n"})


@pytest.mark.parametrize(
    ("items", "kept"),
    [
        (["potassium"], {"Potassium"}),
        (["Sod*"], {"Sodium (Blood)", "Sodium (Urine)"}),
        (["Sodium"], {"Sodium (Blood)", "Sodium (Urine)"}),
        (["3"], {"Sodium (Urine)"}),
    ],
)
def test_items_by_name_wildcard_or_code(items, kept):
    assert variables(read(items=items)) == {"age", *kept}


def test_a_mistyped_item():
    with pytest.raises(TirpError, match="nearest names are Potassium"):
        read(items=["Potasium"])
    with pytest.raises(TirpError, match="add the dictionary"):
        read(("stays", "labs"), items=["Potassium"])
    assert noted(read(items=["Potassium", "Urea"]))["absent_items"] == 1


def test_new_data_keeps_the_items_that_were_commonest_in_training():
    study = read(top_items=1).study
    other = TABLES | {"labs": "stay,patient,test_code,taken,result\na1,A,2,1,1\na1,A,2,2,1\na1,A,1,3,4\n"}
    new = files.read_study([upload(text, name) for name, text in other.items()], study=study)
    assert variables(new) == {"age", "Potassium"}


def test_a_pair_in_a_long_table():
    text = "SeriesID,VarID,TimeStamp,VarVal\n1,NIBP,1,120/80\n1,HR,1,70\n1,Titre,1,1/64\n"
    assert {row[1:] for row in rows(files.read_raw(upload(text)), "measurements")} == {
        *(("NIBP systolic", 1, 120), ("NIBP diastolic", 1, 80), ("HR", 1, 70), ("Titre", "1/64", 1))
    }


def read_values(values, layout="wide", **options):
    frame = pd.DataFrame({"SeriesID": 1, "TimeStamp": range(len(values))})
    columns = {"x": values} if layout == "wide" else {"VarID": "x", "VarVal": values}
    return files.read_raw(upload(frame.assign(**columns).to_csv(index=False)), **options)


def numbers(cohort):
    return cohort.measurements.sort_values("time")[["variable", "value"]].to_numpy().tolist()


@pytest.mark.parametrize("layout", ["wide", "long"])
@pytest.mark.parametrize(
    "unit",
    [
        *(" mg/dL", "mg/dl", " \u00b5mol/L", " mg/dL H", " (H) mg/dL", "%", " %", " \u00b0C", "C", " mmHg"),
        *(" x10^9/L", " \u00d710\u2079/L", " 10*3/uL", " mL/min/1.73 m\u00b2", "/min", " breaths/min", "kg"),
    ],
)
def test_values_with_one_unit_read_as_the_clean_file(layout, unit):
    clean = read_values(["35.2", "48", "pending", "61.5"], layout)
    assert content(read_values([f"35.2{unit}", f"48{unit}", "pending", "61.5"], layout)) == content(clean)


def test_a_unit_after_a_decimal_comma_or_an_assays_limit():
    assert content(read_values(["5,2 mg/dL", "< 0,1 mg/dL"])) == content(read_values(["5.2", "<0.1"]))


@pytest.mark.parametrize("layout", ["wide", "long"])
def test_values_in_several_units_are_never_pooled(layout):
    cohort = read_values(["90 mg/dL", "5 mmol/L"], layout)
    assert (numbers(cohort), noted(cohort)["units"]) == ([["x (mg/dL)", 90], ["x (mmol/L)", 5]], 2)


def test_an_l_is_litres_only_in_a_variable_with_volumes():
    text = "SeriesID,VarID,TimeStamp,VarVal\n1,Urine,1,500 mL\n1,Urine,2,2 L\n1,K,3,3.1 L\n1,K,4,4 mmol/L\n"
    assert numbers(files.read_raw(upload(text))) == [
        ["Urine (mL)", 500],
        ["Urine (L)", 2],
        ["K", 3.1],
        ["K", 4],
    ]


def test_a_cells_unit_joins_those_of_the_unit_column():
    text = "SeriesID,VarID,TimeStamp,VarVal,Unit\n1,x,1,90,mg/dL\n1,x,2,5 mmol/L,\n1,x,3,80 mg/dL,\n"
    cohort = files.read_raw(upload(text), roles={"Unit": "unit"})
    assert numbers(cohort) == [["x (mg/dL)", 90], ["x (mmol/L)", 5], ["x (mg/dL)", 80]]


def test_a_number_does_not_take_the_unit_of_the_text_beside_it():
    text = "subject_id,time,code,numeric_value,text_value,unit\n1,1,x,0.5,500 mg,g\n1,2,x,,2 g,\n"
    assert numbers(files.read_raw(upload(text))) == [["x", 0.5], ["x", 2]]


def test_a_units_plural_is_the_same_unit():
    assert numbers(read_values(["1 day", "2 days"])) == [["x", 1], ["x", 2]]


def test_names_that_begin_with_a_number_stay_text():
    names = [
        "2b",
        "3C",
        "4S",
        "4 West",
        "1st",
        "5-FU",
        "1+",
        "1/64",
        "0.9% saline",
        "18G",
        "5FU",
        "3pm",
        "65F",
        "3 A/B",
    ]
    assert sorted(read_values(names).measurements["text"]) == sorted(names)


@pytest.mark.parametrize("layout", ["wide", "long"])
@pytest.mark.parametrize(
    "labels", [["none", "5 mg", "10 mg"], ["RA", "2L", "4L"], ["4H", "4L", "2L"], ["1 week", "1 month"]]
)
def test_a_few_labels_that_look_like_amounts_stay_as_written_in_new_files_too(layout, labels):
    cohort = read_values(labels * 3, layout)
    assert cohort.measurements["text"].tolist() == labels * 3
    assert read_values(labels[-1:], layout, study=cohort.study).measurements["text"].tolist() == labels[-1:]


def test_what_was_a_number_in_training_is_no_label_in_new_files():
    study = read_values([f"{value}%" for value in range(80, 100)]).study
    assert read_values(["97%", "unable"] * 3, study=study).measurements["value"].sum() == 3 * 97


def test_a_study_names_no_rare_variable_of_labels():
    rows = [(at, "Pulse", 0, "80") for at in range(30)]
    rows += [(0, "Zidovudine", time, dose) for time, dose in enumerate(["none", "300 mg"] * 3)]
    cohort = files.read_raw(pd.DataFrame(rows, columns=["SeriesID", "VarID", "TimeStamp", "VarVal"]))
    assert cohort.study["labels"] == []


def test_an_l_is_litres_in_a_variable_that_a_model_had_in_volumes():
    study = read_values(["500 mL", "700 mL"]).study
    assert numbers(read_values(["2 L"], study=study)) == [["x (L)", 2]]


def test_a_cells_unit_joins_a_unit_column_that_stands_elsewhere():
    text = "SeriesID,TimeStamp,x,y,x_unit\n1,1,90,,mg/dL\n1,2,5 mmol/L,,\n1,3,,1,\n"
    cohort = files.read_raw(upload(text), roles={"x_unit": "unit"})
    assert numbers(cohort) == [["x (mg/dL)", 90], ["x (mmol/L)", 5], ["y", 1]]


def test_numbers_before_an_unknown_unit_are_named():
    assert noted(read_values([f"{n} puffs" for n in range(8)]))["unknown_unit"] == 1
    assert "unknown_unit" not in noted(read_values([f"{n} H" for n in range(8)]))


def test_times_of_day_without_a_date_are_asked_about():
    text = "SeriesID,TimeStamp,HR\n1,23:30,80\n1,00:30,81\n"
    with pytest.raises(TirpError, match="00:30 follows 23:30"):
        files.read_raw(upload(text))
    assert files.read_raw(upload(text), time_unit="hour").measurements["time"].tolist() == [0.5, 23.5]


def test_omop_concepts_dates_and_unmatched_codes():
    tables = [
        "person_id,measurement_concept_id,measurement_date,measurement_datetime,value_as_number,"
        "measurement_source_value\n1,11,2024-03-01,2024-03-01 10:00,80,hr\n"
        "1,0,2024-03-01,2024-03-01 11:00,4,k\n1,0,2024-03-01,2024-03-01 11:00,9,\n"
        "2,11,2024-03-01,2024-03-01 10:00,70,hr\n",
        "person_id,drug_concept_id,drug_exposure_start_date,drug_exposure_end_date\n"
        "1,12,2024-03-01,2024-03-02\n",
        "concept_id,concept_name,vocabulary_id\n11,Heart rate,x\n12,Aspirin,x\n8532,FEMALE,x\n",
        "person_id,gender_concept_id,year_of_birth\n1,8532,1950\n2,8532,1960\n",
        "person_id,death_date\n1,2024-03-04\n",
    ]
    cohort = files.read_study([upload(text) for text in tables], event="Death", follow_up="2024-03-05")
    assert variables(cohort) == {"Heart rate", "k", "gender_concept_id", "year_of_birth"}
    assert (set(cohort.measurements["text"].dropna()), list(cohort.symbols)) == ({"FEMALE"}, ["Aspirin"])
    assert (cohort.is_case.tolist(), noted(cohort)["unnamed"]) == ([True, False], 1)


@pytest.mark.parametrize("further", [[], ["drugs"], ["drugs", "deaths"]])
def test_without_observation_periods_omops_persons_are_who_is_followed(further):
    tables = {
        "person": "person_id,gender_concept_id,year_of_birth\n1,8532,1950\n2,8532,1960\n3,8532,1970\n",
        "labs": "person_id,measurement_concept_id,measurement_date,value_as_number\n"
        "1,11,2024-03-01,80\n2,11,2024-03-01,70\n",
        "drugs": "person_id,drug_concept_id,drug_exposure_start_date\n3,12,2024-03-01\n4,12,2024-03-01\n",
        "deaths": "person_id,death_date\n1,2024-03-04\n5,2024-03-04\n",
    }
    given = [upload(tables[name], name) for name in ("person", "labs", *further)]
    options = {"event": "Death", "follow_up": "2024-03-05"} if "deaths" in further else {}
    assert list(files.read_study(given, **options).ids) == ["1", "2", "3"]


@pytest.fixture
def mimic(real_data):
    return real_data / "mimic-demo"


def test_the_mimic_demo(mimic):
    cohort = files.read_study(mimic, event="Death")
    assert (len(cohort), len(set(cohort.groups)), cohort.is_case.sum()) == (275, 100, 15)
    assert noted(cohort)["placed"] + noted(cohort)["between_stays"] == 28_420
    assert cohort.fixed == {"gender", "anchor_age", "admission_type", "admission_location"}
    assert cohort.intervals["entity"][cohort.intervals["symbol"] == "Intensive care"].nunique() == 128
    assert {"Norepinephrine", "Acetaminophen"} <= set(cohort.symbols)

    # The lactates above 4, which `value` mostly masks, each from when it was stored.
    labs = pd.read_csv(mimic / "labevents.csv.gz", parse_dates=["storetime"])
    high = labs[(labs["itemid"] == 50813) & (labs["valuenum"] > 4)]
    read = cohort.measurements[
        (cohort.measurements["variable"] == "Lactate (Blood Gas)") & (cohort.measurements["value"] > 4)
    ]
    stays = high.merge(pd.read_csv(mimic / "admissions.csv.gz"), on="subject_id", suffixes=("", "_stay"))
    during = stays["charttime"].between(stays["admittime"], stays["dischtime"]) & stays["hadm_id"].isna()
    assert (len(high), len(read)) == (80, high["hadm_id"].count() + during.sum())
    assert set(cohort.axis.shown(read["time"])) <= set(high["storetime"].to_numpy("datetime64[us]"))


def test_the_first_of_intensive_care_or_death_in_the_mimic_demo(mimic):
    cohort = files.read_study(mimic, event=FIRST_OUTCOME, top_items=30)
    stays, units = (pd.read_csv(mimic / f"{name}.csv.gz") for name in ("admissions", "icustays"))
    expected = {*units["hadm_id"], *stays["hadm_id"][stays["deathtime"].notna()]}
    assert (len(cohort), set(map(int, cohort.ids[cohort.is_case]))) == (275, expected)


def test_the_mimic_demos_items(mimic):
    tables = read_tables([mimic])
    counts = item_counts([(table, table.roles) for table in tables if "lab" in table.name])
    assert (counts["rows"].sum(), counts["item"].str.isdigit().sum()) == (107_727, 0)


def test_the_mimic_demo_read_in_blocks(mimic, monkeypatch):
    whole = files.read_study(mimic, event=FIRST_OUTCOME, top_items=30)
    monkeypatch.setattr(sources, "LARGE_BYTES", 1_000_000)
    in_blocks = files.read_study(mimic, event=FIRST_OUTCOME, top_items=30)
    assert (content(in_blocks), in_blocks.notices) == (content(whole), whole.notices)


def test_choosing_items_keeps_the_event_of_an_intervals_file():
    cohort = files.read_intervals(upload(samples.INTERVALS), items=["2"])
    assert (list(cohort.symbols), cohort.is_case.sum()) == (["5"], 1)


def test_a_patients_number_is_not_taken_for_a_stays():
    mapping = files.StudyMapping(
        (
            files.TableMapping("stays", ROLES["stays"]),
            files.TableMapping("ages", {"patient": "id", "age": "fixed"}),
        )
    )
    stays = upload("stay,patient,admitted,left\n1,2,0,9\n2,1,0,9\n", "stays")
    with pytest.raises(TirpError, match="needs the role group too"):
        files.read_study([stays, upload("patient,age\n1,30\n2,80\n", "ages")], mapping)
