"""One visitor's data, model, settings and jobs."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any

from tirp_app.runtime import visitors
from tirp_app.runtime.jobs import Job, Work
from tirp_app.state.results import Results, Split, Value
from tirp_app.state.uploads import Loaded, Study
from tirp_core.cohort import Cohort
from tirp_core.patterns import Pattern

if TYPE_CHECKING:
    from tirp_core.model import EventPredictor

READING, TRAINING = "Reading", "Training"


class Workspace:
    """Only page runs change it, through its methods, which drop whatever a change makes out of date."""

    def __init__(self) -> None:
        self.results = Results()
        self.loaded = Loaded()
        self.draft: Study | None = None
        """Files that are being read, or that could not be."""
        self.patterns: list[Pattern] | None = None
        """Uploaded patterns. Without them, training mines its own."""
        self.is_demo = False
        self.model_uploaded = False
        self.settings: dict[str, Any] = {}
        """Widget values and whatever else a page wants back after a page switch or a refresh."""
        self.jobs: dict[str, Job] = {}
        self.just_applied: list[str] = []
        """The jobs whose results came in at the start of this page run."""
        self.version = 0
        """Goes up with every change of data or model. In a widget's key, it resets the widget then."""

    @property
    def train(self) -> Cohort | None:
        return self.results.train

    @property
    def test(self) -> Cohort | None:
        return self.results.test

    @property
    def model(self) -> EventPredictor | None:
        return self.results.model

    @property
    def splits(self) -> list[Split]:
        """The cohorts that are loaded, the test one first."""
        both: list[Split] = ["test", "train"]
        return [split for split in both if self.results.cohort(split) is not None]

    @property
    def is_training(self) -> bool:
        job = self.jobs.get(TRAINING)
        return job is not None and job.running

    def cached(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """`compute()`, remembered until the data or the model changes."""
        return self.results.cached(key, compute)

    def set_data(self, train: Cohort | None, test: Cohort | None) -> None:
        """New training data drops a model that was trained here. An uploaded one stays."""
        if train is self.train:
            self._change(Results(train, test, self.model), spared=TRAINING)
        else:
            self.settings.clear()
            self._change(Results(train, test, self.model if self.model_uploaded else None))
        self.is_demo = False

    def set_patterns(self, patterns: list[Pattern] | None) -> None:
        """Other patterns drop a model that was trained here."""
        self.patterns = patterns
        if not self.model_uploaded:
            self.set_model(None)

    def set_model(self, model: EventPredictor | None, *, uploaded: bool | None = None) -> None:
        """Use this model. Unless told otherwise, it counts as coming from where the last one did."""
        self.adopt(
            Results(self.train, self.test, model), self.model_uploaded if uploaded is None else uploaded
        )

    def adopt(self, results: Results, uploaded: bool = False) -> None:
        """Use the model of `results`, and its forecasts too if they are for the data now loaded."""
        current = results.train is self.train and results.test is self.test
        self._change(results if current else Results(self.train, self.test, results.model))
        self.model_uploaded = uploaded and results.model is not None

    def clear(self) -> None:
        """Forget everything."""
        self._change(Results())
        self.settings.clear()
        self.drop_job(READING)
        self.loaded, self.draft, self.patterns = Loaded(), None, None
        self.is_demo = self.model_uploaded = False

    def start(self, name: str, work: Work, apply: Callable[[Any], None] | None = None) -> Job:
        """Start a job in place of any other of this name. A change of data or model cancels it."""
        self.drop_job(name)
        job = self.jobs[name] = Job(work, apply)
        return job

    def drop_job(self, name: str) -> None:
        if job := self.jobs.pop(name, None):
            job.cancel()

    def collect(self) -> None:
        """Apply finished jobs. Done before a page runs, so that no page sees a change halfway through."""
        self.just_applied = []
        for name, job in list(self.jobs.items()):
            if job.succeeded and job.apply and self.jobs.pop(name, None):
                job.apply(job.result)
                self.just_applied.append(name)

    def _change(self, results: Results, spared: str | None = None) -> None:
        for name in set(self.jobs) - {READING, spared}:
            self.drop_job(name)
        self.results = results
        self.version += 1


def current() -> Workspace:
    """The workspace of the visitor whose page is running."""
    return visitors.workspace(Workspace)
