"""Progress reports from long work. A callback cancels the work by raising."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Called, from any thread, with what is being done and the share of all the work that is finished."""


def silent(stage: str, done: float) -> None:
    """Report to nobody."""


def part(progress: Progress, start: float, stop: float) -> Progress:
    """The callback for a piece of work that fills `start` to `stop` of the whole."""
    return lambda stage, done: progress(stage, start + done * (stop - start))


def together(progress: Progress, count: int) -> list[Progress]:
    """Callbacks for equal pieces of work that may run at the same time."""
    shares = [0.0] * count

    def of_piece(piece: int) -> Progress:
        def report(stage: str, done: float) -> None:
            shares[piece] = done
            progress(stage, sum(shares) / count)

        return report

    return [of_piece(piece) for piece in range(count)]
