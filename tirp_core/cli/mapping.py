"""`tirp map`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tirp_core.cli.console import say, show, tell
from tirp_core.cli.inputs import ReadingOptions, roles_in_words
from tirp_core.cli.outputs import check_outputs
from tirp_core.files import ROLES, describe_study, read_study

# "\b" keeps the help formatter from reflowing the list.
EPILOG = "\b\nRoles:\n" + "\n".join(f"  {role:<15} {meaning}" for role, meaning in ROLES.items())


def map_columns(
    tables: Annotated[list[Path], Argument(help="All of a study's tables.")],
    reading: ReadingOptions,
    out: Annotated[Path | None, Option(help="Save the roles as JSON, for --mapping.")] = None,
) -> None:
    """Show each column's role and how the study is then understood. Correct roles with --role."""
    check_outputs([out], [*tables, reading.names])
    mapping = reading.mapping_of(tables)
    show("\n".join(roles_in_words(mapping)))
    tell(table.question for table in mapping.tables if table.question)
    cohort = read_study(tables, mapping, names=reading.names, drop_bad_rows=reading.drop_bad_rows)
    tell(cohort.notices)
    show("\n".join(describe_study(cohort)))
    if out:
        mapping.save(out)
        say(f"Wrote {out}.")
