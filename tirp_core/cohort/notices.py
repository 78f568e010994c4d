"""What the user is told about repairs and doubts."""

from collections.abc import Sequence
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


def listed(kind: str, names: Sequence[str], template: str) -> list[Notice]:
    """A notice with `{}` filled in by the first few names, or none if there are no names."""
    shown = ", ".join(names[:8]) + (f" and {len(names) - 8:,} more" if len(names) > 8 else "")
    return [Notice(kind, template.replace("{}", shown, 1), len(names))] if names else []
