"""The variable-order Markov model as a forecaster of the event."""

from typing import Any

import numpy as np
import pandas as pd

from tirp_core.abstraction.series import Series
from tirp_core.baselines.base import SymbolBaseline
from tirp_core.baselines.inputs import most_held
from tirp_core.baselines.suffix_tree import SuffixTree
from tirp_core.baselines.waiting import shortest_intervals, waiting_times
from tirp_core.cohort import Cohort, Steps
from tirp_core.errors import TirpError
from tirp_core.evidence.series_summaries import summarise
from tirp_core.progress import Progress

_EVENT, _NO_EVENT, _FIRST_SYMBOL = 0, 1, 2
_LEAST_AHEAD, _MOST_AHEAD = 200, 5_000
_PRIOR_STARTS = 50
_RANGE_MASS = 0.8


class MarkovForecaster(SymbolBaseline):
    """The stream is an entity's interval starts, and the pattern is the event.

    A record that ends without the event ends in a symbol of its own, after which no event can come. A
    censored one just stops. Times are those of the event if it comes; their range holds 80% of that wait.
    """

    def __init__(self, *, order: int = 2, **settings: Any) -> None:
        super().__init__(**settings)
        self.order = order

    def _fit(self, cohort: Cohort, steps: Steps, progress: Progress) -> None:
        progress("Counting contexts", 0.0)
        cohort = self._fit_symbols(cohort)
        self.symbols_ = self._by_risk(cohort, steps)
        entity, start, codes = self._stream(cohort)
        begin, end, event = steps.bounds
        in_follow_up = (start >= begin[entity]) & (start <= end[entity])
        if not in_follow_up.any():
            raise TirpError(
                "No interval starts during follow-up, so the Markov model has no stream to learn."
            )
        entity, codes = entity[in_follow_up], codes[in_follow_up]

        ended = np.flatnonzero(~steps.censored & (np.diff(steps.offsets) > 0))
        endings = np.where(cohort.is_case[ended], _EVENT, _NO_EVENT)
        codes = np.insert(codes, np.searchsorted(entity, ended, "right"), endings)
        lengths = np.bincount(np.append(entity, ended), minlength=len(cohort))
        alphabet = range(_FIRST_SYMBOL + len(self.symbols_))
        # The usual floor of 0.001 would drown an event that is one symbol in thousands.
        floor = 0.01 * min(cohort.is_case.sum() / len(codes), 1 / len(alphabet))
        self.tree_ = SuffixTree(self.order, gamma_min=floor).fit_codes(codes, lengths, alphabet)
        self.rate_ = len(codes) / np.nansum((np.where(cohort.is_case, event, end) - begin).clip(0))

        progress("Computing waiting times", 0.5)
        within = np.inf if self.horizon_ is None else self.horizon_ * self.rate_
        ahead = int(np.clip(3 * np.quantile(lengths, 0.9), _LEAST_AHEAD, _MOST_AHEAD))
        # State 1 is the end of a record without the event.
        successors = np.stack([np.array(alphabet) == _NO_EVENT, np.ones(len(alphabet))]).astype(np.int64)
        completes = np.stack([np.array(alphabet) == _EVENT, np.zeros(len(alphabet), bool)])
        waiting = waiting_times(self.tree_, successors, completes, ahead)[: len(self.tree_.probabilities_)]
        if_it_comes = waiting / waiting.sum(axis=1, keepdims=True)
        low, high, _ = shortest_intervals(if_it_comes, _RANGE_MASS).T
        median = (np.cumsum(if_it_comes, axis=1) < 0.5).sum(axis=1) + 1
        self.answers_ = {
            "probability": waiting @ (within - np.arange(ahead)).clip(0, 1),
            "time_to_event": median.clip(low, high) / self.rate_,
            "time_low": (low - 1) / self.rate_,
            "time_high": high / self.rate_,
        }

    def _forecast(self, cohort: Cohort, steps: Steps, progress: Progress) -> dict[str, np.ndarray]:
        entity, start, codes = self._stream(self.abstraction_.transform(cohort))
        states = self.tree_.states(codes, np.bincount(entity))
        latest = summarise(Series(entity, start, states.astype(np.float64), codes), steps, ["last"])
        state = np.nan_to_num(latest[:, 0]).astype(np.int64)
        return {name: answers[state] for name, answers in self.answers_.items()}

    def _by_risk(self, cohort: Cohort, steps: Steps) -> list[str]:
        """The order of simultaneous starts. The riskiest comes last, where a short context still holds it."""
        entity, start = cohort.intervals["entity"].to_numpy(), cohort.intervals["start"].to_numpy()
        precedes = pd.Series(steps.bounds.event[entity] - start <= (self.horizon_ or np.inf))
        tally = precedes.groupby(cohort.intervals["symbol"].array).agg(["sum", "size"])
        risk = (tally["sum"] + _PRIOR_STARTS * precedes.mean()) / (tally["size"] + _PRIOR_STARTS)
        return sorted(most_held(cohort.intervals, "symbol"), key=risk.__getitem__)

    def _stream(self, cohort: Cohort) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        table = cohort.intervals
        known = pd.Index(self.symbols_, dtype="str").get_indexer(table["symbol"].cat.categories)
        codes = known[table["symbol"].cat.codes]
        entity, start = (table[name].to_numpy()[codes >= 0] for name in ("entity", "start"))
        codes = codes[codes >= 0] + _FIRST_SYMBOL
        # Only a log's row order means anything: an interval file's may follow the ends, which come later.
        order = np.lexsort((start, entity) if cohort.event_log else (codes, start, entity))
        return entity[order], start[order], codes[order]
