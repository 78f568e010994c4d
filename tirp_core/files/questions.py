"""Errors that the user can answer without editing a file. Each carries what is needed to ask."""

from typing import TYPE_CHECKING

import pandas as pd

from tirp_core.cohort.notices import shortened
from tirp_core.errors import TirpError

if TYPE_CHECKING:
    from tirp_core.files.study.mapping import StudyMapping

_ROWS_IN_MESSAGE = 10


class BadRowsError(TirpError):
    """Rows that cannot be read. Answer with `drop_bad_rows=True`.

    `rows` has `file`, `row`, `column`, `value` and `problem`: up to 10,000 rows for each problem.
    """

    def __init__(self, rows: pd.DataFrame, count: int, droppable: bool = True) -> None:
        lines = [
            f"{file}, row {row}{f', column {column}' if column else ''}: "
            f"{repr(shortened(value)) if value else 'a blank'} {problem}."
            for file, row, column, value, problem in rows.head(_ROWS_IN_MESSAGE).itertuples(index=False)
        ]
        if len(rows) > _ROWS_IN_MESSAGE:
            lines.append(f"... and more, {count:,} rows in all.")
        them = "it" if count == 1 else "them"
        fix = f"Correct {them}, or choose to drop bad rows." if droppable else ""
        helping = ["drop_bad_rows"] if droppable else []
        heading = f"{count:,} row{'s' * (count != 1)} cannot be read."
        super().__init__("\n".join([heading, *lines, fix]).strip(), *helping)
        self.rows, self.count = rows, count


class AmbiguousDateError(TirpError):
    """Dates that read as well day first as month first. Answer with `day_first`."""

    def __init__(self, file: str, example: str) -> None:
        super().__init__(
            f"In {file}, no date shows whether '{example}' has the day or the month first. "
            "Say which, or write dates as 2024-03-01.",
            "day_first",
        )
        self.example = example


class AmbiguousZoneError(TirpError):
    """Some date-times have a time zone and others have none. Answer with `timezone`."""


class NeedsMappingError(TirpError):
    """Columns whose roles only the user knows. Answer by passing `mapping`, corrected, to `read_study`."""

    def __init__(self, message: str, mapping: "StudyMapping") -> None:
        super().__init__(message)
        self.mapping = mapping


class NeedsOutcomeError(TirpError):
    """An event log without a chosen outcome. `activities` counts the cases that have each activity."""

    def __init__(self, message: str, activities: dict[str, int]) -> None:
        super().__init__(message, "event")
        self.activities = activities
