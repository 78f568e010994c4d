"""Clinical scores as data: the shipped ones, and a user's own file."""

import math
import tomllib
from functools import cache
from importlib.resources import files
from itertools import pairwise
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from tirp_core.errors import TirpError
from tirp_core.files.tables.sources import Source, name_of, read_bytes

SCORES = ("NEWS2", "qSOFA", "SIRS")


class _CardData(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Unit(_CardData):
    factor: float = 1
    offset: float = 0

    def of(self, value: float) -> float:
        """A value of the score's own unit in this one, without rounding noise."""
        return float(f"{value * self.factor + self.offset:.10g}")


class ScoreInput(_CardData):
    label: str
    names: tuple[str, ...] = ()
    unit: str = ""
    usual: tuple[float, float] | None = None
    other_units: dict[str, Unit] = {}
    yes_or_no: bool = False
    means_yes: tuple[str, ...] = ()
    means_no: tuple[str, ...] = ()

    @property
    def units(self) -> dict[str, Unit]:
        return {self.unit: Unit(), **self.other_units}


class Band(_CardData):
    """Points for a value within limits. With no limit, for a yes."""

    points: int = Field(ge=-100, le=100)
    at_least: float | None = None
    above: float | None = None
    at_most: float | None = None
    under: float | None = None

    def limits(self, unit: Unit) -> tuple[float, float]:
        """The least value in the band, and the least one above it."""
        lows, highs = [-math.inf], [math.inf]
        for limits, closed, beyond in ((lows, self.at_least, self.above), (highs, self.under, self.at_most)):
            if closed is not None:
                limits.append(unit.of(closed))
            if beyond is not None:
                limits.append(math.nextafter(unit.of(beyond), math.inf))
        return max(lows), min(highs)

    def in_words(self, unit: Unit) -> str:
        limits = {
            "at least": self.at_least,
            "above": self.above,
            "at most": self.at_most,
            "under": self.under,
        }
        return " and ".join(
            f"{word} {unit.of(limit):g}" for word, limit in limits.items() if limit is not None
        )


Part = Annotated[dict[str, list[Band]], Field(min_length=1, max_length=2)]
"""The bands of one input, or of two, of which the one with more points counts."""


class ClinicalScore(_CardData):
    """The sum of some parts. An input that is not among `shipped_inputs` is the variable of that name."""

    name: str
    source: str = ""
    alarm_at: int | None = None
    parts: dict[str, Part] = Field(min_length=1)

    @model_validator(mode="after")
    def _bands_are_apart(self) -> Self:
        for part in self.parts.values():
            for name, bands in part.items():
                spans = sorted(band.limits(Unit()) for band in bands)
                if any(low >= high for low, high in spans) or any(a[1] > b[0] for a, b in pairwise(spans)):
                    raise ValueError(f"the bands of {name} must not be empty or overlap")
        return self

    @property
    def inputs(self) -> dict[str, ScoreInput]:
        own = {
            name: ScoreInput(label=name, yes_or_no=not any(band.in_words(Unit()) for band in bands))
            for part in self.parts.values()
            for name, bands in part.items()
        }
        return {name: shipped_inputs().get(name, fallback) for name, fallback in own.items()}


@cache
def shipped_inputs() -> dict[str, ScoreInput]:
    return {name: ScoreInput(**fields) for name, fields in tomllib.loads(_shipped("inputs")).items()}


def read_score(source: Source) -> ClinicalScore:
    """One of `SCORES` by its name, or a score's TOML file."""
    name = name_of(source)
    is_shipped = isinstance(source, str) and source.casefold() in map(str.casefold, SCORES)
    if isinstance(source, str) and not is_shipped and "." not in name:
        raise TirpError(f"There is no score '{name}'. Choose {', '.join(SCORES)}, or give a .toml file.")
    try:
        text = _shipped(name.casefold()) if is_shipped else read_bytes(source).decode("utf-8-sig")
        return ClinicalScore.model_validate(tomllib.loads(text))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise TirpError(f"{name} is not a score in TOML, saved as UTF-8: {error}.") from None
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"])) or "its parts"
        raise TirpError(f"{name} has a fault at {place}: {problem['msg']}.") from None


def _shipped(name: str) -> str:
    return (files(__package__) / f"{name}.toml").read_text(encoding="utf-8")
