"""A user's edits to the card, applied to every fold's card so that they are judged out of fold too."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tirp_core.errors import TirpError
from tirp_core.model.figures import LineFigures
from tirp_core.model.training.card.points import CardFitter, Cards, ChosenLines
from tirp_core.model.training.examples import Examples
from tirp_core.model.training.training_set import FOLDS
from tirp_core.scorecard import Line, Scorecard
from tirp_core.scorecard.wording import line_in_words

# Lines on the same variables whose steps overlap by more than this (Jaccard) are one line to a reader.
_ALIKE = 0.5


class Preview(NamedTuple):
    card: Scorecard
    lines: tuple[LineFigures, ...]
    auroc: float
    """Of the card alone, out of fold."""


class Appraisal(NamedTuple):
    text: str
    figures: LineFigures
    points: int
    gain: float
    """What it adds to the card's out-of-fold AUROC."""


@dataclass(frozen=True, eq=False)
class CardEditor:
    """Tries edits in a moment. `strike` has lines' texts or variables, and `add` has lines of one's own."""

    fitter: CardFitter
    chosen: list[ChosenLines]
    auroc_by_lines: list[float]

    @cached_property
    def variables(self) -> list[str]:
        """Those that can be struck out."""
        return self.fitter.models.evidence.variables[:-1]

    def text(self, line: Line) -> str:
        return line_in_words(line, self.fitter.training.names, self.fitter.training.grid.axis)

    def preview(self, strike: Sequence[str] = (), add: Sequence[Line] = ()) -> Preview:
        """The edited card. Its points can still move a little once a struck variable leaves the detail."""
        settled = self.settle(strike, add)
        card = settled.cards[-1]
        return Preview(card, self.figures(settled), self.fitter.examples.auroc(settled.of_card))

    def judge(self, line: Line, strike: Sequence[str] = (), add: Sequence[Line] = ()) -> Appraisal:
        """What one more line would be worth on the edited card."""
        before, after = self.settle(strike, add), self.settle(strike, [*add, line])
        examples, lines = self.fitter.examples, after.cards[-1].lines
        gain = examples.auroc(after.of_card) - examples.auroc(before.of_card)
        figures = line_figures(self.fitter.holds([line])[0], examples)
        return Appraisal(self.text(line), figures, lines[lines.index(line)].points, gain)

    def settle(self, strike: Sequence[str] = (), add: Sequence[Line] = (), relations: bool = True) -> Cards:
        """Every fold's edited card. Without `relations`, lines of several signs are left off."""
        chosen = self._edited(strike, add)
        if not relations:
            chosen = [
                ChosenLines(*([line for line in part if not line.relations] for part in own))
                for own in chosen
            ]
        settled = self.fitter.settle(chosen)
        cards, mixes = [], []
        for card, mix in zip(settled.cards, settled.mixes, strict=True):
            lines = card.worded(self.fitter.training.names).lines
            kept = [
                place for place, line in enumerate(lines) if line.points or mix.lines[place] or line in add
            ]
            cards.append(replace(card, lines=tuple(lines[place] for place in kept)))
            mixes.append(mix._replace(lines=tuple(mix.lines[place] for place in kept)))
        return settled._replace(cards=cards, mixes=mixes)

    def figures(self, settled: Cards) -> tuple[LineFigures, ...]:
        return tuple(
            line_figures(self.fitter.holds([line])[0], self.fitter.examples)._replace(
                folds=sum(any(self._alike(line, other) for other in own.lines) for own in self.chosen[:FOLDS])
            )
            for line in settled.cards[-1].lines
        )

    def _edited(self, strike: Sequence[str], add: Sequence[Line]) -> list[ChosenLines]:
        by_text = {self.text(line): line for line in self.chosen[-1].lines}
        for text in strike:
            if text not in by_text and text not in self.variables:
                raise TirpError(f"'{text}' is neither a line of the learnt card nor a variable.", "strike")
        for line in add:
            self._check(line)
        struck = [by_text[text] for text in strike if text in by_text]
        added = list(dict.fromkeys(add))

        def stays(line: Line) -> bool:
            if line in added or line in struck or not set(line.variables).isdisjoint(strike):
                return False
            # Another fold has its own version of a struck line.
            return line in by_text.values() or not any(self._alike(line, other) for other in struck)

        # The teacher knows single signs already, unless it is not trusted.
        untaught = [line for line in added if len(line.signs) > 1 or not self.fitter.is_trusted]
        taught = [line for line in added if line not in untaught]
        return [
            ChosenLines([*filter(stays, own_effect), *untaught], [*filter(stays, others), *taught])
            for own_effect, others in self.chosen
        ]

    def _check(self, line: Line) -> None:
        packed = self.fitter.training.packed
        for sign in line.signs:
            known = packed.measured if sign.is_measured else packed.vocabulary[1:]
            for name in sign.symbols or [sign.variable]:
                if name not in known:
                    what = "reads the values of no variable" if sign.is_measured else "knows no symbol"
                    raise TirpError(
                        f"The model {what} '{name}'. It has {', '.join(list(known)[:12]) or 'none'}.", "add"
                    )

    def _alike(self, line: Line, other: Line) -> bool:
        if line.variables != other.variables:
            return False
        first, second = self.fitter.holds([replace(one, absent=False) for one in (line, other)])
        return bool((first & second).sum() > _ALIKE * (first | second).sum())


def line_figures(holds: np.ndarray, examples: Examples) -> LineFigures:
    steps = examples.steps
    holders = np.logical_or.reduceat(holds, steps.offsets[steps.entities]).mean()
    rates, influence = [], np.zeros(len(examples))
    for sign, side in ((1, holds), (-1, ~holds)):
        weights = examples.weights * side
        events = weights @ examples.labels
        rates.append(float(events / weights.sum()) if side.any() else 0.0)
        influence += sign * weights * (examples.labels - rates[-1]) / max(events, 0.5)
    of_groups = np.bincount(examples.group, influence)
    if not min(rates):
        return LineFigures(float(holders), rates[0], rates[1], np.nan, np.nan, np.nan)
    ratio, factor = rates[0] / rates[1], float(np.exp(1.96 * np.sqrt(of_groups @ of_groups)))
    return LineFigures(float(holders), rates[0], rates[1], ratio, ratio / factor, ratio * factor)
