"""Each fit's card put together with its detail and curves, and what cross-validation shows of them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tirp_core.forecast.curve import RiskCurve, Scores
from tirp_core.model.card_model import CardModel, Detail, Mix
from tirp_core.model.figures import CardFigures
from tirp_core.model.training.card.editing import CardEditor, line_figures
from tirp_core.model.training.evidence_model import fit_evidence_models
from tirp_core.model.training.examples import SURE, Examples
from tirp_core.model.training.training_set import FITS, FOLDS, TrainingSet
from tirp_core.parallel import in_threads
from tirp_core.progress import Progress
from tirp_core.scorecard import Line, Scorecard

# In standard errors. It only decides whether a caution is shown.
_TIME_IS_CLOSER = 1.5


class CardModels(NamedTuple):
    models: list[CardModel]
    """Without each fold in turn, and lastly from all the entities. They share their curves."""
    figures: CardFigures


def fit_card_models(
    editor: CardEditor, strike: Sequence[str], add: Sequence[Line], progress: Progress
) -> CardModels:
    """The learnt card with these edits, and its finer detail."""
    training, examples = editor.fitter.training, editor.fitter.examples
    if variables := [name for name in strike if name in editor.variables]:
        models = fit_evidence_models(training, examples, variables, progress)
        editor = replace(editor, fitter=replace(editor.fitter, models=models))
    fitter, settled = editor.fitter, editor.settle(strike, add)
    has_relations = any(line.relations for card in settled.cards for line in card.lines)
    plain = editor.settle(strike, add, relations=False) if has_relations else settled
    scores = Scores(settled.with_detail, fitter.models.timing, examples.steps.elapsed)
    curve, card_curve, usual_curve = _curves(
        training, examples, scores, Scores.untimed(settled.of_card, scores.elapsed)
    )

    def of_fit(fit: int) -> CardModel:
        card = settled.cards[fit]
        weights = dict(zip(plain.cards[fit].lines, plain.mixes[fit].lines, strict=True))
        detail = Detail(
            fitter.models.evidence,
            fitter.models.risks[fit],
            fitter.models.timings[fit],
            settled.mixes[fit],
            Mix(
                plain.mixes[fit].evidence,
                tuple(weights.get(line, 0.0) for line in card.lines),
                plain.mixes[fit].bands,
            ),
            tuple(fitter.holds(card.lines).mean(axis=1).tolist()),
            curve,
        )
        return CardModel(card, card_curve, usual_curve, detail)

    figures = _figures(training, examples, scores, settled.of_card, curve)
    figures = replace(
        figures,
        lines=editor.figures(settled),
        beats_clock=figures.beats_clock or (fitter.is_trusted and fitter.models.beats_clock),
        auroc_by_lines=tuple(editor.auroc_by_lines),
        auroc_without_relations=examples.auroc(plain.with_detail),
    )
    return CardModels([of_fit(fit) for fit in FITS], figures)


def calibrate_written(lines: Sequence[Line], training: TrainingSet) -> CardModels:
    """A written card keeps its points. Only the risk at each total is learnt."""
    examples = Examples.of(training)
    card = Scorecard(tuple(lines), axis=training.grid.axis).worded(training.names)
    holds, elapsed = card.holds(training.packed, examples.steps), examples.steps.elapsed
    scale, shift = examples.calibration(card.log_odds(card.total(holds, elapsed)), ridge=0.01)
    card = card.recalibrated(scale, shift)
    scores = Scores.untimed(card.log_odds(card.total(holds, elapsed)), elapsed)
    curve, usual_curve = _curves(training, examples, scores)
    figures = _figures(training, examples, scores, scores.log_odds, curve)
    figures = replace(figures, lines=tuple(line_figures(own, examples) for own in holds), folds=0)
    return CardModels([CardModel(card, curve, usual_curve, None) for _ in FITS], figures)


def _curves(training: TrainingSet, examples: Examples, *scores: Scores) -> list[RiskCurve]:
    """One from each of the scores, and lastly the usual one, from the clock alone."""
    steps = examples.steps
    of_clock = Scores.untimed(training.clock.log_odds(steps.elapsed), steps.elapsed)
    return in_threads(
        lambda own: RiskCurve.fit(own, steps, examples.sampling, training.horizon, training.grid.step),
        [*scores, of_clock],
    )


def _figures(
    training: TrainingSet, examples: Examples, scores: Scores, of_card: np.ndarray, curve: RiskCurve
) -> CardFigures:
    of_clock = [clock.predict(scores.elapsed) for clock in training.fold_clocks]
    clock_risk, clock_time = (examples.out_of_fold(list(own)) for own in zip(*of_clock, strict=True))
    remaining, time = examples.steps.remaining, curve.columns(scores, {})["time_to_event"]
    closer = np.nan_to_num(np.abs(clock_time - remaining) - np.abs(time - remaining))
    whole, card = (
        examples.beyond_the_clock(own) * np.sqrt(examples.weights) for own in (scores.log_odds, of_card)
    )
    spread = (whole @ whole) * (card @ card)
    return CardFigures(
        lines=(),
        folds=FOLDS,
        auroc_by_lines=(),
        clock_auroc=examples.auroc(clock_risk),
        card_auroc=examples.auroc(of_card),
        auroc=examples.auroc(scores.log_odds),
        auroc_without_relations=examples.auroc(scores.log_odds),
        card_share=float((whole @ card) ** 2 / spread) if spread > 1e-12 else 0.0,
        beats_clock=examples.lead_over_clock(scores.log_odds) > SURE,
        time_beats_clock=examples.standard_errors(closer) > _TIME_IS_CLOSER,
    )
