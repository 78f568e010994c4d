"""Models as named arrays, and back. Every shape and index that a kernel relies on is checked here."""

import math
import zipfile

import numpy as np
from numpy.lib import format as npy

from tirp_core.completion.bins import DurationBins
from tirp_core.completion.classifiers import Classifier
from tirp_core.completion.gamma import TimeModel
from tirp_core.completion.model import Completion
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


def completion_arrays(completion: Completion) -> dict[str, np.ndarray]:
    time = completion.time
    arrays = {"odds": completion.odds, "time_intercepts": time.intercepts, "time_slopes": time.slopes}
    if classifiers := [completion.classifiers[pair] for pair in sorted(completion.classifiers)]:
        arrays |= _forest_arrays("classifiers", Forest.joined(one.model for one in classifiers))
        arrays["classifiers_offset"] = np.array([one.offset for one in classifiers])
    return arrays


def read_completion(
    arrays: Arrays, tree: PrefixTree, bins: DurationBins, classified: list[int]
) -> Completion:
    rows = int(tree.first_row[-1])
    odds = arrays.take("odds", np.float32, rows, len(bins))
    if (odds <= 0).any():
        raise ValueError("an odds factor is out of range")
    time = TimeModel(
        arrays.take("time_intercepts", np.float32, len(tree.pair_node)),
        arrays.take("time_slopes", np.float32, rows),
    )
    return Completion(tree, bins, odds, _classifiers(arrays, tree, classified), time)


def additive_arrays(**models: Additive) -> dict[str, np.ndarray]:
    arrays = {}
    for name, (intercept, slopes, centres, forest) in models.items():
        arrays[f"{name}_intercept"], arrays[f"{name}_linear"] = (
            np.array([intercept]),
            np.array([slopes, centres]),
        )
        arrays |= _forest_arrays(name, forest)
    return arrays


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


def read_additive(arrays: Arrays, name: str, inputs: int) -> Additive:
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
