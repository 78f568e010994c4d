"""A variable that is measured in several units becomes one variable for each."""

import unicodedata
from collections.abc import Mapping

import numpy as np
import pandas as pd

from tirp_core.cohort import Notice, id_order, listed
from tirp_core.cohort.rarity import fewest_holders

_SEVERAL = ""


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
    pairs = [(variable.categories[code // width], _spelling(texts[code % width])) for code in codes]
    shown = {_spelling(text): text for text in [*reversed(texts), *known.values()]}

    found: dict[str, set[str]] = {}
    for name, own in pairs:
        found.setdefault(name, set()).update({own} - {""})
    usual = {name: shown[min(own)] if len(own) == 1 else _SEVERAL for name, own in found.items() if own}
    usual |= known

    def named(name: str, own: str) -> str:
        return f"{name} ({shown[own]})" if own and own != _spelling(usual[name]) else name

    names = [named(*pair) for pair in pairs]
    renamed = pd.Categorical(names, sorted(set(names), key=id_order)).take(pair_at)
    holders = measurements.groupby("variable")["id"].nunique()
    # The name of a rare variable might identify someone.
    common = holders.index[holders >= fewest_holders(measurements["id"].nunique())]
    return (
        measurements.drop(columns="unit").assign(variable=renamed),
        {name: own for name, own in usual.items() if name in common or name in known},
        listed(
            "units",
            sorted(set(names) - set(found)),
            "Units are never pooled, so these are variables of their own: {}.",
        ),
    )


def _spelling(unit: str) -> str:
    return unicodedata.normalize("NFKC", unit).casefold().replace("\u03bc", "u").replace(" ", "")
