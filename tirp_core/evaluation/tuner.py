"""Trying settings on out-of-fold forecasts: one at a time, side by side, or along one parameter."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd

from tirp_core.cohort import Duration
from tirp_core.cohort.time import Length
from tirp_core.evaluation import Estimate, Evaluation, evaluate
from tirp_core.evaluation.accuracy import main_measures
from tirp_core.evaluation.papers_protocol import TAUS, W_STEPS
from tirp_core.model import WEIGHTS, Aggregation, EventPredictor, Tuning
from tirp_core.model.setting_fields import check_choice
from tirp_core.progress import Progress, silent

PARAMETERS = ("rule", "weight", "top_share", "patterns", "smoothing", "threshold", "tau", "w")
GRID_TAUS = (1, 2, 3, 5, 10)
GRID_W_STEPS = (2, 5, 10, 20, 30)
_FORECASTS_KEPT = 8
_RESAMPLES = 200


@dataclass(frozen=True)
class Trial:
    """A setting to try.

    Parameters
    ----------
    aggregation : how the forecast and its alarm are made.
    tau, w : the run length and the tolerance that the papers' protocol judges it by.

    Examples
    --------
    >>> Trial().changed("smoothing", 3).aggregation.smoothing
    3
    """

    aggregation: Aggregation = Aggregation()  # noqa: RUF009
    tau: int = TAUS[0]
    w: Duration | None = None
    """By default, 10 steps."""

    def changed(self, parameter: str, value: Any) -> Trial:
        if parameter in ("tau", "w"):
            return replace(self, **{parameter: value})
        if parameter == "patterns":
            value = tuple(range(value))
        how = self.aggregation
        if parameter == "threshold":
            how = replace(how, alarm_rate=None, catch=None)
        return replace(self, aggregation=replace(how, **{parameter: value}))


class Tuner:
    """Judges trials of one model out of fold, and remembers the latest.

    Parameters
    ----------
    model : a trained model.
    tuning : its out-of-fold forecasts, from `model.tuning()`.

    Examples
    --------
    >>> from tirp_core import demo_cohort
    >>> model = EventPredictor(horizon=8, lines=5).fit(demo_cohort().take(range(100)))
    >>> Tuner(model, model.tuning()).figures(Trial(Aggregation(catch=0.9)))["events_caught"] >= 0.9
    True
    """

    def __init__(self, model: EventPredictor, tuning: Tuning) -> None:
        self.model, self.tuning = model, tuning
        self.grid, self.patterns = model.grid_, len(model.patterns_)
        self.rules = tuning.rules
        self._forecast = lru_cache(_FORECASTS_KEPT)(tuning.forecast)
        self._evaluation = lru_cache(_FORECASTS_KEPT)(self._evaluate)
        self._measures: dict[Aggregation, dict[str, float]] = {}
        self._papers: dict[Trial, dict[str, float]] = {}
        self._auroc: dict[Aggregation, Estimate] = {}

    @property
    def own(self) -> Trial:
        """The model's setting, with the usual tau and w."""
        return Trial(self.model.aggregation_, w=self._w(Trial()))

    @cached_property
    def clock(self) -> dict[str, Estimate]:
        """The clock's measures on the same steps."""
        return self.evaluation(self.own).clock

    def forecast(self, aggregation: Aggregation) -> pd.DataFrame:
        """The out-of-fold forecast table. It has the threshold that the aggregation would choose."""
        return self._forecast(replace(aggregation, threshold=None))

    def evaluation(self, trial: Trial) -> Evaluation:
        """Without intervals, for speed."""
        return self._evaluation(trial)

    def figures(self, trial: Trial) -> dict[str, float]:
        """Every measure, the `threshold`, and `papers_auroc` and `papers_auprc` at the trial's tau and w."""
        how = trial.aggregation
        if trial not in self._papers:
            result = self.evaluation(trial)
            if how not in self._measures:
                values = {name: figure.value for name, figure in result.measures.items()}
                self._measures[how] = values | {"threshold": result.threshold}
            self._papers[trial] = {
                f"papers_{area}": result.papers_areas[area][0] for area in ("auroc", "auprc")
            }
        return self._measures[how] | self._papers[trial]

    def auroc(self, aggregation: Aggregation) -> Estimate:
        """With its interval. Any two subtract to their paired difference."""
        if aggregation not in self._auroc:
            result = evaluate(self.forecast(aggregation), self.tuning.cohort, resamples=_RESAMPLES)
            given = result.steps, result.columns["probability"], result.horizon, result.bootstrap
            self._auroc[aggregation] = main_measures(*given, calibrated=False)["auroc"]
        return self._auroc[aggregation]

    def tuned(self, aggregation: Aggregation) -> EventPredictor:
        """The model with this aggregation, and with the threshold that its trials had."""
        if aggregation == self.model.aggregation_:
            return self.model
        return self.model.with_aggregation(aggregation, self.tuning)

    def values(self, trial: Trial, parameter: str) -> list[Any]:
        """What a sweep tries by default. For "patterns", how many of the best are used."""
        check_choice("parameter", parameter, PARAMETERS)
        if parameter == "threshold":
            probability = self.forecast(trial.aggregation)["probability"]
            return np.unique(np.quantile(probability, 1 - np.geomspace(0.002, 0.5, 12))).tolist()
        choices: dict[str, Sequence[Any]] = {
            "rule": self.rules,
            "weight": WEIGHTS,
            "top_share": (0.01, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1.0),
            "patterns": np.unique(
                np.geomspace(1, max(self.patterns, 1), 8).round().astype(int).clip(max=self.patterns)
            ).tolist(),
            "smoothing": (1, 2, 3, 5, 8, 12, 20),
            "tau": (1, 2, 3, 5, 7, 10, 15),
            "w": self._lengths((1, 2, 5, 10, 15, 20, 30, 50)),
        }
        return list(choices[parameter])

    def sweep(
        self, trial: Trial, parameter: str, values: Sequence[Any] | None = None, progress: Progress = silent
    ) -> pd.DataFrame:
        """The `figures` as one of `PARAMETERS` changes and the rest of the trial stays."""
        check_choice("parameter", parameter, PARAMETERS)
        values, rows = self.values(trial, parameter) if values is None else values, []
        for done, value in enumerate(values):
            progress(f"Trying value {done + 1} of {len(values)}", done / len(values))
            rows.append({parameter: value, **self.figures(trial.changed(parameter, value))})
        return pd.DataFrame(rows)

    def tau_by_w(self, trial: Trial) -> pd.DataFrame:
        """The papers' table over a grid that includes the trial's own tau and w."""
        taus, ws = sorted({*GRID_TAUS, trial.tau}), sorted({*self._lengths(GRID_W_STEPS), self._w(trial)})
        return evaluate(
            self.forecast(trial.aggregation), self.tuning.cohort, tau=taus, w=ws, resamples=0
        ).papers

    def _evaluate(self, trial: Trial) -> Evaluation:
        how = trial.aggregation
        return evaluate(
            self.forecast(how),
            self.tuning.cohort,
            tau=trial.tau,
            w=self._w(trial),
            threshold=self.model.threshold_ if how == self.model.aggregation_ else how.threshold,
            resamples=0,
        )

    def _w(self, trial: Trial) -> float:
        return self._lengths(W_STEPS)[0] if trial.w is None else self.grid.axis.duration(trial.w, "w")

    def _lengths(self, steps: Sequence[int]) -> list[float]:
        return [Length(count * self.grid.step) for count in steps]
