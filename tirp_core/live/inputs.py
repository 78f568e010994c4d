"""The names and values that a model takes, read one at a time as they would be from a file."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from difflib import get_close_matches
from functools import lru_cache
from numbers import Real

import pandas as pd

from tirp_core.abstraction import Abstraction
from tirp_core.cohort import TimeGrid, canonical_id, limits_of
from tirp_core.cohort.notices import shortened
from tirp_core.errors import TirpError
from tirp_core.files.study.inputs.units import units_kept_apart, variables_in
from tirp_core.files.tables import cells

PLAIN_NUMBER = re.compile(r"-?[0-9]{1,20}(\.[0-9]+)?")


class ModelInputs:
    """`valued` are the variables that are read by value, and `left_out` the symbols that training dropped.

    `units` has each variable's unit in training.
    """

    def __init__(
        self,
        grid: TimeGrid,
        vocabulary: Sequence[str],
        abstraction: Abstraction | None,
        valued: Collection[str],
        units: Mapping[str, str],
        left_out: Collection[str] = (),
        ignore_unknown: bool = False,
    ) -> None:
        self.ignore_unknown, self._units = ignore_unknown, units
        self.grid, self.vocabulary, self.abstraction, self.valued = grid, vocabulary, abstraction, valued
        self.rules = abstraction.variables_ if abstraction else {}
        self.variables = {name: code for code, name in enumerate(dict.fromkeys([*self.rules, *valued]))}
        self.symbols = dict.fromkeys(left_out, -1) | {name: code for code, name in enumerate(vocabulary)}
        states = (text for rule in self.rules.values() if rule.cuts is None for text in rule.states)
        # The empty text stands for all that are no state, so that free text cannot fill the memory.
        self.texts = {text: code for code, text in enumerate(dict.fromkeys(["", *states]))}
        seen = [*(abstraction.seen_ if abstraction else ()), *self.variables]
        self._spellings = {name.casefold(): name for name in seen} | {name: name for name in seen}
        self._labels = labels_in(abstraction)
        self._had_rare = bool(abstraction and any(n.kind == "rare_variables" for n in abstraction.notices_))

    def variable(self, name: str) -> str | None:
        """The name as training spelled it; None if it is not among those that the model lists."""
        return self._spellings.get(name) or self._spellings.get(name.casefold())

    def check_symbol(self, name: str) -> None:
        if name not in self.symbols and not self.ignore_unknown:
            raise _unknown("symbol", name, _nearest(name, tuple(self.symbols)))

    def check_variable(self, name: str) -> None:
        """A model does not list its rare variables, so a name that resembles no other may be one of them."""
        if self.ignore_unknown or self.variable(name):
            return
        if self.abstraction is None:
            raise TirpError("This model was trained on intervals: feed it starts and ends, not measurements.")
        near = _nearest(name, tuple(self._spellings.values()))
        if near or not self._had_rare:
            raise _unknown("variable", name, near)

    def in_unit(self, name: str, value: object, unit: str = "") -> tuple[str, float | str | None]:
        """The variable and its value. A number in another unit than training's is of another variable."""
        is_written = isinstance(value, str) and not PLAIN_NUMBER.fullmatch(value)
        if is_written and self.variable(name) not in self._labels:
            text = _cleaned(str(value))
            value, own_unit = _split_unit(text)
            unit = own_unit or self._letter_as_unit(name, text) or unit
        read = read_value(value)
        if unit and isinstance(read, float):
            name = self.variable(name) or name
            name = _name_in_unit(name, unit, tuple(self._units.items()))
        return name, read

    def encoded(self, variable: str, value: float | str) -> tuple[float, int] | None:
        """The value's number and its place in `texts`. None for a word where numbers belong."""
        if not isinstance(value, str):
            return value, -1
        number, rule = float(limits_of([value])[0]), self.rules.get(variable)
        if math.isnan(number) and (rule is None or rule.cuts is not None):
            return None
        return number, self.texts.get(value, 0)

    def _letter_as_unit(self, name: str, text: str) -> str:
        """The L of "2 L" is a lab's flag, unless training had the variable in a unit of that kind."""
        name = self.variable(name) or name
        for letter, kin in cells.FLAG_OR_UNIT.items():
            if re.fullmatch(f"(?i)[0-9.,]+ ?{letter}", text) and name in variables_in(kin, self._units):
                return letter
        return ""


def labels_in(abstraction: Abstraction | None) -> list[str]:
    """The variables that have a text such as 5 mg or 2L as a state, so that it is no amount in them."""
    rules = abstraction.variables_ if abstraction else {}
    return [
        name
        for name, rule in rules.items()
        if rule.cuts is None and any(_split_unit(text)[0] != text for text in rule.states)
    ]


def read_name(name: object) -> str:
    text = canonical_id(name)
    return text if text.isascii() else _cleaned(text)


def read_value(value: object) -> float | str | None:
    """A number, a word, or None for a missing value."""
    if isinstance(value, str) and PLAIN_NUMBER.fullmatch(value):
        return float(value)
    if isinstance(value, float | Real) and not isinstance(value, bool):
        return float(value) if math.isfinite(value) else None
    return None if value is None else _read_text(str(value))


@lru_cache(4_096)
def _cleaned(text: str) -> str:
    return cells.cleaned(pd.Series([text], dtype="str"))[0]


@lru_cache(4_096)
def _read_text(text: str) -> float | str | None:
    numbers, words, unsure = cells.values_of(cells.cleaned(pd.Series([text], dtype="str")))
    if unsure[0]:
        raise TirpError(f"'{text}' {cells.UNSURE_COMMA}.")
    return next((found for found in (numbers[0], words[0]) if pd.notna(found)), None)


@lru_cache(4_096)
def _split_unit(text: str) -> tuple[str, str]:
    amounts, units = cells.split_units(pd.Series([text], dtype="str"))
    return amounts[0], units[0]


@lru_cache(4_096)
def _name_in_unit(variable: str, unit: str, known: tuple[tuple[str, str], ...]) -> str:
    row = pd.DataFrame({"id": [""], "variable": variable, "unit": unit}, dtype="category").assign(value=0.0)
    return units_kept_apart(row, dict(known))[0]["variable"][0]


@lru_cache(256)
def _nearest(name: str, known: tuple[str, ...]) -> str | None:
    folded = {own.casefold(): own for own in known}
    return next((folded[near] for near in get_close_matches(name.casefold(), folded, 1)), None)


def _unknown(kind: str, name: str, near: str | None) -> TirpError:
    advice = f"Did you mean '{near}'?" if near else "Training never or hardly saw it."
    return TirpError(f"The model knows no {kind} '{shortened(name)}'. {advice}", "ignore_unknown")
