"""Tables that refer to each other, made into tables that each stand alone."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from tirp_core.files.formats.registry import made_plain
from tirp_core.files.linked.items import TableItems, commonest_items, item_counts
from tirp_core.files.linked.pairs import with_pairs_split
from tirp_core.files.linked.stays import placed_in_stays
from tirp_core.files.tables.table import Table
from tirp_core.files.tables.times import TimeReader

__all__ = ["commonest_items", "item_counts", "plain_tables"]


def plain_tables(
    tables: Sequence[tuple[Table, dict[str, str]]],
    reader: TimeReader,
    items: Collection[str] = (),
    events: Collection[str] = (),
) -> list[tuple[Table, dict[str, str]]]:
    """Tables and their roles, such that each row has its entity's ID and its item's name.

    `items` are the variables and symbols to keep, by name, code or wildcard; all if there are none.
    The `events` are kept in any case.
    """
    mapped = [replace(table, roles=roles) for table, roles in tables]
    found = TableItems(mapped, events).chosen(items)
    found = placed_in_stays(made_plain(found, reader, events), reader)
    found = [with_pairs_split(table) for table in found]
    return [(table, table.roles) for table in found]
