"""The flow diagram: who was read, left out, trained on and judged."""

from typing import NamedTuple

import numpy as np

from tirp_core.cohort import Cohort
from tirp_core.evaluation import Evaluation
from tirp_core.evaluation.participants import outcomes
from tirp_core.views.words import Words


class Box(NamedTuple):
    heading: str
    details: list[str]
    left_out: list[str]
    """Who is lost on the way to the next box."""


class Flow(NamedTuple):
    shared: Box | None
    """The files that both branches were drawn from, if they are the same."""
    branches: list[list[Box]]


def flow(result: Evaluation, train: Cohort | None, words: Words) -> Flow:
    cohort, has_step = result.cohort, np.diff(result.steps.offsets) > 0
    stepless = [f"No step to judge: {(~has_step).sum():,}."] if not has_step.all() else []
    judged = [
        Box(f"For evaluation: {words.count(len(cohort))}", [], stepless),
        Box(
            f"Judged: {words.count(int(has_step.sum()))}, at {len(result.steps):,} steps",
            _outcomes(cohort, has_step, words),
            [],
        ),
    ]
    if train is None:
        # These may be a part of what was read, so no total can be given.
        return Flow(Box("The files", [], _left_out(cohort)) if _left_out(cohort) else None, [judged])
    trained = [
        Box(
            f"For training: {words.count(len(train))}", _outcomes(train, np.ones(len(train), bool), words), []
        )
    ]
    # A hold-out keeps the very object that describes the reading; separate files each have their own.
    if train.study is not None and train.study is cohort.study:
        return Flow(_files([train, cohort], words), [trained, judged])
    return Flow(None, [[_files([train], words), *trained], [_files([cohort], words), *judged]])


def _files(parts: list[Cohort], words: Words) -> Box:
    count = sum(map(len, parts)) + sum(notice.count for notice in parts[0].left_out)
    return Box(f"In the files: {words.count(count)}", [], _left_out(parts[0]))


def _left_out(cohort: Cohort) -> list[str]:
    return [str(notice) for notice in cohort.left_out]


def _outcomes(cohort: Cohort, members: np.ndarray, words: Words) -> list[str]:
    return [
        f"{words.say(name)}: {count:,}" for name, count in outcomes(cohort)[members].value_counts().items()
    ]
