"""Which of a cohort's inputs are used, under which rules, and what the user is told about the rest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tirp_core.abstraction.budget import within_budget
from tirp_core.abstraction.candidates import Candidate, Training, unused
from tirp_core.abstraction.giveaways import find_giveaways
from tirp_core.abstraction.series import Series, by_variable
from tirp_core.abstraction.variable import Variable
from tirp_core.cohort import Notice, TimeGrid, counted, listed
from tirp_core.errors import TirpError

STRAY_TEXT = "Values of numeric variables that are not numbers, left out: {}."
_MOST_SYMBOLS = 500
_GIVEAWAY, _CONSTANT, _UNIQUE, _IDENTIFIER, _SCREENED = (
    "gives away the outcome",
    "the same for everyone",
    "no text is common",
    "a record number",
    "screened out",
)


@dataclass(frozen=True)
class Seen:
    """What training saw of a variable."""

    name: str
    kind: str
    entities: int
    measurements: int
    stray_text: int
    load: float
    left_out: str


@dataclass(frozen=True)
class Fitted:
    grid: TimeGrid
    variables: tuple[Variable, ...]
    symbols: tuple[tuple[str, ...], ...]
    """For each variable, the symbol of each of its names."""
    seen: tuple[Seen, ...]
    has_rare_variables: bool
    """Rare variables are not listed in `seen`: their names might identify someone."""
    common_symbols: tuple[str, ...] | None
    """The given interval symbols that are kept; None for all."""
    giveaways: tuple[str, ...]
    supervised: bool
    """Whether outcomes had a say in cut points or screening."""
    notices: tuple[Notice, ...]

    def __post_init__(self) -> None:
        if [len(rule.names) for rule in self.variables] != [len(symbols) for symbols in self.symbols]:
            raise ValueError("every state needs a symbol")
        if len({rule.name for rule in self.variables}) < len(self.variables):
            raise ValueError("a variable has two rules")
        if not (0 < self.grid.tick < np.inf and 0 < self.grid.step < np.inf):
            raise ValueError("the tick and the step must be positive")


def fit_variables(training: Training) -> Fitted:
    cohort, settings = training.cohort, training.settings
    measured = by_variable(cohort)
    _check_names(training, measured)
    series = {
        name: rows
        for name, rows in measured.items()
        if name in settings.cut_points
        or len(np.unique(cohort.groups[rows.entity[rows.is_first]])) >= training.fewest_holders
    }
    suspects = find_giveaways(cohort, training.grid, series)
    giveaways = {name: reason for name, reason in suspects.items() if name not in settings.allow}
    candidates = {name: Candidate(name, rows, training) for name, rows in series.items()}
    reasons = {name: _GIVEAWAY if name in giveaways else _flaw(one) for name, one in candidates.items()}
    usable = {name: one for name, one in candidates.items() if not reasons[name]}
    rules, loads = within_budget(usable, training)
    reasons |= {name: _SCREENED for name in usable if name not in rules}
    common_symbols = _common_symbols(training)

    def left_out(reason: str) -> list[str]:
        return [name for name in reasons if reasons[name] == reason]

    calmed = [name for name, rule in rules.items() if rule.smoothing > 1 or rule.hysteresis]
    pooled = [name for name, rule in rules.items() if rule.other]
    numeric = {name: series[name] for name, rule in rules.items() if rule.cuts is not None}
    bounded = [name for name, rows in numeric.items() if np.isfinite(rows.value[rows.text >= 0]).any()]
    stray = [f"{count:,} of {name}" for name, rows in numeric.items() if (count := rows.stray_text)]
    rare_symbols = 0 if common_symbols is None else len(cohort.symbols) - len(common_symbols)
    notices = [
        *(
            Notice(
                "giveaway",
                f"{name} is left out: {reason}. If it is known at the time, allow it.",
                1,
                ("allow",),
            )
            for name, reason in giveaways.items()
        ),
        *listed(
            "allowed",
            sorted(suspects.keys() - giveaways),
            "Allowed, though they seem to give away the outcome: {}.",
        ),
        *listed("constant", left_out(_CONSTANT), "Variables that are the same for everyone, left out: {}."),
        *listed(
            "identifiers",
            left_out(_IDENTIFIER),
            "Variables that look like record numbers, left out: {}.",
            "allow",
        ),
        *listed("unique_texts", left_out(_UNIQUE), "Text variables with no common value, left out: {}."),
        *listed(
            "bounded",
            bounded,
            "Variables whose results such as <0.1 or >30 count as just past that limit: {}.",
        ),
        *listed("stray_text", stray, STRAY_TEXT),
        *listed("rare_texts", pooled, "Variables whose rare texts share the state 'other': {}."),
        *counted("rare_variables", len(measured) - len(series), "Variables too rare to use, left out: {}."),
        *counted("rare_symbols", rare_symbols, "The rarest interval symbols, left out: {}."),
        *listed("calmed", calmed, "Variables given smoothing or hysteresis, for fewer intervals: {}."),
        *listed(
            "screened",
            left_out(_SCREENED),
            f"The least telling variables, left out to stay within {settings.budget:,} intervals an entity "
            f"and {settings.max_variables:,} variables: {{}}.",
            "budget",
            "max_variables",
        ),
    ]
    return Fitted(
        training.grid,
        tuple(rules.values()),
        _symbols(list(rules.values()), {*cohort.symbols, cohort.event_symbol}),
        tuple(
            _seen(one, series[name], loads.get(name, 0.0), reasons[name]) for name, one in candidates.items()
        ),
        len(series) < len(measured),
        common_symbols,
        tuple(giveaways),
        settings.method == "td4c" or bool(left_out(_SCREENED)),
        tuple(notices),
    )


def _check_names(training: Training, measured: Mapping[str, Series]) -> None:
    settings = training.settings
    for name in (*settings.cut_points, *settings.stale_after):
        if name not in measured:
            raise TirpError(f"There is no variable '{name}'. The first are {', '.join(list(measured)[:20])}.")
        if name in settings.cut_points and not np.isfinite(measured[name].value).any():
            raise TirpError(f"{name} has no numbers, so it cannot have cut points.")


def _flaw(candidate: Candidate) -> str:
    if candidate.says_nothing():
        return _CONSTANT
    if candidate.is_identifier() and candidate.name not in candidate.training.settings.allow:
        return _IDENTIFIER
    return "" if candidate.is_numeric or candidate.fit().states else _UNIQUE


def _common_symbols(training: Training) -> tuple[str, ...] | None:
    table = training.cohort.intervals
    if len(training.cohort.symbols) <= _MOST_SYMBOLS:
        return None
    symbols = table["symbol"].cat.remove_unused_categories()
    symbols = symbols.cat.reorder_categories(training.cohort.symbols).cat
    holders = training.holders(table["entity"].to_numpy(), symbols.codes.to_numpy(), len(symbols.categories))
    common = symbols.categories[training.common(holders, _MOST_SYMBOLS)]
    return tuple(common.union(symbols.categories.intersection(list(training.settings.allow))))


def _symbols(rules: Sequence[Variable], taken: set[str]) -> tuple[tuple[str, ...], ...]:
    def claim(label: str) -> str:
        symbol = unused(label.strip(), taken)
        taken.add(symbol)
        return symbol

    return tuple(tuple(claim(f"{name.variable}: {name.state}") for name in rule.names) for rule in rules)


def _seen(candidate: Candidate, series: Series, load: float, left_out: str) -> Seen:
    kind = "number" if candidate.is_numeric else "text"
    stray = series.stray_text if candidate.is_numeric else 0
    return Seen(
        candidate.name,
        f"fixed {kind}" if candidate.is_fixed else kind,
        candidate.holders,
        series.size,
        stray,
        load,
        left_out,
    )
