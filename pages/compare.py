"""Compare: the model against other ways to predict the event, on the same test steps."""

from collections.abc import Iterable

import pandas as pd
import streamlit as st

from tirp_app.screens.rivals import choose_rivals
from tirp_app.state.analyses import COMPARISON
from tirp_app.state.workspace import current
from tirp_app.ui.job_display import run_job
from tirp_app.ui.messages import bullets, escape, message, say
from tirp_app.ui.navigation import open_timeline
from tirp_app.ui.requirements import UNSUITED, require_data, require_model, require_suitable
from tirp_app.ui.uploader import uploader
from tirp_app.ui.widgets import chart_row, download, entity_dropdown, remember, reveal_outcome
from tirp_core.baselines import BASELINES, NEEDS_TORCH, has_torch
from tirp_core.evaluation import MEASURES
from tirp_core.evaluation.comparison.results import Comparison, compare
from tirp_core.evaluation.comparison.runs import OURS
from tirp_core.evaluation.measures import RANKING
from tirp_core.files import csv_bytes, read_forecast
from tirp_core.files.project.uploads import Upload
from tirp_core.views.comparison import curve_charts, difference_chart, entity_charts
from tirp_core.views.theme import BLUE, translucent

FILES = "compare.files"
DOUBTS = ("overlap", "one_class", "few_events", "carried", "unforecast", "missing_parts")
ABOUT = {
    OURS: "your model, with its settings",
    "clock": "only the time since the record began",
    "xgboost": "boosted trees on summaries of values and intervals",
    "activity_mlp": "a small neural network on counts of symbols",
    "markov": "a variable-order Markov model of interval starts",
    "shape_svm": "a linear SVM on each series' mean, autocorrelation and peak",
    "tcn": "a temporal convolutional network",
}


def glossary(names: Iterable[str]) -> str:
    return "\n".join(f"- **{name}**: {ABOUT[name]}" for name in (OURS, *names))


def keep_forecasts(files: tuple[Upload, ...]) -> None:
    current().settings[FILES] = files


def show_table(comparison: Comparison) -> None:
    def marked(row: pd.Series) -> list[str]:
        return [f"background-color: {translucent(BLUE, 0.14)}" if row["Model"] == OURS else ""] * len(row)

    summary = comparison.summary
    hints = {MEASURES[key].label: MEASURES[key].meaning for key in RANKING}
    hints |= {
        "Brier": MEASURES["brier"].meaning,
        f"AUROC minus {OURS}": "Paired: both on the same resamples.",
    }
    config = {label: st.column_config.Column(help=hint) for label, hint in hints.items()}
    with st.container(gap=None):
        st.dataframe(
            summary.style.apply(marked, axis=1), hide_index=True, column_config=config, height="content"
        )
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(say(f"{OURS} is your model. {comparison.scope}"), width="stretch")
            download("CSV", lambda: csv_bytes(comparison.table), "comparison.csv", size="small")


def show_differences(comparison: Comparison) -> None:
    if not comparison.differences:
        st.caption(f"A difference needs forecasts from {OURS} and from another model.")
        return
    chart_row({f"comparison-{measure}": difference_chart(comparison, measure) for measure in RANKING})


def show_curves(comparison: Comparison) -> None:
    roc, precision = curve_charts(comparison)
    chart_row({"comparison-roc": roc, "comparison-precision": precision})


def show_entity(comparison: Comparison) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        picker = st.container(width=280)
        revealed = reveal_outcome()
        with picker:
            entity = entity_dropdown(
                "compare.entity", comparison.cohort, comparison.steps.entities, revealed=revealed
            )
        if st.button("Open its timeline", type="tertiary", icon=":material/timeline:"):
            open_timeline(entity)
    probabilities, times = entity_charts(comparison, entity, revealed)
    chart_row({"comparison-probabilities": probabilities, "comparison-times": times})
    has_tcn = "tcn" in comparison.summary["Model"].to_numpy()
    left = "Left, tcn's band is two standard deviations of its dropout passes. " if has_tcn else ""
    st.caption(
        say(f"{left}Right, a band is the 80% range, if the event comes. Click a name in a legend to hide it.")
    )


def show(comparison: Comparison) -> None:
    (st.warning if comparison.winners else st.info)("  \n".join(map(escape, comparison.verdict)))
    for name, error in comparison.failures.items():
        st.error(f"{escape(name)} gave no forecast. {message(error)}")
    show_table(comparison)
    doubts = [notice for notice in comparison.notices if notice.kind in DOUBTS]
    for notice in doubts:
        st.warning(message(notice))
    views = {"Differences": show_differences, "Curves": show_curves, "One record": show_entity}
    # All are drawn at once: this far down, a tab that is empty while it loads would scroll the page away.
    for tab, view in zip(st.tabs(list(views)), views.values(), strict=True):
        with tab:
            view(comparison)
    if rest := [notice for notice in comparison.notices if notice.kind not in DOUBTS + UNSUITED]:
        with st.expander(f"Notes from training ({len(rest)})"):
            st.markdown(bullets(rest))


st.title("Compare")
model, workspace = require_model(), current()
train, test = require_data("train"), require_data("test")
require_suitable("test")
available = [name for name in BASELINES if name != "tcn" or has_torch()]
with st.container(horizontal=True, vertical_alignment="bottom"):
    chosen = remember(
        st.pills,
        "Compare with",
        key="compare.models",
        default=available,
        options=available,
        selection_mode="multi",
        help=glossary(available),
    )
    files: tuple[Upload, ...] = workspace.settings.get(FILES, ())
    with st.popover("Add a forecast file", type="tertiary"):
        hint = "SeriesID, tc and probability, for the test data."
        uploader("A forecast made elsewhere", keep_forecasts, several=True, help=hint)
    if files:
        listed = escape(", ".join(file.name for file in files))
        st.button(
            f"Remove {listed}", type="tertiary", icon=":material/close:", on_click=keep_forecasts, args=[()]
        )
if not has_torch():
    st.caption(escape(NEEDS_TORCH))
rivals = choose_rivals(train)
retrain = not workspace.model_uploaded
result = run_job(
    COMPARISON,
    lambda progress: compare(
        train,
        test,
        model,
        baselines=chosen,
        others=rivals.forecasters() | {file.name: read_forecast(file.open(), test) for file in files},
        retrain=retrain,
        progress=progress,
    ),
    button="Run the comparison",
    inputs=(tuple(chosen), files, rivals),
    on=["train", "test", "model"],
)
if result is not None:
    show(result)
elif COMPARISON not in workspace.jobs:
    st.markdown(
        say(
            "Does your model beat the alternatives on these data? Each is trained on the same "
            f"{len(train):,} entities and judged at the same steps of the {len(test):,} test entities."
        )
    )
    st.markdown(glossary(chosen))
