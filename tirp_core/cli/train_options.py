"""The options of `tirp train` and `tirp compare` that describe a model. Most come from the settings table."""

from dataclasses import dataclass, field, make_dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from tirp_core.cli.abstract import AbstractionOptions
from tirp_core.cli.inputs import ReadingOptions
from tirp_core.cli.options import assignments, given, numbers
from tirp_core.errors import TirpError
from tirp_core.model import PRESETS, SETTINGS, Aggregation, EventPredictor
from tirp_core.model.setting_fields import Setting, check_choice, settings_of
from tirp_core.scorecard import Line

_AGGREGATION = settings_of(Aggregation)
_TYPES: dict[str, Any] = {"whole": int, "number": float, "texts": list[str], "lines": list[str]}
_METAVARS = {"whole or all": "K|all", "positions": "0,2,...", "lines": "JSON", "duration": "TIME"}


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


_SettingOptions: Any = make_dataclass(
    "SettingOptions", [_option(*item) for item in (SETTINGS | _AGGREGATION).items()], frozen=True
)


@dataclass(frozen=True)
class TrainOptions(AbstractionOptions, _SettingOptions):
    preset: Annotated[
        str | None, Option(metavar="published", help="Start from the papers' method: FCPM and a mean.")
    ] = None
    patterns: Annotated[Path | None, Option(help="Patterns (TIRPs). Without them, they are mined.")] = None
    match: Annotated[
        list[str] | None,
        Option(
            metavar="INPUT=VARIABLE[:UNIT]", help="What a clinical score reads, as in temperature=Temp:F."
        ),
    ] = None

    def matches(self, *, has_score: bool) -> dict[str, str]:
        if self.match and not has_score:
            raise TirpError("--match says what a clinical score reads. Name the score with --clinical.")
        return assignments(self.match, "--match", "temperature=Temp:F")

    def predictor(self, reading: ReadingOptions) -> EventPredictor:
        """The untrained model. Settings that are not given keep the preset's or the library's defaults."""
        if self.preset is not None:
            check_choice("preset", self.preset, list(PRESETS), "preset")
        preset = PRESETS.get(self.preset or "", {})
        how = given(rule=preset.get("aggregation")) | self._given(_AGGREGATION)
        settings: dict[str, Any] = preset | self._given(SETTINGS) | {"aggregation": Aggregation(**how)}
        patterns = reading.patterns_in(self.patterns) if self.patterns else None
        return EventPredictor(patterns, abstraction=self.abstraction(), **settings)

    def _given(self, table: dict[str, Setting]) -> dict[str, Any]:
        typed = given(**{name: getattr(self, setting.flag or name) for name, setting in table.items()})
        return {name: _parsed(table[name], value) for name, value in typed.items()}
