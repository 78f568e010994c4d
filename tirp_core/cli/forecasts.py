"""`tirp predict`, and how commands read a model with its data."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, NamedTuple

from typer import Argument, Option

from tirp_core.cli.console import progress_bar, tell
from tirp_core.cli.groups import given
from tirp_core.cli.inputs import Data, ReadingOptions, read_cohort
from tirp_core.cli.outputs import check_outputs, write
from tirp_core.cohort import Cohort, hold_out
from tirp_core.errors import TirpError
from tirp_core.files.formats.forecasts import read_moments
from tirp_core.files.project.project_file import is_project
from tirp_core.forecast.moments import At, names_a_file
from tirp_core.forecast.table import forecast_notices
from tirp_core.model import EventPredictor, load_model

Model = Annotated[Path, Argument(help="A model file, from `tirp train` or the app.")]
SplitBy = Annotated[
    str | None,
    Option(
        metavar="time|ATTRIBUTE[=VALUE]",
        help="Hold out the latest records or whole sites, not a random share.",
    ),
]
_FIRST_COLUMNS = ("SeriesID", "tc", "probability", "time_to_event", "time_low", "time_high", "time_unit")


@dataclass(frozen=True)
class Scope:
    """Which of the data's entities, and which of their moments, a command is about."""

    at: Annotated[
        list[str] | None,
        Option(
            metavar="TIME|visits|FILE",
            help="Only at elapsed times such as 48h, after each new data, or at a table's times.",
        ),
    ] = None
    held_out: Annotated[
        float, Option("--hold-out", min=0, max=1, help="Only the share that `tirp train` held out.")
    ] = 0
    split_by: SplitBy = None

    @property
    def files(self) -> list[Path]:
        return [Path(text) for text in self.at or () if names_a_file(text)]

    @property
    def is_split(self) -> bool:
        return bool(self.held_out or self.split_by)

    def split(self, cohort: Cohort) -> tuple[Cohort | None, Cohort]:
        """The entities that were trained on, if some were held out, and those to forecast."""
        if not self.is_split:
            return None, cohort
        return hold_out(cohort, by=self.split_by, **given(share=self.held_out or None))

    def moments(self, cohort: Cohort, reading: ReadingOptions) -> At | None:
        if not self.at:
            return None
        if not self.files:
            return ",".join(self.at)
        if len(self.at) > 1:
            raise TirpError("A table of moments cannot be joined with others.", "at")
        return read_moments(self.files[0], cohort, day_first=reading.day_first, timezone=reading.timezone)


class ModelAndData(NamedTuple):
    model: EventPredictor
    cohort: Cohort


def read_with_model(path: Path, data: Data, reading: ReadingOptions, part: str) -> ModelAndData:
    """The data is read as the model's own was. A project alone gives both; `part` says which of its data."""
    model = load_model(path)
    if not data.files and is_project(path):
        data = Data(tables=[path])
    # Units that are still running must be neither left out nor taken to fail at their last row.
    running = {"all_fail": False, "unfinished": "running"}
    study = model.study_ | running if model.study_ and part == "new" else model.study_
    return ModelAndData(model, read_cohort(data, reading, model.event_symbol_, study, part=part))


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
    if not trained.calibrated:
        tell(["This model aggregates by a rule, so `probability` is a score that ranks, not a risk."])
    if cohort.axis.converted:
        forecast["tc"] = forecast["tc"].dt.tz_localize("UTC")
    first = [column for column in _FIRST_COLUMNS if column in forecast]
    write(forecast[[*first, *forecast.columns.drop(first)]], out)
