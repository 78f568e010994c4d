"""The `tirp` command."""

import sys
from collections.abc import Iterable
from importlib import import_module

import typer

from tirp_core.cli.console import say
from tirp_core.cli.groups import with_option_groups
from tirp_core.errors import TirpError

# Each command's module and function. Only the command that runs is imported, so that it starts sooner.
_COMMANDS = {
    "app": ("serve", "app"),
    "train": ("train", "train"),
    "predict": ("forecasts", "predict"),
    "evaluate": ("forecasts", "evaluate"),
    "compare": ("compare", "compare"),
    "abstract": ("abstract", "abstract"),
    "mine": ("patterns", "mine"),
    "support": ("patterns", "support"),
    "detect": ("patterns", "detect"),
    "map": ("mapping", "map_columns"),
}


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A user's mistake ends in one message and exit status 1, or 2 for a wrong flag."""
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        _program(_COMMANDS.keys() & arguments[:1] or _COMMANDS)(arguments, prog_name="tirp")
    except TirpError as error:
        say(f"Error: {error}")
    except OSError as error:
        say(f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}")
    except MemoryError:
        say("Error: out of memory. Try fewer patterns (--top), a longer --step or a shorter --max-gap.")
    sys.exit(1)


def _program(commands: Iterable[str]) -> typer.Typer:
    program = typer.Typer(
        help="Real-time event prediction from time-interval patterns.",
        # Without a callback, Typer would take a lone command for the program itself.
        callback=lambda: None,
        no_args_is_help=True,
        add_completion=False,
        # Plain help and errors: Rich would read brackets in a user's text as markup.
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    for name in commands:
        module_name, function = _COMMANDS[name]
        module = import_module(f"{__name__}.{module_name}")
        program.command(name, epilog=getattr(module, "EPILOG", None))(
            with_option_groups(getattr(module, function))
        )
    return program
