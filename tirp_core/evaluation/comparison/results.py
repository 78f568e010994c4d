"""Several forecasts of the same steps, judged on the same resamples."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tirp_core.cohort import Cohort, Notice, Steps, scored_steps
from tirp_core.errors import TirpError
from tirp_core.evaluation.bootstrap import RESAMPLES, Bootstrap, Estimate
from tirp_core.evaluation.comparison.runs import OURS, Run, baselines_like, on_steps, run_models
from tirp_core.evaluation.guards import outcome_notices
from tirp_core.evaluation.measures import MEASURES
from tirp_core.evaluation.per_step import step_measures
from tirp_core.evaluation.timing import time_measures
from tirp_core.forecast import Forecaster
from tirp_core.forecast.table import ForecastInfo, forecast_info
from tirp_core.model import EventPredictor
from tirp_core.progress import Progress, part, silent

RANKING = ("auroc", "average_precision", "same_time_auroc")
"""The measures that every forecast has, and on which the verdict rests."""
_TABLED = (*RANKING, "brier", "time_error")
_IN_A_SENTENCE = dict(zip(RANKING, ("AUROC", "average precision", "same-time AUROC"), strict=True))


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Every model's figures on one test cohort. A difference is the model's figure minus that of ours."""

    cohort: Cohort
    steps: Steps
    info: ForecastInfo
    runs: dict[str, Run]
    columns: dict[str, dict[str, np.ndarray]]
    """Each model's forecast at `steps`, with durations in the data's own unit. One that failed has none."""
    measures: dict[str, dict[str, Estimate]]
    notices: list[Notice]

    @property
    def failures(self) -> dict[str, str]:
        return {name: run.error for name, run in self.runs.items() if run.error}

    @cached_property
    def differences(self) -> dict[str, dict[str, Estimate]]:
        ours = self.measures.get(OURS)
        others = {name: own for name, own in self.measures.items() if name != OURS}
        return {name: {key: own[key] - ours[key] for key in RANKING} for name, own in others.items() if ours}

    @cached_property
    def ranked(self) -> list[str]:
        """The models that gave a forecast, from the highest AUROC."""
        return sorted(self.measures, key=lambda name: -np.nan_to_num(self.measures[name]["auroc"].value))

    @property
    def winners(self) -> list[str]:
        """The models that beat ours on some measure, with an interval clear of 0."""
        return [
            name for name in self.ranked if any(d.low > 0 for d in self.differences.get(name, {}).values())
        ]

    @property
    def verdict(self) -> list[str]:
        """Who wins, in plain sentences. A win needs a paired 95% interval that is clear of 0."""
        gaps = {name: self.differences[name]["auroc"] for name in self.ranked if name in self.differences}
        if not gaps or any(math.isnan(gap.low) for gap in gaps.values()):
            return [f"There is no verdict: it needs {OURS}, another model, both outcomes and resamples."]

        def by(name: str, key: str) -> str:
            return f"{_IN_A_SENTENCE[key]} by {MEASURES[key].text(self.differences[name][key])}"

        sentences = [
            f"{name} beats {OURS}: higher "
            f"{_listed([by(name, key) for key, gap in self.differences[name].items() if gap.low > 0])}."
            for name in self.winners
        ]
        if level := [name for name, gap in gaps.items() if gap.low <= 0 <= gap.high]:
            best = level[0]
            lean = f"; {best} is ahead by {gaps[best].value:.3f}" * (gaps[best].value >= 0.0005)
            sentences.append(f"In AUROC, {OURS} is not clearly different from {_listed(level)}{lean}.")
        if beaten := [name for name, gap in gaps.items() if gap.high < 0]:
            sentences.append(f"{OURS} has a higher AUROC than {_listed(beaten)}.")
        return sentences

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each model: each measure and difference with its `_low` and `_high`, or its `error`."""
        rows = []
        for name in (*self.ranked, *self.failures):
            own, gaps = self.measures.get(name, {}), self.differences.get(name, {})
            estimates = {key: own.get(key) for key in _TABLED}
            estimates |= {f"{key}_difference": gaps.get(key) for key in RANKING}
            row: dict[str, Any] = {"model": name}
            for key, estimate in estimates.items():
                values = (estimate.value, estimate.low, estimate.high) if estimate else [np.nan] * 3
                row |= dict(zip((key, f"{key}_low", f"{key}_high"), values, strict=True))
            rows.append(row | {"training_seconds": self.runs[name].seconds, "error": self.runs[name].error})
        return pd.DataFrame(rows)

    @property
    def summary(self) -> pd.DataFrame:
        """The main figures as text, for the models that gave a forecast."""
        auroc, rows = MEASURES["auroc"], []
        for name in self.ranked:
            own, seconds = self.measures[name], self.runs[name].seconds
            gap = self.differences.get(name, {}).get("auroc")
            rows.append(
                {
                    "Model": name,
                    "AUROC": auroc.text(own["auroc"]),
                    f"AUROC minus {OURS}": auroc.text(gap, True),
                }
                | {MEASURES[key].label: MEASURES[key].text(own[key]) for key in RANKING[1:]}
                | {"Brier": MEASURES["brier"].number(own["brier"].value) if "brier" in own else ""}
                | {"Training": "" if math.isnan(seconds) else f"{seconds:,.1f} s"}
            )
        return pd.DataFrame(rows)

    @property
    def scope(self) -> str:
        horizon, events = self.info.horizon, int(self.cohort.is_case.sum())
        span = (
            "in the rest of the record" if horizon is None else f"within {self.cohort.axis.in_words(horizon)}"
        )
        return (
            f"The event {span}, at the same {len(self.steps):,} steps of {len(self.cohort):,} test entities "
            f"({events:,} with the event). Brackets hold 95% intervals."
        )

    def to_dict(self) -> dict[str, dict[str, Any]]:
        """`{model: {"auroc": ...}}` with the columns of `table`, and None for what is undefined."""
        rows = self.table.set_index("model").to_dict("index")
        return {
            name: {
                key: (value or None) if key == "error" else json_number(value) for key, value in row.items()
            }
            for name, row in rows.items()
        }

    def __repr__(self) -> str:
        failures = [f"{name} gave no forecast. {error}" for name, error in self.failures.items()]
        return "\n".join([self.scope, "", self.summary.to_string(index=False), "", *self.verdict, *failures])


def compare(
    train: Cohort,
    test: Cohort,
    ours: EventPredictor | None = None,
    *,
    baselines: Iterable[str] | None = None,
    others: Mapping[str, Forecaster | pd.DataFrame] | None = None,
    retrain: bool = True,
    resamples: int = RESAMPLES,
    progress: Progress = silent,
) -> Comparison:
    """Train a copy of ours, and the `baselines` (by default all) with its settings, and judge all on `test`.

    `others` names more forecasters to train, or forecast tables made elsewhere. Without `retrain`, ours is
    already trained and is used as it is. A model that fails is reported, and the rest are still compared.
    """
    ours, others = ours or EventPredictor(), others or {}
    models = baselines_like(ours, baselines)
    if taken := [name for name in others if name in (OURS, *models)]:
        raise TirpError(f"Another model is already called '{taken[0]}'. Give yours a different name.")
    if not retrain:
        ours.check_fitted()
        for model in models.values():
            model.step = ours.grid_.axis.setting(ours.grid_.step)
    bootstrap = Bootstrap(test.groups, resamples, ours.seed)
    models |= {name: model for name, model in others.items() if isinstance(model, Forecaster)}
    runs = run_models({OURS: ours}, train if retrain else None, test, part(progress, 0, 0.3))
    runs |= run_models(models, train, test, part(progress, 0.3, 0.95))
    runs |= {name: Run(table) for name, table in others.items() if isinstance(table, pd.DataFrame)}
    return judge(runs, test, bootstrap, part(progress, 0.95, 1))


def judge(
    runs: Mapping[str, Run], test: Cohort, bootstrap: Bootstrap, progress: Progress = silent
) -> Comparison:
    """The comparison of finished runs, at the steps and the horizon of the first that has them."""
    runs = dict(runs)
    infos = {
        name: forecast_info(run.forecast, test) for name, run in runs.items() if run.forecast is not None
    }
    info = next(filter(None, infos.values()), None)
    if info is None:
        raise TirpError(next(iter(runs.values())).error or "No test entity has a step to score.")
    steps = scored_steps(test, info.grid)
    if not len(steps):
        raise TirpError("No test entity has a step to score.")
    notices = [
        *(notice for run in runs.values() for notice in run.notices),
        *outcome_notices(steps, info.horizon),
    ]
    columns, measures = {}, {}
    for place, (name, own) in enumerate(infos.items()):
        progress("Resampling the test entities", place / len(infos))
        try:
            columns[name], coverage = on_steps(name, runs[name].forecast, test, info.grid, steps)
        except TirpError as error:
            runs[name] = Run(error=str(error))
            continue
        notices += coverage
        is_risk = own is None or (own.calibrated and own.horizon == info.horizon)
        measures[name] = step_measures(steps, columns[name]["probability"], info.horizon, bootstrap, is_risk)
        # An error over only the steps at which a model chose to answer would not be comparable.
        if np.isfinite(columns[name].get("time_to_event", np.nan)).all():
            measures[name] |= time_measures(steps, columns[name], bootstrap)
    return Comparison(test, steps, info, runs, columns, measures, list(dict.fromkeys(notices)))


def json_number(value: float) -> float | None:
    return None if math.isnan(value) else float(value)


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(items[:-1]), items[-1])))
