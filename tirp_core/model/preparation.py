"""From a cohort as it was read to the cohort that a model sees."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from tirp_core.abstraction import Abstraction, find_giveaways
from tirp_core.cohort import Cohort, SymbolName, TimeGrid
from tirp_core.errors import TirpError
from tirp_core.patterns import Pattern


def fit_abstraction(
    cohort: Cohort, grid: TimeGrid, horizon: float | None, settings: Abstraction, patterns: Sequence[Pattern]
) -> Abstraction | None:
    """Intervals alone need one only to leave out a symbol that gives the outcome away."""
    if not cohort.is_raw and not find_giveaways(cohort, grid):
        return None
    # To name a symbol in a pattern is to confirm it.
    used = {symbol for pattern in patterns for symbol in pattern.symbols}
    allowed = sorted({*settings.allow, *used.intersection(Abstraction.undo(cohort).symbols)})
    return replace(settings, allow=allowed).fit(cohort, grid, horizon)


def abstracted(cohort: Cohort, abstraction: Abstraction | None, valued: Collection[str]) -> Cohort:
    """`valued` are the variables whose values the model reads."""
    if abstraction is None:
        if cohort.is_raw and not len(cohort.intervals):
            raise TirpError("The model was trained on intervals, but this data has only raw measurements.")
        return cohort
    if not cohort.is_raw:
        refuse_states(Abstraction.undo(cohort).symbols, abstraction, valued)
    return abstraction.transform(cohort)


def refuse_states(symbols: Iterable[str], abstraction: Abstraction | None, valued: Collection[str]) -> None:
    """A model that reads a variable's values would take its states alone for "never measured"."""
    states = abstraction.names_ if abstraction else {}
    for symbol in symbols:
        if symbol in states and states[symbol].variable in valued:
            raise TirpError(
                f"The model reads the values of {states[symbol].variable}, not only its states. "
                "Give it the measurements, or train a model on the intervals.",
                "raw",
            )


def named(cohort: Cohort, names: Mapping[str, SymbolName]) -> Cohort:
    """The cohort with these names, unless its own say more."""
    better = {
        symbol: name
        for symbol, name in names.items()
        if name != cohort.name(symbol) and name.specificity >= cohort.name(symbol).specificity
    }
    return cohort.with_names(better) if better else cohort
