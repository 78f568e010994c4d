"""Other tools' formats. Each is a module with any of three functions, and is listed here.

`parse(file, text)` gives the table of a text that is not rows and columns, or None.
`recognise(tables)` gives all of a study's tables back, its own with their roles.
`plain(table, reader, events)` gives a table with a role of its own as tables with ordinary roles.
"""

from collections.abc import Callable, Collection, Iterator

from tirp_core.files.formats import event_log, hugobot, karmalego, layouts, meds, per_entity, physionet, xes
from tirp_core.files.tables.sources import File
from tirp_core.files.tables.table import Table
from tirp_core.files.tables.times import TimeReader

FORMATS = (xes, karmalego, hugobot, meds, physionet, layouts, event_log, per_entity)


def parsed(file: File, text: str) -> Table | None:
    tables = (parse(file, text) for parse in _functions("parse"))
    return next((table for table in tables if table is not None), None)


def recognised(tables: list[Table]) -> list[Table]:
    for recognise in _functions("recognise"):
        tables = recognise(tables)
    return tables


def made_plain(tables: list[Table], reader: TimeReader, events: Collection[str]) -> list[Table]:
    for plain in _functions("plain"):
        tables = [part for table in tables for part in plain(table, reader, events)]
    return tables


def _functions(name: str) -> Iterator[Callable]:
    return (getattr(module, name) for module in FORMATS if hasattr(module, name))
