"""How commands read a model with its data, and choose the entities and moments to forecast."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tirp_core.cli.console import tell
from tirp_core.cli.inputs import Data, HoldOut, ReadingOptions, read_cohort
from tirp_core.cohort import Cohort
from tirp_core.errors import TirpError
from tirp_core.files.formats.forecasts import read_moments
from tirp_core.files.project.project_file import is_project
from tirp_core.forecast.moments import At, names_a_file
from tirp_core.model import EventPredictor, load_model

Model = Annotated[Path, Argument(help="A model file, from `tirp train` or the app.")]


@dataclass(frozen=True)
class Scope(HoldOut):
    """Which of the data's entities, and which of their moments, a command is about."""

    at: Annotated[
        list[str] | None,
        Option(
            metavar="TIME|visits|FILE",
            help="Only at elapsed times such as 48h, after each new data, or at a table's times.",
        ),
    ] = None

    @property
    def files(self) -> list[Path]:
        return [Path(text) for text in self.at or () if names_a_file(text)]

    def moments(self, cohort: Cohort, reading: ReadingOptions) -> At | None:
        if not self.at:
            return None
        if not self.files:
            return ",".join(self.at)
        if len(self.at) > 1:
            raise TirpError("A table of moments cannot be joined with others.", "at")
        return read_moments(self.files[0], cohort, day_first=reading.day_first, timezone=reading.timezone)


def read_with_model(
    path: Path, data: Data, reading: ReadingOptions, part: str
) -> tuple[EventPredictor, Cohort]:
    """A project alone gives both."""
    model = load_model(path)
    if not data.files and is_project(path):
        data = Data(tables=[path])
    return model, read_for(model, data, reading, part)


def read_for(model: EventPredictor, data: Data, reading: ReadingOptions, part: str) -> Cohort:
    """Data read as the model's own was. `part` is "train", "test" or "new", and picks that of a project."""
    # Units that are still running must be neither left out nor taken to fail at their last row.
    running = {"all_fail": False, "unfinished": "running"}
    study = model.study_ | running if model.study_ and part == "new" else model.study_
    return read_cohort(data, reading, model.event_symbol_, study, part=part)


def tell_if_score(model: EventPredictor) -> None:
    if not model.calibrated:
        tell(["This model aggregates by a rule, so `probability` is a score that ranks, not a risk."])
