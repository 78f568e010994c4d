"""Gradient-boosted trees on summaries of raw values and of intervals."""

from typing import Any

import numpy as np

from tirp_core.baselines.base import SymbolBaseline, whole_entities
from tirp_core.cohort import Cohort, Steps
from tirp_core.evidence.base import Packed
from tirp_core.evidence.table import Evidence, default_memory
from tirp_core.forecast.sampling import sample_steps
from tirp_core.parallel import WORKERS
from tirp_core.progress import Progress, part
from tirp_core.trees.library import load_xgboost

_MOST_ROWS, _MOST_CELLS = 150_000, 70_000_000
_CELLS_AT_ONCE = 20_000_000
_MOST_ROUNDS, _PATIENCE, _ROUNDS_UNVALIDATED = 600, 40, 60
_TREES = {"max_depth": 5, "subsample": 0.8, "colsample_bytree": 0.3, "lambda": 20}
_BINS = 64
_CELLS_WORTH_THREADS = 5_000_000


class XGBoostForecaster(SymbolBaseline):
    """XGBoost on the evidence that the default model reads: summaries of values and symbols, and the clock.

    The number of trees is chosen on a fifth of the training groups; the trees are then grown on all of them.
    """

    def _fit(self, cohort: Cohort, steps: Steps, progress: Progress) -> None:
        progress("Summarising the records", 0.0)
        cohort = self._fit_symbols(cohort)
        self.vocabulary_ = [cohort.event_symbol, *cohort.symbols]
        self.variables_ = self.abstraction_.numeric_variables_
        packed = Packed.of(cohort, self.grid_, self.vocabulary_, self.variables_)
        names = {symbol: cohort.name(symbol) for symbol in (*cohort.names, *self.vocabulary_)}
        memory = default_memory(steps, self.grid_.step, self.horizon_)
        self.evidence_ = Evidence.fit(packed, names, self.grid_.step, memory)
        budget = min(_MOST_ROWS, _MOST_CELLS // len(self.evidence_.columns))
        rows, weights = sample_steps(steps, self.horizon_, budget, self.seed)
        sample = steps.take(rows)
        table, labels = self.evidence_.at(packed, sample), sample.labels(self.horizon_)
        held = self._held_out(cohort, sample.entity, labels)

        # A leaf must hold the steps of more than a few entities, whose steps are much alike.
        least = float(np.clip(weights[labels].sum() / weights.mean() / 200, 1, 50))
        risk = {"objective": "binary:logistic", "eta": 0.04, "min_child_weight": least}
        self.risk_ = self._grow(risk, table, labels, weights, held, part(progress, 0.1, 0.9))

        cases = np.flatnonzero(sample.remaining > 0)
        timing = {"objective": "reg:squarederror", "eta": 0.1, "min_child_weight": 20, "max_depth": 3}
        times = np.log(sample.remaining[cases] / self.grid_.step)
        self.time_ = self._grow(
            timing, table[cases], times, weights[cases], held[cases], part(progress, 0.9, 1)
        )

    def _forecast(self, cohort: Cohort, steps: Steps, progress: Progress) -> dict[str, np.ndarray]:
        packed = Packed.of(self.abstraction_.transform(cohort), self.grid_, self.vocabulary_, self.variables_)
        pieces = whole_entities(steps, _CELLS_AT_ONCE // len(self.evidence_.columns))
        tables = (self.evidence_.at(packed, piece) for piece in pieces)
        answers = [[self.risk_.inplace_predict(table), self.time_.inplace_predict(table)] for table in tables]
        risk, log_steps = np.hstack(answers).astype(np.float64)
        return {"probability": risk, "time_to_event": np.exp(log_steps) * self.grid_.step}

    def _grow(
        self,
        settings: dict[str, Any],
        table: np.ndarray,
        target: np.ndarray,
        weights: np.ndarray,
        held: np.ndarray,
        progress: Progress,
    ) -> Any:
        xgboost = load_xgboost()

        class Report(xgboost.callback.TrainingCallback):  # type: ignore[name-defined]
            def __init__(self, progress: Progress, rounds: int) -> None:
                self.progress, self.rounds = progress, rounds

            def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
                self.progress("Growing trees", epoch / self.rounds)
                return False

        shared: dict[str, Any] = {
            "max_bin": _BINS,
            "nthread": WORKERS if table.size > _CELLS_WORTH_THREADS else 1,
        }

        def matrix(rows: np.ndarray | slice, like: Any = None) -> Any:
            weight = weights[rows] / weights.mean()
            return xgboost.QuantileDMatrix(table[rows], target[rows], weight=weight, ref=like, **shared)

        settings = _TREES | settings | shared | {"seed": self.seed}
        rounds = _ROUNDS_UNVALIDATED
        if held.any():
            fitting = matrix(~held)
            trial = xgboost.train(
                settings,
                fitting,
                _MOST_ROUNDS,
                evals=[(matrix(held, fitting), "held")],
                early_stopping_rounds=_PATIENCE,
                verbose_eval=False,
                callbacks=[Report(part(progress, 0, 0.5), _MOST_ROUNDS)],
            )
            rounds = round(1.1 * (trial.best_iteration + 1))
        return xgboost.train(
            settings, matrix(slice(None)), rounds, callbacks=[Report(part(progress, 0.5, 1), rounds)]
        )
