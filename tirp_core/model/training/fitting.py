"""From a training set to an engine for each fold left out, and one from all the entities."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tirp_core.cohort import Notice
from tirp_core.model.engine import Engine
from tirp_core.model.figures import CardFigures
from tirp_core.model.settings import Settings
from tirp_core.model.training.detail import fit_evidence_models
from tirp_core.model.training.editing import CardEditor
from tirp_core.model.training.examples import Examples
from tirp_core.model.training.folds import FOLDS, Selection, TrainingSet, fit_completions
from tirp_core.model.training.learning import Learning, calibrate_written, learn
from tirp_core.model.training.picking import learn_card
from tirp_core.progress import Progress, part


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

    def with_learning(self, learning: Learning) -> "Validation":
        engines = [replace(one, learned=own) for one, own in zip(self.engines, learning.models, strict=True)]
        return replace(self, engines=engines, figures=learning.figures)


def train(
    training: TrainingSet,
    selections: list[Selection],
    settings: Settings,
    epsilon: float,
    is_learned: bool,
    notices: list[Notice],
    progress: Progress,
) -> Validation:
    union = np.unique(np.concatenate([selection.chosen for selection in selections]))
    done = 0.8 if settings.model not in ("scpm", "fcpm") else 0.1 if is_learned else 1
    completions = fit_completions(
        training, union, (settings.model, settings.distribution, epsilon), part(progress, 0, done)
    )
    engines = [
        Engine(
            completion,
            training.max_gap,
            own.seen.support[union],
            own.scores[union],
            tuple(training.variables),
        )
        for completion, own in zip(completions, selections, strict=True)
    ]
    columns = [np.searchsorted(union, selection.chosen) for selection in selections]
    validation = Validation(training, engines, columns, notices)
    if not is_learned:
        return validation
    if settings.card:
        return validation.with_learning(calibrate_written(settings.card, training))
    progress, examples = part(progress, done, 1), Examples.of(training)
    models = fit_evidence_models(training, examples, (), part(progress, 0, 0.7))
    progress("Choosing the scorecard's lines", 0.7)
    patterns = [[training.candidates[index] for index in selection.chosen] for selection in selections]
    editor = learn_card(training, examples, models, patterns, settings.lines)
    progress("Fitting the risk curve", 0.9)
    learning = learn(editor, settings.strike, settings.add, part(progress, 0.9, 1))
    return replace(validation, editor=editor).with_learning(learning)
