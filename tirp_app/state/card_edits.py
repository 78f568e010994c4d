"""Edits of the scorecard that a visitor has made but not yet applied."""

import copy
from typing import NamedTuple

from tirp_app.state.views import CARD_DRAFT
from tirp_app.state.workspace import Workspace
from tirp_core.model import EventPredictor
from tirp_core.scorecard import Line


class Edits(NamedTuple):
    strike: tuple[str, ...]
    add: tuple[Line, ...]

    @classmethod
    def of(cls, model: EventPredictor) -> Edits:
        return cls(tuple(model.strike), tuple(model.add))

    def stated_on(self, model: EventPredictor) -> EventPredictor:
        """The model with these edits among its settings, for Copy. Its card is not edited."""
        twin = copy.copy(model)
        twin.strike, twin.add = self
        return twin

    def without(self, line: Line) -> Edits:
        if line in self.add:
            return self._replace(add=tuple(own for own in self.add if own != line))
        return self._replace(strike=(*self.strike, line.text))

    def with_line(self, line: Line) -> Edits:
        return self._replace(add=(*self.add, line))


def pending_edits(workspace: Workspace, model: EventPredictor) -> Edits:
    """This tab's edits. They last as long as the model's training does."""
    origin, edits = workspace.settings.get(CARD_DRAFT, (None, None))
    return edits if origin is workspace.origin else Edits.of(model)
