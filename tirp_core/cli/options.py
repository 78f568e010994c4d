"""How options are declared and parsed. Those that commands share are declared once, as a dataclass."""

import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from typing import Any

from tirp_core.errors import TirpError


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer should see it: each dataclass parameter replaced by that class's fields."""
    declared = inspect.signature(command).parameters
    groups = {
        name: inspect.signature(parameter.annotation).parameters
        for name, parameter in declared.items()
        if isinstance(parameter.annotation, type) and is_dataclass(parameter.annotation)
    }

    @wraps(command)
    def flat(**values: Any) -> None:
        for name, members in groups.items():
            values[name] = declared[name].annotation(**{member: values.pop(member) for member in members})
        command(**values)

    parameters = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name in declared
        for parameter in (groups[name].values() if name in groups else [declared[name]])
    ]
    flat.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    flat.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return flat


def given(**values: Any) -> dict[str, Any]:
    """The options that the user has set, so that the library's own defaults hold for the rest."""
    return {name: value for name, value in values.items() if value is not None}


def assignments(texts: list[str] | None, flag: str, example: str) -> dict[str, str]:
    """The NAME=VALUE pairs of a repeated flag."""
    pairs = {}
    for text in texts or ():
        name, _, value = text.rpartition("=")
        if not name or not value:
            raise TirpError(f"{flag} takes a name and a value, as in {example}, not '{text}'.")
        pairs[name.strip()] = value.strip()
    return pairs


def numbers(text: str, kind: Callable[[str], Any], flag: str) -> list[Any]:
    """The values of a comma-separated flag."""
    try:
        return [kind(item) for item in text.split(",")]
    except ValueError:
        raise TirpError(f"{flag} takes numbers separated by commas, such as 2,4, not '{text}'.") from None
