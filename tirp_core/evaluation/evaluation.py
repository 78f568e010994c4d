"""`evaluate`, and the `Evaluation` that it gives."""

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tirp_core.cohort import Cohort, Duration, fit_grid
from tirp_core.errors import TirpError
from tirp_core.evaluation import breakdowns, wording
from tirp_core.evaluation.bootstrap import RESAMPLES, Estimate
from tirp_core.evaluation.caveats import bootstrap_for, group_overlap, outcome_notices
from tirp_core.evaluation.judged_columns import WHOLE_RECORD, as_asked, fill_in, for_horizon, settle_threshold
from tirp_core.evaluation.judged_rows import check_table, judged_rows
from tirp_core.evaluation.measures import MEASURES, for_json
from tirp_core.evaluation.papers_protocol import TAUS, W_STEPS
from tirp_core.evaluation.performance import Performance
from tirp_core.evaluation.verdict import verdict
from tirp_core.forecast.moments import At
from tirp_core.forecast.table import (
    ForecastInfo,
    forecast_arrays,
    forecast_info,
    forecast_table,
    with_zone,
)
from tirp_core.metrics.alarms import default_silence

_UNDEFINED = Estimate(np.array([np.nan]))
_WIDTH = 100


class Evaluation(Performance):
    """A forecast's figures, with the clock's beside them. Each is worked out when it is first asked for.

    Settings are in the data's own unit. The durations of figures and tables are in `unit`.
    """

    @cached_property
    def by_horizon(self) -> pd.DataFrame:
        """The main measures of the risk within each horizon that the forecast has a column for."""
        return breakdowns.by_horizon(self)

    @cached_property
    def by_elapsed(self) -> pd.DataFrame:
        """The main measures in bands of the time since the record began."""
        return breakdowns.by_elapsed(self)

    def subgroups(self, by: str | pd.Series) -> pd.DataFrame:
        """The main and the alarm measures for each value of an attribute, or for each calendar "period".

        `by` may also be a Series of your own, indexed by `SeriesID`.
        """
        return breakdowns.subgroups(self, by)

    @property
    def labelled(self) -> pd.DataFrame:
        """The forecast at each judged step, with its alarm, its `label` and its `weight` for censoring."""
        steps, alarms = self.steps, self.alarms
        table = with_zone(forecast_table(self.cohort, steps, self.columns, self.info), self.cohort.axis)
        if self.info.at_moments:
            table["moments"] = "table"
        return table.assign(
            threshold=self.columns["threshold"],
            alarm_on=alarms.is_on.astype(np.int8),
            alarm_sounds=np.isin(np.arange(len(steps)), alarms.sounded).astype(np.int8),
            label=pd.Series(alarms.labels, dtype="Int8").where(alarms.weights > 0),
            weight=alarms.weights,
            true_time_to_event=steps.remaining / self.unit_length,
        )

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each measure: `value`, `low` and `high`, and the clock's."""
        own, clock = (
            pd.DataFrame.from_dict(_with_intervals(each), "index") for each in (self.measures, self.clock)
        )
        return own.join(clock.set_axis(["clock", "clock_low", "clock_high"], axis=1)).rename_axis("measure")

    def label(self, name: str) -> str:
        """A measure's name for reading, with its unit."""
        return wording.label(self, name)

    def describe(self) -> str:
        """What was judged and how, in a few sentences."""
        return wording.description(self)

    def readable(self) -> pd.DataFrame:
        """The summary as text."""
        rows = [
            (self.label(name), MEASURES[name].text(figure), MEASURES[name].text(self.clock.get(name)))
            for name, figure in self.measures.items()
        ]
        return pd.DataFrame(rows, list(self.measures), ["Measure", "Forecast", "Clock alone"])

    def to_dict(self) -> dict[str, Any]:
        """Everything but the entities, ready for JSON. An undefined figure is None."""
        own = {name: self.measures.get(name, _UNDEFINED) for name in MEASURES}
        durations = {
            "horizon": self.horizon,
            "gap": self.info.gap,
            "cap": self.cap,
            "silence": self.silence,
            "early_until": self.alarms.early_until,
        }
        figures = {
            "entities": len(self.cohort),
            "events": int(self.cohort.is_case.sum()),
            "steps": len(self.steps),
            "usual_rate": self.usual_rate,
            "time_unit": self.unit,
            **{name: value and value / self.unit_length for name, value in durations.items()},
            "threshold": self.threshold,
            "calibrated": self.calibrated,
            "aggregation": self.info.aggregation,
            "resamples": self.bootstrap.resamples,
            **{name: figure.value for name, figure in own.items()},
            "intervals": {name: [figure.low, figure.high] for name, figure in own.items()},
            "clock": _with_intervals(self.clock),
            "reduced": {name: _with_intervals(measures) for name, measures in self.reduced.items()},
            "without_patterns": _with_intervals(self.without_patterns),
            "patterns_add": _with_intervals(self.patterns_add),
            "by_horizon": self.by_horizon.to_dict("records"),
            "by_elapsed": self.by_elapsed.to_dict("records"),
            "papers": self.papers.to_dict("records"),
            "notices": [notice._asdict() for notice in self.notices],
        }
        return for_json(figures)

    def to_text(self, by: Iterable[str] = ()) -> str:
        """The verdict and the tables, for a terminal, with the subgroups `by` these attributes."""
        tables = {"": self.readable(), "What the model's parts carry\n": wording.reduced(self)}
        if len(self.by_horizon) > 1:
            tables["By horizon\n"] = wording.breakdown(self.by_horizon, self.unit)
        tables["By elapsed time\n"] = wording.breakdown(self.by_elapsed, self.unit)
        for name in by:
            tables[f"By {name}\n"] = wording.breakdown(self.subgroups(name), self.unit, name)
        if self.shows_papers:
            title = "The papers' protocol (chance is what random scores get, not 0.5)\n"
            tables[title] = wording.papers(self)
        _, headline, reasons = verdict(self)
        bullets = [textwrap.fill(f"- {reason}", _WIDTH, subsequent_indent="  ") for reason in reasons]
        parts = [
            "\n".join([headline, *bullets]),
            textwrap.fill(self.describe(), _WIDTH),
            *(textwrap.fill(f"Note: {notice}", _WIDTH) for notice in self.notices),
            *(title + table.to_string(index=False) for title, table in tables.items() if len(table)),
        ]
        if any(" *" in part for part in parts):
            parts.append(wording.SMALL)
        return "\n\n".join(parts)

    def __repr__(self) -> str:
        return self.to_text()


