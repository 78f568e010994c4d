"""Which patterns the page shows: the model's or, before there is one, the uploaded or freshly mined."""

from dataclasses import dataclass
from functools import partial

import streamlit as st

from tirp_app.screens.data.states import fitted_abstraction
from tirp_app.screens.training_form import grid_and_horizon, mining_inputs, typed
from tirp_app.state.results import Split
from tirp_app.state.workspace import current
from tirp_app.ui.job_display import run_job
from tirp_app.ui.widgets import remember
from tirp_core.abstraction import Abstraction
from tirp_core.cohort import Cohort, Notice, TimeGrid
from tirp_core.model import EventPredictor
from tirp_core.patterns import Pattern, PatternStudy, mine, study_patterns
from tirp_core.patterns.holdings import gap_length
from tirp_core.progress import Progress


@dataclass(frozen=True, eq=False)
class Source:
    patterns: list[Pattern]
    max_gap: float | None
    grid: TimeGrid
    is_mined_here: bool
    """Whether they are known to be mined from the training data."""
    model: EventPredictor | None = None
    abstraction: Abstraction | None = None
    notices: tuple[Notice, ...] = ()

    def cohort(self, split: Split) -> Cohort:
        """As intervals."""
        results = current().results
        if self.model is not None:
            return results.prepared(split)
        cohort = results.cohort(split)
        assert cohort is not None
        if (abstraction := self.abstraction) is None:
            return cohort
        return results.cached(("states", self, split), lambda: abstraction.transform(cohort), on=[split])

    def study(self, split: Split) -> PatternStudy | None:
        """None while its progress is shown instead."""
        work = partial(
            study_patterns,
            self.cohort(split),
            self.patterns,
            max_gap=self.max_gap,
            grid=self.grid,
            mined_here=True if self.is_mined_here and split == "train" else None,
        )
        name = "The study of the test data" if split == "test" else "The pattern study"
        return run_job(name, lambda progress: work(progress=progress), inputs=self, on=[split])


def of_model(model: EventPredictor) -> Source:
    source = Source(model.candidates_, model.max_gap_, model.grid_, model.patterns is None, model)
    return current().cached("pattern source", lambda: source, on=["model"])


def of_data(cohort: Cohort) -> Source:
    """With the controls for mining. Until there are patterns, the page stops."""
    workspace = current()
    uploaded = workspace.patterns
    with st.expander("How patterns are found", expanded=uploaded is None):
        limits = mining_inputs(mining=uploaded is None)
        every = uploaded is None and remember(
            st.checkbox, "Among everyone, with or without the event", key="train.mine_all", default=False
        )
        st.caption(
            "Training has the same settings, and mines for itself so that its validation stays honest."
        )
    abstraction = fitted_abstraction(cohort)
    step, horizon = typed(workspace, "step"), typed(workspace, "horizon")

    def work(progress: Progress) -> Source:
        grid, within = grid_and_horizon(cohort, step, horizon)
        if uploaded is not None:
            return Source(uploaded, gap_length(cohort, limits["max_gap"]), grid, False, None, abstraction)
        states = abstraction.transform(cohort) if abstraction else cohort
        among, keep = ("all", "all") if every or not cohort.is_case.any() else ("cases", "event")
        found = mine(states, **limits, among=among, keep=keep, grid=grid, horizon=within, progress=progress)
        return Source(found.patterns, found.max_gap, grid, True, None, abstraction, (*found.notices,))

    inputs = (uploaded, limits, every, abstraction, step, horizon)
    button = "Mine patterns" if uploaded is None else None
    return run_job("Finding patterns", work, button=button, inputs=inputs, on=["train"]) or st.stop()
