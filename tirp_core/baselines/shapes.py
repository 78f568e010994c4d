"""Series shapes: the mean, the seasonal autocorrelation and the largest z-score, under a linear SVM."""

from collections.abc import Iterable
from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
lazy from sklearn.linear_model import LogisticRegression
lazy from sklearn.preprocessing import StandardScaler
lazy from sklearn.svm import SVC, LinearSVC

from tirp_core.baselines.base import Baseline, one_thread, whole_entities
from tirp_core.baselines.inputs import Features, FeatureSet, Scaler, SummaryPlan
from tirp_core.cohort import Cohort, Steps, assign_folds
from tirp_core.errors import TirpError
from tirp_core.evidence.series_summaries import summarise
from tirp_core.forecast.sampling import sample_steps
from tirp_core.parallel import kernel
from tirp_core.progress import Progress

FEATURES = ("mean", "autocorrelation", "peak")
_MOST_ROWS, _MOST_CELLS = 40_000, 10_000_000
_CALIBRATION_FOLDS = 3


def shape_features(series: Iterable[ArrayLike], lag: int) -> pd.DataFrame:
    """A row for each series: its mean, its Pearson correlation with itself `lag` values earlier, and its
    largest z-score. The last two are 0 where nothing varies. Missing values are skipped."""
    _check_lag(lag)
    rows = []
    for number, given in enumerate(series, 1):
        values = np.asarray(given, np.float64)
        values = values[np.isfinite(values)]
        if len(values) < lag + 2:
            raise TirpError(f"Series {number} has {len(values)} values; a lag of {lag} needs {lag + 2}.")
        rows.append(running_shapes(np.zeros(len(values), np.int32), values, lag)[-1])
    return pd.DataFrame(rows, columns=FEATURES)


class ShapeClassifier:
    """Sorts series into labelled shapes, such as always high, always low, recurring and a single spike."""

    def __init__(self, lag: int, *, standardise: bool = True, c: float = 1.0) -> None:
        self.lag, self.standardise, self.c = lag, standardise, c

    def fit(self, series: Iterable[ArrayLike], labels: ArrayLike) -> Self:
        features = shape_features(series, self.lag).to_numpy()
        if len(np.unique(labels)) < 2 or np.size(labels) != len(features):
            raise TirpError("Give one label for each series, and series of at least two shapes.")
        self._scaler = StandardScaler(with_mean=self.standardise, with_std=self.standardise).fit(features)
        self._svm = SVC(kernel="linear", C=self.c).fit(self._scaler.transform(features), labels)
        return self

    def predict(self, series: Iterable[ArrayLike]) -> np.ndarray:
        return self._svm.predict(self._scaler.transform(shape_features(series, self.lag).to_numpy()))

    def planes(self) -> pd.DataFrame:
        """The plane between each two shapes: `features @ weights + offset` is positive on `first`'s side."""
        # scikit-learn turns the sign round when there are only two classes.
        sign = -1 if len(self._svm.classes_) == 2 else 1
        scale, centre = (self._scaler.scale_, self._scaler.mean_) if self.standardise else (1, np.zeros(3))
        weights = sign * self._svm.coef_ / scale
        table = pd.DataFrame(combinations(self._svm.classes_, 2), columns=["first", "second"])
        table[list(FEATURES)] = weights
        return table.assign(offset=sign * self._svm.intercept_ - weights @ centre)


