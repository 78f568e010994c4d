"""The result of `evaluate`. Each part is worked out when it is first asked for."""

import json
import textwrap
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tirp_core.cohort import Cohort, Notice, Steps
from tirp_core.evaluation.alarms import Alarms
from tirp_core.evaluation.bootstrap import Bootstrap, Estimate
from tirp_core.evaluation.measures import MEASURES
from tirp_core.evaluation.papers import protocol_table
from tirp_core.evaluation.per_step import step_measures
from tirp_core.evaluation.timing import time_measures
from tirp_core.metrics import ratio

Columns = dict[str, np.ndarray]
_RANDOM_DRAWS = 5


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """A forecast's figures, with the clock's beside them.

    Settings are in the data's own unit. The durations of figures and tables are in `unit`.
    """

    cohort: Cohort
    steps: Steps
    columns: Columns
    reference_rows: tuple[Steps, Columns] | None
    """Every row of the table, if the papers' protocol is to run as their code does."""
    horizon: float | None
    threshold: float
    silence: float
    taus: list[int]
    ws: list[float]
    calibrated: bool
    unit: str
    unit_length: float
    bootstrap: Bootstrap
    seed: int
    notices: list[Notice]

    @cached_property
    def measures(self) -> dict[str, Estimate]:
        """By the names of `MEASURES`. A rule's score has no Brier score, calibration or net benefit."""
        return self._judged(self.columns, self.alarms)

    @cached_property
    def clock(self) -> dict[str, Estimate]:
        """The same measures of the clock."""
        return self._judged(self.clock_columns, self.clock_alarms)

    @cached_property
    def alarms(self) -> Alarms:
        return Alarms(self.steps, self.columns["probability"] > self.threshold, self.horizon, self.silence)

    @cached_property
    def clock_alarms(self) -> Alarms:
        """The clock's alarm is on at as many steps as the forecast's, or at more if its values tie."""
        probability, steps_on = self.columns["clock_probability"], int(self.alarms.is_on.sum())
        least = np.partition(probability, -steps_on)[-steps_on] if steps_on else np.inf
        return Alarms(self.steps, probability >= least, self.horizon, self.silence)

    @property
    def clock_columns(self) -> Columns:
        """The clock's forecast, with a time wherever the forecast has one, to meet the same steps."""
        has_time = np.isfinite(self.columns["time_to_event"])
        time = np.where(has_time | ~has_time.any(), self.columns["clock_time_to_event"], np.nan)
        return {"probability": self.columns["clock_probability"], "time_to_event": time}

    @cached_property
    def without_patterns(self) -> dict[str, Estimate]:
        """The per-step measures of the learned model without its patterns, if the table has it."""
        probability = self.columns.get("intervals_probability")
        if probability is None or not np.isfinite(probability).all():
            return {}
        return step_measures(self.steps, probability, self.horizon, self.bootstrap, self.calibrated)

    @property
    def patterns_add(self) -> dict[str, Estimate]:
        """The paired difference between the forecast and `without_patterns`."""
        return {name: self.measures[name] - figure for name, figure in self.without_patterns.items()}

    @cached_property
    def usual_rate(self) -> float:
        weights = self.steps.weights(self.horizon)
        return float(ratio(weights[self.steps.labels(self.horizon)].sum(), weights.sum()))

    @cached_property
    def protocol(self) -> pd.DataFrame:
        """The papers' AUROC and AUPRC of the forecast, for each `tau` and `w`."""
        steps, columns = self.reference_rows or (self.steps, self.columns)
        time = columns[
            "time_to_event" if np.isfinite(columns["time_to_event"]).any() else "clock_time_to_event"
        ]
        return self._protocol(steps, columns["probability"], time, self.bootstrap)

    @cached_property
    def papers(self) -> pd.DataFrame:
        """`protocol`, beside what the clock gets, and what random scores get with the clock's times."""
        steps, columns = self.reference_rows or (self.steps, self.columns)
        once = Bootstrap(self.bootstrap.groups, 0)
        random = np.random.default_rng(self.seed).random((_RANDOM_DRAWS, len(steps)))
        clock, *chance = (
            self._protocol(steps, scores, columns["clock_time_to_event"], once)[["auroc", "auprc"]]
            for scores in (columns["clock_probability"], *random)
        )
        by_chance = pd.concat(chance).groupby(level=0).mean()
        return pd.concat([self.protocol, clock.add_prefix("clock_"), by_chance.add_prefix("random_")], axis=1)

    @cached_property
    def entities(self) -> pd.DataFrame:
        """A row for each entity: `outcome`, the `tc` to look at, `lead_time`, `false_alarms`, `peak`."""
        table = self.alarms.outcomes(self.cohort, self.columns["probability"])
        return table.assign(lead_time=table["lead_time"] / self.unit_length)

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each measure: `value`, `low` and `high`, and the clock's."""
        rows = {
            name: [*_figures(figure).values(), *_figures(self.clock.get(name)).values()]
            for name, figure in self.measures.items()
        }
        columns = ["value", "low", "high", "clock", "clock_low", "clock_high"]
        return pd.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("measure")

    def label(self, name: str) -> str:
        """A measure's name for reading, with its unit."""
        return MEASURES[name].label + f" ({self.unit})" * MEASURES[name].is_duration

    def readable(self) -> pd.DataFrame:
        """The summary as text."""
        rows = [
            (self.label(name), MEASURES[name].text(figure), MEASURES[name].text(self.clock.get(name)))
            for name, figure in self.measures.items()
        ]
        return pd.DataFrame(rows, list(self.measures), ["Measure", "Forecast", "Clock alone"])

    def readable_gain(self) -> pd.DataFrame:
        """What patterns add, as text."""
        rows = [
            (
                measure.label,
                measure.text(self.measures[name]),
                measure.text(self.without_patterns[name]),
                measure.text(gain, signed=True),
            )
            for name, gain in self.patterns_add.items()
            for measure in [MEASURES[name]]
        ]
        return pd.DataFrame(rows, columns=["Measure", "With patterns", "Without patterns", "Difference"])

    def readable_papers(self) -> pd.DataFrame:
        """The papers' table as text."""
        table, number = self.papers, MEASURES["auroc"].number
        text = {"tau": table["tau"].astype("str"), f"w ({self.unit})": table["w"].map("{:g}".format)}
        for area in ("auroc", "auprc"):
            low, high = (table[f"{area}_{end}"].map(number) for end in ("low", "high"))
            interval = (" (" + low + " to " + high + ")").where(table[f"{area}_low"].notna(), "")
            text[area.upper()] = table[area].map(number) + interval
            text |= {
                f"{who.title()} {area.upper()}": table[f"{who}_{area}"].map(number)
                for who in ("clock", "random")
            }
        return pd.DataFrame(text)

    def describe(self) -> str:
        """What was judged and how, in a few sentences."""
        words, kind = self.cohort.axis.in_words, "risk" if self.calibrated else "score"
        span = "in the rest of the record" if self.horizon is None else f"within {words(self.horizon)}"
        resampled = "groups" if self.cohort.groups.max() + 1 < len(self.cohort) else "entities"
        events, resamples = self.cohort.is_case.sum(), self.bootstrap.resamples
        sentences = [
            f"{len(self.cohort):,} entities, {events:,} with the event.",
            f"It follows {span} at {self.usual_rate:.1%} of their {len(self.steps):,} steps.",
            "The forecast is a score that ranks, not a calibrated risk." * (not self.calibrated),
            f"The alarm is on at a {kind} above {self.threshold:{'.1%' if self.calibrated else '.3g'}}, "
            f"and sounds at most once in {words(self.silence)}.",
            f"Ranges are 95% intervals from {resamples:,} resamples of {resampled}." * (resamples > 0),
        ]
        return " ".join(filter(None, sentences))

    def to_dict(self) -> dict[str, Any]:
        """Everything but the entities, ready for JSON. An undefined figure is None."""
        values = {name: _figures(self.measures.get(name)) for name in MEASURES}
        whole = {
            "entities": len(self.cohort),
            "events": int(self.cohort.is_case.sum()),
            "steps": len(self.steps),
            "usual_rate": self.usual_rate,
            "time_unit": self.unit,
            "horizon": self.horizon and self.horizon / self.unit_length,
            "silence": self.silence / self.unit_length,
            "threshold": self.threshold,
            "calibrated": self.calibrated,
            "resamples": self.bootstrap.resamples,
            **{name: figures["value"] for name, figures in values.items()},
            "intervals": {name: [figures["low"], figures["high"]] for name, figures in values.items()},
            "clock": {name: _figures(figure) for name, figure in self.clock.items()},
            "without_patterns": {name: _figures(figure) for name, figure in self.without_patterns.items()},
            "patterns_add": {name: _figures(figure) for name, figure in self.patterns_add.items()},
            "papers": self.papers.to_dict("records"),
            "notices": [notice._asdict() for notice in self.notices],
        }
        return json.loads(json.dumps(whole), parse_constant=lambda _: None)

    def __str__(self) -> str:
        tables = {
            "": self.readable(),
            "What patterns add\n": self.readable_gain(),
            "The papers' protocol (chance is what random scores get, not 0.5)\n": self.readable_papers(),
        }
        parts = [
            textwrap.fill(self.describe(), 100),
            *(textwrap.fill(f"Note: {notice}", 100) for notice in self.notices),
            *(title + table.to_string(index=False) for title, table in tables.items() if len(table)),
        ]
        return "\n\n".join(parts)

    __repr__ = __str__

    def _judged(self, columns: Columns, alarms: Alarms) -> dict[str, Estimate]:
        probability = columns["probability"]
        measures = step_measures(self.steps, probability, self.horizon, self.bootstrap, self.calibrated)
        measures |= alarms.measures(self.bootstrap) | time_measures(self.steps, columns, self.bootstrap)
        if self.calibrated:
            # The threshold sets the price of a false alarm, so the clock is held to the same one here.
            worth = np.where(alarms.labels, 1, -ratio(self.threshold, 1 - self.threshold, 0.0))
            gained = worth * (probability > self.threshold)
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


def _figures(estimate: Estimate | None) -> dict[str, float]:
    return {name: getattr(estimate, name, np.nan) for name in ("value", "low", "high")}
