"""The model's settings as options, made from the settings table."""

from dataclasses import dataclass, field, make_dataclass
from typing import Annotated, Any

from typer import Option

from tirp_core.cli.groups import given, numbers
from tirp_core.model import PRESETS, SETTINGS, Aggregation
from tirp_core.model.described import Setting, check_choice, settings_of
from tirp_core.scorecard import Line

_AGGREGATION = settings_of(Aggregation)
_TYPES: dict[str, Any] = {"whole": int, "number": float, "texts": list[str], "lines": list[str]}
_METAVARS = {"whole or all": "K|all", "positions": "0,2,...", "lines": "JSON", "duration": "TIME"}


@dataclass(frozen=True)
class _Options:
    preset: Annotated[
        str | None, Option(metavar="published", help="Start from the papers' method: FCPM and a mean.")
    ] = None

    def settings(self) -> dict[str, Any]:
        """The arguments of `EventPredictor`. Those not given keep the library's defaults."""
        if self.preset is not None:
            check_choice("preset", self.preset, list(PRESETS), "preset")
        preset = PRESETS.get(self.preset or "", {})
        how = given(rule=preset.get("aggregation")) | self._given(_AGGREGATION)
        return preset | self._given(SETTINGS) | {"aggregation": Aggregation(**how)}

    def _given(self, table: dict[str, Setting]) -> dict[str, Any]:
        typed = given(**{name: getattr(self, setting.flag or name) for name, setting in table.items()})
        return {name: _parsed(table[name], value) for name, value in typed.items()}


def _parsed(setting: Setting, value: Any) -> Any:
    if setting.kind == "whole or all":
        return int(value) if value.isdecimal() else value
    if setting.kind == "positions":
        return tuple(numbers(value, int, f"--{setting.flag.replace('_', '-')}"))
    if setting.kind == "lines":
        return tuple(map(Line.from_json, value))
    return tuple(value) if setting.kind == "texts" else value


def _option(name: str, setting: Setting) -> tuple[str, Any, Any]:
    more = {
        "texts": " Repeat for more.",
        "lines": " Repeat for more.",
        "choice": f" One of: {', '.join(setting.choices)}.",
    }
    option = Option(help=setting.help + more.get(setting.kind, ""), metavar=_METAVARS.get(setting.kind))
    return setting.flag or name, Annotated[_TYPES.get(setting.kind, str) | None, option], field(default=None)


Modelling: Any = make_dataclass(
    "Modelling",
    [_option(*item) for item in (SETTINGS | _AGGREGATION).items()],
    bases=(_Options,),
    frozen=True,
)
