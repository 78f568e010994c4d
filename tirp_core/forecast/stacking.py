"""Fitting the learned aggregator on out-of-fold evidence, and calibrating it on out-of-fold forecasts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from tirp_core.cohort import Steps
from tirp_core.completion.model import Completion
from tirp_core.completion.observed import observe
from tirp_core.forecast.additive import Additive
from tirp_core.forecast.engine import fill_evidence
from tirp_core.forecast.learned import Examples, Learned, blend, error_quantiles, expit, fit_risk, fit_time
from tirp_core.forecast.sampling import sample_steps
from tirp_core.forecast.singles import Singles
from tirp_core.forecast.training import FOLDS, Study
from tirp_core.parallel import in_threads
from tirp_core.progress import Progress, part, together

_CELLS, _ROWS = 50_000_000, (10_000, 200_000)
# Further negative steps add little once there are this many for each positive one.
_ROWS_A_POSITIVE = 8


class Stack(NamedTuple):
    aggregators: list[Learned]
    """One that has not seen each fold in turn, and lastly the one from all entities."""
    without_patterns: Additive
    examples: Examples
    out_of_fold: np.ndarray
    """The probability at each example."""


def stack(
    study: Study,
    singles: Singles,
    completions: Mapping[frozenset[int], Completion],
    columns: Sequence[np.ndarray],
    progress: Progress,
) -> Stack:
    """`columns` has each selection's patterns, as positions in the completions' tree."""
    width = len(singles.owners)
    sample, examples = _sample(study, width + max(map(len, columns)), study.seed)
    fold = study.fold[sample.entity]
    single = np.zeros((len(sample), width), np.float32)
    singles.fill(study.detector.records, sample, single)
    evidence = _evidence(study, sample, completions, columns, part(progress, 0, 0.15))

    def fit(task: tuple[int, Progress]) -> tuple[Additive, Additive, np.ndarray]:
        outer, report = task
        # After the folds come the model of all entities, and its twin that is given no patterns.
        tables = [single, *evidence[outer : outer + 1]]
        features, held = (
            np.hstack([table[rows] for table in tables]) for rows in (fold != outer, fold == outer)
        )
        known, report_tree = examples.take(fold != outer), partial(report, "Learning to combine the evidence")
        risk = fit_risk(features, known, study.seed, report_tree)
        time = fit_time(features, known, study.seed) if outer <= FOLDS else risk
        return risk, time, np.column_stack([risk.parts(held), time.predict(held)])

    order = [FOLDS, *range(FOLDS), FOLDS + 1]
    fits = dict(
        zip(
            order,
            in_threads(fit, zip(order, together(part(progress, 0.15, 1), len(order)), strict=True)),
            strict=True,
        )
    )
    held_out = np.empty((len(sample), 3))
    for outer in range(FOLDS):
        held_out[fold == outer] = fits[outer][2]
    scales = blend(held_out[:, :2], examples.labels, examples.weights)
    errors = error_quantiles(held_out[:, 2], examples)
    aggregators = [
        Learned(fits[outer][0].rescaled(*scales), fits[outer][1], errors) for outer in range(FOLDS + 1)
    ]
    probability = expit(held_out[:, :2] @ scales[:2] + scales[2])
    return Stack(aggregators, fits[FOLDS + 1][0].rescaled(*scales), examples, probability)


def _sample(study: Study, width: int, seed: int) -> tuple[Steps, Examples]:
    steps, horizon = study.steps, study.horizon
    wanted = min(_CELLS // width, _ROWS_A_POSITIVE * steps.labels(horizon).sum())
    rows, weights = sample_steps(steps, horizon, int(np.clip(wanted, *_ROWS)), seed)
    sample = steps.take(rows)
    time_weights = weights / sample.weights(horizon) * sample.weights(None)
    return sample, Examples(sample.entity, sample.labels(horizon), weights, sample.remaining, time_weights)


def _evidence(
    study: Study,
    sample: Steps,
    completions: Mapping[frozenset[int], Completion],
    columns: Sequence[np.ndarray],
    progress: Progress,
) -> list[np.ndarray]:
    """For each selection, every step's evidence from models that saw neither its fold nor the selection's."""
    tree = completions[frozenset()].tree
    detector = replace(study.detector, tree=tree)
    tables = [np.zeros((len(sample), len(own)), np.float32) for own in columns]

    def of_fold(fold: int, _: np.ndarray, report: Progress) -> None:
        rows = np.flatnonzero(study.fold[sample.entity] == fold)
        steps = sample.take(rows)
        found = np.zeros((FOLDS, len(rows), len(tree.patterns)), np.float32)
        for seen in observe(detector, steps, steps.entities, study.bins):
            for outer in range(FOLDS):
                completion = completions[frozenset({fold, outer})]
                fill_evidence(completion, completion.score(seen), steps, found[outer])
            report("Scoring out of fold", steps.offsets[seen.instances[-1]["entity"]] / len(rows))
        for outer, table in enumerate(tables):
            table[rows] = found[outer if outer < FOLDS else fold][:, columns[outer]]

    study.by_fold(of_fold, progress)
    return tables
