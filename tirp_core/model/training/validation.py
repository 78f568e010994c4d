"""What training leaves behind: an engine for each fold left out, and one from all the entities."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tirp_core.cohort import Notice
from tirp_core.model.engine import Engine
from tirp_core.model.figures import CardFigures
from tirp_core.model.training.card.editing import CardEditor
from tirp_core.model.training.card_models import CardModels
from tirp_core.model.training.training_set import FOLDS, TrainingSet


@dataclass(frozen=True, eq=False)
class Validation:
    """All that training leaves for tuning and editing. It holds the training data, so it is never stored."""

    training: TrainingSet
    engines: list[Engine]
    """Without each fold in turn, and lastly from all; over every pattern that any selection chose."""
    columns: list[np.ndarray]
    """Each selection's positions among those patterns."""
    notices: list[Notice]
    editor: CardEditor | None = None
    figures: CardFigures | None = None

    @cached_property
    def engine(self) -> Engine:
        """The model's own: from all the entities, and over its own selection."""
        whole, own = self.engines[FOLDS], self.columns[FOLDS]
        return replace(
            whole, completion=whole.completion.subset(own), support=whole.support[own], score=whole.score[own]
        )

    def with_cards(self, cards: CardModels) -> Validation:
        engines = [replace(one, learned=own) for one, own in zip(self.engines, cards.models, strict=True)]
        return replace(self, engines=engines, figures=cards.figures)
