"""What the user is told about repairs and doubts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Notice(NamedTuple):
    """One plain-text sentence for the user, with a short `kind` and a count for programs."""

    kind: str
    message: str
    count: int = 0  # type: ignore[assignment]
    settings: tuple[str, ...] = ()
    """The keyword arguments that would help, as in `TirpError`."""

    def __str__(self) -> str:
        return self.message


def counted(kind: str, count: int | np.integer, template: str, *settings: str) -> list[Notice]:
    """A notice with `{}` filled in by the count, or none if there was nothing to count."""
    return [Notice(kind, template.replace("{}", f"{count:,}", 1), int(count), settings)] if count else []


def listed(kind: str, names: Sequence[str], template: str, *settings: str) -> list[Notice]:
    """A notice with `{}` filled in by the first few names, or none if there are no names."""
    return [Notice(kind, template.replace("{}", first_few(names), 1), len(names), settings)] if names else []


def first_few(names: Sequence[str], most: int = 12) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(shortened, names[:most])) + rest


def shortened(text: str, length: int = 60) -> str:
    return text if len(text) <= length else f"{text[: length - 3]}..."
