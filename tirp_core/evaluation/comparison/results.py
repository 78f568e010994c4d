"""Several forecasts of the same steps, judged on the same resamples."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tirp_core.cohort import Cohort, Notice, Steps, scored_steps
from tirp_core.errors import TirpError
from tirp_core.evaluation.accuracy import step_measures, time_measures
from tirp_core.evaluation.bootstrap import RESAMPLES, Estimate, check_resamples
from tirp_core.evaluation.caveats import bootstrap_for, outcome_notices
from tirp_core.evaluation.comparison.runs import OURS, Run, baselines_like, on_steps, run_models, set_like
from tirp_core.evaluation.measures import MEASURES, RANKING, flat, for_json
from tirp_core.evaluation.wording import horizon_in_words
from tirp_core.forecast import Forecaster
from tirp_core.forecast.base import before_gap
from tirp_core.forecast.table import ForecastInfo, duration_unit, forecast_info
from tirp_core.model import EventPredictor
from tirp_core.progress import Progress, part, silent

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
        """Who wins on what, in plain sentences. For either side, a win needs a paired interval clear of 0."""
        gaps = {name: self.differences[name] for name in self.ranked if name in self.differences}
        if not gaps or any(math.isnan(own["auroc"].low) for own in gaps.values()):
            return [f"There is no verdict: it needs {OURS}, another model, and enough events for intervals."]
        sentences, beaten, level = [], defaultdict(list), []
        for name, own in gaps.items():
            if wins := [
                f"{_IN_A_SENTENCE[key]} by {MEASURES[key].text(gap)}"
                for key, gap in own.items()
                if gap.low > 0
            ]:
                sentences.append(f"{name} beats {OURS}: higher {_listed(wins)}.")
            if losses := [_IN_A_SENTENCE[key] for key, gap in own.items() if gap.high < 0]:
                beaten[_listed(losses)].append(name)
            if not wins and not losses:
                level.append(name)
        sentences += [f"{OURS} beats {_listed(names)}: higher {where}." for where, names in beaten.items()]
        if level:
            sentences.append(f"On no measure is {OURS} clearly different from {_listed(level)}.")
        return sentences

    @property
    def findings(self) -> list[str]:
        """The verdict, and why any model gave no forecast."""
        return [*self.verdict, *(f"{name} gave no forecast. {why}" for name, why in self.failures.items())]

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each model: each measure and difference with its `_low` and `_high`, or its `error`.

        The time error is in `time_unit`.
        """
        rows, (unit, length) = [], duration_unit(self.info.grid)
        for name in (*self.ranked, *self.failures):
            own, gaps, run = self.measures.get(name, {}), self.differences.get(name, {}), self.runs[name]
            estimates = {key: own.get(key) for key in (*RANKING, "brier")}
            estimates["time_error"] = own["time_error"] * (1 / length) if "time_error" in own else None
            estimates |= {f"{key}_difference": gaps.get(key) for key in RANKING}
            about = {"time_unit": unit, "training_seconds": run.seconds, "error": run.error}
            rows.append({"model": name, **flat(estimates), **about})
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
        axis, events = self.cohort.axis, int(self.cohort.is_case.sum())
        span = horizon_in_words(axis, self.info.horizon)
        gap = f", but for the last {axis.in_words(self.info.gap)} before it" if self.info.gap else ""
        return (
            f"The event {span}, at the same {len(self.steps):,} steps of {len(self.cohort):,} test entities "
            f"({events:,} with the event){gap}. Brackets hold 95% intervals."
        )

    def to_dict(self) -> dict[str, dict[str, Any]]:
        """`{model: {"auroc": ...}}` with the columns of `table`, and None for what is undefined."""
        rows = self.table.set_index("model").to_dict("index")
        return for_json({name: row | {"error": row["error"] or None} for name, row in rows.items()})

    def __repr__(self) -> str:
        return "\n".join([self.scope, "", self.summary.to_string(index=False), "", *self.findings])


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

    A model that fails is reported, and the rest are still compared.

    Parameters
    ----------
    train, test : the cohorts, as they were read.
    ours : the model whose horizon, step, abstraction and seed the others take.
    baselines : names of comparison models.
    others : more forecasters to train, or forecast tables made elsewhere, by name.
    retrain : if False, ours is already trained and is used as it is.
    resamples : for the paired intervals.
    progress : called with a stage and the share done.

    Examples
    --------
    >>> from tirp_core import demo_cohort, hold_out
    >>> from tirp_core.evaluation.comparison.rivals import ScoreForecaster
    >>> train, test = hold_out(demo_cohort().take(range(80)))
    >>> ours = EventPredictor(horizon=8, aggregation="mean", max_size=2, top=5)
    >>> sorted(compare(train, test, ours, baselines=["clock"], others={"MAP": ScoreForecaster("MAP")}).ranked)
    ['MAP', 'clock', 'tirp']
    """
    ours, others = ours or EventPredictor(), others or {}
    models = baselines_like(ours, baselines)
    if taken := [name for name in others if name in (OURS, *models)]:
        raise TirpError(f"Another model is already called '{taken[0]}'. Give yours a different name.")
    check_resamples(resamples)
    models |= set_like(ours, {name: model for name, model in others.items() if isinstance(model, Forecaster)})
    if not retrain:
        ours.check_fitted()
        for model in models.values():
            model.step = ours.grid_.axis.setting(ours.grid_.step)
    runs = run_models({OURS: ours}, train if retrain else None, test, part(progress, 0, 0.3))
    runs |= run_models(models, train, test, part(progress, 0.3, 0.95))
    runs |= {name: Run(table) for name, table in others.items() if isinstance(table, pd.DataFrame)}
    return compare_runs(runs, test, resamples, ours.seed, part(progress, 0.95, 1))


def compare_runs(
    runs: Mapping[str, Run], test: Cohort, resamples: int, seed: int = 0, progress: Progress = silent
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
    steps = steps.take(before_gap(steps, info.gap))
    if not len(steps):
        raise TirpError("No test entity has a step to score.")
    notices = [
        *(notice for run in runs.values() for notice in run.notices),
        *outcome_notices(steps, info.horizon, test.groups),
    ]
    bootstrap = bootstrap_for(steps, info.horizon, test.groups, resamples, seed)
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


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(items[:-1]), items[-1])))
