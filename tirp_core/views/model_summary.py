"""What a trained model is, in a few sentences."""

from tirp_core.model import SCORECARD, EventPredictor
from tirp_core.views.sentences import headline, horizon_words, percent, plural, usual_rate
from tirp_core.views.words import Words


def forecast_in_words(model: EventPredictor) -> str:
    span = model.grid_.axis.in_words
    event = model.names_[model.event_symbol_].label
    return (
        f"It forecasts {'the event' if event == 'Event' else event} {horizon_words(model)}, at steps of "
        f"{span(model.grid_.step)}. {usual_rate(model, Words())}"
    )


def card_in_words(model: EventPredictor) -> str:
    """What makes the forecast, and how well it did in cross-validation."""
    card, figures = model.scorecard_, model.figures_
    if card is None or figures is None:
        gaps = f", with gaps under {model.grid_.axis.in_words(model.max_gap_)}" if model.max_gap_ else ""
        answer = "a calibrated risk" if model.calibrated else "a score that ranks, not a risk"
        used = f"{len(model.patterns_):,} of {len(model.candidates_):,} patterns"
        return f"It uses {used}{gaps}, and gives {answer}."
    if not card.lines:
        return "Its scorecard is empty, so it knows only the time elapsed."
    lines = plural(len(card.lines), "line")
    judged = "On the training data" if model.card else "In cross-validation"
    words = (
        f"Its scorecard has {lines}. {judged} the card's AUROC is {figures.card_auroc:.3f}, against "
        f"{figures.clock_auroc:.3f} for the time elapsed alone."
    )
    if model.aggregation_.rule != SCORECARD:
        words += (
            f" With finer detail it is {figures.auroc:.3f}; the card carries {percent(figures.card_share)} "
            "of what the forecast knows beyond the clock."
        )
    if any(line.relations for line in card.lines):
        return (
            f"{words} Relations between intervals add {figures.auroc - figures.auroc_without_relations:+.3f}."
        )
    return words if model.card else f"{words} No relation between intervals earned a line."


def alarm_in_words(model: EventPredictor) -> str:
    if model.threshold_ >= 1:
        return "It sounds no alarm."
    return (
        f"An alarm is a {'risk' if model.calibrated else 'score'} above {headline(model, model.threshold_)}."
    )
