"""What could train the wrong model in silence is asked about, and clean tables are not."""

import numpy as np
import pandas as pd
import pytest

from tests.files.samples import noted, upload
from tests.files.test_outcomes import asked, endings, inputs, vitals
from tirp_core.files import BadRowsError, read_intervals, read_raw, read_study

ROLES = {"patient": "id", "date": "time"}


def answered(question, read, *sources, answer=0, **settings):
    given = question.answers[answer].settings
    return read(*sources, **settings | given | {"roles": settings.get("roles", {}) | given.get("roles", {})})


@pytest.mark.parametrize(
    ("events", "column"),
    [
        ("SeriesID,EventTime\n1,3\n2,#N/A\n", "EventTime"),
        ("SeriesID,EventTime,Class\n1,3,1\n2,,#N/A\n", "Class"),
        ("SeriesID,RemainingLife\n1,1\n2,#N/A\n", "RemainingLife"),
    ],
)
def test_a_failed_lookup_among_outcomes_is_asked_about(events, column):
    question = asked(read_raw, vitals(2), events=upload(events, "events.csv"))
    assert f"events.csv, row 3, column {column}" in str(question)
    cohort = answered(question, read_raw, vitals(2), events=upload(events))
    assert endings(cohort) == ["event 3", "none 3"]
    assert "failed_lookups" not in noted(read_raw(vitals(2), events=upload(events), study=cohort.study))


def test_a_failed_lookup_leaves_no_interval_open_but_is_a_missing_measurement():
    assert "column EndTime" in str(
        asked(read_intervals, upload("SeriesID,SymbolID,StartTime,EndTime\n1,A,0,#N/A\n"))
    )
    assert len(read_raw(upload("SeriesID,TimeStamp,HR\n1,0,#N/A\n1,1,80\n")).measurements) == 1


def ward(name, hours):
    """Two days of three rows each, for three patients."""
    rows = [(at, f"2024-03-0{day}", hour) for at in range(3) for day in (1, 2) for hour in hours]
    table = pd.DataFrame(rows, columns=["patient", "date", name])
    return table.assign(pulse=np.random.default_rng(0).integers(60, 100, len(table)))


@pytest.mark.parametrize(
    ("name", "written", "hours"),
    [
        ("hour", [0, 8, 20], [0, 8, 20]),
        ("hour", [8, 16, 24], [8, 16, 24]),
        ("Stunde", [0, 8, 20], [0, 8, 20]),
        ("time", [15, 830, 2000], [0.25, 8.5, 20]),
        ("time", ["0015", "0830", "2000"], [0.25, 8.5, 20]),
    ],
)
def test_hours_beside_dates_are_asked_about_and_become_the_time_of_day(name, written, hours):
    source = upload(ward(name, written).to_csv(index=False))
    question = asked(read_study, source, roles=ROLES)
    assert f"If {name} is their time of day" in str(question)
    cohort = answered(question, read_study, source, roles=ROLES)
    first_day = cohort.measurements["time"][:3] - cohort.axis.moment("2024-03-01")
    assert (inputs(cohort), (first_day / 3600).tolist()) == ({"pulse"}, hours)
    assert inputs(answered(question, read_study, source, answer=1, roles=ROLES)) == {"pulse", name}


@pytest.mark.parametrize("hour", [25, 8.3])
def test_an_hour_that_no_day_has_or_that_is_unclear_is_a_bad_row(hour):
    with pytest.raises(BadRowsError, match=f"column hour: '{hour}' is not a time of day"):
        read_study(ward("hour", [0, 8, hour]), roles=ROLES | {"hour": "clock"})


def test_hours_beside_numbered_days_are_asked_about():
    table = ward("hour", [0, 8, 20]).assign(date=lambda rows: rows["date"].str[-1].astype(int))
    question = asked(read_study, table, roles=ROLES)
    assert "would all be seen at once" in str(question)
    assert inputs(answered(question, read_study, table, roles=ROLES)) == {"pulse"}


def test_a_finer_clock_beside_a_long_tables_dates_is_asked_about():
    table = ward("hours_in", [0, 8, 20]).rename(columns={"pulse": "result"}).assign(test="Pulse")
    table["hours_in"] += 24 * (table["date"] == "2024-03-02")
    assert "hours_in holds times, as date does" in str(asked(read_study, table, roles=ROLES))
    cohort = read_study(table, roles={"patient": "id", "hours_in": "time", "date": "ignore"})
    assert cohort.measurements["time"][:6].tolist() == [0, 8, 20, 24, 32, 44]


def hourly(**columns):
    times = pd.date_range("2024-03-01 08:00", periods=12, freq="h")
    pulse = np.random.default_rng(0).integers(60, 100, 12)
    return pd.DataFrame({"SeriesID": 1, "TimeStamp": times, "HR": pulse, **columns})


