"""The control, and its page, for each of the library's settings."""

from collections.abc import Iterable

from tirp_core.model import SETTINGS

OF_COLUMNS = {
    *("mapping", "roles", "items", "missing", "encoding", "time_format", "time_unit"),
    *("competing", "follow_up", "all_fail", "repeats"),
}
CONTROLS = {
    **{name: (one.label, "Train") for name, one in SETTINGS.items() if one.place != "elsewhere"},
    **dict.fromkeys(OF_COLUMNS, ("Columns", "Data")),
    "aggregation": ("Method", "Train"),
    "event": ("Symbol or activity that is the event", "Data"),
    "events": ("Names, outcomes and the event's symbol", "Data"),
    "names": ("Names", "Data"),
    "patterns": ("Patterns", "Data"),
    **dict.fromkeys(("allow", "method", "states", "budget", "cut_points", "stale_after"), ("States", "Data")),
    "held_out": ("Share of the training file held out", "Data"),
    "split_by": ("Hold out", "Data"),
    "at": ("Judge only at", "Evaluate"),
    "cap": ("Cap on remaining life", "Evaluate"),
    "threshold": ("Alarm threshold", "Evaluate"),
    "folds": ("Cross-validation", "Evaluate"),
    "score": ("Variables as scores", "Compare"),
    "regression": ("A logistic regression on", "Compare"),
    "alarm_rate": ("Alarm", "Tune"),
    "catch": ("Alarm", "Tune"),
    "match": ("Match the variables, or add a score of your own", "Compare"),
    "silence": ("Silence after an alarm", "Evaluate"),
}
"""A setting that is not here, such as `day_first`, is asked for beside its message."""


def where_to_set(settings: Iterable[str], open_page: str | None) -> str:
    """A sentence in Markdown that leads to these settings' controls."""
    by_page: dict[str, list[str]] = {}
    for label, page in dict.fromkeys(CONTROLS[name] for name in settings if name in CONTROLS):
        by_page.setdefault(page, []).append(f"**{label}**")
    places = [
        " or ".join(labels) + ("" if page == open_page else f" on the {page} page")
        for page, labels in by_page.items()
    ]
    return f"See {', or '.join(places)}." if places else ""
