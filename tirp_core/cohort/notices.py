"""What the user is told about repairs and doubts."""

from typing import NamedTuple


class Notice(NamedTuple):
    """One plain-text sentence for the user, with a short `kind` and a count for programs."""

    kind: str
    message: str
    count: int = 0  # type: ignore[assignment]

    def __str__(self) -> str:
        return self.message


def counted(kind: str, count: int, template: str) -> list[Notice]:
    """A notice with `{}` filled in by the count, or none if there was nothing to count."""
    return [Notice(kind, template.replace("{}", f"{count:,}", 1), int(count))] if count else []
