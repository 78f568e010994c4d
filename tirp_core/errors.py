"""The errors that a user can cause and put right. Their messages are plain text, written for that user."""


class TirpError(ValueError):
    """Something about the data or the settings prevents the work."""


class LimitError(TirpError):
    """The input is past a limit in `tirp_core.limits`."""


class NeedsHorizonError(TirpError):
    """Every training step has the same outcome, so only a horizon can tell steps apart."""

    def __init__(self, message: str, proposal: str) -> None:
        super().__init__(message)
        self.proposal = proposal
