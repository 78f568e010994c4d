"""A pattern study as a table to browse, and in sentences."""

from itertools import pairwise

import numpy as np
import pandas as pd

from tirp_core.cohort import TimeAxis
from tirp_core.patterns import Pattern, PatternStudy
from tirp_core.patterns.wording import Label
from tirp_core.views.sentences import percent
from tirp_core.views.words import Words


def listed(catalogue: pd.DataFrame | None, study: PatternStudy | None) -> pd.DataFrame:
    """A model's catalogue with a study's figures, or either alone. Without a model, the surest come first."""
    if study is None:
        assert catalogue is not None
        return catalogue
    table = study.flat_table()
    ends = zip(table["low"], table["high"], strict=True)
    table["interval"] = pd.Series([_interval(*pair) for pair in ends], table.index, dtype="str")
    if catalogue is None:
        return table.sort_values(["q_value", "entities"], ascending=[True, False])
    return catalogue[["rank", "pattern", "score"]].join(table.drop(columns="pattern"))


def scopes(table: pd.DataFrame) -> dict[str, pd.Series]:
    """The parts of a `listed` table that can be shown alone, as masks."""
    masks = {"All": table["pattern"].notna()}
    if "rank" in table:
        masks["Kept by training"] = table["rank"].notna()
    if "closed" in table:
        masks |= {"Closed": table["closed"], "Discoveries": table["discovery"]}
    return masks


def findings(pattern: Pattern, row: pd.Series, label: Label, axis: TimeAxis, words: Words) -> list[str]:
    """A row of a study's table, in sentences."""
    names = [label(symbol) for symbol in pattern.symbols]
    sentences = [f"It is complete in {words.count(row['entities'])}."]
    if row[["case_support", "control_support"]].notna().all():
        shares = f"{percent(row['case_support'])} of cases and {percent(row['control_support'])} of controls"
        sentences[0] += words.say(f" Leaving the event aside, {shares} hold it.")
    if row["durations"]:
        lengths = [
            f"{name} lasts {axis.in_words(mean)}" for name, mean in zip(names, row["durations"], strict=False)
        ]
        for (earlier, later), gap in zip(pairwise(names), row["gaps"], strict=True):
            if gap:
                side = "after" if gap > 0 else "before"
                lengths.append(f"{later} starts {axis.in_words(abs(gap))} {side} {earlier} ends")
        sentences.append(f"On average, {'; '.join(lengths)}.")
    if np.isnan(row["rate_ratio"]):
        return [*sentences, words.say("These entities allow no comparison of rates.")]
    size = "higher" if np.isinf(row["rate_ratio"]) else f"{row['rate_ratio']:.3g} times as high"
    doubt = "unlikely to be chance" if row["discovery"] else "no more than chance could give"
    return [
        *sentences,
        words.say(
            f"While it is under way, the rate of the event is {size} (95% interval "
            f"{_interval(row['low'], row['high'])}): {row['events']:,} events came, where "
            f"{row['expected']:,.1f} would be usual for entities followed as long."
        ),
        f"Among so many patterns, that is {doubt} (q = {row['q_value']:.2g}).",
    ]


def _interval(low: float, high: float) -> str:
    if np.isnan(low):
        return ""
    return f"{low:.3g} or more" if np.isinf(high) else f"{low:.3g} to {high:.3g}"
