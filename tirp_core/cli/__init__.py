"""The `tirp` command."""

import atexit
import gc
import io
import sys
from importlib import import_module
from typing import Any

import typer

from tirp_core.cli.console import flags, say, with_flags
from tirp_core.cli.options import with_option_groups
from tirp_core.errors import TirpError

# Each command's module, function and summary. Only the command that runs is imported, to start sooner.
_COMMANDS = {
    "app": ("serve", "app", "Start the app, for this computer only."),
    "train": ("train", "train", "Train a model on intervals, measurements or an event log."),
    "predict": ("predict", "predict", "Forecast the event at every step of every entity."),
    "watch": ("watch", "watch", "Forecast rows from standard input as they arrive."),
    "evaluate": ("evaluate", "evaluate", "Judge a model's forecasts against what happened."),
    "scorecard": ("scorecard", "scorecard", "Print a model's scorecard, or which of its lines hold in data."),
    "compare": ("compare", "compare", "Compare our model with other forecasts, on the same steps."),
    "recalibrate": ("recalibrate", "recalibrate", "Refit a model's risks and alarm at another site."),
    "abstract": ("abstract", "abstract", "Turn measurements into intervals of named states."),
    "mine": ("patterns", "mine", "Find the frequent patterns."),
    "patterns": ("patterns", "study", "Study patterns: their durations, and the event's rate with each."),
    "support": ("patterns", "support", "Count each pattern's entities and instances."),
    "detect": ("patterns", "detect", "Print one entity's live pattern instances at one time, as CSV."),
    "map": ("mapping", "map_study", "Show the study as it is understood, or the flags that would state it."),
}


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A user's mistake ends in one message and exit status 1, or 2 for a wrong flag."""
    arguments = sys.argv[1:] if arguments is None else arguments
    # Python's frequent collections during the imports, and its last one at exit, slow every short command.
    gc.set_threshold(50_000)
    atexit.register(_skip_last_collection)
    for stream in (sys.stdout, sys.stderr):
        # Windows would write redirected output in a code page that lacks most of users' characters.
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
            stream.reconfigure(encoding="utf-8")
    chosen = next((word for word in arguments if word in _COMMANDS), None)
    try:
        program: Any = typer.main.get_command(_program(chosen))
        flags.clear()
        for option in program.commands[chosen].params if chosen else ():
            flags[option.name] = " or ".join([option.opts[0], *option.secondary_opts])
        program(arguments, prog_name="tirp")
    except TirpError as error:
        say(f"Error: {with_flags(error)}")
    except OSError as error:
        say(f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}")
    except MemoryError:
        smaller = TirpError(
            "out of memory. Ask for less.", "top", "step", "max_gap", "min_support", "max_size"
        )
        say(f"Error: {with_flags(smaller)}")
    sys.exit(1)


def _skip_last_collection() -> None:
    # PyTorch's compiler would report every object that is left as a leak.
    if "torch" not in sys.modules:
        gc.freeze()


def _program(chosen: str | None) -> typer.Typer:
    program = typer.Typer(
        help="Real-time event prediction from time-interval patterns.",
        no_args_is_help=True,
        add_completion=False,
        # Plain help and errors: Rich would read brackets in a user's text as markup.
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    for name, (module_name, function, summary) in _COMMANDS.items():
        if name != chosen:
            program.command(name, help=summary)(lambda: None)
            continue
        module = import_module(f"{__name__}.{module_name}")
        program.command(name, epilog=getattr(module, "EPILOG", None))(
            with_option_groups(getattr(module, function))
        )
    return program
