"""What the user must be told before trusting a model's figures."""

from collections.abc import Collection, Sequence

import numpy as np

from tirp_core.abstraction import Abstraction
from tirp_core.abstraction.abstraction import AbstractedCohort
from tirp_core.cohort import Cohort, Notice, Steps, counted, listed
from tirp_core.errors import TirpError
from tirp_core.model.aggregation import Aggregation
from tirp_core.model.parts import ModelParts
from tirp_core.model.settings import Settings
from tirp_core.model.training.alarms import NEVER

FEW_EVENTS, _EVENTS_TO_SHOW_A_SIGNAL = 20, 70
OF_THE_FORECAST = (
    "no_better_than_clock",
    "empty_card",
    "time_no_better_than_clock",
    "implied_times",
    "reach",
)
"""The kinds that `cautions` gives, which change with tuning."""
CAUTIONS = (*OF_THE_FORECAST, "open_ended")
TRAINED_ANEW = Notice(
    "optimistic",
    "This model was saved by an earlier version, which trained differently. These are the figures of a model "
    "trained anew with its settings, and applying them gives that model.",
)
RECALIBRATED_ON_THESE = Notice(
    "overlap", "The model was recalibrated on these very entities, so its figures on them are optimistic."
)
RECALIBRATION_UNDONE = Notice(
    "recalibration_undone",
    "Tuning went back to the training data's calibration. Recalibrate this model again.",
)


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
    return counted("few_cases", len(folds_of_cases), few) if len(folds_of_cases) < FEW_EVENTS else []


def idle_settings(settings: Settings, how: Aggregation) -> list[Notice]:
    given = settings.patterns is not None
    idle = {
        "the support for mining, since patterns were given": given and settings.min_support is not None,
        "the size for mining, since patterns were given": given and settings.max_size is not None,
        "the weight, which only a mean takes": how.weight != "none" and not how.is_weighted,
        "the choice of patterns, which only a rule takes; strike out lines instead": how.is_learned
        and how.patterns is not None,
    }
    return [Notice("idle_setting", f"Without effect: {what}.") for what, applies in idle.items() if applies]


def cautions(model: ModelParts, training: Cohort) -> list[Notice]:
    """What must be said wherever this model's forecasts are shown, the gravest first."""
    figures, card, reach = model.figures_, model.scorecard_, model.reach_
    if figures is None or card is None:
        return []
    found = {}
    if not figures.beats_clock:
        found["no_better_than_clock"] = (
            "In cross-validation this model did no better than the time elapsed alone, so do not rely on it."
        )
        if model.threshold_ == NEVER:
            found["no_better_than_clock"] += " It sounds no alarm."
        if (events := training.is_case.sum()) < _EVENTS_TO_SHOW_A_SIGNAL:
            found["no_better_than_clock"] += f" With so few events ({events}), a real signal may not show."
    if not card.lines:
        found["empty_card"] = "The scorecard is empty: no line told more than the time elapsed."
    if not figures.time_beats_clock:
        found["time_no_better_than_clock"] = (
            "The time to the event is no better than a guess from the time elapsed."
        )
    if training.implied_event_times:
        found["implied_times"] = (
            "Training had classes and no event times, so the time to the event is that to the record's end."
        )
    if reach is not None and reach < np.inf:
        span = model.grid_.axis.in_words(reach)
        found["reach"] = (
            f"Training's follow-up reaches {span} ahead. The risk curve stops there, and the time is that "
            f"of an event that comes within {span}."
        )
    return [Notice(kind, message) for kind, message in found.items()]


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
        *counted("start_times", had_start_times != cohort.has_start_times, clock, "events"),
        *(cohort.mismatches if isinstance(cohort, AbstractedCohort) else ()),
        *listed("unseen_symbols", unseen, "Symbols that training never or hardly saw, and so ignored: {}."),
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
