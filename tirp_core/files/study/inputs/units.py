"""A variable that is measured in several units becomes one variable for each."""

import re
import unicodedata
from collections.abc import Mapping

import numpy as np
import pandas as pd

from tirp_core.cohort import Notice, id_order, listed
from tirp_core.cohort.rarity import fewest_holders
from tirp_core.files.tables.headers import key

_SEVERAL = ""
_SPELLINGS = {
    "ug": "mcg",
    "u": "iu|units?",
    "kg": "kgs|kilos?|kilograms?",
    "g": "grams?",
    "lb": "lbs|pounds?",
    "in": "inch|inches",
    "l": "litres?|liters?",
    "ml": "cc",
    "c": "(\u00b0|deg\\.?|degrees?)c|celsius",
    "f": "(\u00b0|deg\\.?|degrees?)f|fahrenheit",
    "%": "percent",
    "s": "secs?|seconds?",
    "min": "mins|minutes?",
    "h": "hrs?|hours?",
    "d": "days?",
    "week": "wks?|weeks",
    "month": "months",
    "y": "yrs?|years?",
    "point": "points",
    "/min": "[br]pm|(1|beats|breaths)/min",
}
"""Other ways to write one and the same unit, or either side of its slash."""


def measurement_of(unit: str, columns: list[str]) -> str:
    """In a wide table, what a column of units is for: the column that it names, or else the one before it."""
    at = columns.index(unit)
    nearest_first = [*reversed(columns[:at]), *columns[at + 1 :]]
    named = re.fullmatch("(.+?)(?:units?|uom)|(?:units?|uom)(?:of)?(.+)", key(unit))
    before = columns[at - 1] if at else ""
    return next((column for column in nearest_first if named and key(column) in named.groups()), before)


def units_kept_apart(
    measurements: pd.DataFrame, known: Mapping[str, str]
) -> tuple[pd.DataFrame, dict[str, str], list[Notice]]:
    """The measurements without their `unit` column, and the units to remember. `known` are a model's."""
    if "unit" not in measurements:
        return measurements, dict(known), []
    variable, unit = measurements["variable"].cat, measurements["unit"].cat
    texts, width = [*unit.categories, ""], len(unit.categories) + 1
    # A text has no scale, so its unit does not matter.
    unit_at = np.where(measurements["value"].notna(), unit.codes % width, width - 1)
    pair_at, codes = pd.factorize(variable.codes.to_numpy(np.int64) * width + unit_at)
    pairs = [(variable.categories[code // width], texts[code % width]) for code in codes]
    spelling = {text: unit_spelling(text) for text in [*texts, *known.values()]}

    # Each variable's units, as a model knows them or else as they are first written.
    written: dict[str, dict[str, str]] = {name: {} for name, _ in pairs}
    for name, text in sorted(pairs):
        if text:
            written[name].setdefault(spelling[text], text)
    for name, text in known.items():
        if (own := written.get(name.removesuffix(f" ({text})"), {})).get(spelling[text]):
            own[spelling[text]] = text
    usual = {name: min(own.values()) if len(own) == 1 else _SEVERAL for name, own in written.items() if own}
    usual |= known

    names = []
    for name, text in pairs:
        if text and spelling[text] != spelling[usual[name]]:
            text = written[name][spelling[text]]
            name = f"{name} ({text})"
            usual[name] = text
        names.append(name)
    renamed = pd.Categorical(names, sorted(set(names), key=id_order)).take(pair_at)
    measurements = measurements.drop(columns="unit").assign(variable=renamed)

    common = common_variables(measurements)
    common |= {name for (name, _), split in zip(pairs, names, strict=True) if split in common}
    message = "Units are never pooled, so these are variables of their own: {}."
    return (
        measurements,
        {name: text for name, text in usual.items() if name in common or name in known},
        listed("units", sorted(set(names) - set(written)), message),
    )


def common_variables(measurements: pd.DataFrame) -> set[str]:
    """Those that a study may name. The name of a rare variable might identify someone."""
    holders = measurements.groupby("variable")["id"].nunique()
    return set(holders.index[holders >= fewest_holders(measurements["id"].nunique())])


def variables_in(kin: str, known: Mapping[str, str]) -> set[str]:
    """The variables that a model had in a unit of this kind, under their names in a file."""
    return {name.removesuffix(f" ({unit})") for name, unit in known.items() if re.fullmatch(kin, unit)}


def unit_spelling(unit: str) -> str:
    """What mcg/L and \u00b5g/l have in common."""
    plain = unicodedata.normalize("NFKC", unit).casefold().replace("\u03bc", "u").replace(" ", "")
    return "/".join(map(_usual, _usual(plain).split("/")))


def _usual(unit: str) -> str:
    return next((usual for usual, others in _SPELLINGS.items() if re.fullmatch(others, unit)), unit)
