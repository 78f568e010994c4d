"""An evaluation as one HTML file that needs no network and names no entity."""

import json
from importlib.resources import files

from tirp_core.evaluation import MEASURES, Evaluation
from tirp_core.views.evaluation import CHARTS, HEADLINES, PROTOCOL, findings, why_not
from tirp_core.views.theme import PLOTLY_CONFIG


def html_report(evaluation: Evaluation, title: str = "Evaluation report") -> str:
    from jinja2 import Template
    from plotly.offline import get_plotlyjs

    drawn = {name: chart for name, chart in CHARTS.items() if not why_not(evaluation, name)}
    template = Template((files(__package__) / "report.html").read_text(encoding="utf-8"), autoescape=True)
    return template.render(
        title=title,
        result=evaluation,
        measures=MEASURES,
        headlines=HEADLINES,
        findings=findings(evaluation),
        protocol=PROTOCOL,
        charts=drawn,
        figures={name: json.loads(chart.draw(evaluation).to_json()) for name, chart in drawn.items()},
        config=PLOTLY_CONFIG,
        plotly=get_plotlyjs(),
    )
