"""Errors that the user can answer without editing a file. Each carries what is needed to ask."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from tirp_core.cohort.notices import shortened
from tirp_core.errors import TirpError
lazy from tirp_core.files.study.mapping import StudyMapping

_ROWS_IN_MESSAGE = 10


class BadRowsError(TirpError):
    """Rows that cannot be read. Answer with `drop_bad_rows=True`.

    `rows` has `file`, `row`, `column`, `value` and `problem`: up to 10,000 rows for each problem.
    """

    def __init__(
        self, rows: pd.DataFrame, count: int, droppable: bool = True, hold_outcomes: bool = False
    ) -> None:
        lines = [
            f"{file}, row {row}{f', column {column}' if column else ''}: "
            f"{repr(shortened(value)) if value else 'a blank'} {problem}."
            for file, row, column, value, problem in rows.head(_ROWS_IN_MESSAGE).itertuples(index=False)
        ]
        if len(rows) > _ROWS_IN_MESSAGE:
            lines.append(f"... and more, {count:,} rows in all.")
        them = "it" if count == 1 else "them"
        helping: tuple[str, ...] = ()
        if hold_outcomes:
            lines.append(
                f"Correct {them}. Outcomes are among these, and without them the risks would be wrong."
            )
        elif droppable:
            lines.append(f"Correct {them}, or choose to drop bad rows.")
            helping = ("drop_bad_rows",)
        heading = "1 row cannot be read." if count == 1 else f"{count:,} rows cannot be read."
        super().__init__("\n".join([heading, *lines]), *helping)
        self.rows, self.count, self.hold_outcomes = rows, count, hold_outcomes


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


class Answer(NamedTuple):
    """One way to answer a question: its meaning in words, and the readers' keyword arguments that say so."""

    meaning: str
    settings: dict[str, Any]


class StudyQuestion(TirpError):
    """Something about the study that only the user knows.

    Read again with the `settings` of one of the `answers`, or with `mapping.updated(**settings)`.

    Parameters
    ----------
    message : the question, with the column and the values that raise it.
    mapping : the study as far as it is stated.
    answers : the ways to answer.

    Examples
    --------
    >>> from tirp_core.files import StudyQuestion, read_study
    >>> visits = pd.DataFrame({"patient": [1, 1], "day": [0, 9], "pulse": [70, 90]})
    >>> try:
    ...     read_study(visits)
    ... except StudyQuestion as question:
    ...     print(question.answers[0].settings)
    {'roles': {'patient': 'id', 'day': 'time'}}
    """

    def __init__(self, message: str, mapping: StudyMapping, answers: Sequence[Answer] = ()) -> None:
        super().__init__(message, *dict.fromkeys(name for answer in answers for name in answer.settings))
        self.mapping, self.answers = mapping, tuple(answers)


class NeedsMappingError(StudyQuestion):
    """Columns whose roles are not stated. `mapping` is a suggestion to check and to read with."""


class NeedsOutcomeError(StudyQuestion):
    """Outcomes whose meaning is not stated.

    `counts` has the entities with each, by the name to give it. They are symbols unless there is a `column`.
    """

    def __init__(
        self,
        message: str,
        mapping: StudyMapping,
        answers: Sequence[Answer],
        counts: dict[str, int],
        column: str = "",
    ) -> None:
        super().__init__(message, mapping, answers)
        self.counts, self.column = counts, column
