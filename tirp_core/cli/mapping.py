"""`tirp map`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Argument, Option

from tirp_core.abstraction import input_strengths
from tirp_core.cli.console import say, show, tell
from tirp_core.cli.inputs import Data, ReadingOptions, answers_as_flags
from tirp_core.cli.outputs import check_outputs
from tirp_core.cohort import Cohort, TimeGrid, fit_grid
from tirp_core.cohort.examples import example_records
from tirp_core.cohort.notices import shortened
from tirp_core.files import ROLES, StudyMapping, describe_study
from tirp_core.files.study.assembly import assemble
from tirp_core.files.study.stated_study import stated_study

# "\b" keeps the help formatter from reflowing the list.
EPILOG = "\b\nRoles:\n" + "\n".join(f"  {role:<15} {meaning}" for role, meaning in ROLES.items())
_WIDTH, _INPUTS_SHOWN = 60, 30
_MARKS = {"event": "X", "competing": "#", "censored": ">", "no event": "|"}


def map_study(
    tables: Annotated[list[Path], Argument(help="All of a study's tables.")],
    reading: ReadingOptions,
    out: Annotated[Path | None, Option(help="Save the study as JSON, for --mapping.")] = None,
) -> None:
    """Show the study as it is understood, or the flags that would state it."""
    check_outputs([out], [*tables, reading.names])
    with answers_as_flags():
        stated = stated_study(Data(tables=tables).slots, reading.saved_mapping(), reading.options())
        for table, own in zip(stated.tables, stated.mapping.tables, strict=True):
            roles = {column: role for column, role in own.roles.items() if role != "ignore" or not table.kind}
            show(f"{table.name}: " + ", ".join(f"{column}={role}" for column, role in roles.items()))
        cohort = assemble(stated, reading.options())
    tell(notice for notice in cohort.notices if notice not in cohort.left_out)
    grid = fit_grid(cohort)
    show(
        "\n".join(["", *describe_study(cohort, grid), "", *_records(cohort, grid), *_strengths(cohort, grid)])
    )
    if out and cohort.study:
        replace(StudyMapping.from_study(cohort.study), tables=stated.mapping.tables).save(out)
        say(f"Wrote {out}.")


def _records(cohort: Cohort, grid: TimeGrid) -> list[str]:
    records = example_records(cohort, grid)
    longest = max([grid.step, *(record.ending for record in records)])
    lines = ["Some records, from their start (o data, - scored, . not scored):"]
    for record in records:
        scored, last = (max(0, round(time / longest * _WIDTH)) for time in (record.scored_to, record.ending))
        line = np.array(list(("-" * scored).ljust(last, ".") + " "))
        places = np.rint(record.data / longest * _WIDTH).astype(int)
        line[places[(places >= 0) & (places < last)]] = "o"
        line[last] = _MARKS[record.outcome]
        outcome = cohort.event_name if record.outcome == "event" else record.outcome
        drawn, length = "".join(line[: last + 1]), cohort.axis.in_words(record.ending)
        lines.append(f"  {shortened(record.id, 12):>12} {drawn} {outcome} at {length}")
    return lines


def _strengths(cohort: Cohort, grid: TimeGrid) -> list[str]:
    if not cohort.is_case.any():
        return []
    strengths = input_strengths(cohort, grid)
    heading = (
        "Each input alone, as the AUROC for who has the event and for when it is near. 0.5 is chance; "
        "suspect hindsight near 1."
    )
    shown = strengths.head(_INPUTS_SHOWN).rename(columns={"doubt": "left out, since"})
    shown = shown if strengths["doubt"].ne("").any() else shown.drop(columns="left out, since")
    rest = [f"... and {len(strengths) - len(shown):,} weaker ones."] if len(strengths) > len(shown) else []
    return ["", heading, shown.to_string(index=False, float_format="{:.2f}".format, na_rep="-"), *rest]
