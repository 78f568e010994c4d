"""A line of a scorecard: a pattern prefix over one to three signs, with a window."""

import json
import math
from collections.abc import Callable
from dataclasses import MISSING, dataclass, field, fields
from typing import Any

lazy from pydantic import TypeAdapter

from tirp_core.errors import TirpError
from tirp_core.patterns.pattern import Pattern, layout, relations_of

MOST_SIGNS = 3
SO_FAR = None
"""The window that reaches back to the record's start."""


@dataclass(frozen=True)
class Sign:
    """One interval of a line: a variable's value within limits, or any of some symbols.

    Parameters
    ----------
    variable : the measured variable, or the lane that the symbols are on.
    at_least, under, equals : tests of the value. With none and no symbols, the sign is that it was measured.
    symbols : states or intervals, of which any one will do.
    fixed : whether it is an attribute that never changes. Only the wording depends on it.

    Examples
    --------
    >>> Sign("Temperature", at_least=37.8).is_measured
    True
    >>> Sign("Oxygen", symbols=("Oxygen",)).is_measured
    False
    """

    variable: str
    at_least: float | None = None
    under: float | None = None
    equals: float | None = None
    symbols: tuple[str, ...] = ()
    fixed: bool = field(default=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "symbols", tuple(map(str, self.symbols)))
        if not all(map(math.isfinite, self.limits)) or (self.symbols and self.limits):
            raise TirpError(f"The sign on {self.variable} needs either finite limits or symbols.", "add")

    @property
    def limits(self) -> list[float]:
        return [limit for limit in (self.at_least, self.under, self.equals) if limit is not None]

    @property
    def passing(self) -> tuple[float, float]:
        """A value passes if it is at least the first of these, and under the second."""
        if self.equals is not None:
            return float(self.equals), math.nextafter(self.equals, math.inf)
        low = -math.inf if self.at_least is None else float(self.at_least)
        return low, math.inf if self.under is None else float(self.under)

    @property
    def is_measured(self) -> bool:
        return not self.symbols


@dataclass(frozen=True)
class Line:
    """Something that holds or not at each current time, and the whole points that it then gives.

    A measured sign holds from a value that passes its test until the next value. With a window, a line of one
    measured sign asks for such a value within the window.

    Parameters
    ----------
    signs : one to three, in order of start.
    relations : among the signs, as in a `Pattern`. Without any, each sign must hold.
    stages : how many of the pattern's stages must have been seen; by default all.
    gap : every later sign starts within this long of the first end.
    window : how long the line holds on afterwards: 0 for now, or `SO_FAR`. In the data's own unit.
    lasting : in a line without relations, each sign must have gone on for longer than this.
    absent : the line holds when all that does not.
    points, label : for a card that is written and not learnt: its points, and its own words.

    Examples
    --------
    >>> fever = Line((Sign("Temperature", at_least=37.8),), window=6)
    >>> Line.from_json(fever.to_json()) == fever
    True
    """

    signs: tuple[Sign, ...]
    relations: str = ""
    stages: int | None = None
    gap: float | None = None
    window: float | None = 0.0
    lasting: float = 0.0
    absent: bool = False
    points: int = field(default=0, compare=False)
    label: str = field(default="", compare=False)
    text: str = field(default="", compare=False)
    """Its `label`, or else the words that the card gave it."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "signs", tuple(self.signs))
        if not 1 <= len(self.signs) <= MOST_SIGNS:
            raise TirpError(f"A line has 1 to {MOST_SIGNS} signs, not {len(self.signs)}.", "add")
        if not all(0 <= (length or 0) < math.inf for length in (self.gap, self.window, self.lasting)):
            raise TirpError("A line's window, gap and length must be finite, and not negative.", "add")
        if self.relations:
            spans = layout(len(self.signs), self.relations)
            if not spans[-1][0] < self.stages_seen <= max(end for _, end in spans) + 1:
                raise TirpError(f"Not every sign of this line has started by stage {self.stages}.", "add")

    @classmethod
    def during(cls, going_on: Sign, started: Sign, window: float | None = 0.0) -> Line:
        """One sign starts while another is going on."""
        return cls((going_on, started), "f", 2, window=window)

    @classmethod
    def after(cls, ended: Sign, started: Sign, gap: float | None, window: float | None = 0.0) -> Line:
        """One sign starts after another has ended."""
        return cls((ended, started), "b", 3, gap, window)

    @classmethod
    def of_prefix(
        cls, pattern: Pattern, stages: int, sign_of: Callable[[str], Sign], gap: float | None
    ) -> Line | None:
        """A pattern's first stages. None if they have more signs than a line may."""
        # What is not yet seen must not tell two patterns' equal prefixes apart.
        begun = sorted(
            ((start, min(end, stages)), symbol)
            for (start, end), symbol in zip(pattern.spans, pattern.symbols, strict=True)
            if start < stages
        )
        if len(begun) > MOST_SIGNS:
            return None
        signs = tuple(sign_of(symbol) for _, symbol in begun)
        relations = relations_of(tuple(span for span, _ in begun))
        if not relations:
            return cls(signs)
        can_wait = any(end < begun[-1][0][0] for (_, end), _ in begun)
        return cls(signs, relations, stages, gap if can_wait else None)

    @property
    def stages_seen(self) -> int:
        if self.stages is not None:
            return self.stages
        return max(end for _, end in layout(len(self.signs), self.relations)) + 1

    @property
    def variables(self) -> list[str]:
        return list(dict.fromkeys(sign.variable for sign in self.signs))

    def to_json(self) -> str:
        """The line as one text, as commands take it."""
        signs = [_changed(sign) for sign in self.signs]
        return json.dumps(_changed(self, "text") | {"signs": signs}, ensure_ascii=False)

    @classmethod
    def from_json(cls, text: str) -> Line:
        try:
            return TypeAdapter(cls).validate_json(text, extra="forbid")
        except ValueError as error:
            example = Line((Sign("Temp", at_least=38),), window=6).to_json()
            raise TirpError(f"A line is written as in {example}, not as {text[:200]}.", "add") from error


def _changed(value: Sign | Line, *left_out: str) -> dict[str, Any]:
    return {
        one.name: getattr(value, one.name)
        for one in fields(value)
        if one.name not in left_out and (one.default is MISSING or getattr(value, one.name) != one.default)
    }