@pytest.mark.parametrize(
    "column",
    [
        {"hours_since_admission": range(12)},
        {"ICULOS": range(5, 17)},
        {"Uhr": [f"{hour}:00" for hour in range(8, 20)]},
        {"Left": "2024-03-09"},
    ],
    ids=lambda column: next(iter(column)),
)
def test_a_second_clock_is_no_input_unless_the_user_says_so(column):
    table = hourly(**column).sample(frac=1, random_state=0)
    question = asked(read_raw, table)
    assert inputs(answered(question, read_raw, table)) == {"HR"}
    assert inputs(answered(question, read_raw, table, answer=1)) == {"HR", *column}


def test_a_second_clock_is_asked_about_in_a_file_for_each_stay(tmp_path):
    for stay in ("a", "b"):
        (tmp_path / f"{stay}.csv").write_text(
            f"Hours,HR,elapsed_minutes\n0,80,0\n1,{ord(stay)},60\n2,75,120\n"
        )
    assert inputs(answered(asked(read_study, tmp_path), read_study, tmp_path)) == {"HR"}


def test_measurements_that_only_sound_like_times_are_not_asked_about():
    random = np.random.default_rng(0)
    diary = pd.DataFrame({"SeriesID": 1, "TimeStamp": pd.date_range("2024-03-01", periods=30)})
    diary = diary.assign(sleep_hours=random.integers(4, 10, 30), protime=random.integers(10, 15, 30))
    diary = diary.assign(age=50 + np.arange(30) / 365, titre=["1:40", "1:160", "1:20"] * 10)
    assert inputs(read_raw(diary)) == {"sleep_hours", "protime", "age", "titre"}


def test_units_in_a_column_of_any_name_are_asked_about_only_if_they_differ():
    text = "SeriesID,VarID,TimeStamp,VarVal,Flag,Einheit\n"
    text += "1,Crea,0,1.1,L,mg/dL\n2,Crea,0,97,H,{}\n2,K,0,4,,mmol/L\n"
    mixed = upload(text.format("umol/L"))
    question = asked(read_raw, mixed)
    assert "Crea comes with mg/dL, umol/L in Einheit" in str(question)
    assert inputs(answered(question, read_raw, mixed)) == {"Crea (mg/dL)", "Crea (umol/L)", "K"}
    alike = read_raw(upload(text.format("MG/DL")))
    assert inputs(alike) == {"Crea", "K"}
    assert inputs(read_raw(mixed, study=alike.study)) == {"Crea", "Crea (umol/L)", "K"}


def test_a_wide_tables_units_go_with_the_column_that_they_name_or_follow():
    table = upload(
        "SeriesID,TimeStamp,Weight,Temp,scale,Sex,weight_unit\n1,0,70,37,C,M,kg\n2,0,154,99,F,F,lb\n"
    )
    cohort = answered(asked(read_raw, table), read_raw, table)
    assert inputs(cohort) == {"Weight (kg)", "Weight (lb)", "Temp (C)", "Temp (F)", "Sex"}


@pytest.mark.parametrize(
    ("first", "second", "variables"),
    [
        ("day", "days", 1),
        ("mcg/L", "\u00b5g/l", 1),
        ("IU/L", "U/L", 1),
        ("bpm", "/min", 1),
        ("mg/dL", "mg/L", 2),
    ],
)
def test_one_unit_in_two_spellings_is_one(first, second, variables):
    text = f"SeriesID,VarID,TimeStamp,VarVal,Unit\n1,x,0,1,{first}\n1,x,1,2,{second}\n"
    assert len(inputs(read_raw(upload(text)))) == variables


def test_new_files_may_spell_a_models_units_otherwise():
    text = "SeriesID,VarID,TimeStamp,VarVal,Unit\n1,Weight,0,70,{}\n1,Weight,1,154,{}\n"
    study = read_raw(upload(text.format("kg", "lb"))).study
    assert inputs(read_raw(upload(text.format("kilos", "lbs")), study=study)) == {
        "Weight (kg)",
        "Weight (lb)",
    }


def test_values_with_their_units_are_suggested_as_values():
    table = upload("patient,date,test,Wert\n1,0,K,4.1 mmol/L\n1,1,Hb,9 g/dL\n1,2,K,4.4 mmol/L\n")
    cohort = answered(asked(read_study, table), read_study, table)
    assert cohort.measurements["value"].tolist() == [9, 4.1, 4.4]


def with_zeros(values):
    values = np.append(np.round(values, 1), [0] * 8)
    return pd.DataFrame({"SeriesID": 1, "TimeStamp": range(len(values)), "x": values})


