"""What follows from the cohorts and the model, computed once and tied to the inputs that it is made from."""

import copy
import threading
from collections import OrderedDict
from collections.abc import Callable, Collection, Hashable, Mapping
from typing import Any, Literal

import pandas as pd

from tirp_core.cohort import Cohort, SymbolName
from tirp_core.model import EventPredictor
from tirp_core.progress import Progress, silent

Split = Literal["train", "test", "new"]

SPLIT_NAMES: dict[Split, str] = {"new": "new", "test": "test", "train": "training"}
INPUTS = ("train", "test", "new", "model")
KEPT_RESULTS = 64


class Results:
    """A change of input makes a new one, so a late answer can only land beside its own inputs."""

    def __init__(
        self,
        train: Cohort | None = None,
        test: Cohort | None = None,
        model: EventPredictor | None = None,
        new: Cohort | None = None,
    ) -> None:
        self.train, self.test, self.new, self.model = train, test, new, model
        self._tables: dict[tuple[str, Split], Any] = {}
        self._recent: OrderedDict[Hashable, tuple[Collection[str], Any]] = OrderedDict()
        self._lock = threading.Lock()

    def cached[Value](
        self, key: Hashable, compute: Callable[[], Value], on: Collection[str] = INPUTS
    ) -> Value:
        """`compute()`, remembered until one of the inputs that it depends `on` changes.

        The `key` must hold whatever else it depends on. The least recently used of many results is dropped.
        """
        with self._lock:
            if key in self._recent:
                self._recent.move_to_end(key)
                return self._recent[key][1]
        value = compute()
        with self._lock:
            self._recent[key] = on, value
            if len(self._recent) > KEPT_RESULTS:
                self._recent.popitem(last=False)
        return value

    def differences(self, other: Results) -> set[str]:
        """The inputs that are not those of `other`."""
        return {name for name in INPUTS if getattr(self, name) is not getattr(other, name)}

    def with_inputs(self, **inputs: Any) -> Results:
        """These inputs changed, and every result that depends on none of them kept."""
        made = Results(**{name: getattr(self, name) for name in INPUTS} | inputs)
        changed = made.differences(self)
        with self._lock:
            made._recent.update({key: one for key, one in self._recent.items() if changed.isdisjoint(one[0])})
        if "model" not in changed:
            made._tables = {key: table for key, table in dict(self._tables).items() if key[1] not in changed}
        return made

    @property
    def trained(self) -> EventPredictor:
        """The model, where there must be one."""
        assert self.model is not None
        return self.model

    def cohort(self, split: Split) -> Cohort | None:
        return getattr(self, split)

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
            self._tables["forecast", split] = self.trained.predict(self.prepared(split), progress=progress)
        return self._tables["forecast", split]

    def has_forecast(self, split: Split) -> bool:
        return ("forecast", split) in self._tables


def renamed(model: EventPredictor, names: Mapping[str, SymbolName]) -> EventPredictor:
    """A copy with these names, and the same forecasts."""
    twin = copy.copy(model)
    twin.names_ = {**model.names_, **names}
    return twin
