"""What the pages work out from a model and its data. Each is remembered, so training can do it ahead."""

from contextlib import suppress
from functools import partial
from typing import NamedTuple

import pandas as pd

from tirp_app.state.results import Results, Split
from tirp_core.cohort import Cohort
from tirp_core.evaluation import Evaluation, evaluate
from tirp_core.evaluation.cross_validation import cross_validate
from tirp_core.evaluation.tuner import Tuner
from tirp_core.evaluation.verdict import verdict
from tirp_core.model import PatternProfile, profile_pattern
from tirp_core.progress import Progress, silent
from tirp_core.views.board import board
from tirp_core.views.patterns import catalogue

COMPARISON = "The comparison"


class EvaluationSettings(NamedTuple):
    """Options of `evaluate`."""

    threshold: float | None = None
    silence: str | None = None
    horizon: str | None = None
    at: str | None = None
    gap: str | None = None
    cap: str | None = None
    tau: tuple[int, ...] = ()
    w: tuple[str, ...] = ()
    train: Cohort | None = None


def cohort_board(results: Results, split: Split, at: float | None = None) -> pd.DataFrame:
    return results.cached(
        ("board", split, at),
        lambda: board(results.trained, results.prepared(split), results.forecast(split), at),
    )


def pattern_catalogue(results: Results) -> pd.DataFrame:
    return results.cached("catalogue", lambda: catalogue(results.trained))


def pattern_profile(results: Results, candidate: int) -> PatternProfile:
    model = results.trained
    return results.cached(
        ("profile", candidate),
        lambda: profile_pattern(model, results.prepared("train"), model.candidates_[candidate]),
    )


def evaluation(results: Results, settings: EvaluationSettings) -> Evaluation:
    return results.cached(
        ("evaluation", settings),
        lambda: judged(results.forecast("test"), results.prepared("test"), settings),
    )


def judged(forecast: pd.DataFrame, cohort: Cohort, settings: EvaluationSettings) -> Evaluation:
    return evaluate(forecast, cohort, **settings._asdict())


def cross_validation(
    results: Results, cohort: Cohort, settings: EvaluationSettings, progress: Progress
) -> pd.DataFrame:
    return cross_validate(cohort, results.trained, progress=progress)


def tuner(results: Results, train: Cohort, progress: Progress = silent) -> Tuner:
    model = results.trained
    return results.cached(("tuner", train), lambda: Tuner(model, model.tuning(train, progress)))


def work_ahead(results: Results, progress: Progress) -> None:
    """Work out what each page shows when it is first opened."""
    tasks = [_open_patterns, _open_tune]
    if results.test is not None:
        tasks += [partial(cohort_board, split="test"), _open_evaluate]
    for done, task in enumerate(tasks):
        progress("Getting the pages ready", done / len(tasks))
        # A failure here is no reason to lose the model: the page that meets it again says why.
        with suppress(Exception):
            task(results)


def _open_patterns(results: Results) -> object:
    return pattern_profile(results, pattern_catalogue(results).index[0])


def _open_tune(results: Results) -> object:
    assert results.train is not None
    judge = tuner(results, results.train)
    return judge.figures(judge.own), judge.clock


def _open_evaluate(results: Results) -> object:
    return verdict(evaluation(results, EvaluationSettings()))
