"""The options that say which data to read and how, shared by every command."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from tirp_core.cli.console import say, tell
from tirp_core.cli.groups import assignments, given
from tirp_core.cohort import Cohort
from tirp_core.errors import TirpError
from tirp_core.files import (
    NeedsMappingError,
    StudyMapping,
    file_kind,
    read_event_log,
    read_intervals,
    read_raw,
    read_study,
    suggest_mapping,
)


@dataclass(frozen=True)
class Data:
    """The files of one cohort."""

    intervals: Annotated[Path | None, Option(help="Intervals (STIs), in our format or KarmaLego's.")] = None
    raw: Annotated[Path | None, Option(help="Measurements: long, wide, PhysioNet 2019 or MEDS.")] = None
    log: Annotated[Path | None, Option(help="An event log, CSV or XES. Name its outcome with --event.")] = (
        None
    )
    tables: Annotated[list[Path] | None, Option("--table", help="A table of any kind. Repeat for more.")] = (
        None
    )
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


@dataclass(frozen=True)
class ReadingOptions:
    """How to read a cohort's files."""

    event: Annotated[
        str | None,
        Option("--event", "--outcome", help="The symbol or activity that is the event: 999, or the model's."),
    ] = None
    names: Annotated[Path | None, Option(help="SymbolID,Variable,State: what symbols are called.")] = None
    mapping: Annotated[Path | None, Option(help="Column roles saved by `tirp map` or by the app.")] = None
    roles: Annotated[
        list[str] | None,
        Option("--role", metavar="[FILE:]COLUMN=ROLE", help="A column's role; `tirp map --help` lists them."),
    ] = None
    known_at: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="The time at which each row became known.")
    ] = None
    ignore: Annotated[list[str] | None, Option(metavar="COLUMN", help="A column to leave out.")] = None
    all_fail: Annotated[bool, Option("--all-fail", help="Every record ends in the event.")] = False
    event_delay: Annotated[
        float | None, Option(help="The time from an event_flag's first 1 to the event.")
    ] = None
    time_unit: Annotated[str | None, Option(help="The unit of plain-number times, such as hour.")] = None
    day_first: Annotated[
        bool | None, Option("--day-first/--month-first", help="How to read a date such as 01/02/2024.")
    ] = None
    timezone: Annotated[str | None, Option(help="The zone of date-times that name none.")] = None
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

    @property
    def study_settings(self) -> dict[str, Any]:
        return given(all_fail=self.all_fail or None, event_delay=self.event_delay, time_unit=self.time_unit)

    def mapping_of(self, files: list[Path]) -> StudyMapping:
        """The saved or suggested mapping, with what the flags change."""
        mapping = StudyMapping.load(self.mapping) if self.mapping else suggest_mapping(files)
        settings = given(event=self.event, day_first=self.day_first, timezone=self.timezone)
        return replace(mapping.with_roles(self.chosen_roles), **self.study_settings, **settings)


def read_cohort(
    data: Data,
    reading: ReadingOptions,
    default_event: str | None = None,
    study: dict[str, Any] | None = None,
    keep_touching: bool = False,
) -> Cohort:
    """Read the files, and tell the user what was repaired."""
    if not data.inputs:
        raise TirpError("Give the data: --intervals, --raw, --log or --table.")
    try:
        cohort = _read(data, replace(reading, event=reading.event or default_event), study, keep_touching)
    except NeedsMappingError as error:
        raise TirpError(
            f"{error}\nSet roles with --role COLUMN=ROLE, or save them with `tirp map`."
        ) from None
    tell(cohort.notices)
    return cohort


def roles_in_words(mapping: StudyMapping) -> list[str]:
    return [
        f"{table.name}: " + ", ".join(f"{column}={role}" for column, role in table.roles.items())
        for table in mapping.tables
    ]


def _read(data: Data, reading: ReadingOptions, study: dict[str, Any] | None, keep_touching: bool) -> Cohort:
    options = given(
        study=study,
        keep_touching=keep_touching,
        names=reading.names,
        event=reading.event,
        day_first=reading.day_first,
        timezone=reading.timezone,
        drop_bad_rows=reading.drop_bad_rows,
    )
    is_confirmed = bool(reading.mapping or reading.chosen_roles)
    if is_confirmed or reading.study_settings:
        mapping = reading.mapping_of(data.files)
        mapping = replace(mapping, event_log=mapping.event_log or bool(data.log))
        if not is_confirmed and (
            any(t.question for t in mapping.tables) or not all(map(file_kind, data.files))
        ):
            # Nothing has confirmed the guessed roles, so let the reader ask.
            return read_study(data.files, **options)
        if reading.chosen_roles:
            say("\n".join(f"Roles in {line}" for line in roles_in_words(mapping)))
        return read_study(data.files, mapping, **options)
    outcomes = given(events=data.events, classes=data.classes)
    if data.log and len(data.inputs) == 1 and not data.classes:
        return read_event_log(data.log, **outcomes, **options)
    if data.raw and not (data.log or data.tables):
        return read_raw(data.raw, intervals=data.intervals, **outcomes, **options)
    if data.intervals and len(data.inputs) == 1:
        return read_intervals(data.intervals, **outcomes, **options)
    return read_study(data.files, **options)


Reading = ReadingOptions
