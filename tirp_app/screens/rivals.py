"""Choosing what a ward uses now to compare with: clinical scores, single variables, or a regression."""

from functools import partial
from typing import NamedTuple

import streamlit as st

from tirp_app.state.training import start_training
from tirp_app.state.workspace import current
from tirp_app.ui.messages import escape, message, user_errors
from tirp_app.ui.navigation import go
from tirp_app.ui.uploader import uploader
from tirp_app.ui.widgets import pressed, remember
from tirp_core.cohort import Cohort
from tirp_core.evaluation.clinical import SCORES, ClinicalForecaster, ClinicalScore, clinical_card, read_score
from tirp_core.evaluation.clinical.matching import LEFT_OUT, Matcher
from tirp_core.evaluation.comparison.rivals import rivals
from tirp_core.files.project.uploads import Upload
from tirp_core.forecast import Forecaster
from tirp_core.model import EventPredictor

OWN_SCORES = "compare.score_files"


class Rivals(NamedTuple):
    clinical: tuple[ClinicalScore, ...] = ()
    match: tuple[tuple[str, str], ...] = ()
    variables: tuple[str, ...] = ()
    regression: tuple[str, ...] = ()

    def forecasters(self) -> dict[str, Forecaster]:
        scores = {score.name: ClinicalForecaster(score, self.match_for(score)) for score in self.clinical}
        return {**scores, **rivals(self.variables, self.regression)}

    def match_for(self, score: ClinicalScore) -> dict[str, str]:
        return {name: text for name, text in self.match if name in score.inputs}


def choose_rivals(train: Cohort) -> Rivals:
    if not train.is_raw:
        return Rivals()
    workspace = current()
    matcher = workspace.cached("matcher", lambda: Matcher(train), ["train"])
    own = [read_score(file.open()) for file in workspace.settings.get(OWN_SCORES, ())]
    scores = {score.name: score for score in (*map(read_score, SCORES), *own)}
    pick, columns = partial(remember, st.multiselect, default=[], options=list(matcher.series)), st.columns(3)
    with columns[0]:
        names = pick(
            "Clinical scores", key="compare.clinical", options=list(scores), placeholder="Such as NEWS2"
        )
    with columns[1]:
        variables = pick("Variables as scores", key="compare.scores", placeholder="Such as SOFA or MELD")
    with columns[2]:
        regression = pick(
            "A logistic regression on", key="compare.regression", placeholder="Choose variables"
        )
    chosen = Rivals(tuple(scores[name] for name in names), (), tuple(variables), tuple(regression))
    with st.expander("Match the variables, or add a score of your own", expanded=bool(names)):
        chosen = chosen._replace(match=_matched(chosen.clinical, matcher))
        for score in chosen.clinical:
            with user_errors():
                _show_card(score, train, chosen.match_for(score))
        uploader(
            "A score of your own", _keep_score, help="A TOML file, as the manual's page on comparing shows."
        )
    return chosen


def _matched(scores: tuple[ClinicalScore, ...], matcher: Matcher) -> tuple[tuple[str, str], ...]:
    """An input that several scores read is matched once."""
    inputs = {name: wanted for score in scores for name, wanted in score.inputs.items()}
    match = []
    with st.container(horizontal=True):
        for name, wanted in inputs.items():
            key, choices = f"compare.match.{name}", [LEFT_OUT, *matcher.choices(wanted)]
            suggested, label = matcher.by_name(name, wanted), escape(wanted.label)
            text = remember(st.selectbox, label, key=key, default=suggested, options=choices, width=200)
            if values := matcher.texts(text):
                options = {"default": matcher.meaning_yes(text, wanted), "options": values, "width": 200}
                yes = remember(st.multiselect, f"{label}: which values", key=f"{key}.{text}", **options)
                text = f"{text}:{'|'.join(yes)}" if yes else text
            match.append((name, text))
    return tuple(match)


def _show_card(score: ClinicalScore, train: Cohort, match: dict[str, str]) -> None:
    workspace = current()
    card = workspace.cached(
        ("clinical card", repr(score), *match.items()), lambda: clinical_card(score, train, match), ["train"]
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(
            " ".join([*(message(str(notice)) for notice in card.notices), escape(score.source)]),
            width="stretch",
        )
        hint = "Once it has a risk for each total, it plays on the timeline. Undo brings your own model back."
        if pressed(f"Use {escape(score.name)} as the model", help=hint):
            model = workspace.results.trained
            written = EventPredictor(
                card=card.lines,
                horizon=model.horizon,
                step=model.step,
                gap=model.gap,
                abstraction=model.abstraction,
            )
            start_training(workspace, written, card.notices)
            go("train")


def _keep_score(files: tuple[Upload, ...]) -> None:
    settings, score = current().settings, read_score(files[0].open())
    settings[OWN_SCORES] = (*settings.get(OWN_SCORES, ()), *files)
    settings["compare.clinical"] = list(dict.fromkeys([*settings.get("compare.clinical", ()), score.name]))
