"""An evaluation as one HTML file that needs no network, prints well and names no entity."""

import json
import tomllib
from collections.abc import Sequence
from importlib.resources import files

import pandas as pd
lazy from jinja2 import Template
lazy from plotly.offline import get_plotlyjs

from tirp_core.cohort import Cohort
from tirp_core.evaluation import MEASURES, Evaluation
from tirp_core.evaluation.comparison.results import Comparison
from tirp_core.evaluation.verdict import verdict
from tirp_core.model import EventPredictor
from tirp_core.views.evaluation import headlines
from tirp_core.views.report.sections import Section, Sections
from tirp_core.views.theme import PLOTLY_CONFIG
from tirp_core.views.words import Words


def html_report(
    evaluation: Evaluation,
    title: str = "Evaluation report",
    *,
    model: EventPredictor | None = None,
    train: Cohort | None = None,
    comparison: Comparison | None = None,
    by: Sequence[str] | None = None,
    words: Words | None = None,
) -> str:
    """The report's text. Each optional part adds its sections.

    Parameters
    ----------
    evaluation : the result of `evaluate`.
    title : the heading.
    model : adds its scorecard, its settings, what it learnt, and how the data differs from its training.
    train : adds the training entities to the flow diagram.
    comparison : adds the result of `compare`.
    by : the attributes for subgroups; by default those with few values, and the calendar period.
    words : what to call an entity and the event.

    Examples
    --------
    >>> from tirp_core import demo_cohort, evaluate
    >>> from tirp_core.baselines import ClockForecaster
    >>> cohort = demo_cohort()
    >>> "TRIPOD+AI" in html_report(evaluate(ClockForecaster(horizon=8).fit(cohort).predict(cohort), cohort))
    True
    """
    words = words or Words()
    sections = Sections(evaluation, model, train, comparison, by, words).all()
    sections.append(_checklist({section.title for section in sections}))
    charts = [chart for section in sections for chart in section.charts]
    template = Template((files(__package__) / "page.html").read_text(encoding="utf-8"), autoescape=True)
    return template.render(
        title=title,
        result=evaluation,
        verdict=verdict(evaluation),
        say=words.say,
        measures=MEASURES,
        headlines=headlines(evaluation),
        sections=sections,
        figures=[json.loads(chart.figure.to_json()) for chart in charts],
        config=PLOTLY_CONFIG,
        plotly=get_plotlyjs(),
    )


def _checklist(present: set[str]) -> Section:
    items = tomllib.loads((files(__package__) / "tripod.toml").read_text(encoding="utf-8"))["items"]
    rows = [
        (number, topic, section, left) if section in present else (number, topic, "", "All of it.")
        for number, topic, section, left in items
    ]
    about = (
        "The topics of the TRIPOD+AI guideline (Collins et al., BMJ 2024;385:e078378), in our own words. "
        "Fill in its own checklist from this."
    )
    table = pd.DataFrame(rows, columns=["Item", "Topic", "In this report", "For the authors to write"])
    return Section("TRIPOD+AI", [about], [table])
