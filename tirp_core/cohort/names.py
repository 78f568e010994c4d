"""IDs of entities and symbols, and what symbols are called on screen."""

import re
from collections.abc import Mapping
from typing import NamedTuple

EVENT_SYMBOL = "999"
TRENDS = ("falling", "steady", "rising")
_WHOLE_WITH_ZEROS = re.compile(r"(-?(?:0|[1-9]\d*))\.0+")
_MADE_UP = re.compile(r"Event|Symbol \d+|.* symbol \d+")
_NUMBER = re.compile(r"-?\d{1,30}")


class SymbolName(NamedTuple):
    """The variable (a lane on the timeline) and the state that a symbol stands for."""

    variable: str
    state: str = ""
    detail: str = ""
    """The state's range, such as "2.1 to 4", where it has one."""
    level: int | None = None
    """The state's place among its variable's ordered states, from 0 for the lowest."""

    @property
    def label(self) -> str:
        return f"{self.variable} {self.state}".strip()

    @property
    def specificity(self) -> int:
        """0 for a name made up from a symbol's ID, 1 for one made up from two IDs, 2 for any other."""
        made_up = _MADE_UP.fullmatch(self.label)
        return bool(self.state) if made_up else 2


def scaled_levels(names: Mapping[str, SymbolName]) -> dict[str, float]:
    """From -1 for the lowest state to 1 for the highest, for variables with three ordered states or more."""
    top: dict[str, int] = {}
    for name in names.values():
        top[name.variable] = max(top.get(name.variable, 0), name.level or 0)
    return {
        symbol: 2 * name.level / top[name.variable] - 1
        for symbol, name in names.items()
        if name.level is not None and top[name.variable] >= 2
    }


def canonical_id(value: object) -> str:
    """`3`, `3.0` and `" 3"` are one ID; `007` and `NA` stay as they are."""
    text = str(value).strip()
    whole = _WHOLE_WITH_ZEROS.fullmatch(text)
    return whole[1] if whole else text


def id_order(identifier: str) -> tuple[bool, int, str]:
    """Sort key that puts numbers first, by value, and then text."""
    number = _NUMBER.fullmatch(identifier)
    return (not number, int(identifier) if number else 0, identifier)
