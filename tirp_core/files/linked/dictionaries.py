"""Tables that say what the codes in other tables stand for."""

from dataclasses import dataclass

import pandas as pd

from tirp_core.errors import TirpError
from tirp_core.files.tables.headers import key
from tirp_core.files.tables.reshaping import loaded
from tirp_core.files.tables.table import Table


@dataclass(frozen=True)
class Dictionary:
    column: str
    labels: pd.Series
    """What the table calls each code."""
    names: pd.Series
    """The labels, with what it takes to tell them apart."""

    @classmethod
    def of(cls, table: Table) -> Dictionary:
        """Codes that share a name are told apart by the further name columns, and else by the code."""
        code = table.column_with("item_code")
        titles = [column for column, role in table.roles.items() if role == "item_name"]
        if not (code and titles):
            raise TirpError(
                f"As a dictionary, {table.name} needs columns with the roles item_code and item_name."
            )
        table = loaded(table, [code, *titles])
        rows = pd.DataFrame({column: table.texts(column) for column in (code, *titles)})
        rows = rows[(rows[code] != "") & (rows[titles[0]] != "")].drop_duplicates(code)
        rows = rows.set_index(rows[code].rename(None)).sort_index()
        labels = rows[titles[0]]
        names = labels
        for column in (*titles[1:], code):
            if column == code:
                tells = names.duplicated()
            else:
                tells = (rows[column].groupby(names).transform("nunique") > 1) & (rows[column] != "")
            opened = (names + " (").where(names == labels, names.str[:-1] + ", ")
            names = names.mask(tells, opened + rows[column] + ")")
        return cls(code, labels, names)

    def is_named_like(self, column: str) -> bool:
        """As concept_id is like drug_concept_id."""
        return key(column).endswith(key(self.column))
