"""`tirp mine`, `tirp patterns`, `tirp support` and `tirp detect`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from tirp_core.cli.console import progress_bar, show, tell
from tirp_core.cli.inputs import Data, ReadingOptions, read_cohort
from tirp_core.cli.options import given
from tirp_core.cli.outputs import check_outputs, write
from tirp_core.cohort import Cohort
from tirp_core.errors import TirpError
from tirp_core.files import csv_bytes, patterns_table
from tirp_core.patterns import (
    count_support,
    entity_pattern_table,
    live_instances,
    pattern_instances,
    study_patterns,
)
from tirp_core.patterns import mine as mine_patterns
from tirp_core.patterns.holdings import gap_length
from tirp_core.progress import part

_SHOWN = 10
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
KeepTouching = Annotated[
    bool, Option("--keep-touching", help="Keep one symbol's touching intervals apart, as KarmaLego does.")
]
Closed = Annotated[
    bool, Option("--closed", help="Leave out a pattern if a longer one holds it and has the same entities.")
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
    closed: Closed = False,
    keep_touching: KeepTouching = False,
) -> None:
    """Find the frequent patterns."""
    check_outputs([out], [*data.files, *reading.files])
    cohort = _read_intervals(data, reading, keep_touching)
    settings = given(max_size=max_size, max_gap=max_gap, among=among, keep=keep, closed=closed)
    with progress_bar() as progress:
        mining = mine_patterns(cohort, min_support, **settings, progress=progress)
    tell(mining.notices)
    write(patterns_table(mining.patterns), out)


def study(
    data: Data,
    out: Annotated[Path, Option(help="The table to write: a row for each pattern.")],
    reading: ReadingOptions,
    patterns: Annotated[Path | None, Option(help="Patterns to study. Without them, they are mined.")] = None,
    min_support: MinSupport = None,
    max_size: MaxSize = None,
    max_gap: MaxGap = None,
    closed: Closed = False,
    fdr: Annotated[float, Option(help="The false-discovery rate.")] = 0.05,
    instances: Annotated[Path | None, Option(help="Also write every instance, with its times.")] = None,
    by_entity: Annotated[Path | None, Option(help="Also write each entity's count of each pattern.")] = None,
    with_event: Annotated[
        bool, Option("--with-event", help="In --by-entity, count only instances that end in the event.")
    ] = False,
    keep_touching: KeepTouching = False,
) -> None:
    """Study patterns: their durations, and the event's rate with each."""
    check_outputs([out, instances, by_entity], [*data.files, *reading.files, patterns])
    listed = None if patterns is None else reading.patterns_in(patterns)
    if listed is not None and (min_support or max_size):
        raise TirpError(
            "--min-support and --max-size are for mining. Leave them out, or leave out --patterns."
        )
    cohort = _read_intervals(data, reading, keep_touching)
    gap, mined_here = gap_length(cohort, max_gap), None
    with progress_bar() as progress:
        if listed is None:
            mined_here = bool(cohort.is_case.any())
            among, keep = ("cases", "event") if mined_here else ("all", "all")
            mining = mine_patterns(
                cohort,
                min_support,
                max_size=max_size,
                max_gap=gap,
                among=among,
                keep=keep,
                progress=part(progress, 0, 0.5),
            )
            tell(mining.notices)
            listed, gap = mining.patterns, mining.max_gap
            if not listed:
                raise TirpError("No pattern is frequent enough. Lower the support.", "min_support")
        found = study_patterns(
            cohort,
            listed,
            max_gap=gap,
            fdr=fdr,
            closed=closed,
            mined_here=mined_here,
            progress=part(progress, 0.5, 1),
        )
    tell(found.notices)
    if not found.table["entities"].any():
        _tell_unmatched("No entity holds any of the patterns", cohort)
    tables = {out: found.flat_table().sort_values("q_value", kind="stable")}
    if instances:
        tables[instances] = pattern_instances(cohort, found.patterns, max_gap=gap)
    if by_entity:
        tables[by_entity] = entity_pattern_table(
            cohort, found.patterns, max_gap=gap, without_event=not with_event
        )
    discoveries = tables[out][tables[out]["discovery"]]
    show(f"Discoveries at a false-discovery rate of {fdr:g}: {len(discoveries):,} of {len(found.table):,}.")
    for row in discoveries.head(_SHOWN).itertuples():
        show(f"  {row.pattern}: rate ratio {row.rate_ratio:.3g} ({row.low:.3g} to {row.high:.3g})")
    for path, table in tables.items():
        write(table, path)


def support(
    data: Data,
    patterns: Patterns,
    out: Annotated[Path, Option(help="The table to write: STIs,TempRels,entities,instances.")],
    reading: ReadingOptions,
    max_gap: MaxGap = None,
    keep_touching: KeepTouching = False,
) -> None:
    """Count each pattern's entities and instances."""
    check_outputs([out], [*data.files, *reading.files, patterns])
    listed = reading.patterns_in(patterns)
    cohort = _read_intervals(data, reading, keep_touching)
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
    keep_touching: KeepTouching = False,
) -> None:
    """Print one entity's live pattern instances at one time, as CSV."""
    listed = reading.patterns_in(patterns)
    cohort = _read_intervals(data, reading, keep_touching)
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


def _read_intervals(data: Data, reading: ReadingOptions, keep_touching: bool) -> Cohort:
    cohort = read_cohort(data, reading, keep_touching=keep_touching)
    if cohort.is_raw:
        raise TirpError("This command takes intervals. Make them from measurements with `tirp abstract`.")
    return cohort
