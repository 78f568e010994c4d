"""KarmaLego's interval files, and the patterns that KarmaLego and TIRPClo write."""

import re
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from tirp_core.errors import TirpError
from tirp_core.files.tables.reshaping import part_of, recoded, with_columns, with_roles
from tirp_core.files.tables.sources import File, text_of
from tirp_core.files.tables.table import Problem, Table
from tirp_core.patterns import Pattern, relation_between

_INTERVALS_MARK = re.compile(r"^\W*startToncepts", re.IGNORECASE | re.MULTILINE)
_PATTERN_LINE = re.compile(r"^ *(\d{1,3}) +(\d+(?:-\d+)*)-? +((?:[^\s\d.]\.)+|-|\.)(?= |\r|$)", re.MULTILINE)
_SPAN = re.compile(r"\[(-?\d+(?:\.\d+)?)-(-?\d+(?:\.\d+)?)\]")
_INSTANCE = re.compile(r"(?<!\S)([^\s\[\]]+) +((?:\[[^\s\[\]]+\])+)")
_INSTANCES_CHECKED = 5
_LETTERS = str.maketrans("<=", "be", ".-")
_SETTING = re.compile(r"\b(num_relations|epsilon) *[=:] *(\d+(?:\.\d+)?)", re.IGNORECASE)
_CLASS_IN_NAME = re.compile(r"class-(\d+)(\.0)?\.txt$", re.IGNORECASE)


class _Mined(NamedTuple):
    """One line of a miner's output."""

    row: int
    symbols: list[str]
    relations: str
    instances: list[tuple[str, str]]
    """Each one's entity, and its intervals as in [1-4][2-9]."""


def parse(file: File, text: str) -> Table | None:
    top = text[:4000]
    if _INTERVALS_MARK.search(top):
        return _intervals(file.name, text_of(file.whole()) if file.large else text)
    if _PATTERN_LINE.search("\n".join(top.strip().splitlines()[:2])) and ("[" in top or _SETTING.search(top)):
        return _patterns(file.name, text_of(file.whole()) if file.large else text)
    return None


def recognise(tables: list[Table]) -> list[Table]:
    """Interval files that come one for each class, as KL-class-1.0.txt, give their entities that class."""
    by_class = [table for table in tables if table.has("SeriesID", "SymbolID") and len(table.files) > 1]
    return tables + [classes for table in by_class if (classes := _classes(table)) is not None]


def _classes(table: Table) -> Table | None:
    at = table.file_of(table.frame.index)
    labels = [found[1] if (found := _CLASS_IN_NAME.search(name)) else "" for name in table.files]
    if len(set(labels) - {""}) < 2:
        return None
    labelled = part_of(
        with_columns(table, {"Class": recoded(at, labels)}), np.not_equal(labels, "")[at], "classes"
    )
    return with_roles(labelled, "events", {"SeriesID": "id", "Class": "class"})


def _intervals(name: str, text: str) -> Table:
    """For each entity, a line `ID[,index];[first;last]` and a line of `start,end,symbol[,variable];`."""
    rows, numbers, entities = [], [], []
    problems: list[Problem] = []
    declared = None
    for number, line in enumerate(text.splitlines(), 1):
        items = [[cell.strip() for cell in item.split(",")] for item in line.split(";") if item.strip(" ,\t")]
        if items and items[0][0].lower() == "numberofentities":
            declared = "".join(items[0][1:])
        elif declared is None or not items:
            continue
        elif len(items[0]) <= 2 and all(len(item) == 1 for item in items[1:]):
            entities.append(items[0][0])
        else:
            for item in items:
                if entities and len(item) in (3, 4):
                    rows.append([entities[-1], *item, ""][:5])
                    numbers.append(number)
                else:
                    problems.append((number, "", ",".join(item), "is not an entity's start,end,symbol"))
    if declared != str(len(entities)):
        raise TirpError(
            f"{name} has {len(entities):,} entities, but its line numberOfEntities says "
            f"{declared or 'nothing'}. Is the file cut short?"
        )
    columns = ["SeriesID", "StartTime", "EndTime", "SymbolID", "VarID"]
    return Table(name, pd.DataFrame(rows, numbers, columns, dtype="str"), problems=problems)


