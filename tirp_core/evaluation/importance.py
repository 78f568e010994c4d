"""What a model has learnt: how much each variable moves the forecast, and the risk against its value."""

from functools import cached_property

import numpy as np
import pandas as pd

from tirp_core.abstraction.series import by_variable
from tirp_core.evaluation.comparison.rivals import latest_values, series_of
from tirp_core.evaluation.evaluation import Evaluation
from tirp_core.evaluation.measures import flat
from tirp_core.model import EventPredictor

# Risk changes most at the extremes, so the bands narrow towards them.
_SHARES = (0.03, 0.1, 0.25, 0.5, 0.75, 0.9, 0.97)
_FEWEST_ENTITIES = 5


class Importance:
    """A model's use of its variables, over the cohort of an evaluation of that model."""

    def __init__(self, model: EventPredictor, result: Evaluation) -> None:
        self._result = result
        self._sample, self._contributions = model.importance(result.cohort)

    @cached_property
    def table(self) -> pd.DataFrame:
        """Each `variable`'s mean absolute contribution to the log-odds, and its `share` of all of them."""
        sizes = self._contributions.abs().mean()
        sizes = sizes[sizes > 1e-9].sort_values(ascending=False, kind="stable")
        return (
            pd.DataFrame({"importance": sizes, "share": sizes / sizes.sum()})
            .rename_axis("variable")
            .reset_index()
        )

    @cached_property
    def numeric(self) -> list[str]:
        """The variables that `by_value` takes, the most important first."""
        series = by_variable(self._result.cohort)
        return [name for name in self.table["variable"] if name in series and series[name].is_numeric]

    def by_value(self, variable: str) -> pd.DataFrame:
        """In bands of its latest `value`: the mean `forecast`, the `observed` rate, the `odds_factor`."""
        result, steps = self._result, self._result.steps
        (series,) = series_of(result.cohort, [variable], "variable")
        values, sampled = latest_values(series, steps), latest_values(series, self._sample)
        labels, weights = steps.labels(result.horizon), steps.weights(result.horizon) * np.isfinite(values)
        edges = (
            np.unique(np.quantile(values[weights > 0], _SHARES, method="lower"))
            if weights.any()
            else np.zeros(1)
        )
        band, sampled_band = np.searchsorted(edges, values), np.searchsorted(edges, sampled)
        contribution, rows = self._contributions.get(variable, pd.Series(0.0, range(len(sampled)))), []
        for index in np.unique(band[weights > 0]):
            own = (band == index) & (weights > 0)
            if len(pd.unique(steps.entity[own])) >= _FEWEST_ENTITIES:
                observed = result.bootstrap.share(steps.entity[own], labels[own], weights[own])
                rows.append(
                    {
                        "value": float(f"{np.median(values[own]):.3g}"),
                        "steps": int(own.sum()),
                        "forecast": np.average(result.columns["probability"][own], weights=weights[own]),
                        **flat({"observed": observed}),
                        "odds_factor": np.exp(
                            contribution[(sampled_band == index) & np.isfinite(sampled)].mean()
                        ),
                    }
                )
        columns = ["value", "steps", "forecast", "observed", "observed_low", "observed_high", "odds_factor"]
        return pd.DataFrame(rows, columns=columns)
