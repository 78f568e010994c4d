"""Patterns: what each pattern is, who holds it, and how the event's rate changes with it."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from tirp_app.screens.patterns.detail import show_durations, show_examples
from tirp_app.screens.patterns.listing import choose_row, show_exports
from tirp_app.screens.patterns.source import of_data, of_model
from tirp_app.state.analyses import pattern_catalogue, pattern_profile
from tirp_app.state.results import SPLIT_NAMES, Split
from tirp_app.state.workspace import current
from tirp_app.ui.messages import bullets, escape, say
from tirp_app.ui.navigation import link
from tirp_app.ui.requirements import require_model, require_suitable
from tirp_app.ui.tabs import show_tabs
from tirp_app.ui.widgets import chart, dropdown, heading, search_box
from tirp_core.patterns import PatternStudy
from tirp_core.patterns.holdings import label_in
from tirp_core.views.pattern_study import findings, listed, scopes
from tirp_core.views.patterns import diagram, labeller, search

SPLITS: list[Split] = ["train", "test"]


def choose_rows(everything: pd.DataFrame) -> tuple[pd.DataFrame, object]:
    groups = scopes(everything)
    with filters:
        query = search_box("patterns.search", "Search; commas separate phrases")
        scope = dropdown(
            "Show",
            "patterns.scope",
            groups,
            format_func=lambda name: f"{name} ({groups[name].sum():,})",
            width=215,
            help="Closed: in no longer pattern with the same holders. Discoveries: q is 0.05 or less.",
        )
    rows = search(everything[groups[scope]], query)
    if rows.empty:
        st.info("No pattern matches. Try fewer words." if query.strip() else "There are none.")
        st.stop()
    return rows, (scope, query, split, study is None, source)


def show_pattern(row: pd.Series, study: PatternStudy | None) -> None:
    pattern = source.patterns[row.name]
    label = labeller(model) if model else label_in(source.cohort(split), [pattern])
    profile = pattern_profile(workspace.results, row.name) if model and workspace.train else None
    left, right = st.columns(2, gap="medium")
    with left:
        st.markdown(f"#### {escape(row['pattern'])}", anchors=False)
        event = model.event_symbol_ if model else source.cohort(split).event_symbol
        chart(diagram(pattern, label, profile and profile.prefixes, event=event), "pattern")
        if profile:
            st.caption(
                say("Grey: of the training entities that reach a stage, the share that complete it (SCPM).")
            )
    with right:
        if not splits:
            st.info(
                "A model file holds no data. With its training data, this page shows how a pattern unfolds."
            )
            link("data", "Upload the training data")
            return
        views: dict[str, Callable[[], None]] = {"Findings": lambda: show_findings(row, study, label)}
        if model and profile:
            views["Durations"] = lambda: show_durations(model, pattern, profile)
        show_tabs("patterns.tab", views | {"Examples": lambda: show_examples(source, pattern, split)})


def show_findings(row: pd.Series, study: PatternStudy | None, label: Callable[[str], str]) -> None:
    if study is not None:
        figures, pattern = study.table.loc[row.name], source.patterns[row.name]
        sentences = findings(pattern, figures, label, source.grid.axis, workspace.words)
        st.markdown("\n".join(f"- {escape(sentence)}" for sentence in sentences))
        st.caption(bullets([*source.notices, *study.notices]))


bar = heading("Patterns")
workspace = current()
source = of_data(workspace.train) if workspace.train and not workspace.model else of_model(require_model())
model = source.model
if not source.patterns:
    st.info("No pattern is frequent enough. Lower the minimum support.")
    st.stop()
splits = [split for split in SPLITS if split in workspace.splits]
split: Split = "train"
study = None
with bar:
    filters = st.container(horizontal=True, width="content")
    if splits:
        name_of = {split: f"{SPLIT_NAMES[split].title()} data" for split in splits}
        split = dropdown("Counted in", "patterns.split", splits, format_func=name_of.get, width=135)
with st.container():
    if splits:
        if model:
            require_suitable(split)
        study = source.study(split)
if model is None and study is None:
    st.stop()
catalogue = pattern_catalogue(workspace.results) if model else None
rows, shown_by = choose_rows(workspace.cached(("listed", source, study), lambda: listed(catalogue, study)))
if splits:
    exports = bar.popover("Export", icon=":material/download:", key="patterns.exports", on_change="rerun")
    if exports.open:
        with exports:
            show_exports(source, source.cohort(split), rows)
show_pattern(choose_row(rows, shown_by), study)
