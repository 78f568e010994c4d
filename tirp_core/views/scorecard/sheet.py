"""The card as HTML, with all that is needed to work out a risk by hand."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

lazy from jinja2 import Template

from tirp_core.errors import TirpError
from tirp_core.files import atomic_write
from tirp_core.model import EventPredictor
from tirp_core.model.figures import LineFigures
from tirp_core.model.training.card.editing import Preview
from tirp_core.scorecard import Line, Scorecard
from tirp_core.views import sentences
from tirp_core.views.scorecard.diagram import diagram
from tirp_core.views.sentences import percent, signed
from tirp_core.views.words import Words

_MOST_TOTALS, _LINES_IN_LARGE_PRINT = 72, 16
_EMPTY = "The card is empty: no line told more about the event than the time so far does."


@dataclass(frozen=True, repr=False)
class Sheet:
    """A scorecard that shows in a notebook, and prints on one page from the file that `save` writes."""

    fragment: str
    """HTML with its own style, to put into another page."""
    lines: int

    def html(self) -> str:
        font_size = 11 if self.lines <= _LINES_IN_LARGE_PRINT else 9
        return _rendered("page.html", card=self.fragment, font_size=font_size)

    def save(self, path: str | Path) -> None:
        with atomic_write(path) as file:
            file.write(self.html().encode())

    def _repr_html_(self) -> str:
        return self.fragment


def scorecard_sheet(
    model: EventPredictor,
    words: Words | None = None,
    preview: Preview | None = None,
    own: Collection[Line] | None = None,
) -> Sheet:
    """The model's scorecard, with each line's figures and the risk at each total.

    Parameters
    ----------
    model : a trained model that has a scorecard.
    words : what an entity and the event are called. By default the event has the model's name for it.
    preview : an edited card, to show in place of the model's own.
    own : the lines to mark as the user's; by default those added to the model.

    Examples
    --------
    >>> from tirp_core import EventPredictor
    >>> from tirp_core.synthetic import demo_cohort
    >>> model = EventPredictor(horizon=8, lines=5).fit(demo_cohort().take(range(100)))
    >>> "Risk of Septic shock within 8 hours" in scorecard_sheet(model).html()
    True
    """
    if model.scorecard_ is None or model.figures_ is None:
        raise TirpError("This model has no scorecard. Train one with the learned aggregation.", "aggregation")
    words, folds = words or sentences.words_of(model), model.figures_.folds
    card, figures = (preview.card, preview.lines) if preview else (model.scorecard_, model.figures_.lines)
    cautions = [] if card.lines else [words.say(_EMPTY)]
    body = _rendered(
        "card.html",
        title=f"Risk of {words.event} {sentences.horizon_words(model)}",
        cautions=sentences.cautions(model, words) + cautions,
        rows=_rows(card, figures, model.add if own is None else own, folds),
        folds=folds,
        clock=_clock(card),
        risks=[
            (signed(total).removeprefix("+"), percent(risk), not preview and risk > model.threshold_)
            for total, risk in card.risk_table(_MOST_TOTALS).itertuples(index=False)
        ],
        notes=_notes(model, words, has_lines=bool(card.lines), is_preview=preview is not None),
        signed=signed,
    )
    return Sheet(f"<style>{_asset('card.css')}</style>{body}", len(card.lines))


def _rows(
    card: Scorecard, figures: Sequence[LineFigures], own: Collection[Line], folds: int
) -> list[dict[str, Any]]:
    """Most points first. A written card, which has no folds, keeps its order: a variable's bands together."""
    rows = list(zip(card.lines, figures, strict=True))
    if folds:
        rows.sort(key=lambda row: -row[0].points)
    return [
        {
            "line": line,
            "is_own": line in own,
            "diagram": diagram(line),
            "figures": [
                percent(one.holders),
                percent(one.rate_with) if one.holders else "n/a",
                percent(one.rate_without),
            ],
            "folds": one.folds,
        }
        for line, one in rows
    ]


def _clock(card: Scorecard) -> list[tuple[str, int]]:
    table = card.clock_table()
    return list(zip(table["text"], table["points"], strict=True)) if len(table) > 1 else []


def _notes(model: EventPredictor, words: Words, *, has_lines: bool, is_preview: bool) -> list[str]:
    notes = []
    if not is_preview and model.threshold_ < 1:
        notes.append(f"Shaded risks are above the alarm threshold, {percent(model.threshold_)}.")
    if model.aggregation_.rule == "learned":
        notes.append("The forecast adds finer detail to the total, so it can differ from this table.")
    if has_lines:
        notes += [
            words.say("Held by: the share of training entities in whom the line ever holds."),
            words.say(
                "Rate: the share of moments, with the line and without it, that the event follows in time."
            ),
            "In a drawing, time runs towards now, the shaded part is the window, and dashes are an absence.",
        ]
        if model.figures_ and model.figures_.folds:
            notes.append("Stable: how many cards, each learnt without a part of the data, have such a line.")
    return [*notes, sentences.usual_rate(model, words)]


def _asset(name: str) -> str:
    return (files(__package__) / name).read_text(encoding="utf-8")


def _rendered(template: str, **values: Any) -> str:
    return Template(_asset(template), autoescape=True).render(values)