class ShapeForecaster(Baseline):
    """The SVM on the shape of each variable's measurements before `tc`, and of each symbol's presence at the
    steps so far. `lag` counts measurements, or steps. It gives no time to the event."""

    def __init__(self, *, lag: int = 1, **settings: Any) -> None:
        super().__init__(**settings)
        self.lag = lag

    @one_thread()
    def _fit(self, cohort: Cohort, steps: Steps, progress: Progress) -> None:
        _check_lag(self.lag)
        progress("Measuring shapes", 0.0)
        cohort = self._without_giveaways(cohort)
        self.inputs_ = FeatureSet(
            cohort,
            steps,
            self.grid_,
            SummaryPlan(values=FEATURES, texts=FEATURES, states=("last", "short_count")),
        )
        features = self.inputs_.of(cohort)
        names = [*FEATURES * len(features.series), "elapsed"]
        rows, weights = sample_steps(
            steps, self.horizon_, min(_MOST_ROWS, _MOST_CELLS // len(names)), self.seed
        )
        table, labels = self._shapes(features, steps, rows), steps.labels(self.horizon_)[rows]
        self.scaler_ = Scaler(table, names)
        table = self.scaler_(table)

        def svm(kept: np.ndarray) -> Any:
            balanced = weights[kept] / np.bincount(labels[kept], weights[kept])[labels[kept].astype(int)]
            # An entity's steps are much alike, so the penalty goes by the number of cases, not of rows.
            machine = LinearSVC(C=0.1 * cohort.is_case.sum(), dual=False, tol=1e-3)
            return machine.fit(table[kept], labels[kept], sample_weight=balanced)

        self.svm_ = svm(np.ones(len(rows), bool))
        margins = self.svm_.decision_function(table)
        fold = assign_folds(cohort, _CALIBRATION_FOLDS, self.seed)[steps.entity[rows]]
        for held in np.unique(fold):
            progress("Calibrating the SVM", (held + 1) / (_CALIBRATION_FOLDS + 1))
            if len(np.unique(labels[fold != held])) == 2:
                margins[fold == held] = svm(fold != held).decision_function(table[fold == held])
        self.calibration_ = LogisticRegression().fit(margins[:, None], labels, sample_weight=weights)

    def _forecast(self, cohort: Cohort, steps: Steps, progress: Progress) -> dict[str, np.ndarray]:
        features = self.inputs_.of(cohort)
        pieces = whole_entities(steps, _MOST_CELLS // (3 * len(features.series) + 1))
        tables = (self.scaler_(self._shapes(features, piece, np.arange(len(piece)))) for piece in pieces)
        margins = np.concatenate([self.svm_.decision_function(table) for table in tables])
        return {"probability": self.calibration_.predict_proba(margins[:, None])[:, 1].astype(np.float64)}

    def _shapes(self, features: Features, steps: Steps, rows: np.ndarray) -> np.ndarray:
        """The features at some rows of `steps`, which must hold all the steps of its entities."""
        wanted, columns = steps.take(rows), []
        for series, summaries in features.series:
            if summaries == FEATURES:
                for shape in running_shapes(series.entity, series.value, self.lag).T.copy():
                    columns.append(summarise(series._replace(value=shape), wanted, ["last"])[:, 0])
            else:
                # Present: going on, or begun or ended since the step before, as an instant is.
                signs = summarise(series, steps, summaries, (self.grid_.step, 0.0))
                is_present = (signs > 0).any(axis=1).astype(np.float64)
                columns += list(running_shapes(steps.entity, is_present, self.lag)[rows].T)
        return np.column_stack([*columns, wanted.elapsed]).astype(np.float32)


def _check_lag(lag: int) -> None:
    if lag < 1:
        raise TirpError(f"The lag must be at least 1, not {lag}.")


@kernel
def running_shapes(owner: np.ndarray, value: np.ndarray, lag: int) -> np.ndarray:
    """The three features of each owner's values up to and including each row."""
    shapes = np.zeros((len(value), 3))
    count = 0
    mean = squares = high = late_mean = early_mean = late_squares = early_squares = products = 0.0
    for row in range(len(value)):
        if row == 0 or owner[row] != owner[row - 1]:
            count, high = 0, -np.inf
            mean = squares = late_mean = early_mean = late_squares = early_squares = products = 0.0
        count += 1
        surprise = value[row] - mean
        mean += surprise / count
        squares += surprise * (value[row] - mean)
        high = max(high, value[row])
        if count > lag:
            late, early = value[row] - late_mean, value[row - lag] - early_mean
            late_mean += late / (count - lag)
            early_mean += early / (count - lag)
            late_squares += late * (value[row] - late_mean)
            early_squares += early * (value[row - lag] - early_mean)
            products += late * (value[row - lag] - early_mean)
        shapes[row, 0] = mean
        if late_squares > 0 and early_squares > 0:
            shapes[row, 1] = products / np.sqrt(late_squares * early_squares)
        if squares > 0:
            shapes[row, 2] = (high - mean) / np.sqrt(squares / (count - 1))
    return shapes
