"""The project's column names, and the row of a sheet that holds the names."""

import re
from collections import Counter
from collections.abc import Sequence

from tirp_core.errors import TirpError

COLUMNS = (
    *("SeriesID", "VarID", "SymbolID", "StartTime", "EndTime", "TimeStamp", "VarVal", "KnownAt"),
    *("EventTime", "Class", "Censored", "Competing", "Group", "RemainingLife"),
    *("STIs", "TempRels", "VerSupp", "HorSupp", "Variable", "State", "tc", "probability"),
)
ROWS_SEARCHED = 60
_LOOKS_LIKE_DATA = re.compile(r"[-+]?[.,]?\d[\d\s.,:/TZeE+-]*")
_PUNCTUATION = re.compile(r"[\W_]+")


def key(name: str) -> str:
    """A column name without what varies between exports: case, spaces and punctuation."""
    return _PUNCTUATION.sub("", name.casefold())


_KEYS = frozenset(map(key, COLUMNS))


def known_names(row: Sequence[str]) -> int:
    return len(_KEYS.intersection(key(cell) for cell in set(row) if len(cell) < 40))


def usual_width(rows: Sequence[Sequence[str]]) -> int:
    """The commonest number of cells in a row that is not blank."""
    widths = Counter(len(row) for row in rows if any(row))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def find_header(name: str, rows: Sequence[Sequence[str]], header: bool | None) -> tuple[int, list[str]]:
    """Among a sheet's first rows, where the data begins and the column names (none without a header)."""
    filled = [at for at, row in enumerate(rows) if any(row)]
    if not filled:
        raise TirpError(f"{name} is empty.")
    at = max(filled, key=lambda at: known_names(rows[at]))
    if header is not False and known_names(rows[at]) >= 2:
        return at + 1, list(rows[at])
    most = max(sum(map(bool, rows[at])) for at in filled)
    full = [at for at in filled if sum(map(bool, rows[at])) >= max(most - 1, min(most, 2), 0.75 * most)]
    at = full[0]
    if header is None:
        numbers = [bool(_LOOKS_LIKE_DATA.fullmatch(cell)) for cell in rows[at] if cell]
        header = known_names(rows[at]) > 0 or not any(numbers)
    if header:
        return at + 1, list(rows[at])
    width = usual_width(rows)
    return next(at for at in filled if len(rows[at]) == width), []


def column_names(header: Sequence[str], width: int) -> list[str]:
    """A distinct name for every column. One without a name is called by its place."""
    seen: Counter[str] = Counter()
    names = []
    for at in range(width):
        name = (header[at] if at < len(header) else "") or f"Column {at + 1}"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} (column {at + 1})")
    return names
