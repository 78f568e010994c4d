"""A study as it is stated: every column's role, and what the outcomes mean. It is saved as JSON."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, ClassVar, Literal, Self

lazy from pydantic import TypeAdapter, ValidationError

from tirp_core.cohort import EVENT_SYMBOL, canonical_id
from tirp_core.cohort.notices import first_few
from tirp_core.errors import TirpError
from tirp_core.files.study.roles import NEEDS, REPEATABLE, ROLES
from tirp_core.files.tables.headers import key
from tirp_core.files.tables.sources import File, Source, name_of, read_bytes, text_of
from tirp_core.files.tables.writing import atomic_write

TIME_UNITS = ("", "second", "minute", "hour", "day", "week", "year")
MEANINGS = ("event", "competing", "censored", "no_event")
_LISTS = (*MEANINGS[1:], "missing", "real", "items")
_CHOICES = {
    "time_unit": TIME_UNITS,
    "untimed": ("", "leave_out", "record_end"),
    "unfinished": ("", "leave_out", "running"),
}


@dataclass(frozen=True)
class TableMapping:
    """The roles of one table's columns."""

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

    def stated(self, roles: Mapping[str, str]) -> dict[str, str]:
        """Those of the roles that are for this table, by column. The table's own name can be ignored."""
        whole = [given for given, role in roles.items() if role == "ignore" and key(given) == key(self.name)]
        return dict.fromkeys(self.roles if whole else (), "ignore") | {
            column: role
            for given, role in roles.items()
            for column in self.roles
            if given == column or key(given) in (key(column) or column, key(self.name + column))
        }

    def with_roles(self, changes: Mapping[str, str]) -> Self:
        taken = set(changes.values()).difference(REPEATABLE)
        kept = {column: "ignore" if role in taken else role for column, role in self.roles.items()}
        return replace(self, roles=kept | dict(changes))

    def check(self) -> None:
        """Refuse roles that do not make a table."""
        used = set(self.roles.values()) - {"ignore"}
        for role in sorted(used):
            columns = self.columns(role)
            if role not in ROLES:
                raise TirpError(f"'{role}' (column {columns[0]}) is not a role. Use {', '.join(ROLES)}.")
            if len(columns) > 1 and role not in REPEATABLE:
                raise TirpError(
                    f"In {self.name}, only one of {first_few(columns)} can have the role '{role}'."
                )
            if role in NEEDS and used.isdisjoint(NEEDS[role]):
                needed = " or ".join(f"'{other}'" for other in NEEDS[role])
                raise TirpError(
                    f"In {self.name}, column {columns[0]} has the role '{role}', "
                    f"which needs a column with the role {needed}."
                )
        if used and used.isdisjoint({"id", "group", "item_code"}) and used != {"remaining_life"}:
            raise TirpError(f"In {self.name}, one column needs the role 'id', to tell entities apart.")
        if "time" in used and used <= {"id", "time", "clock", "known_at"}:
            raise TirpError(f"In {self.name}, no column is an input or an outcome. Give one such a role.")


