"""`tirp recalibrate`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tirp_core.cli.console import progress_bar, say, show, tell
from tirp_core.cli.inputs import Data, ReadingOptions
from tirp_core.cli.model_inputs import Model, read_with_model
from tirp_core.cli.outputs import check_outputs
from tirp_core.evaluation import MEASURES, evaluate, sites
from tirp_core.forecast.table import forecast_notices


def recalibrate(
    model: Model,
    data: Data,
    reading: ReadingOptions,
    out: Annotated[Path, Option(help="The model file to write.")],
    files: Annotated[
        list[Path] | None, Argument(metavar="[DATA]...", help="The local tables, as with --table.")
    ] = None,
) -> None:
    """Refit a model's risks and alarm at another site. The training data is not needed."""
    data = replace(data, tables=[*(data.tables or ()), *(files or ())])
    check_outputs([out], [model, *data.files, *reading.files])
    trained, cohort = read_with_model(model, data, reading, "test")
    cohort = trained.prepare(cohort)
    with progress_bar() as progress:
        local = trained.recalibrated(cohort, progress)
        forecast = trained.predict(cohort, progress)
    tell(forecast_notices(forecast))
    if trained.profile_:
        tell(sites.findings(sites.differences(trained.profile_, cohort, trained.grid_)))
    before = evaluate(forecast, cohort).measures
    show("Before recalibration")
    for name in sites.CALIBRATION:
        show(f"  {MEASURES[name].label}: {MEASURES[name].text(before[name])}")
    show(f"The alarm threshold moves from {trained.threshold_:.3g} to {local.threshold_:.3g}.")
    local.save(out)
    say(f"Wrote {out}. Judge it on further entities: on these it is bound to look well calibrated.")
