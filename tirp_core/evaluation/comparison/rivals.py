"""What a ward uses now: one variable as a score, or a logistic regression on a few."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, Self

import numpy as np
lazy from sklearn.linear_model import LogisticRegression

from tirp_core.abstraction.series import Series, by_variable
from tirp_core.baselines import Baseline
from tirp_core.cohort import Cohort, Notice, Steps
from tirp_core.cohort.notices import first_few
from tirp_core.errors import TirpError
from tirp_core.evaluation.judged_rows import latest_rows
from tirp_core.forecast.sampling import sample_steps
from tirp_core.metrics import auroc
from tirp_core.metrics.odds import expit
from tirp_core.progress import Progress

_ROWS, _MOST_TEXTS, _TAIL = 200_000, 20, 0.005


def series_of(cohort: Cohort, names: Sequence[str], setting: str) -> list[Series]:
    """The series of these variables. One that the data lacks is refused."""
    series = by_variable(cohort.spelled_as(names))
    for name in names:
        if name not in series:
            near = get_close_matches(name, list(series), 1)
            choice = f"Did you mean {near[0]}?" if near else f"It has {first_few(list(series)) or 'none'}."
            raise TirpError(f"The data has no measured variable '{name}'. {choice}", setting)
    return [series[name] for name in names]


def latest_values(series: Series, steps: Steps) -> np.ndarray:
    """The last number before each step; NaN before the first."""
    numbers = series.numbers()
    return np.append(numbers.value, np.nan)[latest_rows(numbers.entity, numbers.time, steps, inclusive=False)]


@dataclass(frozen=True)
class _Number:
    """A variable as a term: outliers pulled in, on a log scale if that is less skewed, and standardised."""

    low: float
    high: float
    is_logged: bool
    centre: float
    scale: float

    @classmethod
    def fit(cls, values: np.ndarray) -> Self:
        low, high = np.quantile(values, [_TAIL, 1 - _TAIL])
        values = values.clip(low, high)
        is_logged = bool(0 < low < high and _skew(np.log(values)) < _skew(values) - 0.25)
        values = np.log(values) if is_logged else values
        return cls(low, high, is_logged, float(np.median(values)), float(values.std()) or 1.0)

    def columns(self, series: Series, steps: Steps) -> np.ndarray:
        values = latest_values(series, steps).clip(self.low, self.high)
        return np.nan_to_num(((np.log(values) if self.is_logged else values) - self.centre) / self.scale)


@dataclass(frozen=True)
class _Text:
    """A text variable as a 0 or 1 for each of its commonest values."""

    texts: list[str]

    @classmethod
    def fit(cls, series: Series) -> Self:
        series = series.as_text()
        return cls([series.texts[code] for code in np.argsort(-np.bincount(series.text))[:_MOST_TEXTS]])

    def columns(self, series: Series, steps: Steps) -> np.ndarray:
        series = series.as_text()
        code = np.append(series.text, -1)[latest_rows(series.entity, series.time, steps, inclusive=False)]
        is_text = np.array([*series.texts, ""])[:, None] == np.array(self.texts)
        return is_text[code]


class RegressionForecaster(Baseline):
    """A logistic regression on the latest values of a few variables.

    Until a variable is measured it counts as its training median. The elapsed time is not an input.

    Parameters
    ----------
    variables : measured variables, numeric or text.
    **settings : `horizon`, `step` and `seed`, as for any forecaster.

    Examples
    --------
    >>> from tirp_core import demo_cohort
    >>> model = RegressionForecaster(["Heart rate", "MAP"], horizon=8).fit(demo_cohort())
    >>> bool(model.weights_[0] > 0 > model.weights_[1])
    True
    """

    def __init__(self, variables: Sequence[str], **settings: Any) -> None:
        super().__init__(**settings)
        self.variables = variables

    def _fit(self, cohort: Cohort, steps: Steps, progress: Progress) -> None:
        series = series_of(cohort, self.variables, "regression")
        self.terms_: list[_Number | _Text] = [
            _Number.fit(one.numbers().value) if one.is_numeric else _Text.fit(one) for one in series
        ]
        rows, weights = sample_steps(steps, self.horizon_, _ROWS, self.seed)
        design, labels = self._design(series, steps.take(rows)), steps.labels(self.horizon_)[rows]
        fitted = LogisticRegression(max_iter=1000, tol=1e-7).fit(design, labels, weights)
        self.weights_, self.intercept_ = fitted.coef_[0], fitted.intercept_[0]

    def _forecast(self, cohort: Cohort, steps: Steps, progress: Progress) -> dict[str, np.ndarray]:
        design = self._design(series_of(cohort, self.variables, "regression"), steps)
        return {"probability": expit(design @ self.weights_ + self.intercept_)}

    def _design(self, series: list[Series], steps: Steps) -> np.ndarray:
        columns = [term.columns(one, steps) for term, one in zip(self.terms_, series, strict=True)]
        return np.column_stack(columns).astype(np.float64)


class ScoreForecaster(Baseline):
    """The latest value of one variable, such as SOFA or MELD, as a score that ranks.

    Training tells only whether high or low is worse, and the median that stands in until it is measured.

    Parameters
    ----------
    variable : a numeric variable.
    **settings : `horizon` and `step`, as for any forecaster.

    Examples
    --------
    >>> from tirp_core import demo_cohort
    >>> ScoreForecaster("MAP", horizon=8).fit(demo_cohort()).direction_
    -1
    """

    def __init__(self, variable: str, **settings: Any) -> None:
        super().__init__(**settings)
        self.variable = variable

    def predict(self, *arguments: Any, **options: Any) -> Any:
        return super().predict(*arguments, **options).assign(calibrated=False)

    def _fit(self, cohort: Cohort, steps: Steps, progress: Progress) -> None:
        (series,) = series_of(cohort, [self.variable], "score")
        if not series.is_numeric:
            raise TirpError(f"{self.variable} holds text, so it cannot be a score.", "regression")
        values = series.numbers().value
        self.centre_, self.scale_, self.direction_ = np.median(values), values.std() or 1.0, 1
        if (
            auroc(steps.labels(self.horizon_), self._scores(series, steps), steps.weights(self.horizon_))
            < 0.5
        ):
            self.direction_ = -1
            self.notices_.append(Notice("reversed", f"As a score, a lower {self.variable} counts as worse."))

    def _forecast(self, cohort: Cohort, steps: Steps, progress: Progress) -> dict[str, np.ndarray]:
        (series,) = series_of(cohort, [self.variable], "score")
        return {"probability": self._scores(series, steps)}

    def _scores(self, series: Series, steps: Steps) -> np.ndarray:
        distance = np.nan_to_num(latest_values(series, steps) - self.centre_) / self.scale_
        return squashed(self.direction_ * distance)


def rivals(scores: Sequence[str] = (), regression: Sequence[str] = ()) -> dict[str, Baseline]:
    """The `others` of `compare`: each of some variables as a score, and a regression on some."""
    named: dict[str, Baseline] = {f"{variable} alone": ScoreForecaster(variable) for variable in scores}
    return named | ({"regression": RegressionForecaster(regression)} if regression else {})


def squashed(scores: np.ndarray) -> np.ndarray:
    """Any numbers as ones between 0 and 1, in the same order and with no new ties."""
    return 0.5 + np.arctan(scores) / np.pi


def _skew(values: np.ndarray) -> float:
    return abs(float(np.mean((values - values.mean()) ** 3) / values.std() ** 3))
