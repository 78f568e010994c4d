"""The errors that a user can cause and put right. Their messages are plain text, written for that user."""


class TirpError(ValueError):
    """Something about the data or the settings prevents the work.

    The message names no flag and no control: each interface words the `settings` in its own way.

    Parameters
    ----------
    message : what is wrong, and what to do.
    *settings : the keyword arguments that would help, the likeliest first.

    Examples
    --------
    >>> TirpError("Lower the support.", "min_support").setting
    'min_support'
    """

    def __init__(self, message: str, *settings: str) -> None:
        super().__init__(message)
        self.settings = settings

    @property
    def setting(self) -> str | None:
        return next(iter(self.settings), None)


class LimitError(TirpError):
    """The input is past a limit in `tirp_core.limits`."""


class NeedsHorizonError(TirpError):
    """Every training step has the same outcome, so only a horizon can tell steps apart."""

    def __init__(self, message: str, proposal: str) -> None:
        super().__init__(message, "horizon")
        self.proposal = proposal
