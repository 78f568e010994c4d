"""How far the estimated time to the event is from the true one, at the steps of those who have it."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from tirp_core.cohort import Steps
from tirp_core.evaluation.bootstrap import Bootstrap, Estimate

_BANDS = 10


def time_measures(
    steps: Steps, columns: Mapping[str, np.ndarray], bootstrap: Bootstrap, cap: float = np.inf
) -> dict[str, Estimate]:
    """Errors in the data's own unit, and the 80% range's coverage. Steps need an estimate.

    For the RMSE at the last step, both the estimate and the truth count as `cap` at most.
    """
    time, last = columns["time_to_event"], steps.last
    error, weights = _errors(steps, time)
    capped = np.nan_to_num(np.minimum(time[last], cap) - np.minimum(steps.remaining[last], cap), posinf=0)
    measures = {
        "time_error": bootstrap.mean(steps.entity, error, weights),
        "last_time_error": bootstrap.mean(steps.entities, error[last], weights[last]),
        "last_time_rmse": Estimate(np.sqrt(bootstrap.mean(steps.entities, capped**2, weights[last]).draws)),
    }
    if "time_low" in columns and "time_high" in columns:
        low, high = columns["time_low"], columns["time_high"]
        holds = (low <= steps.remaining) & (steps.remaining <= high)
        measures["range_coverage"] = bootstrap.share(steps.entity, holds, weights * np.isfinite(high - low))
    return measures


def error_curve(steps: Steps, time: np.ndarray) -> pd.DataFrame:
    """The mean absolute error in bands of the true time to the event."""
    error, weights = _errors(steps, time)
    remaining, error, weights = (values[weights > 0] for values in (steps.remaining, error, weights))
    edges = np.quantile(remaining, np.linspace(0, 1, _BANDS + 1)[1:-1]) if len(remaining) else remaining
    band = np.unique(np.searchsorted(edges, remaining), return_inverse=True)[1]
    means = {"true_time": remaining, "error": error}
    return pd.DataFrame(
        {
            name: np.bincount(band, values * weights) / np.bincount(band, weights)
            for name, values in means.items()
        }
    )


def _errors(steps: Steps, time: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    error = np.abs(time - steps.remaining)
    known = np.isfinite(error)
    return np.where(known, error, 0), steps.weights(None) * known
