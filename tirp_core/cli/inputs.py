"""The options that say which data to read and how, shared by every command."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, cast

from typer import Option

from tirp_core.cli.console import flags, say, tell
from tirp_core.cli.options import assignments, given
from tirp_core.cohort import Cohort, hold_out
from tirp_core.errors import TirpError
from tirp_core.files import StudyMapping, StudyQuestion, read_patterns
from tirp_core.files.project.project_file import cohort_in, is_project
from tirp_core.files.study.readers import read_slots
from tirp_core.files.study.stated_study import ANY, EVENTS, INTERVALS, LOG, RAW, ReadOptions, Slot
from tirp_core.patterns import Pattern

SplitBy = Annotated[
    str | None,
    Option(
        metavar="time|ATTRIBUTE[=VALUE]",
        help="Hold out the latest records or whole sites, not a random share.",
    ),
]


@dataclass(frozen=True)
class Data:
    """The files of one cohort."""

    intervals: Annotated[Path | None, Option(help="Intervals (STIs), in our format or KarmaLego's.")] = None
    raw: Annotated[Path | None, Option(help="Measurements: long, wide, PhysioNet 2019 or MEDS.")] = None
    log: Annotated[Path | None, Option(help="An event log, CSV or XES. Name its outcome with --event.")] = (
        None
    )
    tables: Annotated[
        list[Path] | None,
        Option("--table", help="Any table, or a project saved by the app. Repeat for more."),
    ] = None
    events: Annotated[Path | None, Option(help="SeriesID,EventTime, and perhaps follow-up and groups.")] = (
        None
    )
    classes: Annotated[Path | None, Option(help="SeriesID,Class: 1 if the event ends the record.")] = None

    @property
    def inputs(self) -> list[Path]:
        return [path for path in (self.raw, self.intervals, self.log, *(self.tables or ())) if path]

    @property
    def files(self) -> list[Path]:
        return [*self.inputs, *filter(None, (self.events, self.classes))]

    @property
    def slots(self) -> list[Slot]:
        intervals = INTERVALS[:1] if self.raw else INTERVALS
        tables = [(table, ANY) for table in self.tables or ()]
        inputs = [(self.raw, RAW), (self.intervals, intervals), (self.log, LOG), *tables]
        return [*inputs, (self.events, EVENTS), (self.classes, EVENTS)]


def _several(metavar: str, help: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=help)


@dataclass(frozen=True)
class ReadingOptions:
    """How to read a cohort's files. Most are the settings of `StudyMapping`, under the same names."""

    roles: Annotated[
        list[str] | None,
        _several("[FILE:]COLUMN=ROLE", "A column's role; `tirp map --help` lists them.", "--role"),
    ] = None
    known_at: Annotated[list[str] | None, _several("COLUMN", "The time at which each row became known.")] = (
        None
    )
    ignore: Annotated[list[str] | None, _several("COLUMN", "A column, or a whole table, to leave out.")] = (
        None
    )
    mapping: Annotated[Path | None, Option(help="A study saved by `tirp map` or by the app.")] = None
    event: Annotated[
        list[str] | None,
        _several(
            "OUTCOME",
            "The event: a status value, column of times or symbol. Repeat for the first of several.",
            "--event",
            "--outcome",
        ),
    ] = None
    competing: Annotated[list[str] | None, _several("OUTCOME", "An outcome that rules the event out.")] = None
    censored: Annotated[list[str] | None, _several("OUTCOME", "One after which nothing is known.")] = None
    no_event: Annotated[list[str] | None, _several("OUTCOME", "One that means there was no event.")] = None
    event_name: Annotated[str | None, Option(help="What to call the event.")] = None
    all_fail: Annotated[bool | None, Option("--all-fail", help="Every record ends in the event.")] = None
    repeats: Annotated[bool | None, Option("--repeats", help="Follow each entity on after an event.")] = None
    event_delay: Annotated[
        float | None, Option(help="The time from an event_flag's first 1 to the event.")
    ] = None
    follow_up: Annotated[
        str | None,
        Option(metavar="TIME|+DURATION|data", help="Until when entities were watched, if no column says."),
    ] = None
    untimed: Annotated[
        str | None, Option(metavar="leave_out|record_end", help="For events without a time.")
    ] = None
    unfinished: Annotated[
        str | None, Option(metavar="running|leave_out", help="For entities with no end of follow-up.")
    ] = None
    missing: Annotated[list[str] | None, _several("[COLUMN=]VALUE", "A value that means missing.")] = None
    real: Annotated[
        list[str] | None, _several("COLUMN[=VALUE]", "One that is real, though it looks odd.")
    ] = None
    items: Annotated[list[str] | None, _several("NAME", "Keep only such items; * is any text.", "--item")] = (
        None
    )
    top_items: Annotated[int | None, Option(min=1, help="Keep so many of the most frequent items.")] = None
    split: Annotated[str | None, Option(help="The split of a MEDS data set.")] = None
    names: Annotated[Path | None, Option(help="SymbolID,Variable,State: what symbols are called.")] = None
    time_unit: Annotated[str | None, Option(help="The unit of plain-number times, such as hour.")] = None
    day_first: Annotated[
        bool | None, Option("--day-first/--month-first", help="How to read a date such as 01/02/2024.")
    ] = None
    timezone: Annotated[str | None, Option(help="The zone of date-times that name none.")] = None
    time_format: Annotated[str | None, Option(help="How times are written, such as '%d%b%Y %H:%M'.")] = None
    encoding: Annotated[str | None, Option(help="The code page of text files, such as cp1251.")] = None
    drop_bad_rows: Annotated[bool, Option("--drop-bad-rows", help="Leave out rows that cannot be read.")] = (
        False
    )

    @property
    def files(self) -> list[Path]:
        return [path for path in (self.names, self.mapping) if path]

    @property
    def chosen_roles(self) -> dict[str, str]:
        return (
            assignments(self.roles, "--role", "ts=time")
            | dict.fromkeys(self.known_at or (), "known_at")
            | dict.fromkeys(self.ignore or (), "ignore")
        )

    def saved_mapping(self) -> StudyMapping | None:
        return StudyMapping.load(self.mapping) if self.mapping else None

    def patterns_in(self, path: Path) -> list[Pattern]:
        return read_patterns(path, drop_bad_rows=self.drop_bad_rows)

    def options(self, **further: Any) -> ReadOptions:
        """The readers' keyword arguments."""
        own = {
            name: None if value == [] else value
            for name, value in asdict(self).items()
            if name in ReadOptions.__annotations__
        }
        return cast(ReadOptions, own | {"roles": self.chosen_roles} | further)


