"""A forecast's figures over all its steps. Each is worked out when it is first asked for."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from tirp_core.cohort import Cohort, Notice, Steps
from tirp_core.evaluation.accuracy import event_rate, step_measures, time_measures
from tirp_core.evaluation.alarms import Alarms, alarm_period, on_as_often
from tirp_core.evaluation.bootstrap import Bootstrap, Estimate
from tirp_core.evaluation.measures import MEASURES, REDUCED
from tirp_core.evaluation.papers_protocol import protocol_table
from tirp_core.forecast.base import catchable
from tirp_core.forecast.table import ForecastInfo, duration_unit
from tirp_core.metrics import ratio

Columns = dict[str, np.ndarray]
_RANDOM_DRAWS = 5


@dataclass(frozen=True, eq=False, repr=False)
class Performance:
    """The judged steps and their measures. `Evaluation` adds breakdowns, words and exports."""

    cohort: Cohort
    steps: Steps
    columns: Columns
    info: ForecastInfo
    """The forecast's meaning as it is judged, which may be at another horizon or gap than its own."""
    reference_rows: tuple[Steps, Columns] | None
    """Every row of the table, if the papers' protocol is to run as their code does."""
    silence: float
    cap: float | None
    taus: list[int]
    ws: list[float]
    shows_papers: bool
    """Whether the papers' table was asked for, or the forecast is a rule's, which it was made for."""
    bootstrap: Bootstrap
    seed: int
    notices: list[Notice]

    @property
    def horizon(self) -> float | None:
        return self.info.horizon

    @property
    def calibrated(self) -> bool:
        return self.info.calibrated

    @cached_property
    def threshold(self) -> float:
        """The middle one, if each fold had its own."""
        return float(np.median(self.columns["threshold"]))

    @property
    def unit(self) -> str:
        return duration_unit(self.info.grid)[0]

    @property
    def unit_length(self) -> float:
        return duration_unit(self.info.grid)[1]

    @cached_property
    def measures(self) -> dict[str, Estimate]:
        """By the names of `MEASURES`. A rule's score has no Brier score, calibration or net benefit."""
        return self._measures_of(self.columns, self.alarms)

    @cached_property
    def clock(self) -> dict[str, Estimate]:
        """The same measures of the clock."""
        return self._measures_of(self.clock_columns, self.clock_alarms)

    @cached_property
    def alarms(self) -> Alarms:
        return self.alarms_of(self.columns["probability"] > self.columns["threshold"])

    @cached_property
    def clock_alarms(self) -> Alarms:
        """The clock's alarm, at the threshold at which it sounds most nearly as often as the forecast's."""
        return self.alarms_of(on_as_often(self.alarms, self.columns["clock_probability"]))

    def alarms_of(self, is_on: np.ndarray) -> Alarms:
        events = catchable(self.steps, self.horizon, self.info.at_moments)
        return Alarms(self.steps, is_on, self.horizon, self.silence, events)

    @property
    def clock_columns(self) -> Columns:
        """The clock's forecast, with a time wherever the forecast has one, to meet the same steps."""
        has_time = np.isfinite(self.columns["time_to_event"])
        time = np.where(has_time | ~has_time.any(), self.columns["clock_time_to_event"], np.nan)
        return {"probability": self.columns["clock_probability"], "time_to_event": time}

    @cached_property
    def reduced(self) -> dict[str, dict[str, Estimate]]:
        """The per-step measures of each of the `REDUCED` models whose column the table has."""
        return {
            name: step_measures(self.steps, self.columns[name], self.horizon, self.bootstrap, self.calibrated)
            for name in REDUCED
            if np.isfinite(self.columns.get(name, np.nan)).all()
        }

    @property
    def lesser_models(self) -> list[str]:
        """Those of `reduced` that do lack something: a card without relations loses nothing with them."""
        return [
            name for name in self.reduced if not np.allclose(self.columns[name], self.columns["probability"])
        ]

    @property
    def without_patterns(self) -> dict[str, Estimate]:
        return self.reduced.get("intervals_probability", {})

    @property
    def patterns_add(self) -> dict[str, Estimate]:
        """The paired difference between the forecast and `without_patterns`."""
        return {name: self.measures[name] - figure for name, figure in self.without_patterns.items()}

    @cached_property
    def usual_rate(self) -> float:
        """The share of steps, not of entities, that the event follows within the horizon."""
        return event_rate(self.steps, self.horizon)

    @cached_property
    def papers_areas(self) -> pd.DataFrame:
        """The papers' AUROC and AUPRC of the forecast, for each `tau` and `w`."""
        steps, columns = self.reference_rows or (self.steps, self.columns)
        time = columns[
            "time_to_event" if np.isfinite(columns["time_to_event"]).any() else "clock_time_to_event"
        ]
        return self._protocol(steps, columns["probability"], time, self.bootstrap)

    @cached_property
    def papers(self) -> pd.DataFrame:
        """`papers_areas`, beside what the clock gets, and what random scores get with the clock's times."""
        steps, columns = self.reference_rows or (self.steps, self.columns)
        once = Bootstrap(self.bootstrap.groups, 0)
        random = np.random.default_rng(self.seed).random((_RANDOM_DRAWS, len(steps)))
        clock, *chance = (
            self._protocol(steps, scores, columns["clock_time_to_event"], once)[["auroc", "auprc"]]
            for scores in (columns["clock_probability"], *random)
        )
        by_chance = pd.concat(chance).groupby(level=0).mean()
        return pd.concat(
            [self.papers_areas, clock.add_prefix("clock_"), by_chance.add_prefix("random_")], axis=1
        )

    @cached_property
    def entities(self) -> pd.DataFrame:
        """A row for each entity: `outcome`, the `tc` to look at, `lead_time`, `false_alarms`, `peak`."""
        table = self.alarms.outcomes(self.cohort, self.columns["probability"])
        return table.assign(lead_time=table["lead_time"] / self.unit_length)

    def _measures_of(self, columns: Columns, alarms: Alarms) -> dict[str, Estimate]:
        probability, threshold = columns["probability"], self.columns["threshold"]
        measures = step_measures(self.steps, probability, self.horizon, self.bootstrap, self.calibrated)
        measures |= alarms.measures(self.bootstrap)
        measures |= time_measures(self.steps, columns, self.bootstrap, self.cap or np.inf)
        if not self.info.at_moments:
            name, steps_in_period = alarm_period(self.info.grid)
            measures[name] = measures["alarms"] * (steps_in_period / 100)
        if self.calibrated:
            # The threshold sets the price of a false alarm, so the clock is held to the same one here.
            worth = np.where(alarms.labels, 1, -ratio(threshold, 1 - threshold, 0.0))
            gained = worth * (probability > threshold)
            measures["net_benefit"] = self.bootstrap.mean(self.steps.entity, gained, alarms.weights)
        return {
            name: measures[name] * (1 / self.unit_length if measure.is_duration else 1)
            for name, measure in MEASURES.items()
            if name in measures
        }

    def _protocol(
        self, steps: Steps, scores: np.ndarray, time: np.ndarray, bootstrap: Bootstrap
    ) -> pd.DataFrame:
        table = protocol_table(steps, scores, time, self.taus, self.ws, bootstrap, bool(self.reference_rows))
        return table.assign(w=table["w"] / self.unit_length)
