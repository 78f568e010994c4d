"""Rows that name only a patient, placed in that patient's stay."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tirp_core.cohort import counted
from tirp_core.errors import TirpError
from tirp_core.files.tables.reshaping import constant, taken, with_columns, without_unused
from tirp_core.files.tables.table import Table
from tirp_core.files.tables.times import TimeReader

_STAY_ROLES = ("id", "group", "follow_start")
_DURING = (pc.field("start") <= pc.field("time")) & (pc.field("time") <= pc.field("end"))


def placed_in_stays(tables: list[Table], reader: TimeReader) -> list[Table]:
    """If a table lists each stay with its patient and its start, that table alone says who is followed."""
    if not any(map(_lists_stays, tables)):
        tables = [_as_stays(table) if table.lists_everyone else table for table in tables]
    listing = next(filter(_lists_stays, tables), None)
    if listing is None:
        for table in tables:
            if (group := table.column_with("group")) and not table.column_with("id"):
                raise TirpError(
                    f"{table.name} names only a {group}. Add the table that lists each stay with its {group} "
                    "and its start, or give this column the role id."
                )
        return tables
    # An events table in our own columns need not list everyone.
    if listing.find("SeriesID") and all(
        table.column_with("id") or not table.column_with("group") for table in tables
    ):
        return tables
    patient = listing.column_with("group") or ""
    for table in tables:
        # Patients and stays are often both numbered from 1, so the IDs alone would not show the slip.
        if table.find(patient) and table.roles.get(table.require(patient)[0]) == "id":
            raise TirpError(
                f"In {listing.name}, each {patient} has stays, so in {table.name} that column needs the role "
                "group too, and not id.",
                "roles",
            )
    stays = _stays(listing, reader)
    return [table if table is listing else _placed(table, stays, listing.name, reader) for table in tables]


def _lists_stays(table: Table) -> bool:
    return all(map(table.column_with, _STAY_ROLES))


def _as_stays(table: Table) -> Table:
    """Each person has one stay, which begins with their data."""
    person = table.column_with("id")
    if person is None:
        return table
    columns = {"group": table.frame[person], "follow_start": constant(table, "")}
    lacking = {f"{role} of {person}": role for role in columns if not table.column_with(role)}
    table = with_columns(table, {name: columns[role] for name, role in lacking.items()})
    return replace(table, roles=table.roles | lacking)


def _stays(table: Table, reader: TimeReader) -> pd.DataFrame:
    stay, patient, start, end = map(table.column_with, (*_STAY_ROLES, "follow_end"))
    assert stay and patient and start
    times = reader.read(table.trial(), [start, end] if end else [start])
    stays = pd.DataFrame({"stay": table.texts(stay), "patient": table.texts(patient), "start": times[start]})
    stays["end"] = np.nan_to_num(times[end], nan=np.inf) if end else np.inf
    return stays[stays["stay"] != ""].drop_duplicates("stay", ignore_index=True)


def _placed(table: Table, stays: pd.DataFrame, listing: str, reader: TimeReader) -> Table:
    stay, patient, time = map(table.column_with, ("id", "group", "time"))
    if not (stay or patient):
        return table
    if patient and not (stay or time):
        return _for_each_stay(table, patient, stays, listing)
    position = _positions(table, stay, stays["stay"]) if stay else np.full(len(table), -1)
    loose = table.is_blank(stay) & (position < 0) if stay else np.ones(len(table), bool)
    if not loose.all() and (position < 0).all():
        raise TirpError(
            f"No ID in column {stay} of {table.name} is one of {listing}. Is it the patient's, a group?"
        )
    notices = counted(
        "other_stays",
        ((position < 0) & ~loose).sum(),
        f"Rows of {table.name} with an ID that {listing} lacks, left out: {{}}.",
    )
    # Rows that cannot be placed for a fault stay, to be reported as bad.
    faulty = loose
    if patient and time and loose.any():
        rows = taken(table.trial(), loose)
        times = reader.read(rows, [time])[time]
        position[loose] = _stay_at(rows.texts(patient), times, stays)
        faulty = loose.copy()
        faulty[loose] = np.isnan(times)
        placed, outside = (position[loose] >= 0).sum(), (loose & ~faulty & (position < 0)).sum()
        notices += counted(
            "placed", placed, f"Rows of {table.name} placed in a stay by their {patient} and time: {{}}."
        )
        notices += counted(
            "between_stays", outside, f"Rows of {table.name} from outside any stay, left out: {{}}."
        )
    return taken(_with_stays(table, stay, position, stays, notices), (position >= 0) | faulty)


def _stay_at(patients: pd.Series, times: np.ndarray, stays: pd.DataFrame) -> np.ndarray:
    """The position of the patient's stay that holds each time; -1 if none does. Of two, the later one."""
    rows = pa.table({"patient": patients, "time": times, "row": np.arange(len(times))})
    listed = pa.table(dict(stays[["patient", "start", "end"]].assign(position=stays.index).items()))
    pairs = rows.join(listed, "patient", join_type="inner", filter_expression=_DURING).sort_by("start")
    found = np.full(len(times), -1)
    found[pairs["row"].to_numpy()] = pairs["position"].to_numpy()
    return found


def _for_each_stay(table: Table, patient: str, stays: pd.DataFrame, listing: str) -> Table:
    """A patient's attributes hold for each of their stays."""
    rows = pa.table({"patient": table.texts(patient), "row": np.arange(len(table))})
    listed = pa.table({"patient": stays["patient"], "position": stays.index.to_numpy()})
    pairs = rows.join(listed, "patient", join_type="inner").sort_by("position")
    if len(table) and not len(pairs):
        raise TirpError(f"No {patient} of {table.name} has a stay in {listing}.")
    order = pairs["row"].to_numpy()
    repeated = replace(table, frame=table.frame.take(order), bad=table.bad[order])
    return _with_stays(repeated, None, pairs["position"].to_numpy(), stays, [])


def _with_stays(
    table: Table, column: str | None, position: np.ndarray, stays: pd.DataFrame, notices: list
) -> Table:
    column = column or f"stay of {table.column_with('group')}"
    ids = pd.Categorical.from_codes(position, pd.Index(stays["stay"], dtype="str"))
    roles = {name: "ignore" if role == "group" else role for name, role in table.roles.items()}
    placed = with_columns(table, {column: ids})
    placed.frame = without_unused(placed.frame)
    return replace(placed, roles=roles | {column: "id"}, notices=table.notices + notices)


def _positions(table: Table, column: str, known: pd.Series) -> np.ndarray:
    at, labels = table.distinct_labels(column)
    return pd.Index(known).get_indexer(labels)[at]
