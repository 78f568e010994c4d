"""What a trained model is made of. It knows nothing of how it is trained, used or stored."""

from typing import Any

import numpy as np

from tirp_core.abstraction import Abstraction
from tirp_core.cohort import Notice, SymbolName, TimeGrid
from tirp_core.errors import TirpError
from tirp_core.forecast.clock import ClockModel
from tirp_core.forecast.data_profile import DataProfile
from tirp_core.model.aggregation import Aggregation
from tirp_core.model.card_model import CardModel
from tirp_core.model.engine import Engine
from tirp_core.model.figures import CardFigures
from tirp_core.model.settings import Settings
from tirp_core.patterns import Pattern
from tirp_core.scorecard import Scorecard


class ModelParts(Settings):
    grid_: TimeGrid
    horizon_: float | None
    gap_: float | None
    usual_rate_: float
    notices_: list[Notice]
    engine_: Engine
    aggregation_: Aggregation
    threshold_: float
    clock_: ClockModel
    abstraction_: Abstraction | None
    names_: dict[str, SymbolName]
    """Of the event, and of every symbol that the model knows."""
    candidates_: list[Pattern]
    candidate_figures_: np.ndarray
    """[candidate]: support in cases and in controls, score, and position in `patterns_` or -1."""
    figures_: CardFigures | None
    """What cross-validation showed. None for a model without a card."""
    study_: dict[str, Any] | None
    """How the training tables were read. Readers take it, so that new files need no answers."""
    profile_: DataProfile | None
    fingerprint_: str
    """One hash of all the training records."""
    recalibrated_on_: str
    """The same for the records that it was last recalibrated on; "" if none."""
    had_start_times_: bool

    @property
    def patterns_(self) -> list[Pattern]:
        """The selected patterns, best first."""
        return self.engine_.completion.tree.patterns

    @property
    def vocabulary_(self) -> list[str]:
        return self.engine_.completion.tree.vocabulary

    @property
    def event_symbol_(self) -> str:
        return self.vocabulary_[0]

    @property
    def max_gap_(self) -> float | None:
        return self.engine_.max_gap

    @property
    def epsilon_(self) -> float:
        return self.grid_.step if self.epsilon is None else self.grid_.axis.duration(self.epsilon, "Epsilon")

    @property
    def calibrated(self) -> bool:
        """Whether `probability` is a risk. A rule's score only ranks."""
        return self.aggregation_.is_learned

    @property
    def scorecard_(self) -> Scorecard | None:
        """None for a model that aggregates by a rule, or comes from a format 1 file."""
        learned = self.engine_.learned
        if not isinstance(learned, CardModel) or not self.calibrated:
            return None
        return learned.card.recalibrated(*self.engine_.calibration).worded(self.names_)

    def require_scorecard(self) -> Scorecard:
        if (card := self.scorecard_) is None:
            cause = "was saved before there were scorecards" if self.calibrated else "aggregates by a rule"
            raise TirpError(f"This model {cause}, so it has no card. Train one with the default aggregation.")
        return card

    @property
    def reach_(self) -> float | None:
        """How far ahead the risk curve goes: infinite unless follow-up cut it short. None without a curve."""
        curve = self.engine_.curve(self.aggregation_)
        return curve.reach if curve else None
