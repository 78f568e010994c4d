"""`tirp compare`."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
from typer import Option

from tirp_core.cli.console import progress_bar, show, tell
from tirp_core.cli.inputs import Data, ReadingOptions, SplitBy, read_cohort
from tirp_core.cli.options import assignments, given
from tirp_core.cli.outputs import check_outputs, write, write_text
from tirp_core.cli.train_options import TrainOptions
from tirp_core.cohort import Cohort, hold_out
from tirp_core.errors import TirpError
from tirp_core.evaluation import evaluate
from tirp_core.evaluation.bootstrap import RESAMPLES
from tirp_core.evaluation.breakdowns import horizons_to_judge
from tirp_core.evaluation.clinical import ClinicalForecaster
from tirp_core.evaluation.comparison.experiment import Experiment, experiment
from tirp_core.evaluation.comparison.results import Comparison
from tirp_core.evaluation.comparison.results import compare as compare_models
from tirp_core.evaluation.comparison.rivals import rivals
from tirp_core.evaluation.comparison.runs import OURS
from tirp_core.files import read_forecast
from tirp_core.model import EventPredictor
lazy from tirp_core.views.report import html_report


@dataclass(frozen=True)
class Splits:
    """The files of the training and the test cohort."""

    train: Annotated[list[Path], Option(help="Training data of any kind. Repeat for more tables.")]
    test: Annotated[list[Path] | None, Option(help="Test data. Without it, 30% is held out.")] = None
    train_events: Annotated[Path | None, Option("--train-events", "--events", help="Training events.")] = None
    test_events: Annotated[Path | None, Option(help="Test events.")] = None
    train_classes: Annotated[
        Path | None, Option("--train-classes", "--classes", help="Training classes.")
    ] = None
    test_classes: Annotated[Path | None, Option(help="Test classes.")] = None
    split_by: SplitBy = None

    @property
    def training(self) -> Data:
        return Data(tables=self.train, events=self.train_events, classes=self.train_classes)

    @property
    def testing(self) -> Data:
        return Data(tables=self.test, events=self.test_events, classes=self.test_classes)

    def read(self, reading: ReadingOptions) -> tuple[Cohort, Cohort]:
        if self.testing.files and not self.test:
            raise TirpError("--test-events and --test-classes need the test data: --test.")
        if self.split_by and self.test:
            raise TirpError("--split-by divides the training data, so leave out --test.")
        train = read_cohort(self.training, reading)
        if not self.test:
            train, test = hold_out(train, by=self.split_by)
            tell([f"No test data was given, so {len(test):,} of the entities are held out."])
            return train, test
        test = read_cohort(self.testing, reading, study=train.study, part="test")
        if (self.train_events or self.train_classes) and not test.is_case.any():
            raise TirpError(
                "No test entity has the event. Give its outcomes: --test-events or --test-classes."
            )
        return train, test


def compare(
    splits: Splits,
    options: TrainOptions,
    reading: ReadingOptions,
    baselines: Annotated[
        str | None,
        Option(
            metavar="A,B|none",
            help="Of clock, xgboost, activity_mlp, markov, shape_svm, tcn; by default all.",
        ),
    ] = None,
    forecasts: Annotated[
        list[Path] | None,
        Option("--forecast", help="A forecast of the test data made elsewhere. Repeat for more."),
    ] = None,
    clinical: Annotated[
        list[str] | None, Option(metavar="NEWS2|qSOFA|SIRS|FILE", help="A clinical score. Repeat for more.")
    ] = None,
    score: Annotated[
        list[str] | None,
        Option(metavar="VARIABLE", help="A variable as a score. Repeat for more."),
    ] = None,
    regression: Annotated[
        str | None, Option(metavar="A,B", help="A logistic regression on these variables' latest values.")
    ] = None,
    folds: Annotated[int | None, Option(help="Cross-validate on the training data in so many folds.")] = None,
    grid: Annotated[
        list[str] | None, Option(metavar="SETTING=A,B", help="Cross-validate each value, as in top=20,50.")
    ] = None,
    resamples: Annotated[int, Option(help="Resamples for the 95% intervals.")] = RESAMPLES,
    out: Annotated[Path | None, Option(help="Also write every figure as a table.")] = None,
    report: Annotated[
        Path | None, Option(help="Also write our model's HTML report, with the comparison.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON: {model: {measure: value}}.")] = False,
) -> None:
    """Compare our model with other forecasts, on the same steps."""
    read = [*splits.training.files, *splits.testing.files, *reading.files, options.patterns]
    check_outputs([out, report], [*read, *(forecasts or ()), *(clinical or ())])
    ours, matches = options.predictor(reading), options.matches(has_score=bool(clinical))
    names = None if baselines is None else [] if baselines == "none" else baselines.replace(",", " ").split()
    others = rivals(score or (), [name.strip() for name in regression.split(",")] if regression else ())
    for written in clinical or ():
        forecaster = ClinicalForecaster(written, matches)
        others[forecaster.score.name] = forecaster
    result: Comparison | Experiment
    if folds is not None or grid:
        if splits.testing.files or forecasts or splits.split_by or report:
            raise TirpError(
                "--folds and --grid use the training data alone: leave out --test, --split-by, --forecast "
                "and --report."
            )
        settings, cohort = _grid(grid), read_cohort(splits.training, reading)
        options.tell_if_unused(cohort)
        with progress_bar() as progress:
            result = experiment(
                cohort,
                ours,
                settings,
                baselines=names,
                others=others,
                progress=progress,
                **given(folds=folds),
            )
    else:
        train, test = splits.read(reading)
        options.tell_if_unused(train)
        everyone = others | _read_forecasts(forecasts or [], test, reading)
        with progress_bar() as progress:
            result = compare_models(
                train, test, ours, baselines=names, others=everyone, resamples=resamples, progress=progress
            )
        if report:
            _write_report(result, train, resamples, report)
        if as_json:
            tell(result.findings)
    tell(result.notices)
    show(json.dumps(result.to_dict(), indent=1) if as_json else result)
    if out:
        write(result.table, out)


def _read_forecasts(paths: list[Path], test: Cohort, reading: ReadingOptions) -> dict[str, pd.DataFrame]:
    if len({path.name for path in paths}) < len(paths):
        raise TirpError("Each --forecast is named after its file, so give the files different names.")
    options = given(
        drop_bad_rows=reading.drop_bad_rows, day_first=reading.day_first, timezone=reading.timezone
    )
    return {path.name: read_forecast(path, test, **options) for path in paths}


def _write_report(comparison: Comparison, train: Cohort, resamples: int, path: Path) -> None:
    model, test = comparison.runs[OURS].model, comparison.cohort
    if not isinstance(model, EventPredictor):
        tell([f"No report is written, since {OURS} gave no forecast."])
        return
    # With the comparison's resamples, so that the report gives our AUROC one interval and not two.
    forecast = model.predict(test, within=horizons_to_judge(model))
    result = evaluate(forecast, test, resamples=resamples, seed=model.seed)
    write_text(html_report(result, model=model, train=train, comparison=comparison), path)


def _grid(texts: list[str] | None) -> dict[str, list[Any]]:
    return {
        name.replace("-", "_"): [_typed(value.strip()) for value in values.split(",")]
        for name, values in assignments(texts, "--grid", "top=20,50").items()
    }


def _typed(text: str) -> Any:
    """A number, true, false or null as what it spells; anything else as text."""
    with suppress(ValueError):
        return json.loads(text)
    return text
