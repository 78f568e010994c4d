"""What the user must be told before trusting a model's figures."""

from collections.abc import Collection, Sequence

from tirp_core.abstraction import Abstraction
from tirp_core.cohort import Cohort, Notice, counted, listed
from tirp_core.errors import TirpError


def optimism(patterns_given: bool, abstraction: Abstraction | None) -> list[Notice]:
    """What saw the labels outside the folds."""
    sources = {
        "The patterns were given, and may have been mined from these entities": patterns_given,
        "Cut points or variables were chosen by these entities' outcomes": abstraction
        and abstraction.supervised_,
    }
    ending = ", so out-of-fold figures may be optimistic."
    return [Notice("optimistic", source + ending) for source, applies in sources.items() if applies]


def mismatches(
    cohort: Cohort, given: Sequence[str], states: Collection[str], trained_on: int
) -> list[Notice]:
    """How a cohort overlaps or differs from training, which had the `given` symbols and made the `states`."""
    known = {*given, *states}
    unseen = [symbol for symbol in cohort.symbols if symbol not in known]
    if len(unseen) == len(cohort.symbols) > 1:
        raise TirpError(f"None of this data's symbols, such as {unseen[0]}, occurred in the training data.")
    absent = given if cohort.is_raw and not set(given).intersection(cohort.symbols) else []
    return [
        *counted(
            "overlap",
            trained_on,
            "Entities that the model was trained on, or that share a group with one: {}. "
            "Figures that include them are optimistic.",
        ),
        *listed("unseen_symbols", unseen, "Symbols that training never saw, and so ignored: {}."),
        *listed(
            "absent_intervals", absent, "The model reads intervals too, but this data has none of them: {}."
        ),
    ]
