"""What the report says, section by section."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd
from plotly.graph_objects import Figure

from tirp_core.cohort import Cohort
from tirp_core.cohort.attributes import NOT_RECORDED, PERIOD, entity_labels, fixed_attributes
from tirp_core.evaluation import MEASURES, Evaluation, sites, wording
from tirp_core.evaluation.comparison.results import Comparison
from tirp_core.evaluation.importance import Importance
from tirp_core.model import EventPredictor
from tirp_core.views import importance
from tirp_core.views.evaluation import CHARTS, PROTOCOL, why_not
from tirp_core.views.model_summary import card_in_words
from tirp_core.views.report.methods import methods, model_methods, settings_table
from tirp_core.views.report.participants import Flow, cohort_table, flow
from tirp_core.views.scorecard import scorecard_sheet
from tirp_core.views.words import Words

_MOST_ATTRIBUTES, _MOST_GROUPS, _MOST_VARIABLES, _MOST_DIFFERENCES = 6, 12, 5, 10
_OVER_TIME = ("accuracy_by_horizon", "calibration_by_horizon", "accuracy_by_elapsed", "time_error")


class Illustration(NamedTuple):
    title: str
    caption: str
    figure: Figure


@dataclass(frozen=True)
class Section:
    title: str
    paragraphs: list[str] = field(default_factory=list)
    tables: list[pd.DataFrame] = field(default_factory=list)
    charts: list[Illustration] = field(default_factory=list)
    flow: Flow | None = None
    sheet: str = ""
    """HTML that is escaped already."""


@dataclass(frozen=True)
class Sections:
    """Each method gives one section, or None if there is nothing for it to say."""

    result: Evaluation
    model: EventPredictor | None
    train: Cohort | None
    comparison: Comparison | None
    by: Sequence[str] | None
    words: Words

    def all(self) -> list[Section]:
        sections = [
            self.participants(),
            Section("Methods", methods(self.result, self.train)),
            self.the_model(),
            self.scorecard(),
            self.results(),
            self.over_time(),
            self.subgroups(),
            self.learnt(),
            self.site(),
            self.rivals(),
            self.papers(),
            Section("Settings and versions", tables=[settings_table(self.result, self.model)]),
            self.glossary(),
        ]
        return [section for section in sections if section]

    def participants(self) -> Section:
        about = (
            "The table describes the entities for evaluation, by each one's first value: the median with "
            "the quartiles, or the count with its share."
        )
        table = cohort_table(self.result.cohort, self.result.info.grid).rename(columns=self.words.say)
        table.iloc[0, 0] = self.words.say("Entities")
        return Section("Who was studied", [about], [table], flow=flow(self.result, self.train, self.words))

    def the_model(self) -> Section | None:
        return Section("How the model was made", model_methods(self.model)) if self.model else None

    def scorecard(self) -> Section | None:
        if not (self.model and self.model.scorecard_):
            return None
        tables = [wording.reduced(self.result)] if self.result.lesser_models else []
        sheet = scorecard_sheet(self.model, self.words).fragment
        return Section("The scorecard", [card_in_words(self.model)], tables, sheet=sheet)

    def learnt(self) -> Section | None:
        if not (self.model and self.model.calibrated):
            return None
        learnt = Importance(self.model, self.result)
        charts = [
            Illustration("Importance", importance.ABOUT_IMPORTANCE, importance.importance_chart(learnt.table))
        ]
        charts += [
            Illustration(name, importance.ABOUT_RISK, importance.risk_chart(learnt.by_value(name), name))
            for name in learnt.numeric[:_MOST_VARIABLES]
        ]
        return Section("What the model learnt", charts=charts) if len(learnt.table) else None

    def site(self) -> Section | None:
        if not (self.model and self.model.profile_) or "fold" in self.result.columns:
            return None
        table = sites.differences(self.model.profile_, self.result.cohort, self.model.grid_)
        findings = sites.findings(table) or ["No input differs much in its values, missingness or frequency."]
        return Section("Against the training data", findings, [sites.readable(table.head(_MOST_DIFFERENCES))])

    def results(self) -> Section:
        charts = self._charts([name for name in CHARTS if name not in _OVER_TIME])
        return Section("Results", tables=[self.result.readable()], charts=charts)

    def over_time(self) -> Section:
        parts = [part for part in (self.result.by_horizon, self.result.by_elapsed) if len(part) > 1]
        tables = [wording.breakdown(part, self.result.unit) for part in parts]
        return Section("Over time", _small_note(parts), tables, self._charts(_OVER_TIME))

    def subgroups(self) -> Section | None:
        groups = {
            name: self.result.subgroups(name) for name in self.by or _plain_attributes(self.result.cohort)
        }
        tables = [wording.breakdown(part, self.result.unit, name) for name, part in groups.items()]
        return Section("Subgroups", _small_note(list(groups.values())), tables) if tables else None

    def rivals(self) -> Section | None:
        if self.comparison is None:
            return None
        paragraphs = [" ".join(self.comparison.verdict), self.comparison.scope]
        paragraphs += [str(notice) for notice in self.comparison.notices if notice.kind == "missing_parts"]
        return Section("Against other methods", paragraphs, [self.comparison.summary])

    def papers(self) -> Section | None:
        if not self.result.shows_papers:
            return None
        return Section("The papers' protocol", [PROTOCOL], [wording.papers(self.result)])

    def glossary(self) -> Section:
        clock = "A forecast that knows only how long the record has run. Its alarm sounds about as often."
        rows = [
            ("Clock alone", clock),
            ("Usual rate", "The share of steps, not of entities, that the event follows within the horizon."),
            *((MEASURES[name].label, MEASURES[name].meaning) for name in self.result.measures),
        ]
        return Section("What the figures mean", tables=[pd.DataFrame(rows, columns=["Term", "Meaning"])])

    def _charts(self, names: Sequence[str]) -> list[Illustration]:
        drawn = (CHARTS[name] for name in names if not why_not(self.result, name))
        return [Illustration(chart.title, chart.caption, chart.draw(self.result)) for chart in drawn]


def _plain_attributes(cohort: Cohort) -> list[str]:
    """Those that sort entities into a few groups. One with many values might name an entity."""
    names = fixed_attributes(cohort) + ([PERIOD] if cohort.axis.dated else [])
    sizes = {
        name: entity_labels(cohort, name).value_counts().drop(NOT_RECORDED, errors="ignore") for name in names
    }
    plain = [name for name, own in sizes.items() if 1 < len(own) <= _MOST_GROUPS and own.min() > 1]
    return plain[:_MOST_ATTRIBUTES]


def _small_note(parts: list[pd.DataFrame]) -> list[str]:
    return [wording.SMALL] if any(part["small"].any() for part in parts) else []
