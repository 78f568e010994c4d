"""An explanation's tables, for people to read."""

import pandas as pd

from tirp_core.cohort import Cohort, TimeGrid
from tirp_core.model import EventPredictor, Explanation
from tirp_core.model.explain.attribution import describe
from tirp_core.patterns import Pattern
from tirp_core.views.sentences import time_unit


def card_lines(explanation: Explanation) -> pd.DataFrame:
    """Every line that holds, the clock and the finer detail, in points that add up to the forecast."""
    rows = explanation.contributions
    rows = rows[(rows["points"] != 0) | (rows["kind"] != "pattern")]
    return pd.DataFrame({"Reason": rows["name"], "Points": rows["points"]})


def finer_detail(explanation: Explanation) -> pd.DataFrame:
    table = explanation.detail.sort_values("points", key=abs, ascending=False)
    return pd.DataFrame(
        {"Variable": table["name"], "Latest value": table["value"], "Points": table["points"]}
    )


def live_patterns(model: EventPredictor, explanation: Explanation, cohort: Cohort) -> pd.DataFrame:
    """A row for each live pattern, likeliest first, indexed by its position in the model."""
    best = explanation.instances.drop_duplicates("pattern").set_index("pattern")
    return pd.DataFrame(
        {
            "Pattern": [describe(model.patterns_[position], cohort) for position in best.index],
            "Live instances": explanation.instances["pattern"].value_counts()[best.index],
            **_forecasts(best, model.grid_),
        },
        best.index,
    )


def instances_of(rows: pd.DataFrame, pattern: Pattern, cohort: Cohort, grid: TimeGrid) -> pd.DataFrame:
    """The live instances of one pattern, from rows with `stages_seen` and `stage_times`."""
    seen = {stages: describe(pattern, cohort, stages) for stages in rows["stages_seen"].unique().tolist()}
    return pd.DataFrame(
        {
            "Seen so far": rows["stages_seen"].map(seen),
            "Stage times": [", ".join(map(cohort.axis.label, times)) for times in rows["stage_times"]],
            **_forecasts(rows, grid),
        }
    )


def contributions(rows: pd.DataFrame) -> pd.DataFrame:
    """Either table of contributions, largest first whatever the sign."""
    shown = rows.drop(columns=["pattern", "live", "points"], errors="ignore").rename(columns=str.title)
    return shown.sort_values("Contribution", key=abs, ascending=False, kind="stable")


def total_in_words(model: EventPredictor, explanation: Explanation) -> str:
    if model.scorecard_:
        return f"Its reasons add up to {explanation.contributions['points'].sum():.1f} points."
    if not model.calibrated:
        return f"The patterns' shares add up to the score, {explanation.total:.3f}."
    return (
        f"The baseline {explanation.baseline:+.2f} and the contributions "
        f"{explanation.total - explanation.baseline:+.2f} add up to the log-odds, {explanation.total:+.2f}."
    )


def _forecasts(instances: pd.DataFrame, grid: TimeGrid) -> dict[str, pd.Series]:
    unit, size = time_unit(grid)
    return {"Chance": instances["probability"], f"Event in ({unit})": instances["time_to_event"] / size}
