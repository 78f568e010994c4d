"""From a study to a trained engine, its folds' engines and its alarm threshold."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tirp_core.cohort import Notice
from tirp_core.evidence.singles import Singles
from tirp_core.evidence.values import Values
from tirp_core.forecast.sampling import sample_steps
from tirp_core.metrics import best_threshold
from tirp_core.model.aggregation import Aggregation
from tirp_core.model.engine import Engine
from tirp_core.model.training.folds import FOLDS, Selection, Study, fit_completions
from tirp_core.model.training.stacking import stack
from tirp_core.model.training.tuning import Validation
from tirp_core.progress import Progress, part

_THRESHOLD_STEPS = 20_000


class Trained(NamedTuple):
    engine: Engine
    validation: Validation
    threshold: float


def train(
    study: Study,
    selections: list[Selection],
    completion_settings: tuple[Any, str, float],
    how: Aggregation,
    numeric: Sequence[str],
    notices: list[Notice],
    progress: Progress,
) -> Trained:
    """`how` is taken with all its patterns and no smoothing. It may learn from the `numeric` variables."""
    union = np.unique(np.concatenate([selection.chosen for selection in selections]))
    columns = [np.searchsorted(union, selection.chosen) for selection in selections]
    fitted = 0.8 if completion_settings[0] not in ("scpm", "fcpm") else 0.2 if how.is_learned else 0.6
    completions = fit_completions(
        study, union, completion_settings, how.is_learned, part(progress, 0, fitted)
    )
    singles = _singles(study, Values.fit(study.cohort, numeric if how.is_learned else []))
    engines = [
        Engine(
            completions[frozenset({fold} - {FOLDS})],
            study.max_gap,
            own.seen.support[union],
            own.scores[union],
            singles,
        )
        for fold, own in enumerate(selections)
    ]
    whole, own = engines.pop(), columns[-1]
    engine = replace(
        whole, completion=whole.completion.subset(own), support=whole.support[own], score=whole.score[own]
    )
    if how.is_learned:
        aggregators, plain, examples, scores = stack(
            study, singles, completions, columns, part(progress, fitted, 1)
        )
        engines = [replace(one, learned=learned) for one, learned in zip(engines, aggregators, strict=False)]
        engine = replace(engine, learned=aggregators[-1], without_patterns=plain)
        threshold = best_threshold(examples.labels, scores, examples.weights)
        return Trained(engine, Validation(study, engines, columns, notices), threshold)
    validation = Validation(study, engines, columns, notices)
    rows, weights = sample_steps(study.steps, study.horizon, _THRESHOLD_STEPS, study.seed)
    sample = study.steps.take(rows)
    scores = validation.rule_scores(sample, replace(how, smoothing=1), part(progress, fitted, 1))
    return Trained(engine, validation, best_threshold(sample.labels(study.horizon), scores, weights))


def _singles(study: Study, values: Values) -> Singles:
    vocabulary, steps = study.detector.tree.vocabulary, study.steps
    names = {symbol: study.cohort.name(symbol) for symbol in (*study.cohort.names, *vocabulary)}
    usual_length = float(np.median(np.diff(steps.offsets)[steps.entities])) * study.grid.step
    memory = max(min(study.horizon or np.inf, usual_length / 4), study.grid.step)
    return Singles.fit(study.detector.records, vocabulary, names, values, study.grid.step, memory)
