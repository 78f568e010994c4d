"""The patterns file: `STIs,TempRels,VerSupp,HorSupp`."""

import ast
import re
import unicodedata
import warnings
from collections.abc import Iterable
from functools import cache

import numpy as np
import pandas as pd

from tirp_core.cohort import canonical_id
from tirp_core.errors import TirpError
from tirp_core.files.table_kinds import read_as
from tirp_core.files.tables.reading import TableSource
from tirp_core.files.tables.table import Table, settle
from tirp_core.patterns import Pattern

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ITEM = re.compile(rf"np\.\w+\((?:{_QUOTED}|[^()]*)\)|{_QUOTED}|[^\s,;][^,;]*")
_NUMPY_SCALAR = re.compile(r"np\.\w+\((.*)\)")
_RELATION_LETTERS = str.maketrans("<=", "be", "[]()'\"\u2018\u2019,;. \t")


def read_patterns(source: TableSource, *, drop_bad_rows: bool = False) -> list[Pattern]:
    """Every distinct pattern, predicting or not, of a patterns file or of KarmaLego's or TIRPClo's output.

    Parameters
    ----------
    source : a path, an open file or a data frame with `STIs,TempRels`.
    drop_bad_rows : leave out the rows that cannot be read, instead of refusing the file.

    Examples
    --------
    >>> (pattern,) = read_patterns(pd.DataFrame({"STIs": ["[1, 5, 999]"], "TempRels": ["['o', 'b', 'b']"]}))
    >>> len(pattern), pattern.predicts()
    (3, True)
    """
    table = read_as(source, "patterns")
    stis, temp_rels = table.require("STIs", "TempRels")
    symbol = cache(_symbol)
    relations_of = cache(lambda cell: cell.lower().translate(_RELATION_LETTERS))
    supports = (_support(table, name) for name in ("VerSupp", "HorSupp"))
    patterns: dict[int, Pattern] = {}
    faults: dict[tuple[str, str], list[int]] = {}
    rows = zip(_cells(table, stis), _cells(table, temp_rels), *supports, strict=True)
    for at, (symbols, relations, vertical, horizontal) in enumerate(rows):
        column = stis
        try:
            items = tuple(map(symbol, _items(symbols)))
            column = temp_rels if items else stis
            patterns[at] = Pattern(items, relations_of(relations), vertical, horizontal)
        except TirpError as error:
            faults.setdefault((column, str(error)), []).append(at)
    for (column, problem), positions in faults.items():
        table.flag(np.isin(np.arange(len(table)), positions), column, f"is wrong: {problem}")
    settle([table], drop_bad_rows)
    if not patterns:
        raise TirpError(f"{table.name} has a header but no patterns.")
    return list(dict.fromkeys(pattern for at, pattern in patterns.items() if not table.bad[at]))


def patterns_table(patterns: Iterable[Pattern]) -> pd.DataFrame:
    """The table that `read_patterns` reads.

    Parameters
    ----------
    patterns : mined or written patterns.

    Examples
    --------
    >>> patterns_table([Pattern.of([1, 999], "b")])["STIs"].tolist()
    ['[1, 999]']
    """
    rows = [(each.stis, each.temp_rels, each.vertical_support, each.horizontal_support) for each in patterns]
    table = pd.DataFrame(rows, columns=["STIs", "TempRels", "VerSupp", "HorSupp"])
    return table.astype({"VerSupp": float, "HorSupp": float})


def _cells(table: Table, column: str) -> list[str]:
    codes, texts = table.distinct(column)
    return texts.to_numpy(object)[codes].tolist()


def _support(table: Table, name: str) -> list[float | None]:
    column = table.find(name)
    if column is None:
        return [None] * len(table)
    numbers = table.numbers(column)
    table.flag(numbers < 0, column, "is negative")
    return np.where(np.isnan(numbers), None, numbers).tolist()  # type: ignore[call-overload]


def _items(cell: str) -> list[str]:
    if cell.startswith(("[", "(")):
        if not cell.endswith(("]", ")")):
            raise TirpError("the list is not closed")
        cell = cell[1:-1]
    return _ITEM.findall(cell)


def _symbol(item: str) -> str:
    item = item.strip()
    if scalar := _NUMPY_SCALAR.fullmatch(item):
        item = scalar[1]
    if re.fullmatch(_QUOTED, item):
        try:
            with warnings.catch_warnings(action="ignore"):
                item = ast.literal_eval(item)
        except SyntaxError, ValueError:
            raise TirpError("a quoted symbol has a broken escape") from None
    elif re.search(r"""[\[\]'"]""", item):
        raise TirpError("symbols must be listed as in [1, 5, 999] or ['HR high', 999]")
    if not item.strip():
        raise TirpError("a symbol is blank")
    return canonical_id(unicodedata.normalize("NFC", item))
