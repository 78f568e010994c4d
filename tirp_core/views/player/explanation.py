"""An explanation's tables, for people to read."""

import pandas as pd

from tirp_core.cohort import Cohort, TimeGrid
from tirp_core.model import EventPredictor, Explanation
from tirp_core.model.explain.attribution import describe
from tirp_core.patterns import Pattern
from tirp_core.views.sentences import time_unit


def live_patterns(model: EventPredictor, explanation: Explanation) -> pd.DataFrame:
    """A row for each live pattern, strongest first, indexed by its position in the model."""
    best = explanation.instances.drop_duplicates("pattern").set_index("pattern")
    shares = explanation.contributions
    shares = shares[shares["live"] > 0].set_index("pattern")
    table = pd.DataFrame(
        {
            "Pattern": shares["name"],
            "Live instances": shares["live"],
            **_forecasts(best.loc[shares.index], model.grid_),
            "Contribution": shares["contribution"],
            "Change": shares["change"],
        }
    )
    return table.sort_values(["Contribution"] * model.calibrated + ["Probability"], key=abs, ascending=False)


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
    shown = rows.drop(columns=["pattern", "live"], errors="ignore").rename(columns=str.title)
    return shown.sort_values("Contribution", key=abs, ascending=False, kind="stable")


def total_in_words(model: EventPredictor, explanation: Explanation) -> str:
    if not model.calibrated:
        return f"The patterns' shares add up to the score, {explanation.total:.3f}."
    return (
        f"The baseline {explanation.baseline:+.2f} and the contributions "
        f"{explanation.total - explanation.baseline:+.2f} add up to the log-odds, {explanation.total:+.2f}."
    )


def _forecasts(instances: pd.DataFrame, grid: TimeGrid) -> dict[str, pd.Series]:
    unit, size = time_unit(grid)
    return {"Probability": instances["probability"], f"Event in ({unit})": instances["time_to_event"] / size}
