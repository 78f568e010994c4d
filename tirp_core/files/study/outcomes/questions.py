"""In an event log or a database, which symbol is the event."""

from collections.abc import Sequence

import pandas as pd

from tirp_core.cohort import EVENT_SYMBOL, Notice
from tirp_core.cohort.notices import first_few
from tirp_core.files.questions import Answer, NeedsOutcomeError
from tirp_core.files.study.outcomes.meanings import Meanings, with_counts

_MOST_OFFERED = 8


def check_event_symbols(
    held: pd.DataFrame, events: Sequence[str], outcomes: Sequence[str], meanings: Meanings
) -> list[Notice]:
    """New cases may all lack the event, so only an unchosen or miscapitalised one is asked about.

    `held` has each `id` with each `symbol`. `outcomes` are those that the format knows.
    """
    counts = held.groupby("symbol")["id"].nunique().sort_values(ascending=False, kind="stable")
    is_outcome = counts.index.isin(outcomes)
    counts = pd.concat([counts[is_outcome], counts[~is_outcome]])
    absent = [event for event in events if event not in counts.index]
    is_unchosen = any(
        event == EVENT_SYMBOL or event.casefold() in counts.index.str.casefold() for event in absent
    )
    if is_unchosen and not meanings.is_remembered:
        kind = "activity" if meanings.mapping.event_log else "symbol"
        offered = counts.index[: is_outcome.sum() or _MOST_OFFERED]
        answers = [Answer(name, {"event": [name]}) for name in offered]
        if is_outcome.sum() > 1:
            answers.append(Answer("The first of these", {"event": list(offered)}))
        raise NeedsOutcomeError(
            f"Choose the {kind} that is the outcome, or several (the first counts): {with_counts(counts)}.",
            meanings.mapping,
            answers,
            {str(name): int(count) for name, count in counts.items()},
        )
    if not absent or absent == [EVENT_SYMBOL]:
        return []
    others = first_few(list(counts.index), 30)
    return [Notice("no_event", f"No case has the outcome '{first_few(absent)}'. There are {others}.")]
