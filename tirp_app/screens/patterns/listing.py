"""The table of patterns, and its exports."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from tirp_app.screens.patterns.source import Source
from tirp_app.state.workspace import current
from tirp_app.ui.job_display import run_job
from tirp_app.ui.messages import say
from tirp_app.ui.widgets import clickable_table, download, percent_column, remember
from tirp_core.cohort import Cohort
from tirp_core.files import csv_bytes, patterns_table
from tirp_core.patterns import entity_pattern_table, pattern_instances

CHOSEN = "patterns.chosen"


def choose_row(rows: pd.DataFrame, shown_by: object) -> pd.Series:
    """The row last clicked, which stays chosen after a visit to another page. `shown_by` picked the rows."""
    settings, config = current().settings, _columns()
    name, row = settings.get(CHOSEN), 0
    if name in rows["pattern"].array:
        row = rows["pattern"].tolist().index(name)
    key = f"patterns.table {current().version} {hash(shown_by)}"
    # The default is a part of the table's identity, so it must not follow the table's own clicks.
    if key not in st.session_state:
        st.session_state["patterns.first row"] = row
    cells = clickable_table(
        rows,
        "patterns",
        column_order=[name for name in config if name in rows],
        column_config=config,
        selection_default={"selection": {"cells": [(st.session_state["patterns.first row"], "pattern")]}},
        key=key,
        height=min(215, 30 * len(rows) + 38),
        row_height=30,
        placeholder="",
    )
    chosen = rows.iloc[cells[0][0] if cells else row]
    settings[CHOSEN] = chosen["pattern"]
    return chosen


def show_exports(source: Source, cohort: Cohort, rows: pd.DataFrame) -> None:
    patterns = [source.patterns[position] for position in rows.index]
    options: dict[str, Any] = {"max_gap": source.max_gap, "grid": source.grid}
    st.caption(say(f"Of the {len(patterns):,} patterns listed. The tables hold each entity's ID."))
    download("Pattern file", lambda: csv_bytes(patterns_table(patterns)), "patterns_file.csv")
    hint = "Otherwise only cases have a count, which another model must not be given."
    bare = remember(
        st.checkbox, "Count patterns without their event", key="patterns.bare", default=True, help=hint
    )

    def offer(name: str, file_name: str, make: Callable[[], pd.DataFrame]) -> None:
        """In two steps, since a download cannot say that its table would be too large."""
        inputs = (source, cohort, tuple(rows.index), bare)
        label = say(f"Make the {name}")
        if content := run_job(f"The {name}", lambda _: csv_bytes(make()), button=label, inputs=inputs):
            download(say(f"Download the {name}"), lambda: content, file_name)

    offer(
        "entity-by-pattern table",
        "entities_by_pattern.csv",
        lambda: entity_pattern_table(cohort, patterns, without_event=bare, **options),
    )
    offer("table of instances", "instances.csv", lambda: pattern_instances(cohort, patterns, **options))


def _columns() -> dict[str, Any]:
    def support(label: str, colour: str, side: str) -> Any:
        hint = f"The share of entities {side} the event that hold the pattern, leaving its event aside."
        return percent_column(label, bar=True, width=115, color=colour, help=say(hint))

    def number(label: str, width: int, hint: str, style: str | None = None) -> Any:
        return st.column_config.NumberColumn(label, width=width, format=style, help=say(hint))

    return {
        "rank": number("Rank", 55, "Among the patterns that training kept, which the timeline follows."),
        "pattern": st.column_config.TextColumn("Pattern", width=400),
        "case_support": support("In cases", "blue", "with"),
        "control_support": support("In controls", "orange", "without"),
        "rate_ratio": number(
            "Rate ratio",
            80,
            "The rate of the event while the pattern is under way, over its rate in other entities "
            "that have been followed as long.",
            "%.2f",
        ),
        "interval": st.column_config.TextColumn("95% interval", width=105),
        "q_value": number("q", 70, "Of the patterns with a q this low, about that share are chance.", "%.2g"),
        "size": number("Size", 50, "Its intervals. The event counts as one."),
        "score": number("Score", 65, "The selection score.", "%.3f"),
    }
