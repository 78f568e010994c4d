"""What the card's lines are worth, in a chart and in words."""

import math

from plotly.graph_objects import Figure

from tirp_core.model.figures import CardFigures
from tirp_core.model.training.card.editing import Appraisal
from tirp_core.views.sentences import percent, plural, signed
from tirp_core.views.theme import BLUE, GREEN, GREY, RING, figure
from tirp_core.views.words import Words

# A smaller change of AUROC does not show at three decimals.
_NOTICEABLE = 0.0005


def accuracy_chart(figures: CardFigures) -> Figure:
    """Out-of-fold AUROC against the number of lines, with this card and its two rivals."""
    counts = list(range(len(figures.auroc_by_lines)))
    made = figure("Number of lines", "AUROC", height=360, hovermode="x unified", yaxis={"hoverformat": ".3f"})
    made.add_scatter(
        x=counts, y=figures.auroc_by_lines, name="The card", mode="lines+markers", line_color=BLUE
    )
    for name, auroc, colour in (
        ("With finer detail", figures.auroc, GREEN),
        ("Clock alone", figures.clock_auroc, GREY),
    ):
        style = {"color": colour, "dash": "dash"}
        made.add_scatter(x=counts, y=[auroc] * len(counts), name=name, mode="lines", line=style)
    return made.add_scatter(
        x=[len(figures.lines)], y=[figures.card_auroc], name="This card", mode="markers", marker=RING
    )


def verdict_in_words(verdict: Appraisal, words: Words) -> list[str]:
    """A tried line's support, its rate ratio, and what it adds to the card."""
    figures = verdict.figures
    if not figures.holders:
        return [words.say("No training entity holds it.")]
    rates = (
        f"{percent(figures.rate_with)} of the moments with it, and {percent(figures.rate_without)} without"
    )
    interval = f"95% interval {figures.ratio_low:.2f} to {figures.ratio_high:.2f}"
    ratio = f"{figures.ratio:.2f} times as often ({interval})"
    worth = f"It would get {signed(verdict.points)} {plural(abs(verdict.points), 'point').split()[-1]}"
    gain = (
        f"change the card's AUROC by {verdict.gain:+.3f}"
        if abs(verdict.gain) >= _NOTICEABLE
        else "add nothing"
    )
    return [
        words.say(f"{percent(figures.holders)} of training entities hold it at some time."),
        words.say("The event follows ")
        + (f"{rates}." if math.isnan(figures.ratio) else f"{rates}: {ratio}."),
        words.say(f"{worth}, and {gain} on entities that the card has not seen."),
    ]
