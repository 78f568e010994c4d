"""The model file: a zip of a JSON header and NumPy arrays. It holds no code, and none of it is trusted."""

import io
import json
import zipfile
import zlib
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Annotated, Any, Literal

import numpy as np
from pydantic import Field, TypeAdapter

from tirp_core import limits
from tirp_core.abstraction import Abstraction
from tirp_core.cohort import Notice, SymbolName, TimeAxis, TimeGrid
from tirp_core.cohort.time import Length
from tirp_core.completion.bins import MOST_STEPS, DurationBins
from tirp_core.errors import LimitError, TirpError
from tirp_core.files import atomic_write
from tirp_core.forecast.clock import ClockModel
from tirp_core.model.aggregation import Aggregation
from tirp_core.model.fingerprints import Fingerprints
from tirp_core.model.predictor import EventPredictor
from tirp_core.model.storage.arrays import Arrays, engine_arrays, read_engine
from tirp_core.model.training.tuning import check_patterns
from tirp_core.patterns import Pattern
from tirp_core.patterns.tree import PrefixTree

FORMAT, VERSION = "tirp-explorer model", 1
_HEADER = "model.json"
_MOST_HEADER_BYTES = 100 * 1024**2
_SETTINGS = ("model", "distribution", "select", "top", "min_support", "max_size", "seed")
_DURATIONS = ("horizon", "max_gap", "step", "epsilon")

Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Finite = Annotated[float, Field(allow_inf_nan=False)]


@dataclass
class Header:
    model: Literal["scpm", "fcpm", "xgboost"]
    distribution: str
    select: str
    top: int | Literal["all"]
    min_support: Positive | None
    max_size: int | None
    seed: int
    horizon: Positive | None
    max_gap: Positive | None
    step: Positive | None
    epsilon: Positive | None
    aggregation: dict[str, Any]
    mined: bool
    had_start_times: bool
    dated: bool
    unit: str
    grid: tuple[Positive, Positive]
    longest: Annotated[int, Field(ge=2, le=MOST_STEPS)]
    gap_used: Positive | None
    memory: Positive
    calibration: tuple[Finite, Finite]
    threshold: Finite
    usual_rate: Finite
    vocabulary: Annotated[list[str], Field(min_length=1)]
    variables: list[str]
    numeric: list[str]
    names: dict[str, SymbolName]
    candidates: list[tuple[tuple[str, ...], str]]
    classified: list[Annotated[int, Field(ge=0)]]
    abstraction: dict[str, Any] | None
    notices: list[Notice]
    salt: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
    converted: bool = False


def save_model(model: EventPredictor, target: str | Path | IO[bytes]) -> None:
    model.check_fitted()
    if not isinstance(model.model, str) or callable(model.aggregation_.rule):
        raise TirpError(
            "A model with a classifier or a rule of your own cannot be saved: model files hold no code."
        )
    header = {"format": FORMAT, "version": VERSION, **vars(_header_of(model))}
    arrays = engine_arrays(model.engine_) | {
        "candidates": model.candidate_figures_,
        "clock": np.array([model.clock_.knots, model.clock_.rates, model.clock_.times]),
        "fingerprints": model.fingerprints_.hashes,
    }
    opened = atomic_write(target) if isinstance(target, str | Path) else nullcontext(target)
    with opened as file, zipfile.ZipFile(file, "w") as archive:

        def add(name: str, content: bytes) -> None:
            # A `ZipInfo` has a fixed date, so that the same model gives the same bytes.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)

        add(_HEADER, json.dumps(header, default=np.generic.item).encode())
        for name, array in arrays.items():
            content = io.BytesIO()
            np.save(content, array, allow_pickle=False)
            add(f"{name}.npy", content.getvalue())


