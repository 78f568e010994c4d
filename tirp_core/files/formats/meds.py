"""The Medical Event Data Standard: its data, code descriptions, splits and task labels."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from tirp_core.cohort import Notice
from tirp_core.cohort.notices import first_few, listed
from tirp_core.errors import TirpError
from tirp_core.files.tables.reshaping import (
    changed,
    part_of,
    recoded,
    taken,
    with_columns,
    with_roles,
)
from tirp_core.files.tables.table import Table
from tirp_core.files.tables.times import TimeReader

BIRTH, DEATH = "MEDS_BIRTH", "MEDS_DEATH"
_DATA = {"subject_id": "id", "time": "time", "code": "code"}
_VALUES = {"numeric_value": "value", "text_value": "value"}
_LABELS = {"subject_id": "id", "prediction_time": "follow_end", "boolean_value": "class"}
_TRAINING, _HELD_OUT = ("train", "tuning"), "held_out"


def recognise(tables: list[Table]) -> list[Table]:
    data = [table for table in tables if _is_data(table)]
    found, tasks = [], []
    for table in tables:
        if table in data:
            roles = _DATA | _VALUES | ({"unit": "unit"} if table.has("numeric_value") else {})
            found.append(replace(with_roles(table, "raw data", roles, event=DEATH), outcomes=(DEATH,)))
        elif table.has("subject_id", "prediction_time"):
            # A data set may carry many tasks. The one that is meant is given as a file of its own.
            if any(table.source == other.source for other in data):
                tasks += table.files
            else:
                found.append(with_roles(table, "events", _LABELS))
        elif data and table.has("code", "description"):
            found.append(with_roles(table, "dictionary", {"code": "item_code", "description": "item_name"}))
        else:
            found.append(table)
    if tasks:
        next(table for table in found if table.column_with("code")).notices += listed(
            "task_labels",
            tasks,
            "Task labels, which are never inputs: {}. To forecast at their prediction times, give them as "
            "the moments; to learn them, as the outcomes.",
            "at",
            "events",
        )
    return found


def of_split(tables: list[Table], split: str | None) -> list[Table]:
    """The subjects of one split. By default that is all but the held-out ones, unless there are no others."""
    data = [table for table in tables if table.column_with("code")]
    listings = [
        table for table in tables if data and len(table.columns) == 2 and table.has("subject_id", "split")
    ]
    splits = _listed_splits(listings)
    present = sorted(
        set(splits) if listings else {name for table in data for name in _folder_splits(table)} - {""}
    )
    if split and split not in present:
        known = f"The splits are {first_few(present)}." if present else "Only a MEDS data set has splits."
        raise TirpError(f"There is no split '{split}'. {known}", "split")
    rest = [table for table in tables if table not in listings]
    wanted = [split] if split else [name for name in present if name in _TRAINING]
    if not wanted or wanted == present:
        return rest

    def keep(table: Table) -> Table:
        def of_block(rows: Table) -> Table:
            if listings:
                subjects = pd.Series(rows.trial().labels(rows.require("subject_id")[0]))
                return taken(rows, subjects.isin(splits.index[splits.isin(wanted)]).to_numpy())
            return taken(rows, np.isin(_folder_splits(table), wanted)[rows.file_of(rows.frame.index)])

        kept = changed(table, of_block, ["subject_id"])
        others = first_few([name for name in present if name not in wanted])
        message = (
            f"Of {table.name}, the subjects of {' and '.join(wanted)} were read, and not those of {others}."
        )
        return replace(kept, notices=[*kept.notices, Notice("split", message, settings=("split",))])

    return [keep(table) if table in data else table for table in rest]


def plain(table: Table, reader: TimeReader, events: Collection[str]) -> list[Table]:
    """A row with a value is a measurement, one without is an instant, and one without a time an attribute."""
    code, time = table.column_with("code"), table.column_with("time")
    if not (code and time):
        return [table]
    at, codes = table.distinct(code)
    for name in (BIRTH, DEATH, *events):
        codes = codes.mask(codes.str.startswith(f"{name}//"), name)
    table = with_columns(table, {code: recoded(at, codes)})
    values = [column for column, role in table.roles.items() if role == "value"]
    born, is_outcome = (codes.isin(names).to_numpy()[at] for names in ([BIRTH], [DEATH, *events]))
    bare = np.logical_and.reduce([np.ones(len(table), bool), *(table.is_blank(column) for column in values)])
    static = table.is_blank(time)
    # An outcome without a time is no attribute: it stays a symbol, whose missing time is asked about.
    instant = is_outcome | (~static & ~born & bare)
    static = static & ~born & ~is_outcome

    named_values = {code: "variable"} | {
        c: role for c, role in table.roles.items() if role in ("value", "unit")
    }

    def as_table(rows: Table, roles: dict[str, str]) -> Table:
        return replace(rows, roles=table.roles | dict.fromkeys(named_values, "ignore") | roles)

    further = [
        as_table(part_of(table, ~static & ~bare & ~born & ~is_outcome, "values"), named_values),
        as_table(part_of(table, static & ~bare, "static values"), named_values | {time: "ignore"}),
        as_table(
            _states(part_of(table, static & bare, "static codes"), code),
            {code: "variable", "state": "value", time: "ignore"},
        ),
        as_table(part_of(table, born, "births"), {time: "birth"}),
    ]
    return [as_table(taken(table, instant), {code: "symbol"}), *filter(len, further)]


def _is_data(table: Table) -> bool:
    """The value columns are optional, so the three others alone must not be beside unknown ones."""
    has_values = any(map(table.find, _VALUES))
    return table.has(*_DATA) and (has_values or len(table.columns) == len(_DATA))


def _listed_splits(listings: list[Table]) -> pd.Series:
    """Each subject's split."""
    pairs = (map(table.labels, table.require("split", "subject_id")) for table in listings)
    return pd.concat([pd.Series(dtype="str"), *(pd.Series(*pair, dtype="str") for pair in pairs)]).dropna()


def _folder_splits(table: Table) -> list[str]:
    """The split that each of the table's files lies in, or ""."""
    folders = (PurePosixPath(name).parts[:-1] for name in table.files)
    return [next((part for part in parts if part in (*_TRAINING, _HELD_OUT)), "") for parts in folders]


def _states(table: Table, code: str) -> Table:
    """SEX//F is the state F of SEX."""
    at, codes = table.distinct(code)
    parts = [text.rpartition("//") for text in codes]
    variables = [name or state for name, _, state in parts]
    states = [state if name else "true" for name, _, state in parts]
    return with_columns(table, {code: recoded(at, variables), "state": recoded(at, states)})
