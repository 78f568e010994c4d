"""`tirp train`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Option

from tirp_core.cli.console import progress_bar, say, tell
from tirp_core.cli.inputs import Data, HoldOut, ReadingOptions, read_cohort
from tirp_core.cli.outputs import check_outputs
from tirp_core.cli.train_options import TrainOptions
from tirp_core.cohort import Notice, fit_grid
from tirp_core.evaluation.clinical import clinical_card
from tirp_core.files import describe_study
from tirp_core.views.model_summary import alarm_in_words, card_in_words, forecast_in_words


def train(
    data: Data,
    out: Annotated[Path, Option(help="The model file to write, such as model.tirp.")],
    options: TrainOptions,
    reading: ReadingOptions,
    held: HoldOut,
    clinical: Annotated[
        str | None, Option(metavar="NAME|FILE", help="Calibrate a written score, such as NEWS2, as the card.")
    ] = None,
) -> None:
    """Train a model on intervals, measurements or an event log."""
    check_outputs([out], [*data.files, *reading.files, options.patterns, clinical])
    model, matches = options.predictor(reading), options.matches(has_score=bool(clinical))
    cohort, _ = held.split(read_cohort(data, reading))
    options.tell_if_unused(cohort)
    of_card: Sequence[Notice] = ()
    if clinical:
        model.card, of_card = clinical_card(clinical, cohort, matches)
    say(" ".join(describe_study(cohort, fit_grid(cohort, model.step))))
    with progress_bar() as progress:
        model.fit(cohort, progress)
    model.notices_ += of_card
    tell(model.notices_)
    model.save(out)
    say(f"Wrote {out}, from {len(cohort):,} entities, {cohort.is_case.sum():,} with the event.")
    say(" ".join([forecast_in_words(model), card_in_words(model), alarm_in_words(model)]))
