"""From an evidence model to scorecards, one for each fold left out and one from all the entities.

An entity's steps are nearly copies, so lines that are fitted to the labels soon overfit. They are fitted to a
teacher instead: the evidence model, if it beats the clock, plus the relations that it cannot see.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tirp_core.metrics.odds import expit, log_loss, ridge_logistic
from tirp_core.model.card_model import Mix
from tirp_core.model.training.card.clock_bands import clock_edges
from tirp_core.model.training.card.significant import RIDGE
from tirp_core.model.training.evidence_model import EvidenceModels
from tirp_core.model.training.examples import SURE, Examples
from tirp_core.model.training.training_set import FITS, FOLDS, TrainingSet
from tirp_core.scorecard import Line, Scorecard
from tirp_core.scorecard.detection import LineDetector

_MOST_DRAWS = 2**15
# Between equal weights, which explain most of the log-odds, and the likelihood's, which rank best.
_WEIGHT_ON_RISK = 0.7
_TOP_POINTS, _LEAST_UNIT, _MOST_CLOCK_POINTS = 10, 0.05, 100
# The last of the detail earns next to nothing. The card keeps up to this much of it, at this cost in loss.
_KEPT_BY_CARD, _COST_OF_KEEPING = 0.15, 0.001


class ChosenLines(NamedTuple):
    """One fold's lines."""

    own_effect: list[Line]
    """Those that the teacher gets an effect for from the labels."""
    others: list[Line]

    @property
    def lines(self) -> list[Line]:
        return [*self.own_effect, *self.others]


class Teacher(NamedTuple):
    mixes: list[Mix]
    """Over each fold's `own_effect` lines."""
    log_odds: np.ndarray
    """[fit, example]"""


class Cards(NamedTuple):
    cards: list[Scorecard]
    mixes: list[Mix]
    """The default forecast, over each card's lines."""
    of_card: np.ndarray
    """[example]: out-of-fold log-odds."""
    with_detail: np.ndarray


