"""`tirp predict`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from tirp_core.cli.console import progress_bar, tell
from tirp_core.cli.inputs import Data, ReadingOptions
from tirp_core.cli.model_inputs import Model, Scope, read_with_model, tell_if_score
from tirp_core.cli.outputs import check_outputs, write
from tirp_core.forecast.table import forecast_notices, with_zone

_FIRST_COLUMNS = ("SeriesID", "tc", "probability", "time_to_event", "time_low", "time_high", "time_unit")


def predict(
    model: Model,
    data: Data,
    out: Annotated[Path, Option(help="The forecast to write: a row for each entity and step.")],
    reading: ReadingOptions,
    scope: Scope,
    within: Annotated[
        list[str] | None, Option(metavar="TIME", help="Add the column risk_TIME. Repeat for more.")
    ] = None,
    until: Annotated[
        str | None, Option(help="For records that are still running: forecast up to this time.")
    ] = None,
) -> None:
    """Forecast the event at every step of every entity."""
    check_outputs([out], [model, *data.files, *reading.files, *scope.files])
    # The held-out share is drawn by outcome, so the data must then be read just as in training.
    trained, cohort = read_with_model(model, data, reading, "test" if scope.is_split else "new")
    _, cohort = scope.split(cohort)
    if until is not None:
        cohort = cohort.followed_to(until)
    with progress_bar() as progress:
        forecast = trained.predict(cohort, progress, within=within or (), at=scope.moments(cohort, reading))
    notices = forecast_notices(forecast)
    tell(notices)
    stops_short = any(notice.kind in ("stepless", "unscored_moments") for notice in notices)
    if until is None and (cohort.event_log or stops_short):
        tell(["Forecasts stop where each record's data does. For records still running, give --until."])
    tell_if_score(trained)
    first = [column for column in _FIRST_COLUMNS if column in forecast]
    write(with_zone(forecast[[*first, *forecast.columns.drop(first)]], cohort.axis), out)
