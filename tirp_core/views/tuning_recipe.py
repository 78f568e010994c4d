"""A model's settings as Python or as a `tirp train` command that trains it again."""

import shlex
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from tirp_core.abstraction import Abstraction
from tirp_core.model import SETTINGS, Aggregation, EventPredictor
from tirp_core.model.setting_fields import settings_of
from tirp_core.scorecard import Line

_AGGREGATION = settings_of(Aggregation)
_ABSTRACTION_FLAGS = {"cut_points": "cut", "smoothing": "smooth_values"}


@dataclass(frozen=True)
class Sources:
    """The names of the training files, and how they were read."""

    tables: tuple[str, ...]
    patterns: str | None = None
    names: str | None = None
    mapping: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    """Arguments of `read_study`."""
    held_out: float = 0
    split_by: str | None = None


def as_python(model: EventPredictor, how: Aggregation, sources: Sources) -> str:
    def call(function: str, *arguments: str, **named: Any) -> str:
        listed = [*arguments, *(f"{name}={value!r}" for name, value in named.items())]
        return f"tirp.{function}({', '.join(listed)})"

    reading = [repr(list(sources.tables))]
    reading += [call("StudyMapping.load", repr(sources.mapping))] if sources.mapping else []
    reading += [f"names={call('read_names', repr(sources.names))}"] if sources.names else []
    dropping = {name: value for name, value in sources.options.items() if name == "drop_bad_rows"}
    arguments = [call("read_patterns", repr(sources.patterns), **dropping)] if sources.patterns else []
    arguments += [f"{name}={_in_python(value)}" for name, value in _settings(model).items()]
    if abstraction := _changed(model.abstraction, Abstraction()):
        arguments.append(f"abstraction={call('Abstraction', **abstraction)}")
    arguments.append(f"aggregation={call('Aggregation', **_changed(how, Aggregation()))}")
    lines = ["import tirp_core as tirp\n", f"train = {call('read_study', *reading, **sources.options)}"]
    if sources.held_out:
        by = {"by": sources.split_by} if sources.split_by else {}
        lines.append(f"train, test = {call('hold_out', 'train', repr(sources.held_out), **by)}")
    lines += ["model = tirp.EventPredictor(", *(f"    {argument}," for argument in arguments), ").fit(train)"]
    return "\n".join(lines)


def as_command(model: EventPredictor, how: Aggregation, sources: Sources) -> str:
    data = {
        "table": list(sources.tables),
        "patterns": sources.patterns,
        "names": sources.names,
        "mapping": sources.mapping,
    }
    split = {"hold_out": sources.held_out, "split_by": sources.split_by} if sources.held_out else {}
    groups = [
        {**data, **sources.options, **split},
        _settings(model),
        {
            _ABSTRACTION_FLAGS.get(name, name): value
            for name, value in _changed(model.abstraction, Abstraction()).items()
        },
        {_AGGREGATION[name].flag or name: value for name, value in _changed(how, Aggregation()).items()},
        {"out": "model.tirp"},
    ]
    lines = (shlex.join(word for item in group.items() for word in _flag(*item)) for group in groups)
    return "tirp train " + " \\\n  ".join(filter(None, lines))


def _settings(model: EventPredictor) -> dict[str, Any]:
    """Those that are not at their defaults."""
    axis, default, settings = model.grid_.axis, EventPredictor(), {}
    for name, setting in SETTINGS.items():
        value = getattr(model, name)
        if setting.kind in ("texts", "lines"):
            value = tuple(value)
        if value == getattr(default, name):
            continue
        if setting.kind == "duration":
            text = axis.setting(axis.duration(value))
            value = text if axis.dated else int(text) if text.isdecimal() else float(text)
        settings[name] = value
    return settings


def _in_python(value: Any) -> str:
    if isinstance(value, Line):
        return f"tirp.Line.from_json({value.to_json()!r})"
    return f"[{', '.join(map(_in_python, value))}]" if isinstance(value, tuple) else repr(value)


def _changed(
    settings: Aggregation | Abstraction | None, default: Aggregation | Abstraction
) -> dict[str, Any]:
    usual = asdict(default)
    return {
        name: value
        for name, value in asdict(settings or default).items()
        if value != usual[name] and not (value == [] and not usual[name])
    }


def _flag(name: str, value: Any) -> list[str]:
    flag = f"--{name.replace('_', '-')}"
    if value is None:
        return []
    if isinstance(value, bool):
        return [flag if value else "--month-first" if name == "day_first" else f"--no-{flag[2:]}"]
    if isinstance(value, Mapping):
        return [word for key, item in value.items() for word in (flag, f"{key}={_listed(item)}")]
    if isinstance(value, list | tuple) and name != "only_patterns":
        texts = (item.to_json() if isinstance(item, Line) else str(item) for item in value)
        return [word for text in texts for word in (flag, text)]
    return [flag, _listed(value)]


def _listed(value: Any) -> str:
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
