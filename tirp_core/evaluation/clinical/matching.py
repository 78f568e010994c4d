"""Which of the user's variables, in which unit, each input of a clinical score is."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from tirp_core.abstraction.series import Series, by_variable
from tirp_core.cohort import Cohort
from tirp_core.cohort.notices import first_few
from tirp_core.errors import TirpError
from tirp_core.evaluation.clinical.definitions import ScoreInput, shipped_inputs
from tirp_core.files.tables.headers import key

LEFT_OUT = "none"
_YES, _NO = ("yes", "y", "true"), ("no", "n", "false")
# Other words in brackets, as in "SpO2 (target)", may make it another variable.
_UNIT_IN_BRACKETS = re.compile(
    r"[(\[](.*[/%°].*|(deg\w* ?)?[CF]|celsius|fahrenheit|mm ?Hg|kPa|bpm|fraction|points)[)\]]$", re.IGNORECASE
)


class Match(NamedTuple):
    variable: str
    unit: str = ""
    symbols: tuple[str, ...] = ()
    """For a yes that is no number: the intervals, or the states of a text variable, that mean it."""

    def __str__(self) -> str:
        if self.symbols:
            return " or ".join(self.symbols)
        return f"{self.variable} in {self.unit}" if self.unit else self.variable


class Matcher:
    """Matches inputs to one cohort's variables and intervals."""

    def __init__(self, cohort: Cohort) -> None:
        self.series = by_variable(cohort)
        self.symbols = {cohort.name(symbol).label: symbol for symbol in cohort.symbols}

    def choices(self, wanted: ScoreInput) -> list[str]:
        if wanted.yes_or_no:
            return list(dict.fromkeys([*self.series, *self.symbols]))
        return [name for name, series in self.series.items() if series.is_numeric]

    def texts(self, variable: str) -> list[str]:
        """A text variable's values. Any other has none."""
        series = self.series.get(variable)
        return [] if series is None or series.is_numeric else list(series.as_text().texts)

    def meaning_yes(self, variable: str, wanted: ScoreInput) -> list[str]:
        """A text variable's values that mean yes, if all the others are known to mean no."""
        yes, no = (
            {word.casefold() for word in words}
            for words in ((*_YES, *wanted.means_yes), (*_NO, *wanted.means_no))
        )
        texts = self.texts(variable)
        return (
            [text for text in texts if text.casefold() in yes]
            if {*map(str.casefold, texts)} <= yes | no
            else []
        )

    def by_name(self, name: str, wanted: ScoreInput) -> str:
        """The one variable with a name that means this input, perhaps with a unit, or else `LEFT_OUT`."""
        keys, choices = set(map(key, (name, wanted.label, *wanted.names))), self.choices(wanted)
        found = [choice for choice in choices if key(choice) in keys]
        found = found or [choice for choice in choices if key(_UNIT_IN_BRACKETS.sub("", choice)) in keys]
        return found[0] if len(found) == 1 else LEFT_OUT

    def matches(self, inputs: Mapping[str, ScoreInput], stated: Mapping[str, str]) -> dict[str, Match]:
        """As stated (`variable`, `variable:unit` or `variable:value|value`), or else by name."""
        known = {**shipped_inputs(), **inputs}
        if unknown := [name for name in stated if name not in known]:
            raise TirpError(
                f"No score has the input '{unknown[0]}'. Choose from {', '.join(known)}.", "match"
            )
        texts = {name: stated.get(name) or self.by_name(name, wanted) for name, wanted in inputs.items()}
        return {name: self._match(inputs[name], text) for name, text in texts.items() if text != LEFT_OUT}

    def _match(self, wanted: ScoreInput, text: str) -> Match:
        choices = self.choices(wanted)
        variable, _, detail = (text, "", "") if text in choices else text.rpartition(":")
        if variable not in choices:
            problem = f"The data has no '{text}' that could be {wanted.label}."
            raise TirpError(f"{problem} It has {first_few(choices) or 'nothing of that kind'}.", "match")
        if variable not in self.series:
            return Match(variable, symbols=(self.symbols[variable],))
        series = self.series[variable]
        if not wanted.yes_or_no:
            return Match(variable, _unit(wanted, variable, series, detail))
        if series.is_numeric:
            if series.numbers().value.min() > 0:
                raise TirpError(
                    f"{variable} is never 0, so it cannot say yes or no to: {wanted.label}.", "match"
                )
            return Match(variable)
        texts = self.texts(variable)
        found = detail.split("|") if detail else self.meaning_yes(variable, wanted)
        if not found or not set(found).issubset(texts):
            raise TirpError(
                f"Which values of {variable} mean: {wanted.label}? It has {first_few(texts)}. Name them as "
                f"in {variable}:{'|'.join(texts[-2:])}.",
                "match",
            )
        return Match(variable, symbols=tuple(f"{variable}: {text}" for text in found))


def _unit(wanted: ScoreInput, variable: str, series: Series, stated: str) -> str:
    """The unit in which the variable's median is one that people have. Their ranges are far apart."""
    if wanted.usual is None:
        return ""
    units = {
        name: unit
        for name, unit in wanted.units.items()
        if not stated or name.casefold() == stated.casefold()
    }
    if not units:
        raise TirpError(f"{wanted.label} is in {' or '.join(wanted.units)}, not in '{stated}'.", "match")
    median, (low, high) = np.median(series.numbers().value), wanted.usual
    fitting = [name for name, unit in units.items() if unit.of(low) <= median <= unit.of(high)]
    if not fitting:
        raise TirpError(
            f"{variable} has a median of {median:g}, so it cannot be {wanted.label} in {' or '.join(units)}. "
            "Match another variable, or none.",
            "match",
        )
    return fitting[0]
