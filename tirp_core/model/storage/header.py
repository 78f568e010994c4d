"""What a model file's header holds, and how a model is taken apart into it and arrays, and put together."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import Field, TypeAdapter

from tirp_core.abstraction import Abstraction
from tirp_core.cohort import Notice, SymbolName, TimeAxis, TimeGrid
from tirp_core.cohort.time import Length
from tirp_core.completion.bins import MOST_STEPS, DurationBins
from tirp_core.forecast.clock import ClockModel
from tirp_core.forecast.data_profile import DataProfile
from tirp_core.live.inputs import labels_in
from tirp_core.model.aggregation import Aggregation
from tirp_core.model.engine import Engine
from tirp_core.model.figures import CardFigures
from tirp_core.model.parts import ModelParts
from tirp_core.model.setting_fields import check_settings
from tirp_core.model.settings import SETTINGS
from tirp_core.model.storage.arrays import Arrays, completion_arrays, read_completion
from tirp_core.model.storage.learned_parts import Finite, LearnedHeader, read_learned, take_learned_apart
from tirp_core.patterns import Pattern
from tirp_core.patterns.tree import PrefixTree
from tirp_core.scorecard import Line

Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
_STORED_TYPES: dict[str, Any] = {
    "duration": Positive | None,
    "lines": tuple[Line, ...],
    "texts": tuple[str, ...],
}


@dataclass
class Header:
    settings: dict[str, Any]
    """Those of the settings table. One that a file lacks has its default."""
    aggregation: dict[str, Any]
    mined: bool
    had_start_times: bool
    axis: TimeAxis
    grid: tuple[Positive, Positive]
    longest: Annotated[int, Field(ge=2, le=MOST_STEPS)]
    gap_used: Positive | None
    calibration: tuple[Positive, Finite]
    threshold: Finite
    usual_rate: Finite
    vocabulary: Annotated[list[str], Field(min_length=1)]
    variables: tuple[str, ...]
    names: dict[str, SymbolName]
    candidates: list[tuple[tuple[str, ...], str]]
    classified: list[Annotated[int, Field(ge=0)]]
    abstraction: dict[str, Any] | None
    notices: list[Notice]
    fingerprint: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
    learned: LearnedHeader | None
    figures: CardFigures | None = None
    recalibrated_on: str = ""
    study: dict[str, Any] | None = None
    profile: DataProfile | None = None


def take_apart(model: ModelParts) -> tuple[Header, dict[str, np.ndarray]]:
    engine, grid, clock = model.engine_, model.grid_, model.clock_
    learned, arrays = take_learned_apart(engine.learned)
    header = Header(
        settings={name: _stored_setting(model, name) for name in SETTINGS},
        aggregation=vars(model.aggregation_),
        mined=model.patterns is None,
        had_start_times=model.had_start_times_,
        axis=grid.axis,
        grid=(grid.tick, grid.step),
        longest=engine.completion.bins.longest,
        gap_used=engine.max_gap,
        calibration=engine.calibration,
        threshold=model.threshold_,
        usual_rate=model.usual_rate_,
        vocabulary=model.vocabulary_,
        variables=engine.variables,
        names=model.names_,
        candidates=[(pattern.symbols, pattern.relations) for pattern in model.candidates_],
        classified=sorted(engine.completion.classifiers),
        abstraction=model.abstraction_.to_json() if model.abstraction_ else None,
        notices=model.notices_,
        fingerprint=model.fingerprint_,
        learned=learned,
        figures=model.figures_,
        recalibrated_on=model.recalibrated_on_,
        study=model.study_,
        profile=model.profile_,
    )
    return header, arrays | completion_arrays(engine.completion) | {
        "support": engine.support,
        "score": engine.score,
        "candidates": model.candidate_figures_,
        "clock": np.array([clock.knots, clock.rates, clock.times]),
    }


def restore(model: ModelParts, header: Header, arrays: Arrays) -> None:
    for name in header.settings.keys() & SETTINGS.keys():
        kind = SETTINGS[name].kind
        value = TypeAdapter(_STORED_TYPES.get(kind, Any)).validate_python(header.settings[name])
        setattr(model, name, _length(value) if kind == "duration" else value)
    check_settings(model)
    model.horizon_, model.gap_ = _length(model.horizon), _length(model.gap)
    model.grid_ = TimeGrid(header.grid[0], Length(header.grid[1]), header.axis)
    model.aggregation = model.aggregation_ = TypeAdapter(Aggregation).validate_python(header.aggregation)
    model.abstraction_ = Abstraction.from_json(header.abstraction) if header.abstraction else None
    model.abstraction = model.abstraction_
    model.candidates_ = [Pattern(*stored) for stored in header.candidates]
    model.patterns = None if header.mined else model.candidates_
    model.candidate_figures_ = arrays.take("candidates", np.float64, len(model.candidates_), 4)
    model.engine_ = _engine(model, header, arrays)
    model.engine_.check(model.aggregation_)
    model.clock_ = ClockModel(*arrays.take("clock", np.float64, 3, None))
    model.clock_.predict(np.zeros(1))  # refuses a clock without knots
    model.usual_rate_, model.threshold_ = header.usual_rate, header.threshold
    model.notices_, model.names_, model.figures_ = header.notices, header.names, header.figures
    model.fingerprint_, model.recalibrated_on_ = header.fingerprint, header.recalibrated_on
    model.study_, model.profile_, model.had_start_times_ = (
        header.study,
        header.profile,
        header.had_start_times,
    )
    if (labels := labels_in(model.abstraction_)) and "labels" not in (header.study or {}):
        # To earlier readers, a cell such as 5 mg was always a text.
        model.study_ = (header.study or {"tables": [], "event": model.event_symbol_}) | {"labels": labels}
    card = model.scorecard_
    if card and (header.figures is None or len(header.figures.lines) != len(card.lines)):
        raise ValueError("the figures do not fit the card")


def _engine(model: ModelParts, header: Header, arrays: Arrays) -> Engine:
    position = model.candidate_figures_[:, 3]
    selected = np.flatnonzero(position >= 0)
    patterns = [model.candidates_[index] for index in selected[np.argsort(position[selected])]]
    event, *symbols = header.vocabulary
    tree = PrefixTree(patterns, event, symbols)
    if tree.vocabulary != header.vocabulary or not all(one.predicts(event) for one in model.candidates_):
        raise ValueError("the patterns do not fit the vocabulary")
    support, score = (arrays.take(name, np.float64, len(patterns)) for name in ("support", "score"))
    return Engine(
        read_completion(arrays, tree, DurationBins(model.grid_.step, header.longest), header.classified),
        _length(header.gap_used),
        support,
        score,
        header.variables,
        read_learned(header.learned, arrays, symbols, len(patterns)) if header.learned else None,
        header.calibration,
    )


def _stored_setting(model: ModelParts, name: str) -> Any:
    value, kind = getattr(model, name), SETTINGS[name].kind
    if callable(value):
        # A score of one's own has done its work, and a file holds no code.
        return getattr(ModelParts, name)
    if kind == "duration" and value is not None:
        return model.grid_.axis.duration(value)
    return tuple(value) if kind in ("lines", "texts") else value


def _length(value: Any) -> Length | None:
    return None if value is None else Length(value)
