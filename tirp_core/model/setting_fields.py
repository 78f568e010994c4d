"""What a setting is called and which values it takes. Commands, forms, Copy and the model file follow it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, Literal

from tirp_core.errors import TirpError

Kind = Literal["choice", "whole", "whole or all", "number", "duration", "positions", "texts", "lines"]


@dataclass(frozen=True)
class Setting:
    kind: Kind
    label: str
    help: str
    choices: tuple[str, ...] = ()
    low: float = 0
    high: float = math.inf
    blank: str = ""
    """What it means to leave the setting out."""
    flag: str = ""
    """Only where the command's name for it is not the library's."""
    place: Literal["main", "advanced", "mining", "elsewhere"] = "advanced"
    """Where the training form shows it."""

    def check(self, name: str, value: Any) -> None:
        """Durations are checked when the data's unit is known, and a function stands for a choice."""
        if value is None and self.blank:
            return
        if self.kind == "choice" and not (callable(value) or hasattr(value, "predict_proba")):
            check_choice(self.label[0].lower() + self.label[1:], value, self.choices, self.flag or name)
        if self.kind == "whole or all" and value == "all":
            return
        if self.kind in ("whole", "whole or all", "number"):
            is_whole = self.kind != "number"
            if not isinstance(value, Integral if is_whole else Real) or not self.low <= value <= self.high:  # type: ignore[operator]
                upper = f"to {self.high:,g}" if self.high < math.inf else "up"
                wanted = f"{'a whole number' if is_whole else 'a number'} from {self.low:g} {upper}"
                either = " or 'all'" if self.kind == "whole or all" else ""
                raise TirpError(f"{self.label} must be {wanted}{either}, not '{value}'.", self.flag or name)


def setting(default: Any, kind: Kind, label: str, help: str, **details: Any) -> Any:
    """A dataclass field that is a setting."""
    return field(default=default, metadata={"setting": Setting(kind, label, help, **details)})


def settings_of(holder: Any) -> dict[str, Setting]:
    return {one.name: one.metadata["setting"] for one in fields(holder) if "setting" in one.metadata}


def check_settings(holder: Any) -> None:
    for name, described in settings_of(holder).items():
        described.check(name, getattr(holder, name))


def check_choice(name: str, value: object, choices: Sequence[str], *settings: str) -> None:
    if value not in choices:
        raise TirpError(f"Unknown {name} '{value}'. Choose from: {', '.join(choices)}.", *settings)
