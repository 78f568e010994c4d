"""`tirp evaluate`."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

from tirp_core.cli.console import progress_bar, show, tell
from tirp_core.cli.inputs import Data, ReadingOptions
from tirp_core.cli.model_inputs import Model, Scope, read_with_model
from tirp_core.cli.options import given
from tirp_core.cli.outputs import check_outputs, write, write_text
from tirp_core.errors import TirpError
from tirp_core.evaluation import evaluate as judge
from tirp_core.evaluation import sites
from tirp_core.evaluation.bootstrap import MOST_RESAMPLES
from tirp_core.evaluation.breakdowns import horizons_to_judge
from tirp_core.evaluation.cross_validation import cross_validate
from tirp_core.evaluation.measures import for_json
from tirp_core.files.tables.reading import read_table
lazy from tirp_core.views.report import html_report


@dataclass(frozen=True)
class EvaluateOptions:
    """Settings of the library's `evaluate`."""

    horizon: Annotated[str | None, Option(help="Judge by this horizon instead of the model's.")] = None
    gap: Annotated[str | None, Option(help="Leave out the steps that are this near to their event.")] = None
    cap: Annotated[str | None, Option(help="For the RMSE of remaining life, count longer times as this.")] = (
        None
    )
    threshold: Annotated[float | None, Option(help="Alarm above this instead of the model's threshold.")] = (
        None
    )
    silence: Annotated[str | None, Option(help="The quiet time after an alarm; by default the horizon.")] = (
        None
    )
    resamples: Annotated[
        int | None,
        Option(min=0, max=MOST_RESAMPLES, help="Resamples for the confidence intervals; 0 for none."),
    ] = None
    tau: Annotated[list[int] | None, Option(min=1, help="Steps above the threshold that make an alarm.")] = (
        None
    )
    w: Annotated[list[str] | None, Option(help="How far from its estimate the event may fall.")] = None
    reference: Annotated[
        bool, Option("--reference", help="Run the papers' protocol with the thresholds of their code.")
    ] = False


def evaluate(
    model: Model,
    data: Data,
    reading: ReadingOptions,
    scope: Scope,
    options: EvaluateOptions,
    by: Annotated[
        list[str] | None,
        Option(metavar="ATTRIBUTE|period", help="Also judge its subgroups. Repeat for more."),
    ] = None,
    folds: Annotated[
        int | None,
        Option(help="Train the model's settings anew without each of so many folds, and judge those."),
    ] = None,
    train_events: Annotated[
        Path | None, Option(help="The training events table, to check for groups on both sides.")
    ] = None,
    out: Annotated[Path | None, Option(help="Also write each step's forecast with its label.")] = None,
    report: Annotated[Path | None, Option(help="Also write a self-contained HTML report.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON instead of tables.")] = False,
) -> None:
    """Judge a model's forecasts against what happened."""
    check_outputs([report, out], [model, train_events, *data.files, *reading.files, *scope.files])
    if folds is not None and (scope.is_split or train_events):
        raise TirpError("Cross-validation makes its own splits, so nothing else is held out.", "folds")
    groups = _groups(train_events, reading) if train_events else None
    trained, cohort = read_with_model(model, data, reading, "train" if folds else "test")
    train, cohort = scope.split(cohort)
    within, at = horizons_to_judge(trained, options.horizon), scope.moments(cohort, reading)
    with progress_bar() as progress:
        if folds is None:
            cohort = trained.prepare(cohort)
            forecast = trained.predict(cohort, progress, within=within, at=at)
        else:
            forecast = cross_validate(cohort, trained, folds, progress=progress, within=within, at=at)
    if groups is None and not (scope.is_split or folds) and (cohort.entities["group"] != "").any():
        tell(["A model file names no groups. Give --train-events to check that none was trained on."])

    result = judge(forecast, cohort, train=groups, **given(**asdict(options)))
    differences = sites.differences(trained.profile_, cohort, trained.grid_) if trained.profile_ else None
    if as_json:
        tell(result.notices)
        further = {
            "subgroups": {name: result.subgroups(name).to_dict("records") for name in by or ()},
            "differences": None if differences is None else differences.to_dict("records"),
        }
        show(json.dumps(result.to_dict() | for_json(further), indent=2))
    else:
        show(result.to_text(by or ()))
        if differences is not None and (findings := sites.findings(differences)):
            show("\n".join(["", "How the data differs from the training data", *findings]))
    if out:
        write(result.labelled, out)
    if report:
        write_text(html_report(result, model=trained, train=train if scope.is_split else None, by=by), report)


def _groups(path: Path, reading: ReadingOptions) -> list[str]:
    """The groups of an events table, in the column that the flags name or else in Group."""
    table = read_table(path, encoding=reading.encoding)
    saved = reading.saved_mapping()
    mapped = saved.tables if saved else ()
    roles = [*reading.chosen_roles.items(), *(pair for each in mapped for pair in each.roles.items())]
    named = (column.rpartition(":")[2] for column, role in roles if role == "group")
    (column,) = table.require(next(filter(table.find, named), "Group"))
    return table.labels(column, required=False).dropna().unique().tolist()
