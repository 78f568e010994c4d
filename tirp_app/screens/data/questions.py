"""What stands between a draft and its use: the reading's progress, a fault, a question or its cost."""

from typing import Any
from zoneinfo import available_timezones

import streamlit as st

from tirp_app.screens.data import loading
from tirp_app.state.draft import Draft
from tirp_app.state.fit import MisfitError, UnseenEntitiesError
from tirp_app.state.workspace import READING, current
from tirp_app.ui.controls import OF_COLUMNS
from tirp_app.ui.job_display import show_job
from tirp_app.ui.messages import escape, listed, message
from tirp_app.ui.widgets import pressed, table
from tirp_core.errors import TirpError
from tirp_core.files import (
    AmbiguousDateError,
    AmbiguousZoneError,
    BadRowsError,
    NeedsMappingError,
    NeedsOutcomeError,
    StudyQuestion,
)

MEANINGS = {
    "event": "The event to forecast",
    "competing": "Something else that rules it out",
    "censored": "Follow-up ended; the rest is unknown",
    "no_event": "The event never came",
}
_UNLIKE_TRAINING = (
    "These files cannot be read as the training data was. If they are the right ones, say what their "
    "columns are."
)


def is_about_columns(draft: Draft) -> bool:
    """Whether the Columns tab can mend what the draft waits on."""
    error = draft.error
    return isinstance(error, StudyQuestion) or bool(error and OF_COLUMNS.intersection(error.settings))


def show_draft() -> None:
    workspace = current()
    draft, job = workspace.draft, workspace.jobs.get(READING)
    if draft is None:
        return
    if job and not job.cancelled and not job.error:
        show_job(READING)
    elif lost := loading.cost():
        _ask_about_cost(lost)
    elif draft.loaded:  # what it would have cost has gone since
        loading.accept()
        st.rerun()
    elif error := draft.error or (job and job.error):
        if not isinstance(error, NeedsMappingError):
            _ask(error)
        elif draft.slot in ("test", "new") and getattr(draft.study, draft.slot).study:
            _ask(TirpError(_UNLIKE_TRAINING))
    else:  # the reading was cancelled
        loading.decline()
        st.rerun()


@st.dialog("Before this change", on_dismiss=loading.decline)
def _ask_about_cost(lost: list[str]) -> None:
    st.markdown(f"It will set aside **{listed(lost)}**: a model goes with the data that it learns from.")
    st.caption("Undo will bring back the files and a finished model.")
    choices = {"Make the change": loading.accept, "Keep things as they are": loading.decline}
    with st.container(horizontal=True):
        for label, act in choices.items():
            if pressed(label):
                act()
                st.rerun()


def _ask(error: TirpError) -> None:
    workspace = current()
    with st.container(border=True):
        _explain(error)
        if isinstance(error, StudyQuestion):
            _ask_about_study(error)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            _ask_about_file(error)
            st.button("Discard the change", on_click=loading.discard)
        if workspace.splits or workspace.model is not None:
            st.caption("The data and the model in use are as they were.")


def _explain(error: TirpError) -> None:
    if isinstance(error, BadRowsError):
        heading, first, *_ = str(error).splitlines()
        st.error(f"**{escape(heading)}** {'The first: ' if error.count > 1 else ''}{escape(first)}")
        table(
            error.rows.rename(columns=str.title), "bad_rows", height=220 if len(error.rows) > 5 else "content"
        )
        if error.hold_outcomes:
            st.caption(
                "Outcomes are among these rows, and without them the risks would be wrong. Correct the file."
            )
    elif isinstance(error, AmbiguousDateError):
        st.warning(
            f"Does **{escape(error.example)}** have the day or the month first? No date in the file tells."
        )
    elif isinstance(error, NeedsOutcomeError) and error.counts:
        column = escape(error.column)
        st.warning(
            f"What does each value of **{column}** mean?"
            if column
            else "Which of these is the outcome to forecast?"
        )
    elif isinstance(error, StudyQuestion | AmbiguousZoneError | MisfitError):
        st.warning(message(str(error)))
    else:
        st.error(message(error))