@dataclass(frozen=True)
class StudyMapping:
    """How to read a study. A column has one role, so one that defines the outcome is never an input.

    Parameters
    ----------
    tables : the roles in each table.
    event : the event, or several of which the first counts. Each is a value of a `status` column (`dead`,
        or `status=2` to name the column), an `event_time` column, or a symbol, activity or code.
    competing, censored, no_event : those, named alike, that rule the event out; that end follow-up with
        the rest unknown; and that mean there was no event.
    event_name : what to call the event on screen.
    event_log : keep the file's order of tied rows, and default to no horizon.
    all_fail : every entity without another outcome has the event one step after its last data.
    repeats : follow each entity on after an event, with its earlier events as inputs.
    event_delay : the time from an `event_flag`'s first 1 to the event, in `time_unit`.
    follow_up : without a column for it, until when entities were watched: "data" for their last data, a
        time such as 2024-12-31, or a while after their last data such as +30d.
    untimed : for events without a time, "leave_out" their entities or place them at the "record_end".
    unfinished : for entities with no end of follow-up, "leave_out" or take them as still "running".
    missing, real : values that do and do not mean missing, as `-1` or `Temp=999`.
    units : each variable's unit, or "" if it has several. The readers fill it in.
    labels : the variables in which a cell such as `5 mg` or `2L` is a name. The readers fill it in.
    items : the variables and symbols to keep, by name, code or wildcard; all if there are none.
    time_unit : the unit of plain-number times, of remaining life and of `event_delay`.
    day_first, timezone, time_format, encoding : how dates and text are written.

    Examples
    --------
    >>> table = TableMapping("visits.csv", {"id": "id", "day": "time", "hr": "measurement"})
    >>> StudyMapping((table,)).updated(event=2, competing=[1]).competing
    ('1',)
    """

    tables: tuple[TableMapping, ...]
    event: str | tuple[str, ...] = EVENT_SYMBOL
    event_log: bool = False
    all_fail: bool = False
    event_delay: float = 0.0
    time_unit: str = ""
    day_first: bool | None = None
    timezone: str | None = None
    competing: tuple[str, ...] = ()
    censored: tuple[str, ...] = ()
    no_event: tuple[str, ...] = ()
    event_name: str = ""
    repeats: bool = False
    follow_up: str = ""
    untimed: Literal["", "leave_out", "record_end"] = ""
    unfinished: Literal["", "leave_out", "running"] = ""
    missing: tuple[str, ...] = ()
    real: tuple[str, ...] = ()
    units: dict[str, str] = field(default_factory=dict)
    items: tuple[str, ...] = ()
    time_format: str | None = None
    encoding: str | None = None
    labels: tuple[str, ...] = ()

    __pydantic_config__: ClassVar = {"extra": "forbid", "allow_inf_nan": False}

    def named(self, *meanings: str) -> tuple[str, ...]:
        """The outcomes that the user has given any of these `MEANINGS`."""
        given = {meaning: _as_texts(getattr(self, meaning)) for meaning in meanings}
        if given.get("event") == (EVENT_SYMBOL,):
            del given["event"]
        return tuple(name for names in given.values() for name in names)

    def columns(self, *roles: str) -> list[str]:
        return [column for table in self.tables for column in table.columns(*roles)]

    def check(self) -> None:
        for setting, choices in _CHOICES.items():
            if (value := getattr(self, setting)) not in choices:
                name = setting.replace("_", " ")
                raise TirpError(f"'{value}' is not a {name} setting. Use {', '.join(choices[1:])}.", setting)
        for table in self.tables:
            table.check()

    def with_roles(self, roles: Mapping[str, str]) -> Self:
        """A copy with other roles for some columns, each given as `column` or as `file:column`.

        A column that held such a role before is ignored from now on, where only one column can hold it.
        """
        for given, role in roles.items():
            if not any(table.stated({given: role}) for table in self.tables):
                columns = list(dict.fromkeys(column for table in self.tables for column in table.roles))
                raise TirpError(f"There is no column '{given}'. The columns are {first_few(columns, 40)}.")
        return replace(self, tables=tuple(table.with_roles(table.stated(roles)) for table in self.tables))

    def updated(self, *, roles: Mapping[str, str] | None = None, **settings: Any) -> Self:
        """A copy with these roles and those settings that are not None. Lists other than `event` grow."""
        changes = {name: value for name, value in settings.items() if value is not None}
        events = _as_texts(changes.pop("event", ()))
        if events not in ((), (EVENT_SYMBOL,)):
            changes["event"] = events[0] if len(events) == 1 else events
        for name in changes.keys() & _LISTS:
            changes[name] = _as_texts([*getattr(self, name), *_as_texts(changes[name])])
        return replace(self.with_roles(roles or {}), **changes)

    def with_outcomes(self, names: Mapping[str, Sequence[str]]) -> Self:
        """A copy in which just these outcomes have each of `MEANINGS`."""
        settings: dict[str, Any] = dict(names)
        return replace(self, event=EVENT_SYMBOL, competing=(), censored=(), no_event=()).updated(**settings)

    def to_study(self) -> dict[str, Any]:
        """As plain values for a model to keep. A file's name may be a patient's, so names are left out."""
        tables = tuple(replace(table, name=f"table {at}") for at, table in enumerate(self.tables, 1))
        return json.loads(replace(self, tables=tables).to_json())

    @classmethod
    def from_study(cls, study: Mapping[str, Any]) -> Self:
        return cls._parsed(json.dumps(study), "The model's study")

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
    def load(cls, source: Source) -> Self:
        name = name_of(source)
        return cls._parsed(text_of(File(name, read_bytes(source))), name)

    @classmethod
    def _parsed(cls, text: str, name: str) -> Self:
        try:
            return TypeAdapter(cls).validate_json(text)
        except ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"]))
            problem = f"{place}: {fault['msg']}" if place else fault["msg"]
            raise TirpError(f"{name} is not a saved mapping. {problem}.") from None


def columns_and_values(given: tuple[str, ...]) -> list[tuple[str, str]]:
    """Of `missing` or `real`: `Temp=999` as its column and value, and a bare `999` with "" for any column."""
    return [text.rpartition("=")[::2] for text in given]


def _as_texts(values: object) -> tuple[str, ...]:
    listed = values if isinstance(values, list | tuple | set) else [values]
    return tuple(dict.fromkeys(map(canonical_id, listed)))