@dataclass(frozen=True, eq=False)
class CardFitter:
    training: TrainingSet
    examples: Examples
    models: EvidenceModels
    is_trusted: bool
    """Whether the evidence model is used at all."""
    _held: dict[Line, np.ndarray] = field(default_factory=dict)

    @cached_property
    def detector(self) -> LineDetector:
        return LineDetector(self.training.packed, self.examples.steps)

    def holds(self, lines: Sequence[Line]) -> np.ndarray:
        """[line, example]"""
        new = [line for line in dict.fromkeys(lines) if line not in self._held]
        self._held.update(zip(new, self.detector.holds(new), strict=True))
        return np.array([self._held[line] for line in lines], np.bool_).reshape(-1, len(self.examples))

    @cached_property
    def offset(self) -> np.ndarray:
        """[fit, example]: the evidence model's log-odds if they are trusted, and else the usual ones."""
        if self.is_trusted:
            return self.models.log_odds
        return np.full_like(self.models.log_odds, self.examples.usual_log_odds)

    @cached_property
    def _first_guess(self) -> np.ndarray:
        """[example]: log-odds that say where a card must be exact."""
        if self.is_trusted:
            return self.examples.out_of_fold(self.offset)
        return self.training.clock.log_odds(self.examples.steps.elapsed)

    @cached_property
    def drawn(self) -> np.ndarray:
        """Examples, in order and with repeats, in proportion to how much they matter."""
        risk = expit(self._first_guess)
        matter = np.cumsum(self.examples.weights * (risk * (1 - risk)) ** _WEIGHT_ON_RISK)
        count = min(_MOST_DRAWS, 64 * (len(matter) // 16 + 1))
        return np.searchsorted(matter, (np.arange(count) + 0.5) * matter[-1] / count)

    @cached_property
    def blank(self) -> Scorecard:
        """A card with the clock's bands and no points."""
        examples = self.examples
        target = self._first_guess
        cases = examples.weights @ examples.labels
        edges = clock_edges(
            examples.steps.elapsed[self.drawn], target[self.drawn], cases, self.training.grid.axis
        )
        return Scorecard((), edges, (0,) * (len(edges) + 1), axis=self.training.grid.axis)

    @cached_property
    def band(self) -> np.ndarray:
        return self.blank.band(self.examples.steps.elapsed)

    @cached_property
    def bands(self) -> np.ndarray:
        """[band, example]"""
        return self.band == np.arange(len(self.blank.clock_points))[:, None]

    @cached_property
    def _clock_tells(self) -> bool:
        examples = self.examples
        of_folds = [clock.log_odds(examples.steps.elapsed) for clock in self.training.fold_clocks]
        return examples.lead_over_chance(examples.out_of_fold(of_folds)) > SURE

    def teacher(self, own_effect: Sequence[Sequence[Line]]) -> Teacher:
        """The evidence model knows the clock, so the bands get effects beside it only if they surely help."""
        if not self.is_trusted:
            return self._teacher(own_effect, with_bands=self._clock_tells)
        labels = self.examples.labels
        plain, banded = (self._teacher(own_effect, with_bands) for with_bands in (False, True))
        before, after = (log_loss(self.examples.out_of_fold(one.log_odds), labels) for one in (plain, banded))
        return banded if self.examples.standard_errors(before - after) > SURE else plain

    def equations(
        self, lines: Sequence[Line], target: np.ndarray, fold: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The two sides of the least-squares equations for the bands and then the lines."""
        rows = self.drawn[self.examples.fold[self.drawn] != fold]
        terms = np.vstack([self.bands[:, rows], self.holds(lines)[:, rows]]).astype(np.float32)
        centre = self.examples.usual_log_odds
        gram = (terms @ terms.T).astype(np.float64) + 1e-3 * np.eye(len(terms))
        moments = terms @ (target[rows] - centre).astype(np.float32)
        return gram, moments + centre * gram[:, : len(self.bands)].sum(axis=1)

    def log_odds(self, lines: Sequence[Line], effects: np.ndarray) -> np.ndarray:
        return Mix(0, tuple(effects[len(self.bands) :]), tuple(effects[: len(self.bands)])).log_odds(
            np.zeros(len(self.examples)), self.holds(lines), self.band
        )

    def settle(self, chosen: Sequence[ChosenLines]) -> Cards:
        """Give these lines their points, and the finer detail its share."""
        examples, teacher = self.examples, self.teacher([own.own_effect for own in chosen])
        effects = [
            np.linalg.solve(*self.equations(chosen[fit].lines, teacher.log_odds[fit], fit)) for fit in FITS
        ]
        unrounded = [self.log_odds(chosen[fold].lines, effects[fold]) for fold in range(FOLDS)]
        # Effects that were fitted to the outcomes themselves are never too small.
        scale, _ = examples.calibration(examples.out_of_fold(unrounded))
        scale = np.clip(scale, 0.3, 1.2 if self.is_trusted else 1)
        cards = [self._in_points(chosen[fit].lines, scale * effects[fit]) for fit in FITS]
        elapsed = examples.steps.elapsed
        of_card = examples.out_of_fold(
            [card.log_odds(card.total(self.holds(card.lines), elapsed)) for card in cards[:FOLDS]]
        )
        shift = self._shift(of_card)
        cards, of_card = [card.recalibrated(1, shift) for card in cards], of_card + shift

        beyond = examples.out_of_fold(teacher.log_odds) - of_card
        share = self._share_earned(of_card, beyond) if self.is_trusted else 0.0
        shift = self._shift(of_card + share * beyond) if share else 0.0
        mixes = [_between(card, mix, share, shift) for card, mix in zip(cards, teacher.mixes, strict=True)]
        return Cards(cards, mixes, of_card, of_card + share * beyond + shift)

    def _teacher(self, own_effect: Sequence[Sequence[Line]], with_bands: bool) -> Teacher:
        examples, offset, bands = self.examples, self.examples.out_of_fold(self.offset), len(self.bands)
        mixes = []
        for fit, lines in enumerate(own_effect):
            terms = np.vstack([np.ones(len(examples)), self.bands, self.holds(lines)])
            ridge = [0.01, *[RIDGE if with_bands else 1e6] * bands, *[RIDGE] * len(lines)]
            weights = examples.weights * (examples.fold != fit)
            needs_fitting = lines or with_bands
            found = (
                ridge_logistic(terms, examples.labels, weights, ridge, 0, offset)
                if needs_fitting
                else np.zeros(len(terms))
            )
            level = found[0] if self.is_trusted else found[0] + examples.usual_log_odds
            mixes.append(
                Mix(float(self.is_trusted), tuple(found[1 + bands :]), tuple(level + found[1 : 1 + bands]))
            )
        log_odds = [
            mix.log_odds(self.models.log_odds[fit], self.holds(own_effect[fit]), self.band)
            for fit, mix in enumerate(mixes)
        ]
        return Teacher(mixes, np.array(log_odds))

    def _in_points(self, lines: Sequence[Line], effects: np.ndarray) -> Scorecard:
        of_clock, of_lines = np.split(effects, [len(self.bands)])
        unit = max(
            np.abs(of_lines).max(initial=0) / _TOP_POINTS, np.ptp(of_clock) / _MOST_CLOCK_POINTS, _LEAST_UNIT
        )
        points = np.rint(of_lines / unit).astype(int).tolist()
        # The clock makes up for the lines' rounding.
        shares = self.holds(lines)[:, self.drawn].mean(axis=1)
        lowest = of_clock.min() + (of_lines - unit * np.array(points)) @ shares
        return replace(
            self.blank,
            lines=tuple(replace(line, points=own) for line, own in zip(lines, points, strict=True)),
            clock_points=tuple(np.rint((of_clock - of_clock.min()) / unit).astype(int).tolist()),
            unit=float(unit),
            intercept=float(lowest),
        )

    def _share_earned(self, of_card: np.ndarray, beyond: np.ndarray) -> float:
        """How far the forecast goes from the card towards the teacher."""
        labels, weights = self.examples.labels, self.examples.weights
        terms = np.array([beyond, np.ones(len(beyond))])
        best = float(np.clip(ridge_logistic(terms, labels, weights, [1, 0.01], [1, 0], of_card)[0], 0, 1))
        before, after = (weights @ log_loss(of_card + share * beyond, labels) for share in (0, best))
        # Near the best share, the loss grows with the square of the distance.
        affordable = np.sqrt(_COST_OF_KEEPING * after / max(before - after, 1e-9))
        return best * (1 - min(_KEPT_BY_CARD, float(affordable)))

    def _shift(self, log_odds: np.ndarray) -> float:
        """What gives these log-odds the true rate."""
        examples = self.examples
        start = examples.usual_log_odds - np.average(log_odds, weights=examples.weights)
        return float(
            ridge_logistic(
                np.ones((1, len(examples))), examples.labels, examples.weights, 0, start, log_odds
            )[0]
        )


def _between(card: Scorecard, teacher: Mix, share: float, shift: float) -> Mix:
    """The log-odds that go this `share` of the way from the card's to the teacher's."""
    of_teacher = np.pad(teacher.lines, (0, len(card.lines) - len(teacher.lines)))
    lines = (1 - share) * card.unit * card.points + share * of_teacher
    bands = (1 - share) * card.log_odds(card.clock_points) + share * np.array(teacher.bands) + shift
    return Mix(share * teacher.evidence, tuple(lines.tolist()), tuple(bands.tolist()))
