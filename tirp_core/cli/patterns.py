"""`tirp mine`, `tirp support` and `tirp detect`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from tirp_core.cli.console import progress_bar, tell
from tirp_core.cli.groups import given
from tirp_core.cli.inputs import Data, ReadingOptions, read_cohort
from tirp_core.cli.outputs import check_outputs, write
from tirp_core.cohort import Cohort
from tirp_core.errors import TirpError
from tirp_core.files import csv_bytes, patterns_table, read_patterns
from tirp_core.patterns import count_support, live_instances
from tirp_core.patterns import mine as mine_patterns

Patterns = Annotated[
    Path, Option(help="Patterns (TIRPs): STIs,TempRels, or KarmaLego's or TIRPClo's output.")
]
MinSupport = Annotated[
    float | None, Option(help="The least share of mined entities with a pattern; by default it adapts.")
]
MaxSize = Annotated[int | None, Option(help="The most intervals in a mined pattern, with the event.")]
MaxGap = Annotated[
    str | None, Option(help="Each next start must come sooner than this after an instance's earliest end.")
]


def mine(
    data: Data,
    out: Annotated[Path, Option(help="The patterns file to write.")],
    reading: ReadingOptions,
    min_support: MinSupport = None,
    max_size: MaxSize = None,
    max_gap: MaxGap = None,
    among: Annotated[
        str | None, Option(metavar="cases|all", help="Whom to mine; by default the cases.")
    ] = None,
    keep: Annotated[
        str | None, Option(metavar="event|all", help="Patterns that predict the event (the default), or all.")
    ] = None,
) -> None:
    """Find the frequent patterns."""
    check_outputs([out], [*data.files, *reading.files])
    cohort = _read_intervals(data, reading)
    settings = given(max_size=max_size, max_gap=max_gap, among=among, keep=keep)
    with progress_bar() as progress:
        mining = mine_patterns(cohort, min_support, **settings, progress=progress)
    tell(mining.notices)
    write(patterns_table(mining.patterns), out)


def support(
    data: Data,
    patterns: Patterns,
    out: Annotated[Path, Option(help="The table to write: STIs,TempRels,entities,instances.")],
    reading: ReadingOptions,
    max_gap: MaxGap = None,
) -> None:
    """Count each pattern's entities and instances."""
    check_outputs([out], [*data.files, *reading.files, patterns])
    listed = read_patterns(patterns, drop_bad_rows=reading.drop_bad_rows)
    cohort = _read_intervals(data, reading)
    with progress_bar() as progress:
        counts = count_support(cohort, listed, max_gap=max_gap, progress=progress)
    if not counts["entities"].any():
        _tell_unmatched("No entity holds any of the patterns", cohort)
    write(counts, out)


def detect(
    data: Data,
    patterns: Patterns,
    entity: Annotated[str, Option(help="The entity's SeriesID.")],
    tc: Annotated[str, Option(help="The current time. Only what came before it is seen.")],
    reading: ReadingOptions,
    max_gap: MaxGap = None,
) -> None:
    """Print one entity's live pattern instances at one time, as CSV."""
    listed = read_patterns(patterns, drop_bad_rows=reading.drop_bad_rows)
    cohort = _read_intervals(data, reading)
    if aside := sum(not pattern.predicts(cohort.event_symbol) for pattern in listed):
        tell(
            [f"Patterns that do not end in the event (--event {cohort.event_symbol}), set aside: {aside:,}."]
        )
    if {symbol for pattern in listed for symbol in pattern.symbols}.isdisjoint(cohort.symbols):
        _tell_unmatched("The patterns match nothing", cohort)
    live = live_instances(cohort, listed, entity, tc, max_gap=max_gap)

    def label(time: float) -> str:
        return repr(cohort.axis.label(time)) if cohort.axis.dated else cohort.axis.label(time)

    times = [f"[{', '.join(map(label, times))}]" for times in live["stage_times"]]
    sys.stdout.buffer.write(csv_bytes(live[["STIs", "TempRels", "stages_seen"]].assign(stage_times=times)))


def _tell_unmatched(problem: str, cohort: Cohort) -> None:
    tell([f"{problem}. The data has symbols such as {', '.join(cohort.symbols[:5])}."])


def _read_intervals(data: Data, reading: ReadingOptions) -> Cohort:
    cohort = read_cohort(data, reading)
    if cohort.is_raw:
        raise TirpError("This command takes intervals. Make them from measurements with `tirp abstract`.")
    return cohort