@dataclass(frozen=True)
class HoldOut:
    """The same flags divide the same files alike in every command."""

    held_out: Annotated[
        float,
        Option("--hold-out", min=0, max=1, help="The share of entities that is not trained on, but judged."),
    ] = 0
    split_by: SplitBy = None

    @property
    def is_split(self) -> bool:
        return bool(self.held_out or self.split_by)

    def split(self, cohort: Cohort) -> tuple[Cohort, Cohort]:
        """The entities to train on, and those to forecast. Without a split, each is all of them."""
        if not self.is_split:
            return cohort, cohort
        return hold_out(cohort, by=self.split_by, **given(share=self.held_out or None))


def read_cohort(
    data: Data,
    reading: ReadingOptions,
    default_event: str | None = None,
    study: dict[str, Any] | None = None,
    keep_touching: bool = False,
    part: str = "train",
) -> Cohort:
    """Read the files, and tell the user what was repaired.

    For a model's data, give its event symbol and its `study`. Of a project, `part` is read.
    """
    if not data.inputs:
        raise TirpError("Give the data: --intervals, --raw, --log or --table.")
    if len(data.files) == 1 and is_project(data.files[0]):
        cohort, which = cohort_in(data.files[0], part)
        say(f"Using {which} of the project {data.files[0].name}, read as it was in the app.")
        return cohort
    if default_event and not study:
        study = {"tables": [], "event": default_event}
    options = reading.options(study=study, keep_touching=keep_touching, event_log=bool(data.log) or None)
    with answers_as_flags():
        cohort = read_slots(data.slots, reading.saved_mapping(), options)
    tell(cohort.notices)
    return cohort


@contextmanager
def answers_as_flags() -> Iterator[None]:
    """End a question about the study with the flags to paste for each answer."""
    try:
        yield
    except StudyQuestion as question:
        lines = [f"  {answer.meaning}:\n    {_as_flags(answer.settings)}" for answer in question.answers]
        raise TirpError(
            "\n".join([str(question), "Run the command again with what is true:", *lines])
        ) from None


def _as_flags(settings: dict[str, Any]) -> str:
    words = []
    for name, values in settings.items():
        if isinstance(values, dict):
            values = [f"{column}={role}" for column, role in values.items()]
        for value in values if isinstance(values, list) else [values]:
            words += [flags.get(name, name), value]
    return shlex.join(words)
