"""`tirp abstract`, and the abstraction's options, which `tirp train` shares."""

import json
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated

from typer import Option

from tirp_core.abstraction import METHODS, Abstraction
from tirp_core.cli.console import show, tell
from tirp_core.cli.inputs import Data, ReadingOptions, read_cohort
from tirp_core.cli.options import assignments, given, numbers
from tirp_core.cli.outputs import check_outputs, write, write_text
from tirp_core.cohort import Cohort, fit_grid
from tirp_core.errors import TirpError
from tirp_core.files import events_table, intervals_table, names_table
from tirp_core.model import load_model


@dataclass(frozen=True)
class AbstractionOptions:
    """How measurements become states."""

    method: Annotated[str | None, Option(help=f"How to find cut points: {', '.join(METHODS)}.")] = None
    states: Annotated[int | None, Option(help="States a variable, 2 to 9.")] = None
    cuts: Annotated[
        list[str] | None, Option("--cut", metavar="VARIABLE=A,B", help="Your own cut points for a variable.")
    ] = None
    trend: Annotated[bool | None, Option("--trend/--no-trend", help="Falling, steady and rising states.")] = (
        None
    )
    stale_after: Annotated[
        list[str] | None, Option(metavar="VARIABLE=TIME", help="How long a variable's measurement holds.")
    ] = None
    smooth_values: Annotated[int | None, Option(help="A trailing mean over so many measurements.")] = None
    hysteresis: Annotated[
        float | None, Option(help="A margin around cut points, in standard deviations.")
    ] = None
    budget: Annotated[int | None, Option(help="The most state intervals for an average entity.")] = None
    max_variables: Annotated[int | None, Option(help="The most variables to keep.")] = None
    allow: Annotated[
        list[str] | None, Option(metavar="NAME", help="Use an input that seems to give away the outcome.")
    ] = None

    def abstraction(self) -> Abstraction | None:
        """The abstraction that the flags describe; None if there are none."""
        cuts = assignments(self.cuts, "--cut", "Lactate=2,4")
        settings = given(
            method=self.method,
            states=self.states,
            cut_points={name: numbers(text, float, "--cut") for name, text in cuts.items()} or None,
            trend=self.trend,
            stale_after=assignments(self.stale_after, "--stale-after", "Lactate=12") or None,
            smoothing=self.smooth_values,
            hysteresis=self.hysteresis,
            budget=self.budget,
            max_variables=self.max_variables,
            allow=self.allow,
        )
        abstraction = Abstraction(**settings)
        abstraction.check()
        return abstraction if settings else None

    def tell_if_unused(self, cohort: Cohort) -> None:
        # --allow also applies to symbols.
        names = [option.name for option in fields(AbstractionOptions) if option.name != "allow"]
        if not cohort.is_raw and any(getattr(self, name) is not None for name in names):
            tell(["The abstraction's options are not used: the data has no measurements."])


def abstract(
    data: Data,
    out: Annotated[Path, Option(help="The intervals file to write.")],
    options: AbstractionOptions,
    reading: ReadingOptions,
    names_out: Annotated[Path | None, Option(help="Also write the states' names and ranges.")] = None,
    events_out: Annotated[Path | None, Option(help="Also write the outcomes, follow-up and groups.")] = None,
    save: Annotated[Path | None, Option(help="Save the fitted abstraction as JSON, for --apply.")] = None,
    apply: Annotated[Path | None, Option(help="Do not fit: apply a saved abstraction.")] = None,
    model: Annotated[Path | None, Option(help="Do not fit: apply this model's abstraction.")] = None,
    step: Annotated[
        str | None, Option(help="The time between forecasts; by default the data's resolution.")
    ] = None,
) -> None:
    """Turn measurements into intervals of named states."""
    check_outputs([out, names_out, events_out, save], [*data.files, *reading.files, apply, model])
    unfitted = options.abstraction()
    if sum(map(bool, (unfitted or step, apply, model))) > 1:
        raise TirpError("--apply and --model use an abstraction unchanged: give one, and no settings.")
    if model:
        trained = load_model(model)
        abstraction = trained.abstraction_
        if abstraction is None:
            raise TirpError(f"{model} was trained on intervals, so it holds no abstraction.")
        cohort = read_cohort(data, reading, trained.event_symbol_, trained.study_)
    else:
        abstraction = _load(apply) if apply else None
        cohort = read_cohort(data, reading)
    if not cohort.is_raw:
        raise TirpError("There are no measurements to abstract. Give them with --raw.")
    abstraction = abstraction or (unfitted or Abstraction()).fit(cohort, fit_grid(cohort, step))
    result = abstraction.transform(cohort)
    tell([*abstraction.notices_, *result.notices[len(cohort.notices) :]])
    if _has_follow_up(cohort) and not events_out:
        tell(["An intervals file cannot hold follow-up or groups. Write them with --events-out."])
    write(intervals_table(result), out)
    if names_out:
        write(names_table(result), names_out)
    if events_out:
        write(events_table(result), events_out)
    if save:
        write_text(json.dumps(abstraction.to_json(), indent=1), save)
    columns = ["variable", "kind", "states", "cut_points", "stale_after", "intervals_per_entity", "note"]
    show(abstraction.summary().reindex(columns=columns).to_string(index=False))


def _load(path: Path) -> Abstraction:
    try:
        return Abstraction.from_json(json.loads(path.read_bytes()))
    except ValueError, RecursionError:
        raise TirpError(
            f"{path} is not an abstraction saved by --save. For a model file, use --model."
        ) from None


def _has_follow_up(cohort: Cohort) -> bool:
    return bool(
        cohort.entities[["start", "end"]].notna().any(axis=None) or (cohort.entities["group"] != "").any()
    )
