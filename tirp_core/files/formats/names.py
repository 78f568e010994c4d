"""The names file: `SymbolID,Variable,State`."""

import numpy as np
import pandas as pd

from tirp_core.cohort import Cohort, SymbolName, id_order
from tirp_core.errors import TirpError
from tirp_core.files.table_kinds import read_as
from tirp_core.files.tables.reading import TableSource
from tirp_core.files.tables.table import Table, settle


def read_names(source: TableSource) -> dict[str, SymbolName]:
    """What each symbol is called. `State`, its range `Detail` and its rank `Level` are optional.

    Parameters
    ----------
    source : a path, an open file or a data frame with `SymbolID,Variable`; or Hugobot's states file.

    Examples
    --------
    >>> read_names(pd.DataFrame({"SymbolID": [5], "Variable": "Lactate", "State": "high"}))["5"].label
    'Lactate high'
    """
    return names_in(read_as(source, "names"))


def names_in(table: Table) -> dict[str, SymbolName]:
    symbol, variable = table.require("SymbolID", "Variable")
    rows = pd.DataFrame({"symbol": table.labels(symbol), "variable": table.labels(variable)})
    for name in ("State", "Detail"):
        column = table.find(name)
        rows[name] = table.labels(column, required=False).astype("str") if column else ""
    rows = rows.fillna({"State": "", "Detail": ""})
    level = table.find("Level")
    rows["level"] = table.values(level)[0] if level else np.nan
    renamed = rows.duplicated("symbol") & ~rows.duplicated()
    table.flag(renamed.to_numpy(), symbol, "already has another name")
    settle([table], None)
    if rows.empty:
        raise TirpError(f"{table.name} has a header but no names.")
    return {
        symbol: SymbolName(variable, state, detail, int(level) if 0 <= level < 1000 else None)
        for symbol, variable, state, detail, level in rows.itertuples(index=False)
    }


def names_table(cohort: Cohort) -> pd.DataFrame:
    """The table that `read_names` reads.

    Parameters
    ----------
    cohort : the cohort whose symbols are listed.

    Examples
    --------
    >>> from tirp_core import build_cohort
    >>> cohort = build_cohort(pd.DataFrame({"id": [1], "symbol": "Fever", "start": 0, "end": 3}))
    >>> names_table(cohort)["SymbolID"].tolist()
    ['Fever']
    """
    symbols = sorted({*cohort.symbols, *cohort.names}, key=id_order)
    rows = [(symbol, *cohort.name(symbol)) for symbol in symbols]
    table = pd.DataFrame(rows, columns=["SymbolID", "Variable", "State", "Detail", "Level"])
    return table.astype({"Level": "Int64"})


def names_from_lanes(lanes: dict[str, str]) -> dict[str, SymbolName]:
    """Names made up from each symbol's `VarID`."""
    return {
        symbol: SymbolName(
            f"Variable {lane}" if lane.isdigit() else lane,
            f"symbol {symbol}" if symbol.isdigit() else f"{symbol} ".removeprefix(f"{lane} ").strip(),
        )
        for symbol, lane in lanes.items()
    }
