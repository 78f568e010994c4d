"""`tirp train`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Option

from tirp_core.cli.abstract import Abstracting
from tirp_core.cli.compare import Match
from tirp_core.cli.console import progress_bar, say, tell
from tirp_core.cli.forecasts import SplitBy
from tirp_core.cli.groups import assignments
from tirp_core.cli.inputs import Data, ReadingOptions, read_cohort
from tirp_core.cli.modelling import Modelling
from tirp_core.cli.outputs import check_outputs
from tirp_core.cohort import Notice, fit_grid, hold_out
from tirp_core.evaluation.clinical import clinical_card
from tirp_core.files import describe_study, read_patterns
from tirp_core.model import EventPredictor
from tirp_core.views.model_summary import alarm_in_words, card_in_words, forecast_in_words


def train(
    data: Data,
    out: Annotated[Path, Option(help="The model file to write, such as model.tirp.")],
    modelling: Modelling,
    abstracting: Abstracting,
    reading: ReadingOptions,
    patterns: Annotated[Path | None, Option(help="Patterns (TIRPs). Without them, they are mined.")] = None,
    held_out: Annotated[
        float, Option("--hold-out", min=0, max=1, help="Leave this share of entities for `tirp evaluate`.")
    ] = 0,
    split_by: SplitBy = None,
    clinical: Annotated[
        str | None, Option(metavar="NAME|FILE", help="Calibrate a written score, such as NEWS2, as the card.")
    ] = None,
    match: Match = None,
) -> None:
    """Train a model on intervals, measurements or an event log."""
    check_outputs([out], [*data.files, *reading.files, patterns])
    listed = read_patterns(patterns, drop_bad_rows=reading.drop_bad_rows) if patterns else None
    model = EventPredictor(listed, abstraction=abstracting.abstraction(), **modelling.settings())
    cohort = read_cohort(data, reading)
    abstracting.tell_if_unused(cohort)
    of_card: Sequence[Notice] = ()
    if clinical:
        model.card, of_card = clinical_card(
            clinical, cohort, assignments(match, "--match", "temperature=Temp:F")
        )
    if held_out:
        cohort, _ = hold_out(cohort, held_out, by=split_by)
    say(" ".join(describe_study(cohort, fit_grid(cohort, model.step))))
    with progress_bar() as progress:
        model.fit(cohort, progress)
    model.notices_ += of_card
    tell(model.notices_)
    model.save(out)
    say(f"Wrote {out}, from {len(cohort):,} entities, {cohort.is_case.sum():,} with the event.")
    say(" ".join([forecast_in_words(model), card_in_words(model), alarm_in_words(model)]))
