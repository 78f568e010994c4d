"""Progress reports from long work. A callback cancels the work by raising."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Called, from any thread, with what is being done and the share of all the work that is finished."""


def silent(stage: str, done: float) -> None:
    """Report to nobody."""


def part(progress: Progress, start: float, stop: float) -> Progress:
    """The callback for a piece of work that fills `start` to `stop` of the whole."""
    return lambda stage, done: progress(stage, start + done * (stop - start))
