"""Which lines go on each fold's card, and how many."""

from collections.abc import Sequence

import numpy as np

from tirp_core.metrics.odds import log_loss
from tirp_core.model.training.card.candidates import LineCandidates
from tirp_core.model.training.card.editing import CardEditor
from tirp_core.model.training.card.points import CardFitter, ChosenLines
from tirp_core.model.training.card.significant import significant_lines
from tirp_core.model.training.card.stepwise import choose_lines, pool_of
from tirp_core.model.training.evidence_model import EvidenceModels
from tirp_core.model.training.examples import Examples
from tirp_core.model.training.training_set import FITS, FOLDS, TrainingSet
from tirp_core.parallel import in_threads
from tirp_core.patterns import Pattern

# What a line must add to the out-of-fold log-likelihood, counted in cases.
_PRICE_OF_A_LINE = 0.4
# With few events the folds' first lines differ, which hides their worth. A trusted teacher vouches for these.
_FEWEST_LINES = 3
# In a small cohort, which further lines are chosen is mostly luck.
_ENTITIES_A_LINE, _LINES_OF_ANY_COHORT = 30, 10


def choose_card(
    training: TrainingSet,
    examples: Examples,
    models: EvidenceModels,
    patterns: Sequence[Sequence[Pattern]],
    most: int,
) -> CardEditor:
    """Up to `most` lines for each fit. Its selected `patterns` give the candidate relations."""
    most = min(most, max(len(training.cohort) // _ENTITIES_A_LINE, _LINES_OF_ANY_COHORT))
    fitter = CardFitter(training, examples, models, is_trusted=models.beats_clock)
    return CardEditor(fitter, *_lines_of_each_fit(fitter, patterns, most))


def _lines_of_each_fit(
    fitter: CardFitter, patterns: Sequence[Sequence[Pattern]], most: int
) -> tuple[list[ChosenLines], list[float]]:
    """Each fit's lines, from its own `patterns` too; and the out-of-fold AUROC with 0, 1, 2, ... lines."""
    examples, candidates, drawn = fitter.examples, LineCandidates(fitter.training), fitter.drawn
    prefixes = candidates.of_patterns(patterns)
    related = list(dict.fromkeys(line for own in prefixes for line in own))
    holds = dict(zip(related, fitter.detector.holds(related), strict=True))
    pool = pool_of(
        candidates.of_one_sign(),
        {line: own[drawn] for line, own in holds.items()},
        fitter.training.packed,
        examples.steps.take(drawn),
    )
    common = dict.fromkeys(line for line, worth in zip(pool.lines, pool.worth, strict=True) if worth)
    # Where no teacher knows the single signs, a relation could pass for what one of its signs tells.
    singles = [] if fitter.is_trusted else [line for line in common if not line.relations]
    holds.update(zip(singles, fitter.detector.holds(singles), strict=True))
    tested = [[*singles, *(line for line in own if line in common)] for own in prefixes]
    offset = examples.out_of_fold(fitter.offset)
    significant = [own[:most] for own in significant_lines(tested, holds, examples, fitter.bands, offset)]
    teacher = fitter.teacher(significant)

    def of_fit(fit: int) -> ChosenLines:
        rows, allowed = examples.fold[drawn] != fit, set(tested[fit])
        if not fitter.is_trusted or not rows.any():
            return ChosenLines(significant[fit], [])
        eligible = np.array([not line.relations or line in allowed for line in pool.lines])
        given = np.vstack([fitter.bands, fitter.holds(significant[fit])])[:, drawn]
        room = most - len(significant[fit])
        return ChosenLines(
            significant[fit], choose_lines(pool, eligible, given, teacher.log_odds[fit, drawn], rows, room)
        )

    chosen = in_threads(of_fit, FITS)
    paths = _paths(fitter, chosen, teacher.log_odds)
    count = _number_of_lines(fitter, paths)
    kept = [ChosenLines(own[:count], others[: max(count - len(own), 0)]) for own, others in chosen]
    return kept, [examples.auroc(log_odds) for log_odds in paths]


def _number_of_lines(fitter: CardFitter, paths: np.ndarray) -> int:
    examples, losses = fitter.examples, []
    for log_odds in paths:
        scale, shift = examples.calibration(log_odds)
        losses.append(examples.weights @ log_loss(scale * log_odds + shift, examples.labels))
    count = int(np.argmin(losses + _PRICE_OF_A_LINE * np.arange(len(losses))))
    return max(count, _FEWEST_LINES) if fitter.is_trusted else count


def _paths(fitter: CardFitter, chosen: Sequence[ChosenLines], targets: np.ndarray) -> np.ndarray:
    """[number of lines, example]: the out-of-fold log-odds of each fold's first lines."""
    bands = len(fitter.bands)
    paths = np.empty((len(chosen[-1].lines) + 1, len(fitter.examples)))
    for fold in range(FOLDS):
        lines, rows = chosen[fold].lines, fitter.examples.fold == fold
        gram, moments = fitter.equations(lines, targets[fold], fold)
        effects = np.zeros((len(paths), len(gram)))
        for count, own in enumerate(effects):
            used = slice(bands + count)
            own[used] = np.linalg.solve(gram[used, used], moments[used])
        paths[:, rows] = effects @ np.vstack([fitter.bands, fitter.holds(lines)])[:, rows]
    return paths
