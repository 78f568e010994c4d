"""The controls in which a visitor writes a line of their own."""

from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import combinations
from typing import Any, NamedTuple

import streamlit as st

from tirp_app.ui.widgets import remember, row
from tirp_core.cohort import TimeAxis
from tirp_core.model import EventPredictor
from tirp_core.patterns import RELATIONS
from tirp_core.scorecard import SO_FAR, Line, Sign

_LETTERS = "ABC"
_BOTH, _DURING, _AFTER = "A and B both hold", "B started during A", "B started after A ended"
_NOW, _LATELY, _EVER = "now", "in the last", "at any time so far"
_TESTS = {"at_least": "at least", "under": "under", "measured": "measured"}


class _Choice(NamedTuple):
    """A test of a measured variable, or a symbol."""

    variable: str
    test: str = ""
    symbol: str = ""


def written_line(model: EventPredictor, fixed: Collection[str]) -> Line:
    """`fixed` are the variables that never change."""
    axis, usual = model.grid_.axis, model.horizon_ or 6 * model.grid_.step
    with row():
        count = _control(st.selectbox, "Intervals", 1, options=(1, 2, 3), width=80)
        choices = _choices(model)
        chosen = [_sign(model, choices, letter) for letter in _LETTERS[:count]]
    signs = tuple(replace(sign, fixed=sign.variable in fixed) for sign in chosen)
    with row():
        relations, stages = _relations(count)
        gap = _duration(axis, "Longest wait", usual) if "b" in relations else None
        when = _control(st.selectbox, "When", _NOW, options=(_NOW, _LATELY, _EVER), width=175)
        window = _duration(axis, "Window", usual) if when == _LATELY else 0.0 if when == _NOW else SO_FAR
        absent = _control(st.checkbox, "Its absence", False, help="The line holds when all this does not.")
    return Line(signs, relations, stages, gap, window, absent=absent)


def _control(widget: Callable[..., Any], label: str, default: Any, key: str = "", **options: Any) -> Any:
    return remember(widget, label, key=f"scorecard.line.{key or label}", default=default, **options)


def _duration(axis: TimeAxis, label: str, usual: float) -> float:
    shown = f"{label} ({axis.unit}s)" if axis.unit else label
    text = _control(st.text_input, shown, axis.setting(usual), width=140)
    return float(axis.duration(text, f"The {label.lower()}"))


def _choices(model: EventPredictor) -> dict[str, _Choice]:
    """By label, which a state shares with no test."""
    choices = {
        f"{variable} {words}": _Choice(variable, test)
        for variable in model.engine_.variables
        for test, words in _TESTS.items()
    }
    for symbol in model.vocabulary_[1:]:
        name = model.names_[symbol]
        label = f"{name.label} ({name.detail})" if name.detail else name.label
        choices[f"{label} [{symbol}]" if label in choices else label] = _Choice(name.variable, symbol=symbol)
    return choices


def _sign(model: EventPredictor, choices: dict[str, _Choice], letter: str) -> Sign:
    labels = list(choices)
    first = labels[min(len(_TESTS) * _LETTERS.index(letter), len(labels) - 1)]
    variable, test, symbol = choices[_control(st.selectbox, letter, first, options=labels, width=210)]
    if symbol:
        return Sign(variable, symbols=(symbol,))
    if test == "measured":
        return Sign(variable)
    assert model.abstraction_ is not None
    cuts = model.abstraction_.variables_[variable].cuts or (0.0,)
    usual = float(cuts[-1] if test == "at_least" else cuts[0])
    limit = _control(
        st.number_input, f"{letter}'s limit", usual, f"{letter} {variable} {test}", format="%g", width=90
    )
    return Sign(variable, at_least=limit) if test == "at_least" else Sign(variable, under=limit)


def _relations(count: int) -> tuple[str, int | None]:
    """The relations by column, and the stages that must have been seen."""
    simple = {_DURING: ("f", 2), _AFTER: ("b", 3), _BOTH: ("", None)} if count == 2 else {}
    relations, stages = "", None
    for first, second in combinations(_LETTERS[:count], 2):
        options = simple | {f"{first} {name} {second}": (code, None) for code, name in RELATIONS.items()}
        label = f"{first} and {second}"
        code, stages = options[
            _control(
                st.selectbox, label, next(iter(options)), options=list(options), width=215 if simple else 150
            )
        ]
        relations += code
    return relations, stages
