"""The `tirp` command."""

import sys

import typer

from tirp_core.cli.abstract import abstract
from tirp_core.cli.compare import compare
from tirp_core.cli.console import say
from tirp_core.cli.forecasts import evaluate, predict
from tirp_core.cli.groups import with_option_groups
from tirp_core.cli.mapping import ROLES_HELP, map_columns
from tirp_core.cli.patterns import detect, mine, support
from tirp_core.cli.serve import app
from tirp_core.cli.train import train
from tirp_core.errors import TirpError

cli = typer.Typer(
    help="Real-time event prediction from time-interval patterns.",
    no_args_is_help=True,
    add_completion=False,
    # Plain help and errors: Rich would read brackets in a user's text as markup.
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (app, train, predict, evaluate, compare, abstract, mine, support, detect):
    cli.command()(with_option_groups(command))
cli.command("map", epilog=ROLES_HELP)(with_option_groups(map_columns))


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A user's mistake ends in one message and exit status 1, or 2 for a wrong flag."""
    try:
        cli(arguments, prog_name="tirp")
    except TirpError as error:
        say(f"Error: {error}")
    except OSError as error:
        say(f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}")
    except MemoryError:
        say("Error: out of memory. Try fewer patterns (--top), a longer --step or a shorter --max-gap.")
    sys.exit(1)
