"""The patterns that selection chooses among: the given ones that predict, or those mined from the cases."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tirp_core.cohort import Cohort, Duration, Notice, TimeGrid, assign_folds, counted
from tirp_core.errors import TirpError
from tirp_core.model.training.training_set import FOLDS
from tirp_core.patterns import Pattern, mine
from tirp_core.patterns.holdings import gap_length
from tirp_core.patterns.mining import Mining
from tirp_core.progress import Progress


class Candidates(NamedTuple):
    patterns: list[Pattern]
    max_gap: float | None
    notices: list[Notice]
    mining: Mining | None = None

    @property
    def min_support(self) -> float | None:
        """The threshold that each fold must still apply."""
        return self.mining.min_support if self.mining else None

    def report(self, cohort: Cohort, support: np.ndarray) -> list[Notice]:
        """What to tell the user, given the support among cases of each pattern that stayed."""
        if self.mining:
            return [self.mining.notice(len(support), int(cohort.is_case.sum()), "cases", cohort.axis)]
        unmatched = "Patterns that no training case holds, so that little can be learnt of them: {}."
        return self.notices + counted("unmatched_patterns", int((support == 0).sum()), unmatched)


def given_candidates(patterns: Sequence[Pattern], cohort: Cohort, max_gap: Duration | None) -> Candidates:
    event = cohort.event_symbol
    predicting = [pattern for pattern in patterns if pattern.predicts(event)]
    distinct = list(dict.fromkeys(predicting))
    if not distinct:
        raise TirpError(
            f"No pattern ends in the event (symbol {event}), after 'b' or 'm'. "
            "Name the event's symbol, or leave the patterns out to have them mined.",
            "event",
        )
    known = set(cohort.symbols)
    if not any(known.intersection(pattern.symbols) for pattern in distinct):
        raise TirpError(
            f"The patterns match nothing: their symbols (such as {distinct[0].symbols[0]}) do not occur in "
            f"the training data, which has {', '.join(cohort.symbols[:5]) or 'no intervals'}."
        )
    notices = [
        *counted(
            "set_aside",
            len(patterns) - len(predicting),
            "Patterns that do not predict the event, set aside: {}.",
        ),
        *counted(
            "repeated_patterns", len(predicting) - len(distinct), "Repeated patterns, counted once: {}."
        ),
    ]
    return Candidates(distinct, gap_length(cohort, max_gap), notices)


def mined_candidates(
    cohort: Cohort,
    grid: TimeGrid,
    horizon: float | None,
    min_support: float | None,
    max_size: int | None,
    max_gap: Duration | None,
    seed: int,
    progress: Progress,
) -> Candidates:
    """Every pattern that is frequent with any one fold left out, so that no fold picks its own candidates."""
    cases = np.bincount(assign_folds(cohort, FOLDS, seed), cohort.is_case, FOLDS)
    mining = mine(
        cohort,
        min_support,
        max_size=max_size,
        max_gap=max_gap,
        grid=grid,
        horizon=horizon,
        slack=1 - cases.max() / cases.sum(),
        progress=progress,
    )
    return Candidates(mining.patterns, mining.max_gap, [], mining)