def test_zeros_far_from_all_other_values_are_asked_about():
    table = with_zeros(np.random.default_rng(0).normal(120, 20, 500))
    question = asked(read_raw, table)
    assert "x=0 (8 times)" in str(question)
    assert [len(answered(question, read_raw, table, answer=at).measurements) for at in (0, 1)] == [500, 508]


@pytest.mark.parametrize(
    "draw",
    [
        lambda random: random.exponential(50, 500),
        lambda random: random.normal(0, 5, 500),
        lambda random: random.poisson(8, 500),
        lambda random: random.choice([5, 8, 10], 500),
    ],
    ids=["an amount", "a difference", "a count", "a setting"],
)
def test_zeros_among_other_values_are_real(draw):
    assert len(read_raw(with_zeros(draw(np.random.default_rng(0)))).measurements) == 508


@pytest.mark.parametrize("name", ["rhythm", "treatment"])
def test_a_column_of_words_does_not_make_a_wide_table_long_in_silence(name):
    table = pd.DataFrame({"patient": 1, "date": [0, 1, 2], name: ["a", "b", "a"], "pulse": [70, 90, 80]})
    asked(read_study, table, roles=ROLES)
    assert inputs(read_study(table, roles=ROLES | {name: "measurement"})) == {name, "pulse"}


def panel(times, **columns):
    """Twenty entities of thirty rows each. A column is a function of the generator and of that shape."""
    random, shape = np.random.default_rng(0), (20, 30)
    rows = {"SeriesID": np.repeat(range(20), 30), "TimeStamp": np.tile(times, 20)}
    columns = {"HR": lambda random, shape: random.integers(60, 100, shape)} | columns
    return pd.DataFrame(rows | {name: draw(random, shape).ravel() for name, draw in columns.items()})


def one_of(*texts):
    return lambda random, shape: random.choice(texts, shape)


def lasting(share, mean):
    """Values near the mean, with spells of six zeros in this share of the rows."""
    return lambda random, shape: (
        np.repeat(random.random((20, 5)) > share, 6, axis=1) * random.normal(mean, mean / 10, shape).round()
    )


ORDINARY = {
    "hours": lambda random, shape: random.integers(4, 11, shape),
    "time": lambda random, shape: random.integers(20, 50, shape),
    "engine_hours": lambda random, shape: random.integers(0, 9000, (20, 1)) + 24 * np.arange(30),
    "ventilator_days": lambda random, shape: (random.random(shape) < 0.3).cumsum(axis=1),
    "firmware": one_of("1.2.10", "1.3.11"),
    "maintenance": one_of("PM", "CM"),
    "view": one_of("PA", ""),
    "plan": one_of("month", "year"),
    "heparin": lasting(0.4, 1200),
    "daily_steps": lambda random, shape: (random.random(shape) > 0.1) * random.integers(6000, 9000, shape),
}


@pytest.mark.parametrize("name", ORDINARY)
def test_an_ordinary_column_is_an_input_unasked(name):
    table = panel(pd.date_range("2024-03-01", periods=30), **{name: ORDINARY[name]})
    assert inputs(read_raw(table)) == {"HR", name}


def test_a_sensor_that_drops_out_for_a_while_is_asked_about():
    assert "SBP=0" in str(asked(read_raw, panel(range(30), SBP=lasting(0.05, 120))))


@pytest.mark.parametrize("name", ["hours", "hours_in"])
def test_hours_that_differ_within_a_day_are_asked_about_in_any_order(name):
    hours = [0, 8, 20] * 10 if name == "hours" else np.arange(30) * 8
    table = panel(pd.date_range("2024-03-01", periods=10).repeat(3)).assign(**{name: np.tile(hours, 20)})
    assert name in str(asked(read_raw, table.sample(frac=1, random_state=0)))


def test_a_number_for_each_variable_or_symbol_is_no_hour():
    rows = [(1, f"s{at}", time, time + at, at) for time in range(20) for at in (1, 2, 3)]
    long = pd.DataFrame(rows, columns=["SeriesID", "VarID", "TimeStamp", "VarVal", "Channel"])
    assert inputs(read_raw(long)) == {"s1", "s2", "s3"}
    spans = pd.DataFrame(rows, columns=["SeriesID", "SymbolID", "StartTime", "EndTime", "Duration"])
    assert len(read_intervals(spans).intervals) == 3


@pytest.mark.parametrize(("answer", "variables"), [(0, {"AF", "SR"}), (2, {"rhythm", "pulse"})])
def test_one_answer_settles_both_the_hour_and_the_layout(answer, variables):
    table = ward("hour", [0, 8, 20])
    table.insert(3, "rhythm", ["AF", "SR"] * 9)
    assert inputs(answered(asked(read_study, table), read_study, table, answer=answer)) == variables