def _ask_about_file(error: TirpError) -> None:
    def offer(label: str, primary: bool = True, **answers: object) -> None:
        if pressed(label, type="primary" if primary else "secondary", disabled=None in answers.values()):
            loading.answer(**answers)
            st.rerun()

    if isinstance(error, BadRowsError):
        if error.setting == "drop_bad_rows":
            offer(
                f"Drop {'this row' if error.count == 1 else f'these {error.count:,} rows'}",
                drop_bad_rows=True,
            )
    elif isinstance(error, AmbiguousDateError):
        offer("Day first", False, day_first=True)
        offer("Month first", False, day_first=False)
    elif isinstance(error, AmbiguousZoneError):
        zone = st.selectbox(
            "Zone of the times that name none", sorted(available_timezones()), None, width=320
        )
        offer("Use this zone", timezone=zone)
    elif isinstance(error, UnseenEntitiesError):
        st.button("Yes, forecast them", type="primary", on_click=loading.forecast_instead)
        offer("No, train on them", False, confirmed=True)
    elif isinstance(error, MisfitError):
        offer("Use it anyway", False, confirmed=True)


def _ask_about_study(question: StudyQuestion) -> None:
    settings: dict[str, Any] | None
    if not isinstance(question, NeedsOutcomeError) or not question.counts:
        label, settings = "Go on", _chosen_answer(question)
    elif question.column:
        label, settings = "Use these meanings", _chosen_meanings(question)
    else:
        label, settings = "Use this outcome", _chosen_symbols(question)
    if pressed(label, type="primary", disabled=settings is None) and settings is not None:
        # The slot's own event would override the mapping's.
        loading.answer(mapping=question.mapping.updated(**settings), event=None)
        st.rerun()


def _chosen_answer(question: StudyQuestion) -> dict[str, Any] | None:
    answers = {answer.meaning: answer.settings for answer in question.answers}
    chosen = st.radio("Which is true?", answers, None, {one: message(one) for one in answers}.__getitem__)
    settings = answers[chosen] if chosen else None
    if settings and (offered := settings.get("follow_up", "data")) != "data":
        label = "For how long after the last data?" if offered.startswith("+") else "Until when?"
        typed = st.text_input(label, offered.removeprefix("+"), width=320).strip()
        return {"follow_up": f"+{typed}" if offered.startswith("+") else typed} if typed else None
    return settings


def _chosen_meanings(question: NeedsOutcomeError) -> dict[str, Any] | None:
    """A value starts with a meaning only if every suggested answer gives it that one."""
    chosen = {}
    with st.container(horizontal=True):
        for name, count in question.counts.items():
            offered = {
                kind
                for answer in question.answers
                for kind in MEANINGS
                if name in answer.settings.get(kind, ())
            }
            agreed = (
                list(MEANINGS).index(offered.pop()) if len(offered) == 1 and "event" not in offered else None
            )
            label = f"{escape(name.removeprefix(f'{question.column}='))} ({current().words.count(count)})"
            chosen[name] = st.selectbox(label, MEANINGS, agreed, MEANINGS.__getitem__, width=300)
    if None in chosen.values():
        return None
    prefix = f"{question.column}="
    names = {
        kind: [prefix + name.removeprefix(prefix) for name in chosen if chosen[name] == kind]
        for kind in MEANINGS
    }
    return names | {"event": [*question.mapping.named("event"), *names["event"]]}


def _chosen_symbols(question: NeedsOutcomeError) -> dict[str, Any] | None:
    label = {
        name: f"{name} ({current().words.count(count)})" for name, count in question.counts.items()
    }.__getitem__
    with st.container(horizontal=True):
        first = st.selectbox("Outcome", question.counts, None, label, width=300)
        others = [name for name in question.counts if name != first]
        more = st.multiselect("Or any of these, whichever is first", others, format_func=label, width=300)
        rest = [name for name in others if name not in more]
        competing = st.multiselect("Ruled out by", rest, format_func=label, width=300)
    return None if first is None else {"event": [first, *more], "competing": competing}
