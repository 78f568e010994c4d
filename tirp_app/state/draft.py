"""A change of the study that is not in use yet."""

from dataclasses import dataclass, field

from tirp_core.errors import TirpError
from tirp_core.files.project.uploads import Loaded, Uploads


@dataclass(frozen=True)
class Draft:
    study: Uploads
    previous: Uploads
    """The study, in use or itself a draft, that the change was made to."""
    loaded: Loaded | None = None
    """With each slot that could be read. It is kept here only while the visitor is asked about its cost."""
    errors: dict[str, TirpError] = field(default_factory=dict)
    """Of the other slots. The visitor is asked about the first."""

    @property
    def slot(self) -> str | None:
        return next(iter(self.errors), None)

    @property
    def error(self) -> TirpError | None:
        return next(iter(self.errors.values()), None)