def _patterns(name: str, text: str) -> Table:
    """Lines of size, symbols, relations, counts and instances, as the table of a patterns file.

    Supports are counted from the instances, over all the entities that the file mentions.
    """
    _refuse_other_relations(name, text.lstrip().partition("\n")[0])
    found: list[_Mined] = []
    problems: list[Problem] = []
    for number, line in enumerate(text.splitlines(), 1):
        match = _PATTERN_LINE.match(line)
        if match and int(match[1]) == len(symbols := match[2].split("-")):
            relations = match[3].lower().translate(_LETTERS)
            found.append(_Mined(number, symbols, relations, _INSTANCE.findall(line, match.end())))
        elif line.strip() and (found or match):
            problems.append((number, "", line, "is not a size, that many symbols, and their relations"))
    if _lists_by_row(name, found):
        found = [each._replace(relations=_by_column(len(each.symbols), each.relations)) for each in found]
    _refuse_contradicted(name, found)
    everyone = {entity for each in found for entity, _ in each.instances}
    rows = []
    for _, symbols, relations, instances in found:
        holders = len({entity for entity, _ in instances})
        supports = (holders / len(everyone), len(instances) / holders) if holders else (None, None)
        rows.append((",".join(symbols), relations, *supports))
    frame = pd.DataFrame(rows, [each.row for each in found], ["STIs", "TempRels", "VerSupp", "HorSupp"])
    return Table(name, frame, problems=problems)


def _refuse_other_relations(name: str, heading: str) -> None:
    settings = {setting.lower(): float(value) for setting, value in _SETTING.findall(heading)}
    if (count := settings.get("num_relations", 7)) != 7:
        spelled = {2: "two", 3: "three"}.get(int(count), f"{count:g}")
        raise TirpError(
            f"{name} was mined with {spelled} relations (num_relations={count:g}), each of which stands for "
            "several of Allen's seven. Mine it again with seven relations."
        )
    if settings.get("epsilon"):
        raise TirpError(
            f"{name} was mined with epsilon={settings['epsilon']:g}, so its relations allow a slack that "
            "those here do not. Mine it again with an epsilon of 0."
        )


def _refuse_contradicted(name: str, patterns: list[_Mined]) -> None:
    """Without a heading, only the instances show that relations were merged or given slack."""
    for line, _, relations, instances in patterns:
        for _, spans in instances[:_INSTANCES_CHECKED]:
            seen = _relations_among(spans)
            if len(seen) == len(relations) and seen != relations and set(relations) <= set("bmofcse"):
                raise TirpError(
                    f"{name}, row {line}: the intervals {spans} do not have the relations listed, as happens "
                    "with three relations or an epsilon. Mine it again with seven and no epsilon."
                )


def _relations_among(instance: str) -> str:
    spans = [tuple(map(float, span)) for span in _SPAN.findall(instance)]
    return "".join(relation_between(a, b) for at, b in enumerate(spans) for a in spans[:at])


def _by_column(size: int, by_row: str) -> str:
    if len(by_row) != size * (size - 1) // 2:
        return by_row
    pairs = zip(combinations(range(size), 2), by_row, strict=True)
    return "".join(relation for _, relation in sorted(pairs, key=lambda pair: pair[0][::-1]))


def _lists_by_row(name: str, patterns: list[_Mined]) -> bool:
    """Whether relations go 1-2, 1-3, 1-4, 2-3: the instances tell, or else which order is possible at all."""
    votes, differing = 0, False
    for _, symbols, relations, instances in patterns:
        readings = (relations, _by_column(len(symbols), relations))
        if readings[0] == readings[1]:
            continue
        differing = True
        seen = _relations_among(instances[0][1]) if instances else ""
        if len(seen) == len(relations):
            votes += (seen == readings[1]) - (seen == readings[0])
        else:
            votes += _possible(symbols, readings[1]) - _possible(symbols, readings[0])
    if differing and not votes:
        raise TirpError(
            f"Nothing in {name} shows whether relations are listed by row or by column. "
            "Export the patterns with their instances."
        )
    return votes > 0


def _possible(symbols: list[str], relations: str) -> bool:
    try:
        return bool(Pattern.of(symbols, relations))
    except TirpError:
        return False
