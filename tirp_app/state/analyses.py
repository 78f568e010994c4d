"""What the pages work out from a model and its data. Each is remembered, so training can do it ahead."""

from contextlib import suppress
from functools import partial
from typing import NamedTuple

import pandas as pd

from tirp_app.state.results import Results, Split
from tirp_core.cohort import Cohort
from tirp_core.evaluation import Evaluation, evaluate
from tirp_core.evaluation.breakdowns import horizons_to_judge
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


def forecast_to_judge(
    results: Results, settings: EvaluationSettings, progress: Progress = silent
) -> pd.DataFrame:
    """The test data's forecast at the chosen moments, within each horizon that is judged."""
    model = results.trained
    within = horizons_to_judge(model, settings.horizon)
    return results.cached(
        ("forecast to judge", *within, settings.at),
        lambda: model.predict(results.prepared("test"), progress, within=within, at=settings.at),
        on=["test", "model"],
    )


def evaluation(results: Results, settings: EvaluationSettings) -> Evaluation:
    return results.cached(
        ("evaluation", settings),
        lambda: judged(forecast_to_judge(results, settings), results.prepared("test"), settings),
        on=["test", "model"],
    )


def judged(forecast: pd.DataFrame, cohort: Cohort, settings: EvaluationSettings) -> Evaluation:
    """The forecast was made at the chosen moments already."""
    return evaluate(forecast, cohort, **settings._replace(at=None)._asdict())


def cross_validation(
    results: Results, cohort: Cohort, settings: EvaluationSettings, progress: Progress
) -> pd.DataFrame:
    within = horizons_to_judge(results.trained, settings.horizon)
    return cross_validate(cohort, results.trained, progress=progress, within=within, at=settings.at)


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
