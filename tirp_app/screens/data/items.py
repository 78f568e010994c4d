"""Which of a hospital's many items to keep, by name and by how often they occur."""

from collections.abc import Collection, Sequence

import streamlit as st

from tirp_app.state.views import UNREAD
from tirp_app.state.workspace import current
from tirp_app.ui.widgets import remember, table
from tirp_core.files.linked import item_counts
from tirp_core.files.tables.table import Table
from tirp_core.views.sentences import percent

_FEW_ITEMS = 20


def choose_items(
    tables: Sequence[tuple[Table, dict[str, str]]], chosen: Sequence[str], events: Collection[str] = ()
) -> tuple[str, ...]:
    """The `items` of a mapping, starting from those already `chosen`. None at all keeps every item."""
    counts = item_counts(tables, events)
    if len(counts) < _FEW_ITEMS and not chosen:
        return ()
    rows = dict(zip(counts["item"], counts["rows"], strict=True))
    # Other tables start a new choice.
    key = f"items {[table.name for table, _ in tables]}"
    settings = current().settings
    if settings.get(f"{key} given") != list(chosen):
        # A mapping from elsewhere replaces the choice on screen; one that was made from it does not.
        if set(settings.get(f"{key} kept", ())) != set(chosen):
            settings[f"{key} commonest"], settings[f"{key} named"] = 0, list(chosen)
        settings[f"{key} given"] = list(chosen)

    with st.container(border=True):
        st.markdown(f"**Which of the {len(counts):,} items do you want to keep?**")
        with st.container(horizontal=True):
            commonest = remember(
                st.number_input,
                "The commonest",
                key=f"{key} commonest",
                default=0,
                min_value=0,
                step=10,
                width=160,
            )
            named = remember(
                st.multiselect,
                "And these, by name",
                key=f"{key} named",
                default=[],
                options=list(dict.fromkeys([*rows, *chosen])),
                format_func=lambda item: f"{item} ({rows[item]:,} rows)" if item in rows else item,
                placeholder="Type a part of a name",
            )
        kept = tuple(dict.fromkeys([*counts["item"].head(commonest), *named]))
        settings[f"{key} kept"] = list(kept)
        if set(kept) == set(chosen):
            settings.pop(f"{UNREAD}items", None)
        else:
            settings[f"{UNREAD}items"] = True
        is_kept = counts["item"].isin(kept or counts["item"])
        share = counts["rows"][is_kept].sum() / max(counts["rows"].sum(), 1)
        st.caption(
            f"Kept: {len(kept):,}, with {percent(share)} of the rows. Outcomes are always kept."
            if kept
            else "Until you choose some, all are kept."
        )
        with st.expander("Every item, the commonest first"):
            table(counts.assign(kept=is_kept).rename(columns=str.title), "items", height=300)
    return kept
