"""Outcomes, follow-up and hindsight. The files in outcomes/ are synthetic."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.files.samples import noted, rows, upload
from tirp_core.cohort import fit_grid, hold_out, record_bounds, scored_steps
from tirp_core.files import (
    NeedsMappingError,
    NeedsOutcomeError,
    StudyQuestion,
    read_intervals,
    read_raw,
    read_study,
    suggest_mapping,
)

CASES = Path(__file__).with_name("outcomes")
SURVIVAL = {"id": "id", "day": "time", "time": "follow_end"}


def files(case):
    return sorted((CASES / case).iterdir())


def as_suggested(sources, **settings):
    with pytest.raises(NeedsMappingError) as asked:
        read_study(sources, **settings)
    return read_study(sources, **asked.value.answers[0].settings, **settings)


def asked(read, *sources, **settings):
    with pytest.raises(StudyQuestion) as question:
        read(*sources, **settings)
    return question.value


def endings(cohort):
    """Each entity's outcome, and when it or its record's end came."""
    _, end, event = record_bounds(cohort, fit_grid(cohort))
    kinds = [cohort.is_case, cohort.entities["competing"], cohort.entities["censored"]]
    words = np.select(kinds, ["event", "competing", "censored"], "none")
    return [
        f"{word} {time:g}" for word, time in zip(words, np.where(cohort.is_case, event, end), strict=True)
    ]


def inputs(cohort):
    return set(cohort.measurements["variable"])


def vitals(entities=4, hours=3):
    return pd.DataFrame(
        [(entity, hour, 70 + hour + entity) for entity in range(1, entities + 1) for hour in range(hours)],
        columns=["SeriesID", "TimeStamp", "HR"],
    )


def test_start_stop_rows_end_in_their_event():
    cohort = as_suggested(files("start-stop"))
    assert endings(cohort) == ["event 40", "event 35", "censored 80", "event 60", "censored 90"]


def test_a_status_on_every_start_stop_row_is_that_of_the_last():
    table = pd.read_csv(CASES / "start-stop/t.csv")
    table["event"] = table.groupby("id")["event"].transform("max")
    assert endings(as_suggested(table)) == endings(as_suggested(files("start-stop")))


def test_a_status_of_1_and_2_is_asked_about():
    roles = SURVIVAL | {"status": "status"}
    assert asked(read_study, files("status-1-2"), roles=roles).counts == {"1": 4, "2": 2}
    cohort = read_study(files("status-1-2"), roles=roles, event=2)
    assert (cohort.is_case.sum(), cohort.entities["censored"].sum()) == (2, 4)


def test_a_third_status_is_asked_about_and_never_dropped():
    sources = files("competing-status")
    question = asked(read_study, sources, suggest_mapping(sources), drop_bad_rows=True)
    assert "alive (3), dead (2), transplanted (1)" in str(question) and "drop" not in str(question)
    cohort = read_study(sources, question.mapping.updated(**question.answers[0].settings))
    assert endings(cohort) == [
        "censored 30",
        "event 40",
        "competing 50",
        "censored 60",
        "event 70",
        "censored 80",
    ]
    assert cohort.event_name == "dead"
    either = read_study(sources, question.mapping, event=["dead", "transplanted"])
    assert (either.is_case.sum(), either.event_name) == (3, "dead or transplanted")
    assert "Say which for alive, dead" in str(asked(read_study, sources, question.mapping, event="ded"))


def test_a_class_with_a_third_value_is_asked_about():
    classes = pd.DataFrame({"SeriesID": [1, 2, 3, 4], "Class": [0, 1, 2, 2]})
    assert isinstance(asked(read_raw, vitals(), classes=classes), NeedsOutcomeError)
    cohort = read_raw(vitals(), classes=classes, event=2, competing=1)
    assert endings(cohort) == ["none 3", "competing 3", "event 3", "event 3"] and cohort.implied_event_times


def test_time_and_event_keep_their_censoring():
    cohort = as_suggested(files("time-event-censored"))
    assert endings(cohort) == [
        "censored 30",
        "event 40",
        "censored 50",
        "censored 60",
        "event 70",
        "censored 80",
    ]


def test_one_role_accepts_no_guess_for_the_others():
    question = asked(read_study, files("time-event-censored"), roles={"day": "time"})
    assert question.answers[0].settings == {"roles": {"id": "id", "time": "follow_end", "event": "status"}}


@pytest.mark.parametrize("values", [(1, 2), ("alive", "dead"), ("No", "Yes")])
def test_any_status_beside_our_own_event_time_is_asked_about(values):
    events = pd.DataFrame({"SeriesID": [1, 2, 3, 4], "EventTime": [5, 6, 7, 8], "how": values * 2})
    question = asked(read_raw, vitals(), events=events)
    cohort = read_raw(vitals(), events=events, **question.answers[0].settings, event=values[1])
    assert endings(cohort) == ["censored 5", "event 6", "censored 7", "event 8"]


def test_other_outcomes_are_no_inputs_but_can_be_the_event_too():
    sources = files("other-outcomes-as-inputs")
    assert inputs(as_suggested(sources)) == {"sbp"}
    roles = {"id": "id", "time": "time", "death": "status", "timedth": "event_time"}
    roles |= {"stroke": "status", "timestrk": "event_time"}
    both = read_study(sources, roles=roles)
    assert endings(both)[:3] == ["event 800", "event 1100", "event 800"]
    both = read_study(sources, roles=roles, event="stroke", competing="death")
    assert endings(both)[:3] == ["event 800", "competing 1100", "event 800"]


def test_the_event_may_be_the_first_of_a_column_and_a_symbol():
    spans = "SeriesID,SymbolID,StartTime,EndTime\n1,ICU,4,9\n2,ICU,8,9\n3,Home,5,5\n3,ICU,7,9\n4,Drug,1,2\n"
    deaths = pd.DataFrame({"SeriesID": [1, 2], "EventTime": [6, 6]})
    cohort = read_raw(vitals(), intervals=upload(spans), events=deaths, event="ICU", competing="Home")
    assert endings(cohort) == ["event 4", "event 6", "competing 3", "none 3"] and cohort.symbols == ["Drug"]


def workbook(outcomes):
    table = pd.read_excel(CASES / outcomes, header=2, engine="openpyxl")
    return [
        pd.DataFrame(
            {
                "Patient ID": table["Patient ID"].repeat(2),
                "Charted": ["2024-01-01 08:00", "2024-01-01 09:00"] * len(table),
                "HR": [70, 80] * len(table),
            }
        ),
        CASES / outcomes,
    ]


def test_a_yes_or_no_beside_everyones_date_says_who_had_the_event():
    cohort = as_suggested(workbook("o_yn_date.xlsx"))
    assert (len(cohort), cohort.is_case.sum(), cohort.event_name) == (150, 47, "Sepsis")


def test_a_yes_without_a_time_is_asked_about():
    sources = workbook("o_missing.xlsx")
    question = asked(read_study, sources, suggest_mapping(sources))
    assert "Sepsis says that the event came, but Sepsis onset is blank. Entities affected: 5" in str(question)
    cohort = read_study(sources, question.mapping, untimed="leave_out", follow_up="data")
    assert (len(cohort), cohort.is_case.sum(), cohort.left_out[0].count) == (145, 42, 5)
    assert read_study(sources, question.mapping, untimed="record_end", follow_up="data").is_case.sum() == 47


def test_the_year_9999_means_never():
    assert read_study(files("placeholder-event-date")).is_case.tolist() == [True, False, False, False]


@pytest.mark.parametrize("never", ["2999-12-31", "1900-01-01", "2024-12-31"])
def test_other_never_dates_are_asked_about(never):
    events, raw = files("placeholder-event-date")
    events = events.read_text().replace("9999-12-31", never)
    question = asked(read_raw, raw, events=upload(events))
    assert never in str(question)
    assert read_raw(raw, events=upload(events), **question.answers[0].settings).is_case.sum() == 1


@pytest.mark.parametrize("never", [-1, 0, 99, 9999])
def test_numbers_that_mean_never_are_asked_about(never):
    events = pd.DataFrame({"SeriesID": [1, 2, 3, 4], "EventTime": [3, never, never, never]})
    assert asked(read_raw, vitals(), events=events).answers[0].settings == {"missing": [f"EventTime={never}"]}
    assert read_raw(vitals(), events=events, missing=f"EventTime={never}").is_case.sum() == 1


def test_an_event_with_only_a_date_keeps_that_days_data_and_scores_none_of_it():
    cohort = read_study(files("date-only-event"))
    day, steps = cohort.axis.moment("2024-03-14"), scored_steps(cohort, fit_grid(cohort))
    assert len(cohort.measurements) == 32
    assert cohort.entities["event_time"].dropna().between(day, day + 86_400).all()
    is_case = cohort.is_case[steps.entity]
    assert day - 3600 < steps.tc[is_case].max() < day < steps.tc[~is_case].max()


@pytest.mark.parametrize("padding", ["", " 00:00:00"])
def test_a_treatment_with_only_a_date_is_known_when_that_day_ends(padding):
    days = "".join(f"{entity},Drug,2024-03-1{entity + 2}{padding},\n" for entity in (1, 2, 3))
    events, raw = files("placeholder-event-date")
    cohort = read_raw(raw, events=events, intervals=upload("SeriesID,SymbolID,StartTime,EndTime\n" + days))
    assert [cohort.axis.label(time)[:16] for time in cohort.intervals["start"]] == [
        "2024-03-14 00:00",
        "2024-03-15 00:00",
        "2024-03-16 00:00",
    ]


def test_midnight_written_as_a_bare_date_among_hourly_rows_is_midnight():
    times = pd.date_range("2024-03-01 01:00", periods=100, freq="h")
    table = pd.DataFrame(
        {"SeriesID": 1, "TimeStamp": times.astype("str").str.removesuffix(" 00:00:00"), "HR": range(100)}
    )
    assert (np.diff(read_raw(table).measurements["time"]) == 3600).all()


def sparse_visits():
    """Visits 20 apart until an event of constant hazard, or until the study ends at 200."""
    events = np.random.default_rng(0).geometric(0.005, 1500)
    visits = [(at, day, day % 7) for at, end in enumerate(events) for day in range(0, min(end, 200), 20)]
    return (
        pd.DataFrame(visits, columns=["SeriesID", "TimeStamp", "x"]),
        pd.DataFrame({"SeriesID": range(1500), "EventTime": np.where(events <= 200, events, np.nan)}),
    )


def test_events_well_after_the_last_data_need_a_follow_up():
    visits, events = sparse_visits()
    assert "until when" in str(asked(read_raw, visits, events=events))

    def rate(follow_up):
        cohort = read_raw(visits, events=events, follow_up=follow_up)
        steps = scored_steps(cohort, fit_grid(cohort))
        return np.average(steps.labels(20), weights=steps.weights(20))

    assert rate("200") == pytest.approx(1 - 0.995**20, rel=0.08)
    assert rate("+20") == rate("200") > 1.5 * rate("data")


def test_entities_without_an_end_are_asked_about_and_may_be_still_admitted():
    events = pd.DataFrame(
        {"SeriesID": [1, 2, 3, 4], "EventTime": [4, None, None, None], "EndTime": [4, 6, None, None]}
    )
    assert "Entities affected: 2" in str(asked(read_raw, vitals(), events=events))
    cohort = read_raw(vitals(), events=events, unfinished="running")
    assert endings(cohort.followed_to(9)) == ["event 4", "none 6", "censored 9", "censored 9"]
    assert list(read_raw(vitals(), events=events, unfinished="leave_out").ids) == ["1", "2"]


def test_repeats_follow_an_entity_on_with_its_earlier_events_as_inputs():
    spans = "SeriesID,SymbolID,StartTime,EndTime\n1,A,0,30\n1,999,5,8\n1,999,7,9\n1,999,20,20\n"
    spans += "2,A,0,12\n3,A,0,6\n3,999,6,7\n"
    cohort = read_intervals(upload(spans), repeats=True)
    assert list(cohort.ids) == ["1#1", "1#2", "1#3", "2#1", "3#1"]
    assert endings(cohort) == ["event 5", "event 20", "none 30", "none 12", "event 6"]
    assert record_bounds(cohort, fit_grid(cohort)).start.tolist() == [0, 9, 20, 0, 0]
    earlier = [(row[0], *row[2:]) for row in rows(cohort, "intervals") if row[1] != "A"]
    assert earlier == [("1#2", 5, 9), ("1#3", 5, 9), ("1#3", 20, 20)]
    assert not cohort.has_start_times
    for part in hold_out(cohort, 0.4):
        assert sum(entity.startswith("1#") for entity in part.ids) in (0, 3)


def test_repeats_from_start_stop_rows_a_flag_and_a_list_of_times():
    rows_ = "id,start,stop,event,x\n1,0,5,1,1\n1,5,9,1,2\n1,9,20,0,3\n2,0,7,0,1\n2,7,11,1,2\n"
    roles = {"id": "id", "start": "time", "stop": "end", "event": "status"}
    cohort = read_study(upload(rows_), roles=roles, repeats=True)
    assert endings(cohort) == ["event 5", "event 9", "censored 20", "event 11"]
    flagged = vitals(1, 9).assign(low=[0, 0, 1, 1, 0, 0, 1, 0, 0])
    assert endings(read_raw(flagged, roles={"low": "event_flag"}, repeats=True)) == [
        "event 2",
        "event 6",
        "none 9",
    ]
    times = pd.DataFrame({"SeriesID": [1, 1], "EventTime": [2, 6]})
    assert endings(read_raw(vitals(1, 9), events=times, repeats=True)) == ["event 2", "event 6", "none 9"]
    assert noted(read_raw(vitals(1, 9), events=times))["later_events"] == 1


def test_pbc(real_data):
    source = real_data / "pbc/pbcseq.csv"
    cohort = as_suggested(source, event=2, competing=1)
    assert [
        int(count) for count in (len(cohort), cohort.is_case.sum(), cohort.entities["competing"].sum())
    ] == [312, 140, 29]
    assert {"protime", "bili", "age"} <= inputs(cohort) and inputs(cohort).isdisjoint(
        {"futime", "status", "trt"}
    )


def test_a_no_beside_a_time_for_the_event_is_asked_about():
    events = pd.DataFrame({"SeriesID": [1, 2, 3, 4], "EventTime": [4, 5, None, None], "EndTime": 9})
    events["Sepsis"] = ["Yes", "No", "No", "No"]
    for role in ("class", "status"):
        question = asked(read_raw, vitals(), events=events, roles={"Sepsis": role})
        assert "EventTime is filled in. Entities affected: 1, such as 2" in str(question)
    trusted = read_study([vitals(), events], question.mapping.updated(**question.answers[0].settings))
    assert endings(trusted) == ["event 4", "censored 9", "censored 9", "censored 9"]


def test_a_status_beside_our_own_end_of_follow_up_is_asked_about():
    events = pd.DataFrame({"SeriesID": [1, 2, 3, 4], "EndTime": [5, 6, 7, 8], "Status": [1, 0, 0, 1]})
    assert endings(as_suggested([vitals(), events])) == ["event 5", "censored 6", "censored 7", "event 8"]
