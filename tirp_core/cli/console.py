"""Results on stdout; notices and progress on stderr."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import rich.progress
from rich.console import Console

from tirp_core.progress import Progress

_stderr = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


flags: dict[str, str] = {}
"""The running command's flag for each of the library's settings."""


def with_flags(message: object) -> str:
    """An error or a notice, and the flags of this command that would help."""
    helping = [flags[setting] for setting in getattr(message, "settings", ()) if setting in flags]
    return f"{message} ({', '.join(helping)})" if helping else str(message)


def printable(text: object) -> str:
    """Text that may come from a user's file, without the characters that would steer a terminal."""
    return _CONTROL_CHARACTERS.sub("?", str(text))


def show(result: object) -> None:
    print(printable(result), flush=True)


def say(message: object) -> None:
    _stderr.print(printable(message))


def tell(notices: Iterable[object]) -> None:
    for notice in notices:
        say(f"Note: {with_flags(notice)}")


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A callback that draws a bar on a terminal, and nothing in a log."""
    with rich.progress.Progress(
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(),
        rich.progress.TaskProgressColumn(),
        rich.progress.TimeElapsedColumn(),
        console=_stderr,
        transient=True,
        redirect_stdout=False,
        disable=not _stderr.is_terminal,
    ) as bar:
        task = bar.add_task("Starting", total=1)
        yield lambda stage, done: bar.update(task, description=printable(stage), completed=done)
