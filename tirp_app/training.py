"""The settings that Prepare and Train share, and the training job."""

from contextlib import suppress
from typing import Any

import streamlit as st

from tirp_app.analyses import work_ahead
from tirp_app.results import Results
from tirp_app.widgets import QUICK_SECONDS, remember
from tirp_app.workspace import TRAINING, Workspace
from tirp_core import limits
from tirp_core.abstraction import Abstraction
from tirp_core.errors import TirpError
from tirp_core.forecast import EventPredictor
from tirp_core.progress import Progress, part

ABSTRACTION_SETTINGS = ("method", "states", "trend", "budget", "cut_points", "stale_after", "allow")


def typed(workspace: Workspace, name: str) -> str | None:
    """The Train page's "horizon" or "step" as it was typed; None if it is blank."""
    return workspace.settings.get(f"train.{name}", "").strip() or None


def chosen_abstraction(workspace: Workspace) -> Abstraction:
    """An unfitted abstraction with the Prepare page's settings."""
    chosen: dict[str, Any] = {
        name: workspace.settings.get(f"prepare.{name}") for name in ABSTRACTION_SETTINGS
    }
    return Abstraction(**{name: value for name, value in chosen.items() if value is not None})


def duration_input(label: str, name: str, **options: Any) -> str | None:
    return remember(st.text_input, label, key=f"train.{name}", default="", **options).strip() or None


def mining_inputs(*, mining: bool = True) -> dict[str, Any]:
    """Widgets for `min_support`, `max_size` and `max_gap`. Given patterns use only the gap."""
    support, size, gap = st.columns(3)
    automatic = {"default": None, "value": None, "placeholder": "Adapts to the data", "disabled": not mining}
    with support:
        min_support = remember(
            st.number_input,
            "Minimum support",
            key="train.min_support",
            min_value=0.001,
            max_value=1.0,
            step=0.05,
            format="%g",
            help="The share of cases that must hold a pattern (vertical support).",
            **automatic,
        )
    with size:
        max_size = remember(
            st.number_input,
            "Most intervals in a pattern",
            key="train.max_size",
            min_value=2,
            max_value=limits.PATTERN_SIZE,
            help="The event counts as one.",
            **automatic,
        )
    with gap:
        max_gap = duration_input(
            "Maximum gap",
            "max_gap",
            placeholder="Adapts to the data" if mining and min_support is None else "No limit",
            help="The longest wait from one of a pattern's intervals to the next.",
        )
    return {"min_support": min_support, "max_size": max_size, "max_gap": max_gap}


def start_training(workspace: Workspace, model: EventPredictor) -> None:
    """Fit the model and work out what the pages show. Until all is done, the model in use stays."""
    train, test = workspace.train, workspace.test
    assert train is not None

    def work(progress: Progress) -> Results:
        results = Results(train, test, model.fit(train, part(progress, 0, 0.9)))
        if test is not None:
            # Test data that does not suit the model is no reason to lose it: the pages that need it say why.
            with suppress(TirpError):
                results.forecast("test", part(progress, 0.9, 0.95))
        work_ahead(results, part(progress, 0.95, 1))
        return results

    workspace.start(TRAINING, work, workspace.adopt).wait(QUICK_SECONDS)
