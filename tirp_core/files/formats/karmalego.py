"""KarmaLego's interval files, and the patterns that KarmaLego and TIRPClo write."""

import re
from itertools import combinations

import pandas as pd

from tirp_core.errors import TirpError
from tirp_core.files.tables.table import Problem, Table
from tirp_core.patterns import Pattern, relation_between

INTERVALS_MARK = re.compile(r"^\W*startToncepts", re.IGNORECASE | re.MULTILINE)
PATTERN_LINE = re.compile(r"^ *(\d{1,3}) +(\d+(?:-\d+)*)-? +((?:[^\s\d.]\.)+|-|\.)(?= |\r|$)", re.MULTILINE)
_SPAN = re.compile(r"\[(-?\d+(?:\.\d+)?)-(-?\d+(?:\.\d+)?)\]")
_INSTANCE = re.compile(r"(?<!\S)([^\s\[\]]+) +((?:\[[^\s\[\]]+\])+)")
_LETTERS = str.maketrans("<=", "be", ".-")


def read_karmalego_intervals(name: str, text: str) -> Table:
    """After the heading, a line `ID,index;` and a line of `start,end,symbol[,variable];` for each entity."""
    rows, numbers, entities = [], [], []
    problems: list[Problem] = []
    declared = None
    for number, line in enumerate(text.splitlines(), 1):
        items = [[cell.strip() for cell in item.split(",")] for item in line.split(";") if item.strip(" ,\t")]
        if items and items[0][0].lower() == "numberofentities":
            declared = "".join(items[0][1:])
        elif declared is not None and len(items) == 1 and len(items[0]) <= 2:
            entities.append(items[0][0])
        elif declared is not None:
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


def read_miner_output(name: str, text: str) -> Table:
    """Lines of size, symbols, relations, counts and instances, as the table of a patterns file.

    Supports are counted from the instances, over all the entities that the file mentions.
    """
    found, problems = {}, []
    for number, line in enumerate(text.splitlines(), 1):
        if match := PATTERN_LINE.match(line):
            symbols, relations = match[2].split("-"), match[3].lower().translate(_LETTERS)
            if int(match[1]) == len(symbols):
                found[number] = (symbols, relations, _INSTANCE.findall(line, match.end()))
                continue
        if line.strip() and (found or match):
            problems.append((number, "", line, "is not a size, that many symbols, and their relations"))
    by_row = _lists_by_row(name, list(found.values()))
    everyone = {entity for *_, instances in found.values() for entity, _ in instances}
    rows = []
    for symbols, relations, instances in found.values():
        holders = len({entity for entity, _ in instances})
        supports = (holders / len(everyone), len(instances) / holders) if holders else (None, None)
        rows.append(
            (",".join(symbols), _by_column(len(symbols), relations) if by_row else relations, *supports)
        )
    frame = pd.DataFrame(rows, list(found), ["STIs", "TempRels", "VerSupp", "HorSupp"])
    return Table(name, frame, problems=problems)


def _by_column(size: int, by_row: str) -> str:
    if len(by_row) != size * (size - 1) // 2:
        return by_row
    pairs = zip(combinations(range(size), 2), by_row, strict=True)
    return "".join(relation for _, relation in sorted(pairs, key=lambda pair: pair[0][::-1]))


def _lists_by_row(name: str, patterns: list[tuple[list[str], str, list[tuple[str, str]]]]) -> bool:
    """Whether relations go 1-2, 1-3, 1-4, 2-3: the instances tell, or else which order is possible at all."""
    votes, differing = 0, False
    for symbols, relations, instances in patterns:
        readings = (relations, _by_column(len(symbols), relations))
        if readings[0] == readings[1]:
            continue
        differing = True
        spans = [tuple(map(float, span)) for span in _SPAN.findall(instances[0][1])] if instances else []
        if len(spans) == len(symbols):
            seen = "".join(relation_between(a, b) for at, b in enumerate(spans) for a in spans[:at])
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
