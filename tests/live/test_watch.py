import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from tests.live.feeds import calls, stays
from tirp_core import EventPredictor, Monitor, TirpError, read_event_log, read_study
from tirp_core.cli import main
from tirp_core.cli.watch import Feed
from tirp_core.model.monitor import Ward

HEADER = "SeriesID,TimeStamp,VarID,VarVal"
FIGURES = ["probability", "time_to_event", "time_low", "time_high"]


class Trickle(io.BytesIO):
    """Gives a few bytes at a time, as a pipe may."""

    size = 700

    def read1(self, _):
        return super().read1(self.size)


@pytest.fixture(scope="module")
def model_file(learned, tmp_path_factory):
    learned.save(path := tmp_path_factory.mktemp("live") / "model.tirp")
    return path


@pytest.fixture
def watch(model_file, monkeypatch, capsys):
    def run(lines, *flags, model=model_file, status=0):
        data = lines if isinstance(lines, bytes) else "\n".join(lines).encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(Trickle(data)))
        with pytest.raises(SystemExit) as stop:
            main(["watch", str(model), *flags])
        out, err = capsys.readouterr()
        assert stop.value.code == status, err
        return [json.loads(line) for line in out.splitlines()], err

    return run


def feed_of(cohort):
    """All entities' rows in order of time, in the standard names."""
    rows = []
    for entity in cohort.ids:
        for time, method, (name, _, *value) in calls(cohort, entity):
            column = {"start": "StartTime", "end": "EndTime"}.get(method, "TimeStamp")
            what = {"VarID": name, "VarVal": value[0]} if value else {"SymbolID": name}
            rows.append((time, {"SeriesID": entity, column: time, **what}))
    return [row for _, row in sorted(rows, key=lambda row: row[0])]


def check_equal(forecasts, batch, columns=FIGURES, least=0.7):
    last = pd.DataFrame(forecasts).drop_duplicates(["SeriesID", "tc"], keep="last")
    both = last.astype({"tc": batch["tc"].dtype}).merge(batch, on=["SeriesID", "tc"], suffixes=("", " batch"))
    assert len(both) >= least * len(batch)
    np.testing.assert_allclose(both[columns], both[[f"{name} batch" for name in columns]], rtol=1e-9)
    return both


@pytest.mark.parametrize("form", ["csv", "json"])
def test_a_feed_equals_the_batch(learned, watch, form):
    cohort = stays(1, 4, 70)
    rows = feed_of(cohort)
    lines = map(json.dumps, rows) if form == "json" else pd.DataFrame(rows).to_csv(index=False).splitlines()
    forecasts, err = watch(lines, "--within", "12", "--lateness", "2")
    assert "skipped" not in err
    both = check_equal(forecasts, learned.predict(cohort, within=12), [*FIGURES, "risk_12"])
    assert both["alarm"].any()
    assert (both["alarm"] == (both["probability"] > learned.threshold_)).all()

    holding, replayed = {entity: set() for entity in cohort.ids}, {}
    for own in forecasts:
        holding[own["SeriesID"]] ^= {*own["lines_on"], *own["lines_off"]}
        replayed[own["SeriesID"], own["tc"]] = set(holding[own["SeriesID"]])
    texts = np.array([line.text for line in learned.scorecard_.lines])
    for entity, tc, _, *holds in learned.card_lines(cohort).itertuples(index=False):
        expected = set(texts[np.array(holds[: len(texts)], bool)])
        assert replayed.get((entity, tc), expected) == expected


def test_whole_intervals_may_follow_their_own_header(learned, watch):
    cohort = stays(1, 1)
    intervals = cohort.intervals.sort_values("start").itertuples()
    lines = [
        "\ufeffSeriesID;SymbolID;StartTime;EndTime\r",
        *(f"0;{r.symbol};{r.start};{r.end}\r" for r in intervals),
    ]
    measured = [row for row in feed_of(cohort) if "VarID" in row]
    forecasts, _ = watch([*lines, *pd.DataFrame(measured).to_csv(index=False).splitlines()])
    check_equal(forecasts[-1:], learned.predict(cohort), least=1 / 50)


