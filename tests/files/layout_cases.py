"""Synthetic files of kinds that tools often misread, each with what it holds."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from tests.files.samples import noted, rows
from tirp_core.cohort import to_seconds

FOLDER = Path(__file__).with_name("layouts")
NEW_YEAR = to_seconds(["2024-01-01"])[0]


@dataclass(frozen=True)
class Case:
    path: str
    found: Callable
    expected: object
    answers: dict = field(default_factory=dict)
    """What the user has to say."""


def size(cohort):
    return len(cohort), int(cohort.is_case.sum()), len(cohort.measurements)


def variables(cohort):
    return cohort.measurements["variable"].value_counts().loc[lambda counts: counts > 0].to_dict()


def numeric(cohort):
    return variables(cohort).keys() if cohort.measurements["value"].notna().all() else "some are texts"


def hourly(cohort):
    """The measurements of each variable, and the hours between them."""
    gaps = cohort.measurements.groupby(["entity", "variable"])["time"].diff().dropna()
    return variables(cohort), set(gaps / cohort.axis.duration("1h"))


def in_hours(cohort):
    """Intervals and event times, in hours since 2024 began."""
    spans = [(e, s, (a - NEW_YEAR) / 3600, (b - NEW_YEAR) / 3600) for e, s, a, b in rows(cohort, "intervals")]
    return spans, events(cohort, NEW_YEAR, 3600)


def events(cohort, zero=0, unit=1):
    return ((cohort.entities.set_index("id")["event_time"].dropna() - zero) / unit).to_dict()


def first_activities(cohort):
    return [
        (name, start % 86_400 / 3600, end % 86_400 / 3600)
        for _, name, start, end in rows(cohort, "intervals")[:2]
    ]


OUT = {"event": "Out"}
WARD = {"Patient ID": "id", "Date/Time": "time", "Admitted": "follow_start", "Discharged": "follow_end"}
WARD |= {"Sepsis": "status", "Sepsis onset": "event_time"}
LABS = {"hadm_id": "id", "subject_id": "group", "itemid": "variable", "charttime": "time"}
VISITS = {"record_id": "id", "visit_date": "time", "death_date": "event_time", "age": "fixed"}
CASES = [
    Case("text/unicode.csv", variables, {"SpO\u2082": 4}),
    Case("text/pk2.csv", variables, {"HR": 2}),
    Case("excel/ward.xlsx", lambda cohort: size(cohort)[:2], (150, 47), {"roles": WARD, "event": "Yes"}),
    Case("excel/far.xlsx", lambda cohort: rows(cohort, "measurements"), [("1", "HR", 1, 80)]),
    Case(
        "omop-tables",
        lambda cohort: (variables(cohort), events(cohort)),
        ({"11": 32, "22": 32}, {"1": to_seconds(["2024-03-14 05:00"])[0]}),
        {"event": "Death"},
    ),
    Case("value-beside-valuenum/raw.csv", lambda c: c.measurements["value"].count(), 300, {"roles": LABS}),
    Case("mixed-units/raw.csv", numeric, {"Creatinine (mg/dL)", "Creatinine (umol/L)"}),
    Case("dot-is-missing/raw.csv", numeric, {"Lactate"}),
    Case(
        "sentinel-values/raw.csv",
        lambda cohort: cohort.measurements["value"].between(0, 200).all(),
        True,
        {"missing": ["-1", "999"]},
    ),
    Case("blood-pressure-pair/raw.csv", numeric, {"BP systolic", "BP diastolic"}),
    Case(
        "date-and-time-columns/raw.csv",
        hourly,
        ({"HR": 32}, {1}),
        {"roles": {"patient_id": "id", "date": "time", "time": "clock"}},
    ),
    Case("compact-minutes/raw.csv", hourly, ({"HR": 32}, {1})),
    Case("elapsed-hh-mm/raw.csv", hourly, ({"HR": 32}, {1})),
    Case(
        "redcap-baseline-rows/export.csv",
        lambda cohort: (variables(cohort), cohort.is_case.sum()),
        ({"hr": 12, "age": 4}, 1),
        {"roles": VISITS | {"redcap_event_name": "ignore"}, "follow_up": "2024-04-30"},
    ),
    Case("file-per-stay/stays", size, (4, 0, 32)),
    Case("stata-file/raw.dta", size, (4, 0, 32)),
    Case("log-start-timestamp/log.csv", first_activities, [("A", 8, 10), ("B", 9, 11)], {"event": "Done"}),
    Case(
        "xes/xes_abort.xes",
        in_hours,
        ([("c1", "A", 1, 2), ("c1", "A", 8, 9), ("c1", "B", 15, 15)], {"c1": 20}),
        OUT,
    ),
    Case("xes/xes_default_complete.xes", in_hours, ([("c1", "A", 1, 2)], {"c1": 20}), OUT),
    Case("xes/xes_withdrawn_outcome.xes", lambda cohort: in_hours(cohort)[1], {"c2": 8}, OUT),
    Case("xes/xes_same_name.xes", lambda cohort: cohort.is_case.tolist(), [True, False], OUT),
    Case("xes/xes_folder", lambda cohort: cohort.is_case.tolist(), [True, False], OUT),
    Case(
        "meds/meds_root", lambda c: (list(c.ids), {"split", "task_labels"} <= noted(c).keys()), (["1"], True)
    ),
    Case("meds/meds_root", lambda cohort: list(cohort.ids), ["2"], {"split": "held_out"}),
    Case("meds/meds_no_numeric.parquet", lambda c: (size(c), len(c.intervals)), ((2, 1, 1), 1)),
    Case("meds/meds_death_prefix.parquet", in_hours, ([], {"1": 24, "2": 24})),
    Case("meds/meds_birth_prefix.parquet", lambda c: rows(c, "measurements")[0][:3], ("1", "Age", NEW_YEAR)),
    Case("meds/meds_death_untimed.parquet", lambda c: list(c.ids), ["2"], {"untimed": "leave_out"}),
    Case("folders/mixed.zip", size, (2, 0, 4)),
    Case("folders/gz.zip", size, (1, 0, 2)),
    Case("folders/hive_class", lambda cohort: cohort.is_case.tolist(), [True, False]),
    Case(
        "karmalego/hugobot",
        lambda c: (variables(c), c.is_case.tolist(), [c.name(symbol).label for symbol in c.symbols]),
        ({"7": 4}, [True, False], ["Variable 7 under 5", "Variable 7 5 or more"]),
    ),
    Case(
        "karmalego/kl_web.txt", lambda cohort: rows(cohort, "intervals"), [("1", "1", 1, 3), ("1", "2", 4, 6)]
    ),
]