def load_model(source: str | Path | IO[bytes]) -> EventPredictor:
    """Open a model file. One that is damaged, or from a newer version, is refused."""
    name = Path(str(source if isinstance(source, str | Path) else getattr(source, "name", "The file"))).name
    if isinstance(source, str | Path) and not Path(source).is_file():
        raise TirpError(f"There is no file {source}.")
    try:
        with zipfile.ZipFile(source) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
            if unpacked > limits.MODEL_BYTES or archive.getinfo(_HEADER).file_size > _MOST_HEADER_BYTES:
                raise LimitError(
                    f"{name} unpacks to over {limits.MODEL_BYTES // 1024**2:,} MB: too large a model."
                )
            stored = json.loads(archive.read(_HEADER))
            if stored["format"] != FORMAT or stored["version"] < 1:
                raise ValueError("not a model")
            if stored["version"] <= VERSION:
                return _model_of(TypeAdapter(Header).validate_python(stored), Arrays(archive))
    except LimitError:
        raise
    except (
        ValueError,
        LookupError,
        TypeError,
        ArithmeticError,
        EOFError,
        OSError,
        RuntimeError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise TirpError(f"{name} is not a TIRP Explorer model, or it is damaged or cut short.") from error
    raise TirpError(
        f"{name} is from a newer TIRP Explorer: its format is version {stored['version']}, and this one "
        f"reads up to {VERSION}. Upgrade to open it."
    )


def _header_of(model: EventPredictor) -> Header:
    engine, grid = model.engine_, model.grid_
    settings: dict[str, Any] = {name: getattr(model, name) for name in _SETTINGS} | {
        name: None if getattr(model, name) is None else grid.axis.duration(getattr(model, name))
        for name in _DURATIONS
    }
    if callable(model.select):
        settings["select"] = "your own"
    return Header(
        **settings,
        aggregation=vars(model.aggregation_),
        mined=model.patterns is None,
        had_start_times=model.had_start_times_,
        dated=grid.axis.dated,
        unit=grid.axis.unit,
        converted=grid.axis.converted,
        grid=(grid.tick, grid.step),
        longest=engine.completion.bins.longest,
        gap_used=engine.max_gap,
        memory=engine.singles.memory,
        calibration=engine.calibration,
        threshold=model.threshold_,
        usual_rate=model.usual_rate_,
        vocabulary=model.vocabulary_,
        variables=engine.singles.variables,
        numeric=engine.singles.values.variables,
        names=model.names_,
        candidates=[(pattern.symbols, pattern.relations) for pattern in model.candidates_],
        classified=sorted(engine.completion.classifiers),
        abstraction=model.abstraction_.to_json() if model.abstraction_ else None,
        notices=model.notices_,
        salt=model.fingerprints_.salt.hex(),
    )


def _model_of(header: Header, arrays: Arrays) -> EventPredictor:
    def length(value: float | None) -> Any:
        return None if value is None else Length(value)

    candidates = [Pattern(*stored) for stored in header.candidates]
    how = TypeAdapter(Aggregation).validate_python(header.aggregation)
    abstraction = Abstraction.from_json(header.abstraction) if header.abstraction else None
    model = EventPredictor(
        None if header.mined else candidates,
        **{name: getattr(header, name) for name in _SETTINGS},
        **{name: length(getattr(header, name)) for name in _DURATIONS},
        aggregation=how,
        abstraction=abstraction,
    )
    figures = arrays.take("candidates", np.float64, len(candidates), 4)
    selected = np.flatnonzero(figures[:, 3] >= 0)
    patterns = [candidates[index] for index in selected[np.argsort(figures[selected, 3])]]
    event, *symbols = header.vocabulary
    tree = PrefixTree(patterns, event, symbols)
    if tree.vocabulary != header.vocabulary or not all(pattern.predicts(event) for pattern in candidates):
        raise ValueError("the patterns do not fit the vocabulary")
    check_patterns(how, len(patterns))

    axis = TimeAxis(header.dated, header.unit, header.converted)
    model.grid_ = TimeGrid(header.grid[0], Length(header.grid[1]), axis)
    bins = DurationBins(model.grid_.step, header.longest)
    model.engine_ = read_engine(
        arrays,
        tree,
        bins,
        length(header.gap_used),
        header.variables,
        header.numeric,
        header.memory,
        header.classified,
        header.calibration,
    )
    if how.is_learned and model.engine_.learned is None:
        raise ValueError("the aggregator is missing")
    model.horizon_, model.usual_rate_, model.threshold_ = (
        length(header.horizon),
        header.usual_rate,
        header.threshold,
    )
    model.aggregation_, model.abstraction_, model.notices_, model.names_ = (
        how,
        abstraction,
        header.notices,
        header.names,
    )
    model.had_start_times_ = header.had_start_times
    model.candidates_, model.candidate_figures_ = candidates, figures
    model.clock_ = ClockModel(*arrays.take("clock", np.float64, 3, None))
    model.clock_.predict(np.zeros(1))  # refuses a clock without knots
    model.fingerprints_ = Fingerprints(
        bytes.fromhex(header.salt), arrays.take("fingerprints", np.uint64, None)
    )
    return model
