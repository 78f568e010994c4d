"""The role of every column in a study's tables. It is saved as JSON and reused for new data."""

import json
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import ClassVar

from tirp_core.cohort import EVENT_SYMBOL
from tirp_core.cohort.notices import first_few
from tirp_core.errors import TirpError
from tirp_core.files.tables.headers import key
from tirp_core.files.tables.sources import File, Source, name_of, read_bytes, text_of
from tirp_core.files.tables.writing import atomic_write

ROLES = {
    "ignore": "Not used",
    "id": "The entity: a patient, stay, case or machine",
    "time": "When the row was measured or happened, or its interval began",
    "known_at": "When the row became known, if that was later",
    "measurement": "A variable with a column of its own",
    "fixed": "An attribute that does not change, such as age or sex",
    "variable": "The name of what the row measures",
    "value": "The value measured",
    "symbol": "The name of an interval, treatment or activity",
    "end": "When the row's interval ended; blank while it goes on",
    "code": "A MEDS code: a variable where the row has a value, and otherwise an instant",
    "lifecycle": "Whether an event log's row starts or completes its activity",
    "event_time": "Outcome: when the event came; blank if it did not",
    "class": "Outcome: 1 if the event ends the record, 0 if there is none",
    "status": "Outcome: 1 if the event came at the end of follow-up, 0 if censored then",
    "event_flag": "Outcome: 0 on each row before the event, 1 from then on",
    "remaining_life": "Outcome: the time from the last observation to the event",
    "follow_start": "Follow-up: time zero; earlier rows are history",
    "follow_end": "Follow-up: its end",
    "censored": "Follow-up: 1 if what came after its end is unknown",
    "group": "Entities that belong together, such as one patient's stays",
}
OUTCOME_ROLES = frozenset(list(ROLES)[list(ROLES).index("event_time") :])
TIME_ROLES = ("time", "known_at", "end", "event_time", "follow_start", "follow_end")
TIME_UNITS = ("", "second", "minute", "hour", "day", "week", "year")
_REPEATABLE = ("ignore", "measurement", "fixed", "value")
_NEEDS = {
    "measurement": ("time",),
    "symbol": ("time",),
    "code": ("time",),
    "known_at": ("time",),
    "event_flag": ("time",),
    "variable": ("value", "symbol"),
    "value": ("variable", "code"),
    "end": ("symbol",),
    "lifecycle": ("symbol",),
}


@dataclass(frozen=True)
class TableMapping:
    name: str
    """The file's name. Files called otherwise are matched by their columns and their order."""
    roles: dict[str, str]
    """Each column's role, out of `ROLES`. Without a header, columns are "Column 1" and so on."""
    header: bool | None = None
    """Whether the table has a row of names; None lets that row tell."""
    question: str = ""
    """What the user should check in a suggested mapping, such as the lag between time columns."""

    __pydantic_config__: ClassVar = {"extra": "forbid"}

    def columns(self, *roles: str) -> list[str]:
        return [column for column, role in self.roles.items() if role in roles]

    def column(self, role: str) -> str | None:
        return next(iter(self.columns(role)), None)

    def check(self) -> None:
        """Refuse roles that do not make a table."""
        used = set(self.roles.values()) - {"ignore"}
        for role in sorted(used):
            columns = self.columns(role)
            if role not in ROLES:
                raise TirpError(f"'{role}' (column {columns[0]}) is not a role. Use {', '.join(ROLES)}.")
            if len(columns) > 1 and role not in _REPEATABLE:
                raise TirpError(
                    f"In {self.name}, only one of {first_few(columns)} can have the role '{role}'."
                )
            if role in _NEEDS and used.isdisjoint(_NEEDS[role]):
                needed = " or ".join(f"'{other}'" for other in _NEEDS[role])
                raise TirpError(
                    f"In {self.name}, column {columns[0]} has the role '{role}', "
                    f"which needs a column with the role {needed}."
                )
        if used and "id" not in used and used != {"remaining_life"}:
            raise TirpError(f"In {self.name}, one column needs the role 'id', to tell entities apart.")
        if used and used <= {"id", "time", "known_at"}:
            raise TirpError(f"In {self.name}, no column is an input or an outcome. Give one such a role.")


@dataclass(frozen=True)
class StudyMapping:
    """How to read a study. A column has one role, so one that defines the outcome is never an input."""

    tables: tuple[TableMapping, ...]
    event: str = EVENT_SYMBOL
    """The symbol, activity or code that is the event."""
    event_log: bool = False
    """Keep the file's order of tied rows, and default to no horizon."""
    all_fail: bool = False
    """Every entity without another outcome has the event one step after its last data."""
    event_delay: float = 0.0
    """The time from an `event_flag`'s first 1 to the event, in `time_unit`."""
    time_unit: str = ""
    """The unit of plain-number times, of remaining life and of `event_delay`, out of `TIME_UNITS`."""
    day_first: bool | None = None
    timezone: str | None = None
    """The zone of date-times that name none, such as Europe/Berlin."""

    __pydantic_config__: ClassVar = {"extra": "forbid", "allow_inf_nan": False}

    def with_roles(self, roles: Mapping[str, str]) -> "StudyMapping":
        """A copy with other roles for some columns, each given as `column` or as `file:column`.

        A column that held such a role before is ignored from now on, where only one column can hold it.
        """
        unused, tables = set(roles), []
        for table in self.tables:
            changes = {}
            for given, role in roles.items():
                for column in table.roles:
                    if key(given) in (key(column), key(table.name + column)):
                        changes[column] = role
                        unused.discard(given)
            taken = set(changes.values()).difference(_REPEATABLE)
            kept = {column: "ignore" if role in taken else role for column, role in table.roles.items()}
            tables.append(replace(table, roles=kept | changes))
        if unused:
            columns = list(dict.fromkeys(column for table in self.tables for column in table.roles))
            raise TirpError(f"There is no column '{min(unused)}'. The columns are {first_few(columns, 40)}.")
        return replace(self, tables=tuple(tables))

    def to_json(self) -> str:
        settings = asdict(self)
        for table in settings["tables"]:
            # The question quotes the data, and saving the mapping has answered it.
            del table["question"]
        return json.dumps(settings, indent=2, ensure_ascii=False) + "\n"

    def save(self, path: str | os.PathLike[str]) -> None:
        with atomic_write(path) as file:
            file.write(self.to_json().encode())

    @classmethod
    def load(cls, source: Source) -> "StudyMapping":
        from pydantic import TypeAdapter, ValidationError

        name = name_of(source)
        try:
            return TypeAdapter(cls).validate_json(text_of(File(name, read_bytes(source))))
        except ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"]))
            raise TirpError(
                f"{name} is not a saved mapping. {place}{': ' * bool(place)}{fault['msg']}."
            ) from None
