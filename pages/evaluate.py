"""Evaluate: whether the model is worth using, and then the figures behind that."""

from functools import partial

import streamlit as st

from tirp_app.screens.evaluate import tabs
from tirp_app.screens.evaluate.entities import show_entities
from tirp_app.screens.evaluate.learnt import show_learnt
from tirp_app.screens.evaluate.settings import choose_settings
from tirp_app.screens.evaluate.site import show_site
from tirp_app.state import analyses
from tirp_app.state.workspace import current
from tirp_app.ui.job_display import run_job
from tirp_app.ui.messages import bullets, escape, message, say
from tirp_app.ui.requirements import UNSUITED, require_model, require_suitable
from tirp_app.ui.tabs import show_tabs
from tirp_app.ui.widgets import download, heading, switch
from tirp_core.evaluation import Evaluation
from tirp_core.evaluation.cross_validation import FOLDS
from tirp_core.files import csv_bytes
from tirp_core.views.model_summary import card_in_words
from tirp_core.views.report import html_report

DOUBTS = ("overlap", "group_overlap", "one_class", "few_events", "optimistic")
TEST, CROSS = "Test data", "Cross-validation"


def on_test_data() -> Evaluation:
    require_suitable("test")
    work = partial(analyses.forecast_to_judge, workspace.results, settings)
    if run_job("Forecasting", work, inputs=(settings.horizon, settings.at), on=["test", "model"]) is None:
        st.stop()
    return analyses.evaluation(workspace.results, settings)


def cross_validated() -> Evaluation:
    cohort = workspace.loaded.whole or workspace.train
    assert cohort is not None
    results = workspace.results
    forecast = run_job(
        "Cross-validation",
        partial(analyses.cross_validation, results, cohort, settings),
        button="Cross-validate",
        inputs=(cohort, settings.horizon, settings.at),
        on=["train", "model"],
    )
    if forecast is None:
        st.markdown(
            say(
                "With a few hundred entities, one hold-out is mostly luck. This trains the whole model "
                f"{FOLDS} times with its settings, and judges each of the {len(cohort):,} entities by a "
                "model that has not seen it."
            )
        )
        st.stop()
    return workspace.cached(
        ("cross-validated", workspace.jobs["Cross-validation"], settings),
        lambda: analyses.judged(forecast, cohort, settings._replace(train=None)),
    )


bar = heading("Evaluate", width="stretch")
model, workspace = require_model(), current()
with bar:
    source = TEST if workspace.train is None else switch("Judge on", "evaluate.source", [TEST, CROSS])
    with st.popover("Settings", icon=":material/tune:"):
        settings = choose_settings(workspace)
with st.spinner("Resampling"):
    result = on_test_data() if source == TEST else cross_validated()
    tabs.show_verdict(result)
with bar:
    compared = workspace.jobs.get(analyses.COMPARISON)
    report = partial(
        html_report,
        result,
        "Evaluation report: the synthetic demo" if workspace.is_demo else "Evaluation report",
        model=model,
        train=workspace.train if source == TEST else None,
        comparison=compared.result if compared and compared.succeeded and source == TEST else None,
        words=workspace.words,
    )
    download(
        "Forecasts", lambda: csv_bytes(result.labelled), "forecasts.csv", help="Every step, with its label."
    )
    download("Report", report, "evaluation.html", type="primary")
for notice in result.notices:
    if notice.kind in DOUBTS:
        st.warning(message(notice))
tabs.show_headlines(result)
st.caption("  \n".join([say(f"{source}: {result.describe()}"), escape(card_in_words(model))]))
if notes := [notice for notice in result.notices if notice.kind not in DOUBTS + UNSUITED]:
    with st.expander(f"Notes on these figures ({len(notes)})"):
        st.markdown(bullets(notes))

views = {
    "All figures": partial(tabs.show_summary, result),
    "Ranking": partial(tabs.show_charts, result, ("roc", "precision_recall")),
    "Calibration": partial(tabs.show_charts, result, ("calibration", "net_benefit")),
    "Alarms": partial(tabs.show_charts, result, ("trade_off", "lead_time")),
    "Who was missed": partial(show_entities, result, has_timelines=source == TEST),
    "Over time": partial(tabs.show_timing, result),
    "Subgroups": partial(tabs.show_subgroups, result),
    "What it learnt": partial(show_learnt, result),
    "Another site": partial(show_site, result),
}
show_tabs("evaluate.tab", views)
