"""`tirp predict` and `tirp evaluate`."""

import json
from pathlib import Path
from typing import Annotated

import pandas as pd
from typer import Argument, Option

from tirp_core.cli.console import progress_bar, say, show, tell
from tirp_core.cli.groups import given
from tirp_core.cli.inputs import Data, ReadingOptions, read_cohort
from tirp_core.cli.outputs import check_outputs, write
from tirp_core.cohort import Cohort, hold_out
from tirp_core.files import StudyMapping, atomic_write
from tirp_core.files.tables.reading import read_table
from tirp_core.forecast.table import forecast_notices
from tirp_core.model import load_model

Model = Annotated[Path, Argument(help="A model file, from `tirp train` or the app.")]
SplitBy = Annotated[
    str | None,
    Option(
        metavar="time|ATTRIBUTE[=VALUE]",
        help="Hold out the latest records or whole sites, not a random share.",
    ),
]
_FIRST_COLUMNS = ("SeriesID", "tc", "probability", "time_to_event", "time_low", "time_high", "time_unit")


def predict(
    model: Model,
    data: Data,
    out: Annotated[Path, Option(help="The forecast to write: a row for each entity and step.")],
    reading: ReadingOptions,
    until: Annotated[
        str | None, Option(help="For records that are still running: forecast up to this time.")
    ] = None,
) -> None:
    """Forecast the event at every step of every entity."""
    check_outputs([out], [model, *data.files, *reading.files])
    cohort, forecast = _forecast(model, data, reading, until=until)
    notices = forecast_notices(forecast)
    tell(notices)
    if until is None and (cohort.event_log or any(notice.kind == "stepless" for notice in notices)):
        tell(["Forecasts stop where each record's data does. For records still running, give --until."])
    if not forecast["calibrated"].all():
        tell(["This model aggregates by a rule, so `probability` is a score that ranks, not a risk."])
    if cohort.axis.converted:
        forecast["tc"] = forecast["tc"].dt.tz_localize("UTC")
    first = [column for column in _FIRST_COLUMNS if column in forecast]
    write(forecast[[*first, *forecast.columns.drop(first)]], out)


def evaluate(
    model: Model,
    data: Data,
    reading: ReadingOptions,
    tau: Annotated[
        list[int] | None, Option(min=1, help="Steps above the threshold that make an alarm.")
    ] = None,
    w: Annotated[list[str] | None, Option(help="How far from its estimate the event may fall.")] = None,
    horizon: Annotated[str | None, Option(help="Judge by this horizon instead of the model's.")] = None,
    threshold: Annotated[
        float | None, Option(help="Alarm above this instead of the model's threshold.")
    ] = None,
    silence: Annotated[
        str | None, Option(help="The quiet time after an alarm; by default the horizon.")
    ] = None,
    resamples: Annotated[
        int | None, Option(min=0, max=10_000, help="Resamples for the confidence intervals; 0 for none.")
    ] = None,
    train_events: Annotated[
        Path | None, Option(help="The training events table, to check for groups on both sides.")
    ] = None,
    held_out: Annotated[
        float, Option("--hold-out", min=0, max=1, help="Judge only the share that `tirp train` held out.")
    ] = 0,
    reference: Annotated[
        bool, Option("--reference", help="Run the papers' protocol with the thresholds of their code.")
    ] = False,
    report: Annotated[Path | None, Option(help="Also write a self-contained HTML report.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON instead of tables.")] = False,
) -> None:
    """Judge a model's forecasts against what happened."""
    from tirp_core.evaluation import evaluate as judge

    check_outputs([report], [model, train_events, *data.files, *reading.files])
    trained_groups = _groups(train_events, reading) if train_events else None
    cohort, forecast = _forecast(model, data, reading, held_out)
    if trained_groups is None and not held_out and (cohort.entities["group"] != "").any():
        tell(["A model file names no groups. Give --train-events to check that none was trained on."])
    settings = given(tau=tau, w=w, horizon=horizon, threshold=threshold, silence=silence, resamples=resamples)
    evaluation = judge(forecast, cohort, train=trained_groups, reference=reference, **settings)
    if as_json:
        tell(evaluation.notices)
    with progress_bar() as progress:
        progress("Working out the figures", 0.5)
        text = json.dumps(evaluation.to_dict(), indent=2) if as_json else str(evaluation)
    show(text)
    if report:
        from tirp_core.views.report import html_report

        with atomic_write(report) as file:
            file.write(html_report(evaluation).encode())
        say(f"Wrote {report}.")


def _forecast(
    path: Path, data: Data, reading: ReadingOptions, held_out: float = 0, until: str | None = None
) -> tuple[Cohort, pd.DataFrame]:
    model = load_model(path)
    cohort = read_cohort(data, reading, model.event_symbol_)
    if held_out:
        _, cohort = hold_out(cohort, held_out)
    if until is not None:
        cohort = cohort.followed_to(until)
    prepared = model.prepare(cohort)
    with progress_bar() as progress:
        return prepared, model.predict(prepared, progress)


def _groups(path: Path, reading: ReadingOptions) -> list[str]:
    """The groups of an events table, in the column that the flags name or else in Group."""
    table = read_table(path)
    mapped = StudyMapping.load(reading.mapping).tables if reading.mapping else ()
    roles = [*reading.chosen_roles.items(), *(pair for each in mapped for pair in each.roles.items())]
    named = (column.rpartition(":")[2] for column, role in roles if role == "group")
    (column,) = table.require(next(filter(table.find, named), "Group"))
    return table.labels(column, required=False).dropna().unique().tolist()