def evaluate(
    forecast: pd.DataFrame,
    cohort: Cohort,
    *,
    horizon: Duration | None = None,
    at: At | None = None,
    gap: Duration | None = None,
    cap: Duration | None = None,
    tau: int | Sequence[int] | None = None,
    w: Duration | Sequence[Duration] | None = None,
    threshold: float | None = None,
    silence: Duration | None = None,
    resamples: int = RESAMPLES,
    seed: int = 0,
    train: Cohort | Iterable[object] | None = None,
    reference: bool = False,
) -> Evaluation:
    """Judge a forecast by the cohort's outcomes.

    Parameters
    ----------
    forecast : a table of `SeriesID`, `tc`, `probability` and perhaps more, as `predict` gives it.
    cohort : the entities that it is about, with their outcomes.
    horizon : how far ahead the event may come; by default the forecast's own. "none" is the whole record.
    at : judge only these moments: elapsed times, "visits", or a table of entities and times.
    gap : leave out the steps that are nearer than this to their event; by default the model's gap.
    cap : for the RMSE at the last step, count any longer remaining life as this.
    tau, w : the papers' run length and tolerance, each one value or several.
    threshold : alarm above this; by default the forecast's own.
    silence : how long an alarm stays silent after it sounds; by default the horizon.
    resamples, seed : for the intervals. With no resamples there are none.
    train : the training cohort or its groups, to check that no group is on both sides.
    reference : run the papers' protocol as their code does.

    Examples
    --------
    >>> from tirp_core import demo_cohort, hold_out
    >>> from tirp_core.baselines import ClockForecaster
    >>> train, test = hold_out(demo_cohort())
    >>> forecast = ClockForecaster(horizon=8).fit(train).predict(test)
    >>> round(evaluate(forecast, test).measures["same_time_auroc"].value, 3)
    0.5
    """
    check_table(forecast)
    axis, stated = cohort.axis, forecast_info(forecast, cohort)
    if stated is None and horizon is None and not reference:
        raise TirpError(
            "The forecast has no column horizon, so it does not say how far ahead it looks. Give the "
            f"horizon, or '{WHOLE_RECORD}' for an event at any later time.",
            "horizon",
        )
    own = stated or ForecastInfo(fit_grid(cohort), None)
    info = as_asked(own, axis, horizon, gap)
    rows, columns = forecast_arrays(forecast, cohort, info.grid)
    is_judged, left_out = judged_rows(rows, cohort, info, at)
    steps, at_moments = rows.take(is_judged), at is not None or info.at_moments

    notices = [*info.notices, *([] if train is None else group_overlap(cohort, train)), *left_out]
    notices += outcome_notices(steps, info.horizon, cohort.groups, at_moments)
    if stated and info.horizon != own.horizon:
        columns, is_risk, notice = for_horizon(columns, cohort, own, info.horizon)
        info = replace(info, calibrated=is_risk)
        notices.append(notice)
    notices += fill_in(columns, rows, steps, info.horizon)
    judged = {name: values[is_judged] for name, values in columns.items()}
    notices += settle_threshold(judged, steps, info.horizon, threshold)

    quiet = default_silence(info.horizon, info.grid.step)
    return Evaluation(
        cohort=cohort,
        steps=steps,
        columns=judged,
        info=replace(info, at_moments=at_moments),
        reference_rows=(rows, columns) if reference else None,
        silence=quiet if silence is None else axis.duration(silence, "The silence"),
        cap=None if cap is None else axis.duration(cap, "The cap"),
        taus=_taus(tau),
        ws=[axis.duration(value, "w") for value in _several(w)] or [k * info.grid.step for k in W_STEPS],
        shows_papers=reference or bool(_several(tau) or _several(w)) or not own.calibrated,
        bootstrap=bootstrap_for(steps, info.horizon, cohort.groups, resamples, seed),
        seed=seed,
        notices=notices,
    )


def _several(setting: Any) -> list[Any]:
    return [] if setting is None else list(setting) if pd.api.types.is_list_like(setting) else [setting]


def _taus(tau: int | Sequence[int] | None) -> list[int]:
    taus = _several(tau) or list(TAUS)
    if not all(isinstance(value, int | np.integer) and value >= 1 for value in taus):
        raise TirpError(f"tau must be a whole number of steps, at least 1, not {tau}.", "tau")
    return taus


def _with_intervals(measures: dict[str, Estimate]) -> dict[str, dict[str, float]]:
    return {name: {"value": one.value, "low": one.low, "high": one.high} for name, one in measures.items()}
