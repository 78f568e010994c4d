"""Predictive process monitoring: activity counts and a small neural network."""

from copy import deepcopy
from typing import Self

import numpy as np
import pandas as pd
lazy from sklearn.metrics import log_loss
lazy from sklearn.neural_network import MLPClassifier
lazy from sklearn.preprocessing import MinMaxScaler

from tirp_core.baselines.base import SymbolBaseline, one_thread
from tirp_core.baselines.inputs import FeatureSet, SummaryPlan, most_held
from tirp_core.cohort import Cohort, Steps, assign_folds, offsets_of
from tirp_core.errors import TirpError
from tirp_core.forecast.sampling import sample_steps
from tirp_core.progress import Progress, silent

_MOST_ROWS = 60_000
_MOST_EPOCHS, _PATIENCE = 200, 5
_BATCH = 200


class CountNetwork:
    """Counts scaled to 0..1, then hidden layers of 64 and 128 units."""

    def __init__(self, seed: int = 0) -> None:
        self.seed = seed

    @one_thread()
    def fit(
        self,
        counts: np.ndarray,
        labels: np.ndarray,
        weights: np.ndarray | None = None,
        held: np.ndarray | None = None,
        progress: Progress = silent,
    ) -> Self:
        """Train for 200 epochs, or for as long as the loss on the `held` rows falls."""
        weights = np.ones(len(labels)) if weights is None else weights
        held = np.zeros(len(labels), bool) if held is None else held
        self._scaler = MinMaxScaler().fit(counts)
        scaled = self._scaler.transform(counts)
        fitting = scaled[~held], labels[~held]
        network = MLPClassifier(
            (64, 128), batch_size=min(_BATCH, len(fitting[1])), random_state=np.random.RandomState(self.seed)
        )
        self._network, best_loss, best_epoch = network, np.inf, 0
        for epoch in range(_MOST_EPOCHS):
            progress("Training the network", epoch / _MOST_EPOCHS)
            network.partial_fit(*fitting, sample_weight=weights[~held], classes=[False, True])
            if not held.any():
                continue
            loss = log_loss(labels[held], network.predict_proba(scaled[held]), sample_weight=weights[held])
            if loss < best_loss:
                self._network, best_loss, best_epoch = deepcopy(network), loss, epoch
            elif epoch - best_epoch >= _PATIENCE:
                break
        return self

    def predict(self, counts: np.ndarray) -> np.ndarray:
        return self._network.predict_proba(self._scaler.transform(counts))[:, 1].astype(np.float64)


class PrefixClassifier:
    """A case's outcome from the counts of its first `k` events.

    The cohort's event is the outcome, and is not among its activities.
    """

    def __init__(self, k: int = 10, *, seed: int = 0) -> None:
        if k < 1:
            raise TirpError(f"The prefix must hold at least one event, not {k}.")
        self.k, self.seed = k, seed

    def fit(self, cohort: Cohort) -> Self:
        if cohort.is_case.all() or not cohort.is_case.any():
            raise TirpError("Training needs cases both with and without the outcome.")
        self.activities_ = most_held(cohort.intervals, "symbol")
        self.network_ = CountNetwork(self.seed).fit(self._counts(cohort), cohort.is_case)
        return self

    def predict(self, cohort: Cohort) -> pd.DataFrame:
        """`SeriesID`, `probability`, and `running`: whether the case had more than `k` events."""
        events = np.diff(offsets_of(cohort.intervals["entity"].to_numpy(), len(cohort)))
        probability = self.network_.predict(self._counts(cohort))
        return pd.DataFrame({"SeriesID": cohort.ids, "probability": probability, "running": events > self.k})

    def cross_validate(self, cohort: Cohort, folds: int = 5) -> pd.DataFrame:
        """Every case's prediction by a copy that was not trained on it, beside its `outcome`."""
        fold = assign_folds(cohort, folds, self.seed)
        parts = [
            deepcopy(self).fit(cohort.take(fold != held)).predict(cohort.take(fold == held))
            for held in np.unique(fold)
        ]
        table = pd.concat(parts).set_index("SeriesID").loc[cohort.ids]
        return table.assign(outcome=cohort.is_case).reset_index()

    def _counts(self, cohort: Cohort) -> np.ndarray:
        first = cohort.intervals.sort_values("start", kind="stable").groupby("entity").head(self.k)
        counts = pd.crosstab(first["entity"], first["symbol"].astype("str"))
        return counts.reindex(index=range(len(cohort)), columns=self.activities_, fill_value=0).to_numpy()


class ActivityForecaster(SymbolBaseline):
    """The network on the counts of the symbols started before `tc`. It gives no time to the event."""

    def _fit(self, cohort: Cohort, steps: Steps, progress: Progress) -> None:
        progress("Counting symbols", 0.0)
        cohort = self._fit_symbols(cohort)
        self.inputs_ = FeatureSet(cohort, steps, self.grid_, SummaryPlan(starts=("count",)))
        rows, weights = sample_steps(steps, self.horizon_, _MOST_ROWS, self.seed)
        sample = steps.take(rows)
        labels = sample.labels(self.horizon_)
        held = self._held_out(cohort, sample.entity, labels)
        counts = self.inputs_.of(cohort).at(sample)
        self.network_ = CountNetwork(self.seed).fit(counts, labels, weights, held, progress)

    def _forecast(self, cohort: Cohort, steps: Steps, progress: Progress) -> dict[str, np.ndarray]:
        features = self.inputs_.of(self.abstraction_.transform(cohort))
        return {"probability": features.apply(self.network_.predict, steps)}
