"""The causal temporal convolutional network as a forecaster."""

import numpy as np

from tirp_core.baselines.base import Baseline, whole_entities
from tirp_core.baselines.inputs import FeatureSet, Scaler, SummaryPlan
from tirp_core.baselines.sequences import SequenceLabeller
from tirp_core.cohort import Cohort, Steps
from tirp_core.progress import Progress

_PLAN = SummaryPlan(
    values=("last", "since", "mean", "short_count"),
    texts=("last",),
    starts=("since", "count"),
    ends=("since", "last"),
    states=("last",),
    overall=("last", "count", "short_count"),
)
_MOST_STEPS, _MOST_CELLS = 150_000, 40_000_000
_SCALING_ROWS = 30_000


class TCNForecaster(Baseline):
    """The network on each variable's latest value, age and mean, and each symbol's presence and history.

    `probability_low` and `probability_high` are two standard deviations of the dropout passes either side of
    their mean. It gives no time to the event.
    """

    def _fit(self, cohort: Cohort, steps: Steps, progress: Progress) -> None:
        network = SequenceLabeller(causal=True, seed=self.seed)
        progress("Summarising the records", 0.0)
        cohort = self._without_giveaways(cohort)
        self.inputs_ = FeatureSet(cohort, steps, self.grid_, _PLAN)
        features = self.inputs_.of(cohort)
        entity_weights = self._sample_entities(
            cohort, steps, min(_MOST_STEPS, _MOST_CELLS // len(features.names))
        )
        rows = np.flatnonzero(entity_weights[steps.entity])
        sample = steps.take(rows)
        table, labels = features.at(sample), sample.labels(self.horizon_)
        self.scaler_ = Scaler(table[:: len(table) // _SCALING_ROWS + 1], features.names)
        weights = steps.weights(self.horizon_)[rows] * entity_weights[sample.entity]
        held = self._held_out(cohort, sample.entity, labels)
        self.network_ = network.fit(
            _by_entity(self.scaler_(table), sample),
            _by_entity(labels, sample),
            weights=_by_entity(weights, sample),
            held=held[np.unique(sample.offsets)[:-1]],
            progress=progress,
        )

    def _forecast(self, cohort: Cohort, steps: Steps, progress: Progress) -> dict[str, np.ndarray]:
        features = self.inputs_.of(cohort)
        answers = []
        for piece in whole_entities(steps, _SCALING_ROWS):
            progress("Running the convolutional network", piece.entity[0] / len(cohort))
            means, spreads = self.network_.predict(_by_entity(self.scaler_(features.at(piece)), piece))
            answers.append([np.concatenate(means), np.concatenate(spreads)])
        mean, spread = np.hstack(answers)
        return {
            "probability": mean,
            "probability_low": (mean - 2 * spread).clip(0),
            "probability_high": (mean + 2 * spread).clip(max=1),
        }

    def _sample_entities(self, cohort: Cohort, steps: Steps, budget: int) -> np.ndarray:
        """Weights for a sample of whole records, about `budget` steps in all. Cases may take half."""
        lengths, weights = np.diff(steps.offsets), np.zeros(len(cohort))
        shuffled = np.random.default_rng(self.seed).permutation(np.flatnonzero(lengths))
        for is_case in (True, False):
            members = shuffled[cohort.is_case[shuffled] == is_case]
            others = lengths[cohort.is_case != is_case].sum()
            room = max(budget // 2, budget - others)
            chosen = members[np.cumsum(lengths[members]) - lengths[members] < room]
            weights[chosen] = len(members) / max(len(chosen), 1)
        return weights


def _by_entity(rows: np.ndarray, steps: Steps) -> list[np.ndarray]:
    return np.split(rows, np.unique(steps.offsets)[1:-1])
