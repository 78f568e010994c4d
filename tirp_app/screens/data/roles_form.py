"""The roles of a study's columns: asked for in four plain questions, and listed in full below them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tirp_app.state.workspace import current
from tirp_app.ui.messages import escape, message
from tirp_app.ui.widgets import remember, row
from tirp_core.files import ROLES, TableMapping
from tirp_core.files.tables.table import Table

COLUMNS_AT_ONCE = 24
_STATUSES = ("status", "class", "event_flag", "remaining_life")


@dataclass(frozen=True)
class TableForm:
    """A table, and the roles that its columns have on screen. They are kept in the visitor's settings."""

    table: Table
    start: TableMapping
    key: str
    had_header: bool
    """Before the visitor said otherwise."""

    def role_key(self, column: str) -> str:
        return f"{self.key} role {column}"

    def default(self, column: str) -> str:
        role = self.start.roles.get(self.table.find(column) or column, "ignore")
        return role if role in ROLES else "ignore"

    @property
    def mapping(self) -> TableMapping:
        settings = current().settings
        roles = {
            column: settings.get(self.role_key(column), self.default(column)) for column in self.table.columns
        }
        return TableMapping(self.table.name, roles, self.start.header)

    def give(self, column: str, role: str) -> None:
        if role == self.default(column):
            current().settings.pop(self.role_key(column), None)
        else:
            current().settings[self.role_key(column)] = role


def ask_questions(forms: Sequence[TableForm], *, is_answered: bool) -> None:
    """Each starts with a suggestion, which counts only once the visitor has the tables read."""
    with st.container(border=True):
        st.caption(
            "To change an answer, choose another and press **Read the tables** below."
            if is_answered
            else "The answers shown are suggestions. Check each, then press **Read the tables** below."
        )
        who, since, what, until = *st.columns(2), *st.columns(2)
        with who, _question("1. Who is followed?"):
            for form in forms:
                _choose([form], _of_table("The entity's ID", form, forms), ("id",))
            _choose(forms, "The person, if one has several records", ("group",), "Each is its own")
        with since, _question("2. From when, and on which clock?"):
            for form in forms:
                label = _of_table("When each row happened", form, forms)
                _choose([form], label, ("time",), "Its rows have no time")
            _choose(forms, "When follow-up began", ("follow_start",), "At the first data")
        with what, _question("3. What is the event?"):
            _choose(forms, "The column that says what happened", _STATUSES)
            _choose(forms, "When it happened", ("event_time",), "When follow-up ended")
        with until, _question("4. Until when was each one watched?"):
            _choose(forms, "When follow-up ended", ("follow_end",), "At the last data")
        _known_at_start(forms)


def list_roles(form: TableForm) -> None:
    columns, first = form.table.columns, 0
    if len(columns) > COLUMNS_AT_ONCE:
        first = remember(
            st.selectbox,
            "Columns shown",
            key=f"first column of {form.table.name}",
            default=0,
            options=range(0, len(columns), COLUMNS_AT_ONCE),
            format_func=lambda at: f"{at + 1} to {min(at + COLUMNS_AT_ONCE, len(columns))} of {len(columns)}",
            width=240,
        )
    roles = form.mapping.roles
    with st.container(horizontal=True):
        for column in columns[first : first + COLUMNS_AT_ONCE]:
            with st.container(width=195, gap="xxsmall"):
                remember(
                    st.selectbox,
                    escape(column),
                    key=form.role_key(column),
                    default=form.default(column),
                    options=list(ROLES),
                    format_func=lambda role: role.replace("_", " "),
                    help=ROLES.get(roles[column]),
                )
                st.caption(escape(_examples(form.table, column)))


def _question(words: str) -> DeltaGenerator:
    """A heading, and the row for its answers."""
    st.markdown(f"**{words}**")
    return row()


def _of_table(label: str, form: TableForm, forms: Sequence[TableForm]) -> str:
    return f"{label} in {_short_name(form, forms)}" if len(forms) > 1 else label


def _short_name(form: TableForm, forms: Sequence[TableForm]) -> str:
    """The sheets of a single workbook need only their own names."""
    workbooks = {other.table.name.partition(" [")[0] for other in forms}
    sheet = form.table.name.partition(" [")[2].removesuffix("]")
    return sheet if sheet and len(workbooks) == 1 else form.table.name


def _examples(table: Table, column: str) -> str:
    text = ", ".join(map(str, table.frame[column].head(200).dropna().unique()[:3]))
    return (text if len(text) < 30 else f"{text[:27]}…") or "blank at first"


def _columns(forms: Sequence[TableForm]) -> dict[str, tuple[TableForm, str, str]]:
    """Every column under the name that it is offered by, with its table and its role."""
    return {
        f"{column} ({_short_name(form, forms)})" if len(forms) > 1 else column: (form, column, role)
        for form in forms
        for column, role in form.mapping.roles.items()
    }


def _shown(widget: Any, label: str, forms: Sequence[TableForm], held: Any, **options: Any) -> Any:
    """A widget that shows what the roles say now. Its key holds that, so that it follows any other change."""
    key = f"{forms[0].key} asks {label} {held}"
    chosen = remember(widget, message(label), key=key, default=held, **options)
    current().settings.pop(key, None)
    return chosen


def _choose(forms: Sequence[TableForm], label: str, roles: Sequence[str], none: str = "No column") -> None:
    columns = _columns(forms)
    held = next((name for name, (*_, role) in columns.items() if role in roles), "")
    chosen = _shown(
        st.selectbox,
        label,
        forms,
        held,
        options=["", *columns],
        format_func=lambda name: name or none,
        width=220,
    )
    if chosen != held:
        for name, role in ((held, "ignore"), (chosen, roles[0])):
            if name:
                columns[name][0].give(columns[name][1], role)
        st.rerun()


def _known_at_start(forms: Sequence[TableForm]) -> None:
    columns = {name: found for name, found in _columns(forms).items() if found[2] in ("fixed", "ignore")}
    if not columns:
        return
    st.markdown("**Which other columns were known at the start?**")
    held = [name for name, (*_, role) in columns.items() if role == "fixed"]
    chosen = _shown(
        st.multiselect,
        "Known at the start",
        forms,
        held,
        options=list(columns),
        label_visibility="collapsed",
        placeholder="None",
    )
    st.caption(
        "Those not chosen are left out. Never choose one that was written down later, such as a length of "
        "stay or a cause of death: the model would look right here and fail in use."
    )
    if set(chosen) != set(held):
        for name, (form, column, _) in columns.items():
            form.give(column, "fixed" if name in chosen else "ignore")
        st.rerun()
