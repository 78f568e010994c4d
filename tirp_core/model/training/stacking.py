"""Fitting the learned aggregator on out-of-fold evidence, and calibrating it on out-of-fold forecasts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from tirp_core.cohort import Steps
from tirp_core.completion.model import Completion
from tirp_core.completion.observed import observe
from tirp_core.evidence.singles import Singles
from tirp_core.forecast.sampling import sample_steps
from tirp_core.model.engine import fill_evidence
from tirp_core.model.learned import Examples, Learned, blend, error_quantiles, expit, fit_risk, fit_time
from tirp_core.model.training.folds import FOLDS, Study
from tirp_core.parallel import in_threads
from tirp_core.progress import Progress, part, together
from tirp_core.trees.additive import Additive

_CELLS, _ROWS = 80_000_000, (10_000, 80_000)
# Further negative steps add little once there are this many for each positive one.
_ROWS_A_POSITIVE = 8


class Stack(NamedTuple):
    aggregators: list[Learned]
    """One that has not seen each fold in turn, and lastly the one from all entities."""
    without_patterns: Additive
    examples: Examples
    out_of_fold: np.ndarray
    """The probability at each example."""


class _Fit(NamedTuple):
    risk: Additive
    time: Additive
    held_out: np.ndarray
    """At the left-out fold's examples: the risk's two parts, and the time."""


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
    singles.fill(study.detector.records, singles.scores_of(study.cohort), sample, single)
    evidence = _evidence(study, sample, completions, columns, part(progress, 0, 0.1))

    usual_time, clock = float(np.nanmedian(examples.remaining)), singles.clock

    def fit(task: tuple[tuple[int, bool], Progress]) -> _Fit:
        (outer, with_patterns), report = task
        tables = [single, evidence[outer]] if with_patterns else [single]
        features, held = (
            np.hstack([table[rows] for table in tables]) for rows in (fold != outer, fold == outer)
        )
        known, seed = examples.take(fold != outer), study.seed + with_patterns
        time = (
            fit_time(features, clock, known, seed, usual_time) if with_patterns else Additive.constant(0, 0)
        )
        risk = fit_risk(features, clock, known, seed, partial(report, "Learning to combine the evidence"))
        return _Fit(risk, time, np.column_stack([risk.parts(held), time.predict(held)]))

    # Largest first, so that the cores finish together. The fold after the last one leaves nobody out.
    tasks = [(outer, with_patterns) for outer in range(FOLDS, -1, -1) for with_patterns in (True, False)]
    with threadpool_limits(1, "blas"):
        done = in_threads(fit, zip(tasks, together(part(progress, 0.1, 1), len(tasks)), strict=True))
    full, plain = done[::2][::-1], done[1::2][::-1]
    order = np.argsort(np.argsort(fold, kind="stable"))
    full_held, plain_held = (np.vstack([one.held_out for one in fits])[order] for fits in (full, plain))

    # Patterns get only the share of the forecast that they earn out of fold.
    parts = np.hstack([full_held[:, :2], plain_held[:, :2]])
    scales, errors = (
        blend(parts, examples.labels, examples.weights),
        error_quantiles(full_held[:, 2], examples),
    )
    aggregators = [
        Learned(
            own.risk.rescaled(scales[:2], scales[4]).plus(twin.risk.rescaled(scales[2:4], 0)),
            own.time,
            errors,
        )
        for own, twin in zip(full, plain, strict=True)
    ]
    *plain_scales, intercept = blend(parts[:, 2:], examples.labels, examples.weights)
    without_patterns = plain[-1].risk.rescaled(plain_scales, intercept)
    return Stack(aggregators, without_patterns, examples, expit(parts @ scales[:4] + scales[4]))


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