def test_a_late_row_repeats_the_latest_forecast(learned):
    rows = [f"7,{time},Pulse,80".encode() for time in range(9)]
    late, in_order = Feed(Ward(learned), {}), Feed(Ward(learned), {})
    *_, before = late.take([HEADER.encode(), *rows])
    (after,) = late.take([b"7,6.5,Pulse,130"])
    *_, expected = in_order.take([HEADER.encode(), *rows[:7], b"7,6.5,Pulse,130", *rows[7:]])
    assert (after["tc"], after["late"]) == (9, True)
    assert after["probability"] == expected["probability"] != before["probability"]


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        (b"7,soon,Pulse,80", "Column TimeStamp: 'soon' is not a number"),
        (b"7,2024-03-01 10:00,Pulse,80", "is not a number"),
        (b"7,,Pulse,80", "gives Pulse, but no time"),
        (b",1,Pulse,80", "no SeriesID"),
        (b"7,1,,80", "no VarID"),
        (b"7,1,Puls,80", "Did you mean 'Pulse'? (--ignore-unknown)"),
        (b'7,1,Pulse,"1,200"', "decimal or a thousands comma"),
        (b'7,1,"Pulse,80', "header has 4 cells, but the row has 3"),
        (b"7,1e9,Pulse,80", "more than 100,000 steps after"),
        (b"7,1,Puls\xe9,80", "not UTF-8"),
        (b'{"SeriesID": 7, ', "not valid JSON"),
        (b'{"SeriesID": 7, "TimeStamp": 1, "Pulse": [80]}', "must be a number or a text"),
        (b'{"SeriesID": 7, "TimeStamp": 1, "Pulse": 150, "Lactat": 9}', "Did you mean 'Lactate'"),
        (b'{"SeriesID": 7, "SymbolID": "Drip", "EndTime": 1}', "has not started"),
        (b'{"SeriesID": 7, "SymbolID": "Drip", "StartTime": 1, "EndTime": 0}', "has not started"),
        (b'{"SeriesID": 7, "StartTime": 0, "EndTime": 1}', "no SymbolID"),
    ],
)
def test_a_bad_row_is_reported_and_changes_nothing(watch, line, problem):
    good = [HEADER.encode(), b"7,0,Pulse,80", b"7,2,Pulse,90"]
    forecasts, err = watch(b"\n".join([*good[:2], line, good[2]]))
    assert "Line 3 skipped: " in err
    assert problem in err
    assert forecasts == watch(b"\n".join(good))[0]


def test_a_feed_with_no_good_row_fails(watch):
    _, err = watch(["who,when", "7,1"], status=1)
    assert "no CSV header with SeriesID" in err


def test_unknown_names_can_be_ignored_and_far_values_are_named(watch):
    forecasts, err = watch([HEADER, "7,0,Glucose,5", "7,1,Lactate,400"], "--ignore-unknown")
    assert "skipped" not in err
    assert forecasts[-1]["notices"][0].startswith("Lactate is about 400")


def test_a_closed_record_is_freed_and_takes_no_straggler(learned, capsys):
    def take(*rows):
        return list(feed.take([json.dumps({"SeriesID": 7, **row}).encode() for row in rows]))

    feed, pulse = Feed(Ward(learned), {}), {"TimeStamp": 0, "Pulse": 80}
    (first,) = take(pulse, {"TimeStamp": 1, "Pulse": 150}, {"EventTime": 2}, pulse)
    assert not feed.followed
    assert "Line 4 skipped: The record of 7 is closed" in capsys.readouterr().err
    *_, again = take({"StartTime": 0}, pulse, {"EndTime": 5}, {"StartTime": 0}, pulse)
    assert again == first


def test_a_models_own_columns_dates_zone_units_and_attributes(watch, tmp_path):
    def tables(seed, entities):
        cohort, began = stays(seed, entities), pd.Timestamp("2024-03-12 08:00")
        pulse = cohort.measurements.query("variable == 'Pulse'").drop_duplicates(["entity", "time"])
        chart = pd.DataFrame(
            {
                "stay": pulse["entity"],
                "charted": (began + pd.to_timedelta(pulse["time"], "h")).dt.strftime("%d.%m.%Y %H:%M"),
                "pulse": pulse["value"].where(pulse["time"] != 5, -1),
                "pulse_unit": np.where((pulse["time"] == 9) & (seed > 0), "Hz", "bpm"),
                "age": 30 + pulse["entity"] % 7 * 8,
                "nurse": "A",
            }
        )
        died = (began + pd.to_timedelta(cohort.entities["event_time"], "h")).dt.strftime("%d.%m.%Y %H:%M")
        return chart, pd.DataFrame({"stay": range(entities), "died": died.to_numpy()})

    roles = {"stay": "id", "charted": "time", "pulse": "measurement", "pulse_unit": "unit"}
    roles |= {"age": "fixed", "nurse": "ignore", "died": "event_time"}
    settings = {"timezone": "Europe/Berlin", "missing": ["pulse=-1"], "follow_up": "data"}
    model = EventPredictor(horizon="5h", top=5).fit(read_study(list(tables(0, 40)), roles=roles, **settings))
    model.save(tmp_path / "own.tirp")
    chart, _ = tables(1, 3)
    forecasts, err = watch(
        chart.to_csv(index=False).splitlines(), "--ignore-unknown", model=tmp_path / "own.tirp"
    )
    assert "skipped" not in err
    batch = model.predict(read_study([chart], study=model.study_))
    check_equal(forecasts, batch.assign(tc=batch["tc"].dt.tz_localize("UTC")))


