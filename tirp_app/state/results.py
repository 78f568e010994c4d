"""What follows from one set of cohorts and one model, computed once."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import pandas as pd

from tirp_core.cohort import Cohort
from tirp_core.progress import Progress, silent

if TYPE_CHECKING:
    from tirp_core.model import EventPredictor

Split = Literal["train", "test"]
Value = TypeVar("Value")

SPLIT_NAMES = {"test": "test", "train": "training"}
KEPT_RESULTS = 64


class Results:
    """A change of data or model makes a new one, so a late answer can only land beside its own inputs."""

    def __init__(
        self, train: Cohort | None = None, test: Cohort | None = None, model: EventPredictor | None = None
    ) -> None:
        self.train, self.test, self.model = train, test, model
        self._tables: dict[Hashable, Any] = {}
        self._recent: OrderedDict[Hashable, Any] = OrderedDict()
        self._lock = threading.Lock()

    def cached(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """`compute()`, remembered under `key`. The least recently used of many results is dropped."""
        with self._lock:
            if key in self._recent:
                self._recent.move_to_end(key)
                return self._recent[key]
        value = compute()
        with self._lock:
            self._recent[key] = value
            if len(self._recent) > KEPT_RESULTS:
                self._recent.popitem(last=False)
        return value

    def copy(self) -> Results:
        """The same cohorts, model and forecasts, without what pages have cached."""
        twin = Results(self.train, self.test, self.model)
        twin._tables.update(self._tables)
        return twin

    @property
    def trained(self) -> EventPredictor:
        """The model, where there must be one."""
        assert self.model is not None
        return self.model

    def cohort(self, split: Split) -> Cohort | None:
        return self.train if split == "train" else self.test

    def prepared(self, split: Split = "test") -> Cohort:
        """The cohort as the model sees it: abstracted, with the model's names."""
        cohort = self.cohort(split)
        assert cohort is not None
        if ("prepared", split) not in self._tables:
            self._tables["prepared", split] = self.trained.prepare(cohort)
        return self._tables["prepared", split]

    def forecast(self, split: Split = "test", progress: Progress = silent) -> pd.DataFrame:
        """The model's forecast table for the whole cohort."""
        if not self.has_forecast(split):
            self._tables["forecast", split] = self.trained.predict(self.prepared(split), progress)
        return self._tables["forecast", split]

    def has_forecast(self, split: Split) -> bool:
        return ("forecast", split) in self._tables
