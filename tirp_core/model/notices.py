"""What the user must be told before trusting a model's figures."""

from collections.abc import Collection, Sequence

import numpy as np

from tirp_core.abstraction import Abstraction
from tirp_core.abstraction.abstraction import AbstractedCohort
from tirp_core.cohort import Cohort, Notice, Steps, counted, listed
from tirp_core.errors import TirpError
from tirp_core.model.aggregation import Aggregation

FEW_EVENTS = 20


def optimism(patterns_given: bool, abstraction: Abstraction | None) -> list[Notice]:
    """What saw the labels outside the folds."""
    sources = {
        "The patterns were given, and may have been mined from these entities": patterns_given,
        "Cut points or variables were chosen by these entities' outcomes": abstraction
        and abstraction.supervised_,
    }
    ending = ", so out-of-fold figures may be optimistic."
    return [Notice("optimistic", source + ending) for source, applies in sources.items() if applies]


def unvalidated(folds_of_cases: np.ndarray) -> list[Notice]:
    message = "All cases are in one group, so nothing could be validated: trust neither risks nor ranges."
    if len(set(folds_of_cases)) < 2:
        return [Notice("unvalidated", message)]
    few = (
        f"Events to learn from: only {{}}. With fewer than {FEW_EVENTS}, risks and ranges are rough guesses."
    )
    return counted("few_cases", len(folds_of_cases) * (len(folds_of_cases) < FEW_EVENTS), few)


def idle_settings(
    patterns_given: bool, min_support: float | None, max_size: int | None, how: Aggregation
) -> list[Notice]:
    idle = {
        "the support for mining, since patterns were given": patterns_given and min_support is not None,
        "the size for mining, since patterns were given": patterns_given and max_size is not None,
        "the weight, which only a mean takes": how.weight != "none" and not how.is_weighted,
    }
    return [Notice("idle_setting", f"Without effect: {what}.") for what, applies in idle.items() if applies]


def mismatches(
    cohort: Cohort, given: Sequence[str], states: Collection[str], had_start_times: bool
) -> list[Notice]:
    """How a prepared cohort differs from training, which had the `given` symbols and made the `states`."""
    known = {*given, *states}
    unseen = [symbol for symbol in cohort.symbols if symbol not in known]
    if len(unseen) == len(cohort.symbols) > 1:
        raise TirpError(f"None of this data's symbols, such as {unseen[0]}, occurred in the training data.")
    absent = given if cohort.is_raw and not set(given).intersection(cohort.symbols) else []
    clock = (
        f"Only {'the training' if had_start_times else 'this'} data has a StartTime, "
        "so the model's clock may be wrong. Give both the same kind of events table."
    )
    return [
        *[Notice("start_times", clock, 0, ("events",))] * (had_start_times != cohort.has_start_times),
        *(cohort.mismatches if isinstance(cohort, AbstractedCohort) else ()),
        *listed("unseen_symbols", unseen, "Symbols that training never saw, and so ignored: {}."),
        *listed(
            "absent_intervals", absent, "The model reads intervals too, but this data has none of them: {}."
        ),
    ]


def overlap(trained_on: np.ndarray) -> list[Notice]:
    return counted(
        "overlap",
        trained_on.sum(),
        "Entities that the model was trained on, or that share a group with one: {}. "
        "Figures that include them are optimistic.",
    )


def stepless(steps: Steps) -> list[Notice]:
    message = "Entities with no forecast, since their records end before their first step: {}."
    return counted("stepless", (np.diff(steps.offsets) == 0).sum(), message)