def test_a_unit_in_the_cell_is_read_as_in_a_file(watch, tmp_path):
    def chart(seed, entities):
        rows = stays(seed, entities).measurements.query("variable == 'Pulse'")
        volume = (rows["value"] * 5).round().astype(int).astype("str") + " mL"
        return pd.DataFrame({"stay": rows["entity"], "hour": rows["time"], "urine": volume})

    ends = pd.DataFrame({"stay": range(40), "died": stays(0, 40).entities["event_time"].to_numpy()})
    roles = {"stay": "id", "hour": "time", "urine": "measurement", "died": "event_time"}
    model = EventPredictor(horizon=5, top=5).fit(
        read_study([chart(0, 40), ends], roles=roles, follow_up="data")
    )
    model.save(tmp_path / "own.tirp")
    new = chart(1, 3).drop_duplicates(["stay", "hour"])
    new["urine"] = new["urine"].mask(new["hour"] == 9, "55 cl")
    forecasts, _ = watch(
        new.to_csv(index=False).splitlines(), "--ignore-unknown", model=tmp_path / "own.tirp"
    )
    check_equal(forecasts, model.predict(read_study([new], study=model.study_)))

    bare, with_unit = Monitor(model), Monitor(model)
    bare.measure("urine", 0, 600)
    with_unit.measure("Urine", 0, "600 ml")
    assert bare.forecast(1) == with_unit.forecast(1) != Monitor(model, 0).forecast(1)
    for unit in ("cl", "L"):
        with pytest.raises(TirpError, match=rf"no variable 'urine \({unit}\)'"):
            with_unit.measure("urine", 1, f"2 {unit}")


def test_labels_pairs_and_a_unit_column_that_stands_elsewhere_are_read_as_in_a_file(watch, tmp_path):
    def chart(seed, entities):
        rows = stays(seed, entities).measurements.query("variable == 'Pulse'")
        rows = rows.drop_duplicates(["entity", "time"])
        oxygen = pd.qcut(rows["value"], 3, ["RA", "2L", "4L"]).astype("str")
        columns = {"SeriesID": rows["entity"], "TimeStamp": rows["time"], "pulse": rows["value"]}
        unit = np.where((rows["time"] % 2 == 1) & (seed > 0), "Hz", "bpm")
        pressure = (rows["value"].round().astype(int) + 40).astype("str") + "/80"
        return pd.DataFrame(columns | {"oxygen": oxygen, "BP": pressure, "pulse_unit": unit})

    ends = pd.DataFrame({"SeriesID": range(40), "EventTime": stays(0, 40).entities["event_time"].to_numpy()})
    model = EventPredictor(horizon=5, top=5).fit(read_study([chart(0, 40), ends], follow_up="data"))
    assert set(model.abstraction_.variables_["oxygen"].states) == {"RA", "2L", "4L"}
    model.save(tmp_path / "own.tirp")
    new = chart(1, 3)
    forecasts, _ = watch(
        new.to_csv(index=False).splitlines(), "--ignore-unknown", model=tmp_path / "own.tirp"
    )
    check_equal(forecasts, model.predict(read_study([new], study=model.study_)))


def test_an_event_log_with_starts_and_completions(watch, tmp_path):
    def log(seed, entities):
        cohort, steps = stays(seed, entities), {"start": "start", "end": "complete", "instant": "complete"}
        rows = [
            (entity, arguments[0], steps[method], time)
            for entity in cohort.ids
            for time, method, arguments in calls(cohort, entity)
            if method != "measure"
        ]
        events = cohort.entities["event_time"].dropna()
        rows += [
            (entity, "Arrest", "complete", time)
            for entity, time in zip(cohort.ids[1::2], events, strict=True)
        ]
        table = pd.DataFrame(rows, columns=["case_id", "activity", "lifecycle", "timestamp"])
        return table.sort_values("timestamp", kind="stable")

    model = EventPredictor(horizon=5, top=5).fit(read_event_log(log(0, 40), outcome="Arrest"))
    model.save(tmp_path / "log.tirp")
    forecasts, err = watch(log(1, 4).to_csv(index=False).splitlines(), model=tmp_path / "log.tirp")
    assert "skipped" not in err
    check_equal(forecasts, model.predict(read_event_log(log(1, 4), outcome="Arrest")), least=0.3)


def test_each_forecast_is_written_before_the_next_row_comes(model_file):
    command = [sys.executable, "-m", "tirp_core.cli", "watch", str(model_file)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        print(HEADER, file=process.stdin)
        for time in range(2):
            print(f"7,{time},Pulse,80", file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline())["tc"] == time + 1
    assert process.returncode == 0
