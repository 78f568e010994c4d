"""The learned forecast: a scorecard, the finer detail that is added to it, and the risk curve."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tirp_core.cohort import Steps
from tirp_core.evidence.base import Packed
from tirp_core.evidence.table import Evidence
from tirp_core.forecast.curve import RiskCurve
from tirp_core.scorecard import Scorecard
from tirp_core.trees.additive import Additive

Columns = dict[str, np.ndarray]


class Mix(NamedTuple):
    """Log-odds as a sum of the evidence model's, the card's lines and its bands of the clock."""

    evidence: float
    lines: tuple[float, ...]
    bands: tuple[float, ...]

    def log_odds(self, of_evidence: np.ndarray, holds: np.ndarray, band: np.ndarray) -> np.ndarray:
        total = self.evidence * of_evidence + np.array(self.bands)[band]
        # Line by line: a matrix product's rounding depends on which other steps are in it.
        for weight, own in zip(self.lines, holds, strict=True):
            total += weight * own
        return total


@dataclass(frozen=True, eq=False)
class Detail:
    """What the default forecast knows beyond its card."""

    evidence: Evidence
    risk: Additive
    timing: Additive
    """Tells how soon the event comes, for the curve."""
    mix: Mix
    mix_without_relations: Mix
    usual_holds: tuple[float, ...]
    """The share of steps at which each line holds, from which its variable's detail is counted."""
    curve: RiskCurve


@dataclass(frozen=True, eq=False)
class CardModel:
    card: Scorecard
    card_curve: RiskCurve
    usual_curve: RiskCurve
    """From the clock alone."""
    detail: Detail | None
    """None for a written card."""

    @property
    def evidence(self) -> Evidence | None:
        return self.detail.evidence if self.detail else None

    def curve(self, with_detail: bool) -> RiskCurve:
        return self.detail.curve if self.detail and with_detail else self.card_curve

    def scores(
        self, packed: Packed, steps: Steps, with_detail: bool, holds: np.ndarray | None = None
    ) -> Columns:
        """Probabilities are still log-odds here."""
        if holds is None:
            holds = self.card.holds(packed, steps)
        of_card = self.card.log_odds(self.card.total(holds, steps.elapsed))
        if self.detail is None or not with_detail:
            return {"probability": of_card, "timing": np.zeros(len(steps))}
        table = self.detail.evidence.at(packed, steps)
        parts = (self.detail.risk.predict(table), holds, self.card.band(steps.elapsed))
        return {
            "probability": self.detail.mix.log_odds(*parts),
            "timing": self.detail.timing.predict(table),
            "intervals_probability": self.detail.mix_without_relations.log_odds(*parts),
            "card_probability": of_card,
        }

    def detail_by_variable(self, packed: Packed, steps: Steps, holds: np.ndarray) -> np.ndarray:
        """[step, variable]: the log-odds less the card's. What no variable accounts for is the clock's."""
        assert self.detail is not None
        evidence, risk, mix, card = self.detail.evidence, self.detail.risk, self.detail.mix, self.card
        shares = evidence.by_variable(mix.evidence * risk.contributions(evidence.at(packed, steps)))
        band = card.band(steps.elapsed)
        shares[:, -1] += mix.evidence * risk.baseline + np.array(mix.bands)[band]
        shares[:, -1] -= card.log_odds(card.clock_points_at(steps.elapsed))
        for line, weight, usual, own in zip(
            card.lines, mix.lines, self.detail.usual_holds, holds, strict=True
        ):
            beyond_points = weight - card.unit * line.points
            variable = line.signs[-1].variable
            place = evidence.variables.index(variable) if variable in evidence.variables else -1
            shares[:, place] += beyond_points * (own - usual)
            shares[:, -1] += beyond_points * usual
        return shares
