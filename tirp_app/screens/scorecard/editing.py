"""The panel that edits the card."""

from dataclasses import replace
from typing import Any

import streamlit as st

from tirp_app.screens.scorecard.line_form import written_line
from tirp_app.state.card_edits import Edits, pending_edits
from tirp_app.state.views import CARD_DRAFT
from tirp_app.state.workspace import Workspace
from tirp_app.ui.messages import escape, user_errors
from tirp_app.ui.widgets import pressed, row, switch
from tirp_core.model import EventPredictor
from tirp_core.model.training.card.editing import CardEditor, Preview
from tirp_core.scorecard import Line
from tirp_core.views.scorecard.accuracy import verdict_in_words


class EditPanel:
    def __init__(self, workspace: Workspace, model: EventPredictor, editor: CardEditor) -> None:
        self.workspace, self.model, self.editor = workspace, model, editor
        self.edits = pending_edits(workspace, model)
        self.preview = self._preview(self.edits)

    def show(self) -> None:
        kinds = {"Strike out": self._strike, "Round a threshold": self._round, "Write a line": self._write}
        with st.container(border=True, gap="xsmall"):
            kind = switch("Kind of edit", "scorecard.kind", kinds)
            with user_errors():
                kinds[kind]()
            self._list_edits()
            if self.edits != Edits.of(self.model) and self.model.figures_:
                st.markdown(
                    f"The card's AUROC is **{self.preview.auroc:.3f}** with these edits. The model's card, "
                    f"which stays until you apply them, has {self.model.figures_.card_auroc:.3f}."
                )

    def _preview(self, edits: Edits) -> Preview:
        return self.workspace.cached(("card", edits), lambda: self.editor.preview(*edits), on=["model"])

    def _keep(self, edits: Edits) -> None:
        self._preview(edits)  # a refused edit is not kept
        self.workspace.settings[CARD_DRAFT] = self.workspace.origin, edits
        st.rerun()

    def _choose(self, label: str, options: list[str], width: int) -> str | None:
        """An edit empties the box, so that a second click does nothing."""
        key = f"scorecard {label} {hash(self.edits)}"
        return st.selectbox(label, options, None, key=key, placeholder="Choose", width=width)

    def _strike(self) -> None:
        lines = {line.text: line for line in self.preview.card.lines}
        variables = [name for name in self.editor.variables if name not in self.edits.strike]
        with row():
            text = self._choose("A line", list(lines), 480)
            variable = self._choose("Or a variable, with its finer detail", variables, 280)
        if text is not None:
            self._keep(self.edits.without(lines[text]))
        if variable is not None:
            kept = tuple(line for line in self.edits.add if variable not in line.variables)
            self._keep(Edits((*self.edits.strike, variable), kept))

    def _round(self) -> None:
        lines = {
            line.text: line for line in self.preview.card.lines if any(sign.limits for sign in line.signs)
        }
        if not lines:
            st.caption("No line of this card has a threshold.")
            return
        with row():
            text = self._choose("A line with a threshold", list(lines), 480)
            if text is None:
                return
            old, signs = lines[text], []
            for place, sign in enumerate(old.signs):
                limits: dict[str, Any] = {
                    test: st.number_input(
                        escape(sign.variable),
                        value=float(limit),
                        format="%g",
                        key=f"{text} {place} {test}",
                        width=150,
                    )
                    for test in ("at_least", "under", "equals")
                    if (limit := getattr(sign, test)) is not None
                }
                signs.append(replace(sign, **limits))
        new = replace(old, signs=tuple(signs), points=0, text="")
        if new != old:
            self._offer(new, self.edits.without(old), "Use this threshold")

    def _write(self) -> None:
        fixed = self.workspace.train.fixed if self.workspace.train else ()
        self._offer(written_line(self.model, fixed), self.edits, "Put it on the card")

    def _offer(self, line: Line, edits: Edits, action: str) -> None:
        verdict = self.workspace.cached(
            ("line", line, edits), lambda: self.editor.judge(line, *edits), on=["model"]
        )
        is_new = line not in self.preview.card.lines
        sentences = (
            " ".join(verdict_in_words(verdict, self.workspace.words)) if is_new else "It is on the card."
        )
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.markdown(f"**{escape(verdict.text)}.** {escape(sentences)}")
            can_add = is_new and verdict.figures.holders > 0
            if pressed(action, type="primary", disabled=not can_add) and can_add:
                self._keep(edits.with_line(line))

    def _list_edits(self) -> None:
        strike, add = self.edits
        undone = {
            f"Struck out: {text}": Edits(tuple(own for own in strike if own != text), add) for text in strike
        }
        undone |= {f"Added: {self.editor.text(line)}": self.edits.without(line) for line in add}
        with row(gap="small"):
            for label, edits in undone.items():
                hint = "Take this edit back"
                if pressed(escape(label), label, help=hint, icon=":material/close:", type="tertiary"):
                    self._keep(edits)
