"""An engine as named arrays, and back. Every shape and index that a kernel relies on is checked here."""

import math
import zipfile

import numpy as np
from numpy.lib import format as npy

from tirp_core.completion.bins import DurationBins
from tirp_core.completion.classifiers import Classifier
from tirp_core.completion.gamma import TimeModel
from tirp_core.completion.model import Completion
from tirp_core.evidence.singles import Singles
from tirp_core.evidence.values import SCORES, Values
from tirp_core.model.engine import Engine
from tirp_core.model.learned import RANGE_SHARES, Learned
from tirp_core.patterns.tree import PrefixTree
from tirp_core.trees.additive import Additive
from tirp_core.trees.forest import Forest


class Arrays:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive

    def __contains__(self, name: str) -> bool:
        return f"{name}.npy" in self._archive.namelist()

    def take(self, name: str, dtype: type, *shape: int | None, blanks: bool = False) -> np.ndarray:
        """A finite array of this type and shape, where None is any length. `blanks` allows NaN."""
        with self._archive.open(f"{name}.npy") as file:
            # The header is read apart, since NumPy would reserve whatever size it claims.
            npy.read_magic(file)
            found, by_column, kind = npy.read_array_header_1_0(file)
            content = file.read()
        fits = len(found) == len(shape) and all(
            want in (None, got) for want, got in zip(shape, found, strict=True)
        )
        if not fits or by_column or kind != dtype or math.prod(found) * kind.itemsize != len(content):
            raise ValueError(f"{name} has the wrong type or shape")
        array: np.ndarray = np.frombuffer(content, dtype).reshape(found).copy()
        if not (np.isfinite(array) | (blanks & np.isnan(array))).all():
            raise ValueError(f"{name} is not finite")
        return array.view(np.uint8) != 0 if dtype is np.bool_ else array


def engine_arrays(engine: Engine) -> dict[str, np.ndarray]:
    completion, singles = engine.completion, engine.singles
    arrays = {
        "odds": completion.odds,
        "time_intercepts": completion.time.intercepts,
        "time_slopes": completion.time.slopes,
        "support": engine.support,
        "score": engine.score,
        "variable": singles.variable,
        "level": singles.level,
        "tracked": singles.tracked,
        "is_trend": singles.is_trend,
        "knots": singles.values.knots,
        "repeats": singles.values.repeats,
    }
    if classifiers := [completion.classifiers[pair] for pair in sorted(completion.classifiers)]:
        together = Forest.joined(one.model for one in classifiers)
        arrays |= _forest_arrays("classifiers", together)
        arrays["classifiers_offset"] = np.array([one.offset for one in classifiers])
    if engine.learned is not None and engine.without_patterns is not None:
        arrays["time_errors"] = engine.learned.time_errors
        models = {
            "risk": engine.learned.risk,
            "time": engine.learned.time,
            "singles": engine.without_patterns,
        }
        for name, (intercept, slopes, centres, forest) in models.items():
            arrays |= {
                f"{name}_intercept": np.array([intercept]),
                f"{name}_linear": np.array([slopes, centres]),
            }
            arrays |= _forest_arrays(name, forest)
    return {name: np.ascontiguousarray(array) for name, array in arrays.items()}


def read_engine(
    arrays: Arrays,
    tree: PrefixTree,
    bins: DurationBins,
    max_gap: float | None,
    variables: list[str],
    numeric: list[str],
    memory: float,
    classified: list[int],
    calibration: tuple[float, float],
) -> Engine:
    rows, symbols, patterns = int(tree.first_row[-1]), len(tree.vocabulary), len(tree.patterns)
    odds = arrays.take("odds", np.float32, rows, len(bins))
    time = TimeModel(
        arrays.take("time_intercepts", np.float32, len(tree.pair_node)),
        arrays.take("time_slopes", np.float32, rows),
    )
    variable = arrays.take("variable", np.int32, symbols)
    level, tracked = (
        arrays.take("level", np.float64, symbols, blanks=True),
        arrays.take("tracked", np.bool_, symbols),
    )
    if not ((variable >= -1) & (variable < len(variables))).all() or (odds <= 0).any():
        raise ValueError("a variable or an odds factor is out of range")
    is_trend = arrays.take("is_trend", np.bool_, len(variables))
    values = Values(
        numeric,
        arrays.take("knots", np.float64, len(numeric), len(SCORES)),
        arrays.take("repeats", np.bool_, len(numeric)),
    )
    singles = Singles(variables, variable, level, tracked, is_trend, values, bins.step, memory)

    learned = without_patterns = None
    if "time_errors" in arrays:
        width = len(singles.owners)
        risk, log_time = (
            _additive(arrays, "risk", width + patterns),
            _additive(arrays, "time", width + patterns),
        )
        learned = Learned(risk, log_time, arrays.take("time_errors", np.float64, len(RANGE_SHARES)))
        without_patterns = _additive(arrays, "singles", width)
    support, score = (arrays.take(name, np.float64, patterns) for name in ("support", "score"))
    completion = Completion(tree, bins, odds, _classifiers(arrays, tree, classified), time)
    return Engine(completion, max_gap, support, score, singles, learned, without_patterns, calibration)


def _forest_arrays(name: str, forest: Forest) -> dict[str, np.ndarray]:
    return {f"{name}_{field}": array for field, array in forest._asdict().items()}


def _forest(arrays: Arrays, name: str, inputs: int | np.ndarray) -> Forest:
    """`inputs` is the number of features: one number, or one for each equal run of trees."""
    feature = arrays.take(f"{name}_feature", np.int32, None, None)
    trees, splits = feature.shape
    in_range = not trees or (
        feature.min() >= 0 and (feature.reshape(np.size(inputs), -1).max(axis=1) < inputs).all()
    )
    if not splits or splits & (splits + 1) or not in_range:
        raise ValueError(f"{name} is not a forest of complete trees over its inputs")
    threshold = arrays.take(f"{name}_threshold", np.float32, trees, splits)
    return Forest(feature, threshold, arrays.take(f"{name}_value", np.float64, trees, 2 * splits + 1))


def _additive(arrays: Arrays, name: str, inputs: int) -> Additive:
    slopes, centres = arrays.take(f"{name}_linear", np.float64, 2, inputs)
    intercept = float(arrays.take(f"{name}_intercept", np.float64, 1)[0])
    return Additive(intercept, slopes, centres, _forest(arrays, name, inputs))


def _classifiers(arrays: Arrays, tree: PrefixTree, pairs: list[int]) -> dict[int, Classifier]:
    if not pairs:
        return {}
    together = _forest(arrays, "classifiers", tree.pair_gaps[pairs] + 1)
    offsets = arrays.take("classifiers_offset", np.float64, len(pairs))
    forests = (Forest(*own) for own in zip(*(np.split(array, len(pairs)) for array in together), strict=True))
    return {
        pair: Classifier(forest, offset)
        for pair, forest, offset in zip(pairs, forests, offsets.tolist(), strict=True)
    }
