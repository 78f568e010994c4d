"""The abstraction: fitted on training entities, stored with the model, and applied unchanged to new data."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd
lazy from pydantic import TypeAdapter

from tirp_core.abstraction.candidates import Training
from tirp_core.abstraction.fitted import STRAY_TEXT, Fitted, fit_variables
from tirp_core.abstraction.ranges import range_notices
from tirp_core.abstraction.series import Series, by_variable, of_one_entity, spell
from tirp_core.abstraction.settings import AbstractionSettings
from tirp_core.abstraction.states import with_states
from tirp_core.abstraction.variable import Variable
from tirp_core.cohort import (
    Cohort,
    Moment,
    Notice,
    SymbolName,
    TimeGrid,
    counted,
    fit_grid,
    listed,
    record_bounds,
)
from tirp_core.errors import TirpError


@dataclass(frozen=True, eq=False, repr=False)
class AbstractedCohort(Cohort):
    """A cohort that knows which of its intervals are states, and which abstraction made them."""

    state_symbols: frozenset[str] = field(default_factory=frozenset)
    made_by: str = ""
    mismatches: tuple[Notice, ...] = ()
    """How its measurements differ from those that the abstraction was fitted to."""

    def followed_to(self, time: Moment) -> Cohort:
        raise TirpError(
            "A prepared cohort's ends are settled. Call followed_to on the cohort as it was read."
        )


class Abstraction(AbstractionSettings):
    """Turns measurements into intervals of named states. Once fitted, it holds nothing of any one entity.

    Parameters
    ----------
    method : how cut points are found: tails, equal_frequency, equal_width, sax or td4c.
    states : states a variable, from 2 to 9. None gives 3, 5 or 7, by how many values there are.
    cut_points, stale_after : your own thresholds, and how long a value holds, for some variables.
    trend : add falling, steady and rising for the variables that are measured repeatedly.
    smoothing, hysteresis : a trailing mean's span, and a margin in standard deviations. None adapts.
    budget, max_variables : the most intervals for an average entity, and the most variables.
    allow : inputs to use even though they seem to give away the outcome.

    Examples
    --------
    >>> from tirp_core import demo_cohort
    >>> fitted = Abstraction(cut_points={"Lactate": [2, 4]}).fit(demo_cohort())
    >>> fitted.variables_["Lactate"].states
    ('low', 'medium', 'high')
    """

    _fitted: Fitted

    def fit(self, cohort: Cohort, grid: TimeGrid | None = None, horizon: float | None = None) -> Self:
        """Fit every variable. TD4C and screening contrast the moments within `horizon` with the rest."""
        self.check()
        cohort = self.undo(cohort)
        return self._adopt(fit_variables(Training(cohort, grid or fit_grid(cohort), horizon, self)))

    @property
    def numeric_variables_(self) -> list[str]:
        """The variables that are cut into states by value."""
        return [name for name, rule in self.variables_.items() if rule.cuts is not None]

    @staticmethod
    def undo(cohort: Cohort) -> Cohort:
        """The cohort without the states that any abstraction has added."""
        if not isinstance(cohort, AbstractedCohort):
            return cohort
        return replace(_without(cohort, cohort.state_symbols), state_symbols=frozenset(), made_by="")  # type: ignore[call-arg]

    def transform(self, cohort: Cohort) -> Cohort:
        """The cohort with its states added as intervals. Its scored steps stay as they were.

        A cohort that this abstraction has made is returned as it is, with any edits to its intervals.
        """
        fitted = self._require_fit()
        if isinstance(cohort, AbstractedCohort) and cohort.made_by == self._fingerprint:
            return cohort
        cohort = self.undo(cohort).spelled_as(self.seen_)
        fitted.grid.check(cohort)
        start, end, event = record_bounds(cohort, fitted.grid)
        series = by_variable(cohort)
        unwanted = set(self.giveaways_) | (set(self.names_) if series else set())
        if fitted.common_symbols is not None:
            unwanted |= set(cohort.symbols) - {*fitted.common_symbols, *self.names_}
        mismatches = tuple(self._mismatches(series))
        parts = {item.name: getattr(cohort, item.name) for item in fields(Cohort)}
        parts |= {
            "entities": cohort.entities.assign(start=start, end=end, event_time=event, event_follows=False),
            "intervals": with_states(
                _without(cohort, unwanted).intervals, self.variables_, self.symbols_, series, end
            ),
            "names": {**cohort.names, **self.names_},
            "notices": (*cohort.notices, *mismatches),
            "mismatches": mismatches,
        }
        return AbstractedCohort(**parts, state_symbols=frozenset(self.names_), made_by=self._fingerprint)

    def states_of(
        self, variable: str, times: Sequence[float], values: Sequence[float | str]
    ) -> tuple[list[str], np.ndarray, np.ndarray]:
        """The symbols, starts and ends that `transform` gives one entity's measurements of one variable.

        The last states end when they go stale, or at infinity. A variable that is not in use has none.
        """
        self._require_fit()
        if variable not in self.variables_:
            return [], np.empty(0), np.empty(0)
        spans, symbols = (
            self.variables_[variable].spans(of_one_entity(times, values)),
            self.symbols_[variable],
        )
        return [symbols[state] for state in spans.state.tolist()], spans.start, spans.end

    def range_notices(self, cohort: Cohort) -> list[Notice]:
        """The variables whose values in this cohort, or in its one entity, are far from those of training."""
        self._require_fit()
        return range_notices(self.variables_, by_variable(cohort.spelled_as(self.seen_)))

    def summary(self) -> pd.DataFrame:
        """A row for each training variable: how it is used, or why it is not."""
        fitted = self._require_fit()
        rows = [
            {"variable": seen.name, "kind": seen.kind, "used": seen.name in self.variables_}
            | {"entities": seen.entities, "measurements": seen.measurements, "stray_text": seen.stray_text}
            | _described(self.variables_.get(seen.name), fitted.grid)
            | {"intervals_per_entity": round(seen.load, 1), "note": seen.left_out}
            for seen in fitted.seen
        ]
        return pd.DataFrame(rows)

    def to_json(self) -> dict[str, Any]:
        """The settings and the fitted state, as plain values."""
        settings = asdict(self) | {
            "cut_points": {name: [float(cut) for cut in cuts] for name, cuts in self.cut_points.items()},
            "allow": list(self.allow),
        }
        fitted = asdict(self._fitted) if hasattr(self, "_fitted") else None
        return json.loads(json.dumps({"settings": settings, "fitted": fitted}))

    @classmethod
    def from_json(cls, stored: Any) -> Self:
        try:
            settings, fitted = TypeAdapter(tuple[AbstractionSettings, Fitted | None]).validate_python(
                (stored["settings"], stored["fitted"])
            )
            settings.check()
        except (ValueError, KeyError, TypeError) as error:
            raise TirpError("The stored abstraction is damaged.") from error
        abstraction = cls(**asdict(settings))
        return abstraction._adopt(fitted) if fitted else abstraction

    def _adopt(self, fitted: Fitted) -> Self:
        self._fitted = fitted
        self._fingerprint = hashlib.sha256(repr(fitted).encode()).hexdigest()
        self.variables_: dict[str, Variable] = {rule.name: rule for rule in fitted.variables}
        self.symbols_: dict[str, tuple[str, ...]] = dict(zip(self.variables_, fitted.symbols, strict=True))
        self.names_: dict[str, SymbolName] = {
            symbol: name
            for rule in fitted.variables
            for symbol, name in zip(self.symbols_[rule.name], rule.names, strict=True)
        }
        self.seen_: list[str] = [seen.name for seen in fitted.seen]
        self.giveaways_: list[str] = list(fitted.giveaways)
        self.notices_: list[Notice] = list(fitted.notices)
        self.supervised_: bool = fitted.supervised
        return self

    def _require_fit(self) -> Fitted:
        if not hasattr(self, "_fitted"):
            raise TirpError("The abstraction is not fitted yet: call fit first.")
        return self._fitted

    def _mismatches(self, series: dict[str, Series]) -> list[Notice]:
        """How new data differs from the training data in ways that would otherwise pass unseen."""
        if not series:
            return []
        known = set(self.seen_)
        unknown = [] if self._fitted.has_rare_variables else [name for name in series if name not in known]
        absent = [name for name in self.variables_ if name not in series]
        rules = [(rule, series[name]) for name, rule in self.variables_.items() if name in series]
        stray = sum(rows.stray_text for rule, rows in rules if rule.cuts is not None)
        new_texts = sum(
            len(set(rows.as_text().texts) - set(rule.states))
            for rule, rows in rules
            if rule.cuts is None and not rule.other
        )
        return [
            *listed("unknown_variables", unknown, "Variables that training never saw, left out: {}."),
            *listed(
                "absent_variables",
                absent,
                "Variables that the model uses but this data lacks: {}. Without them its forecasts differ.",
            ),
            *range_notices(self.variables_, series),
            *counted("stray_text", stray, STRAY_TEXT),
            *counted("unknown_texts", new_texts, "Texts that training never saw, given no state: {}."),
        ]


def _without(cohort: Cohort, symbols: Iterable[str]) -> Cohort:
    unwanted = cohort.intervals["symbol"].isin(symbols)
    return replace(cohort, intervals=cohort.intervals[~unwanted]) if unwanted.any() else cohort


def _described(rule: Variable | None, grid: TimeGrid) -> dict[str, Any]:
    if rule is None:
        return {
            "states": 0,
            "cut_points": "",
            "stale_after": "",
            "smoothing": 1,
            "hysteresis": 0.0,
            "trend": np.nan,
        }
    return {
        "states": len(rule.states) + bool(rule.other),
        "cut_points": ", ".join(map(spell, rule.cuts or ())),
        "stale_after": grid.axis.in_words(rule.stale_after) if rule.stale_after else "never",
        "smoothing": rule.smoothing,
        "hysteresis": rule.hysteresis,
        "trend": rule.trend or np.nan,
    }
