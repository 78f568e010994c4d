"""`tirp train`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from tirp_core.cli.abstract import Abstracting, Step
from tirp_core.cli.console import progress_bar, say, tell
from tirp_core.cli.groups import given, numbers
from tirp_core.cli.inputs import Data, Reading, read_cohort
from tirp_core.cli.outputs import check_outputs
from tirp_core.cli.patterns import MaxGap, MaxSize, MinSupport
from tirp_core.cohort import hold_out
from tirp_core.files import read_patterns
from tirp_core.model import DISTRIBUTIONS, RULES, SELECTION_SCORES, WEIGHTS, Aggregation, EventPredictor

Horizon = Annotated[
    str | None, Option(help="Forecast the event within this time, such as 10 or 12h; by default, ever.")
]


@dataclass(frozen=True)
class Modelling:
    """The predictor's settings. Those not given keep the library's defaults."""

    horizon: Horizon = None
    model: Annotated[str | None, Option(metavar="fcpm|scpm|xgboost", help="The completion model.")] = None
    distribution: Annotated[str | None, Option(help=f"FCPM's durations: {', '.join(DISTRIBUTIONS)}.")] = None
    select: Annotated[str | None, Option(help=f"How to rank patterns: {', '.join(SELECTION_SCORES)}.")] = None
    top: Annotated[str | None, Option(metavar="K|all", help="How many patterns to keep.")] = None
    aggregation: Annotated[str | None, Option(help=f"learned (the default), {', '.join(RULES)}.")] = None
    weight: Annotated[str | None, Option(help=f"The weights of a mean: {', '.join(WEIGHTS)}.")] = None
    top_share: Annotated[float | None, Option(help="The share of instances that top_share averages.")] = None
    only_patterns: Annotated[
        str | None, Option(metavar="0,2,...", help="Aggregate only these selected patterns; 0 is the best.")
    ] = None
    smoothing: Annotated[int | None, Option(help="Average the forecast over so many steps.")] = None
    threshold: Annotated[float | None, Option(help="The alarm threshold; by default chosen out of fold.")] = (
        None
    )
    min_support: MinSupport = None
    max_size: MaxSize = None
    max_gap: MaxGap = None
    step: Step = None
    epsilon: Annotated[str | None, Option(help="FCPM's tolerance around a gap; by default one step.")] = None
    seed: Annotated[int | None, Option(min=0, help="Seeds the folds and samples.")] = None

    def settings(self) -> dict[str, Any]:
        """The arguments of `EventPredictor`."""
        only = tuple(numbers(self.only_patterns, int, "--only-patterns")) if self.only_patterns else None
        aggregation = given(
            rule=self.aggregation,
            weight=self.weight,
            top_share=self.top_share,
            patterns=only,
            smoothing=self.smoothing,
            threshold=self.threshold,
        )
        return given(
            horizon=self.horizon,
            model=self.model,
            distribution=self.distribution,
            select=self.select,
            top=int(self.top) if self.top and self.top.isdecimal() else self.top,
            aggregation=Aggregation(**aggregation),
            min_support=self.min_support,
            max_size=self.max_size,
            max_gap=self.max_gap,
            step=self.step,
            epsilon=self.epsilon,
            seed=self.seed,
        )


def train(
    data: Data,
    out: Annotated[Path, Option(help="The model file to write, such as model.tirp.")],
    modelling: Modelling,
    abstracting: Abstracting,
    reading: Reading,
    patterns: Annotated[Path | None, Option(help="Patterns (TIRPs). Without them, they are mined.")] = None,
    held_out: Annotated[
        float, Option("--hold-out", min=0, max=1, help="Leave this share of entities for `tirp evaluate`.")
    ] = 0,
) -> None:
    """Train a model on intervals, measurements or an event log."""
    check_outputs([out], [*data.files, *reading.files, patterns])
    listed = read_patterns(patterns, drop_bad_rows=reading.drop_bad_rows) if patterns else None
    model = EventPredictor(listed, abstraction=abstracting.abstraction(), **modelling.settings())
    cohort = read_cohort(data, reading)
    abstracting.tell_if_unused(cohort)
    if held_out:
        cohort, _ = hold_out(cohort, held_out)
    with progress_bar() as progress:
        model.fit(cohort, progress)
    tell(model.notices_)
    model.save(out)
    words = cohort.axis.in_words
    span = f"within {words(model.horizon_)}" if model.horizon_ else "in the rest of the record"
    say(
        f"Wrote {out}: {len(model.patterns_):,} patterns, from {len(cohort):,} entities, "
        f"{cohort.is_case.sum():,} with the event. "
        f"Forecasts are {words(model.grid_.step)} apart, for the event {span}."
        + (f" Gaps in a pattern are under {words(model.max_gap_)}." if model.max_gap_ else "")
    )
