"""The risk curve: the cumulative risk of the event over the time ahead, from which times are read too.

It passes through the model's own probability at the horizon. Each earlier point is a share of the next one,
and each later point adds a share of those still free of the event, so the curve never falls.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tirp_core.cohort import Steps, add_time
from tirp_core.metrics.odds import expit, logit, ridge_logistic

TIME_SHARES = {"time_to_event": 0.5, "time_low": 0.1, "time_high": 0.9}
_TERMS = 7
_BAND_RATIO, _MOST_BANDS = 2 ** (1 / 3), 28
# In cases: how firmly a band's slopes are held to its neighbour's.
_RIDGE = np.array([0.02, 3, 10, 3, 10, 10, 3])
_MOST_SCORE = 3.5
_ROWS_A_KIND, _ROWS_AT_ONCE = 6_000, 20_000


class Scores(NamedTuple):
    """What a model knows at each step."""

    log_odds: np.ndarray
    """Of the event within the horizon."""
    timing: np.ndarray
    """Any further score that tells how soon."""
    elapsed: np.ndarray

    @classmethod
    def untimed(cls, log_odds: np.ndarray, elapsed: np.ndarray) -> Scores:
        return cls(log_odds, np.zeros(len(elapsed)), elapsed)

    def take(self, rows: np.ndarray | slice) -> Scores:
        return Scores(*(column[rows] for column in self))


@dataclass(frozen=True)
class RiskCurve:
    times: tuple[float, ...]
    """How far ahead each point is."""
    anchor: int
    """The point at the horizon; without one, the last."""
    slopes: tuple[tuple[float, ...], ...]
    """[point, term]"""
    centres: tuple[float, float, float]
    spreads: tuple[float, float, float]
    step: float
    stops: bool
    """Whether follow-up ends at the last point. If not, no event came later, and the curve goes on flat."""

    def __post_init__(self) -> None:
        if (
            np.shape(self.slopes) != (len(self.times), _TERMS)
            or not 0 <= self.anchor < len(self.times)
            or not np.isfinite([*np.ravel(self.slopes), *self.centres, *self.times]).all()
            or not min(*np.diff([0, *self.times]), *self.spreads, self.step) > 0
        ):
            raise ValueError("the risk curve is not valid")

    @property
    def reach(self) -> float:
        """How far ahead the curve is known."""
        return self.times[-1] if self.stops else math.inf

    @classmethod
    def fit(
        cls, scores: Scores, steps: Steps, sampling: np.ndarray, horizon: float | None, step: float
    ) -> RiskCurve:
        """From out-of-fold scores at some training steps, each of which stands for `sampling` steps."""
        rows, stride = _thinned(steps, horizon)
        scores, steps, sampling = scores.take(rows), steps.take(rows), sampling[rows] * stride
        inputs = _inputs(scores, step)
        centres, spreads = inputs.mean(axis=1), inputs.std(axis=1) + 0.05
        terms = _terms(inputs, centres, spreads)
        times, anchor = _times(steps, horizon, step)
        slopes = np.zeros((len(times), _TERMS))

        def fit_point(point: int, among: np.ndarray, weights: np.ndarray, neighbour: np.ndarray) -> None:
            among = np.flatnonzero(among & (weights > 0))
            labels, weights = steps.remaining[among] <= times[point], weights[among]
            slopes[point] = _fit_share(terms[:, among], labels, weights, steps.entity[among], neighbour)

        at_horizon = sampling * steps.weights(horizon)
        for point in range(anchor - 1, -1, -1):
            fit_point(point, steps.labels(times[point + 1]), at_horizon, slopes[point + 1])
        like_the_horizon = np.eye(_TERMS)[1] * spreads[0]
        for point in range(anchor + 1, len(times)):
            neighbour = slopes[point - 1] if point > anchor + 1 else like_the_horizon
            fit_point(
                point, ~steps.labels(times[point - 1]), sampling * steps.weights(times[point]), neighbour
            )
        return cls(
            tuple(times.tolist()),
            anchor,
            tuple(map(tuple, slopes.tolist())),
            tuple(centres.tolist()),
            tuple(spreads.tolist()),
            float(step),
            bool(steps.censored.any()),
        )

    def risks(self, scores: Scores, calibration: tuple[float, float] = (1.0, 0.0)) -> np.ndarray:
        """[step, point]. `calibration` is the scale and shift that the log-odds have had since the fit."""
        scale, shift = calibration
        as_fitted = (scores.log_odds - shift) / scale
        inputs = _inputs(scores._replace(log_odds=as_fitted), self.step)
        terms = _terms(inputs, np.array(self.centres), np.array(self.spreads))
        # Not a matrix product, whose rounding depends on which other steps are in it.
        shares = np.zeros((len(self.times), len(as_fitted)))
        for slopes, term in zip(np.transpose(self.slopes), terms, strict=True):
            shares += np.outer(slopes, term)
        at_horizon = expit(scores.log_odds)
        before = np.cumprod(expit(shares[: self.anchor])[::-1], axis=0)[::-1] * at_horizon
        spared = np.cumprod(expit(as_fitted - scores.log_odds - shares[self.anchor + 1 :]), axis=0)
        return np.vstack([before, at_horizon, at_horizon + (1 - at_horizon) * (1 - spared)]).T

    def columns(
        self, scores: Scores, within: Mapping[str, float], calibration: tuple[float, float] = (1.0, 0.0)
    ) -> dict[str, np.ndarray]:
        """The time and its range, if the event comes within the curve, and the risk `within` each time."""
        columns = {name: np.empty(len(scores.elapsed)) for name in (*TIME_SHARES, *within)}
        times = np.array([0, *self.times])
        for first in range(0, len(scores.elapsed), _ROWS_AT_ONCE):
            rows = slice(first, first + _ROWS_AT_ONCE)
            risks = self.risks(scores.take(rows), calibration)
            risks = np.column_stack([np.zeros(len(risks)), risks])
            for name, share in TIME_SHARES.items():
                columns[name][rows] = _time_of(risks, times, share * risks[:, -1])
            for name, time in within.items():
                point = min(int(np.searchsorted(times, time)), len(times) - 1)
                short = max(times[point] - time, 0) / (times[point] - times[point - 1])
                columns[name][rows] = risks[:, point] - short * (risks[:, point] - risks[:, point - 1])
        return columns


def _time_of(risks: np.ndarray, times: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    point, rows = (risks < wanted[:, None]).sum(axis=1).clip(1, len(times) - 1), np.arange(len(risks))
    below, above = risks[rows, point - 1], risks[rows, point]
    return times[point - 1] + np.diff(times)[point - 1] * (wanted - below) / np.maximum(above - below, 1e-300)


def _inputs(scores: Scores, step: float) -> np.ndarray:
    return np.array([scores.log_odds, scores.timing, np.log1p(scores.elapsed / step)])


def _terms(inputs: np.ndarray, centres: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    risk, timing, elapsed = ((inputs.T - centres) / spreads).T.clip(-_MOST_SCORE, _MOST_SCORE)
    return np.array([np.ones(len(risk)), risk, risk**2 - 1, timing, timing**2 - 1, risk * timing, elapsed])


def _thinned(steps: Steps, horizon: float | None) -> tuple[np.ndarray, np.ndarray]:
    """Evenly spaced rows of each kind (no event, a later one, one within the horizon), and their spacing."""
    kind = steps.labels(None).astype(np.int64) + steps.labels(horizon)
    strides = np.bincount(kind, minlength=3) // _ROWS_A_KIND + 1
    rows = np.sort(np.concatenate([np.flatnonzero(kind == own)[:: strides[own]] for own in range(3)]))
    return rows, strides[kind[rows]]


def _times(steps: Steps, horizon: float | None, step: float) -> tuple[np.ndarray, int]:
    """Whole steps that lie ever further apart, as far as outcomes are known; and the horizon's position."""
    shortest, longest = np.nanquantile(steps.remaining, [0.01, 1])
    shortest = min(shortest, (horizon or np.inf) / 4)
    ratio = max(_BAND_RATIO, (longest / shortest) ** (1 / _MOST_BANDS))
    base = horizon or longest
    powers = np.arange(
        np.floor(np.log(shortest / base) / np.log(ratio)), np.log(longest / base) / np.log(ratio)
    )
    whole = np.ceil(np.round(np.append(base * ratio**powers, longest) / step, 6))
    times = np.unique(add_time(0, whole * step))
    if horizon is None:
        return times, len(times) - 1
    later = [
        time for time in times[times > 1.1 * horizon] if steps.weights(time)[~steps.labels(horizon)].any()
    ]
    earlier = times[times < horizon / 1.1]
    return np.array([*earlier, horizon, *later]), len(earlier)


def _fit_share(
    terms: np.ndarray, labels: np.ndarray, weights: np.ndarray, entity: np.ndarray, neighbour: np.ndarray
) -> np.ndarray:
    if labels.all() or not labels.any():
        return np.eye(_TERMS)[0] * (10 if labels.any() else -10)
    # An entity's steps are nearly copies, so the rarer outcome weighs as much as it has entities.
    rarer = labels if weights[labels].sum() < weights[~labels].sum() else ~labels
    weights = weights * len(np.unique(entity[rarer])) / weights[rarer].sum()
    start = np.append(logit(np.average(labels, weights=weights)), neighbour[1:])
    return ridge_logistic(terms, labels, weights, _RIDGE, start)
