"""One visitor's data, model, settings and jobs."""

import copy
from collections.abc import Callable, Collection, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from tirp_app.runtime import visitors
from tirp_app.runtime.jobs import Job, Work
from tirp_app.state.draft import Draft
from tirp_app.state.results import INPUTS, SPLIT_NAMES, Results, Split, renamed
from tirp_app.state.undo import Snapshot
from tirp_app.state.views import UNREAD, TabSettings
from tirp_core.cohort import Cohort, SymbolName
from tirp_core.evaluation.tuner import Trial
from tirp_core.files.project.uploads import Loaded
from tirp_core.model import EventPredictor
from tirp_core.patterns import Pattern
from tirp_core.views.words import Words, event_words

READING, TRAINING = "Reading", "Training"
ENTITY_WORD, EVENT_WORD = "words.noun", "words.event"
QUICK_SECONDS = 0.4
"""Work that ends this soon is shown without a progress bar."""


class Workspace:
    """Only page runs change it, through its methods, which drop what depends on a change and no more."""

    def __init__(self) -> None:
        self.results = Results()
        self.loaded = Loaded()
        self.draft: Draft | None = None
        self.patterns: list[Pattern] | None = None
        """Uploaded patterns. Without them, training mines its own."""
        self.pins: list[Trial] = []
        """Settings kept on Tune. They last as long as the model's training does."""
        self.is_demo = False
        self.model_uploaded = False
        self.origin = object()
        """Stands for the model's training: a tuned, edited or renamed copy has the same."""
        self.earlier: Snapshot | None = None
        """What Undo goes back to."""
        self.settings = TabSettings()
        self.jobs: dict[str, Job] = {}
        self.training_stopped = False
        """Whether a change has ended a training in progress, and no other has taken its place."""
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
    def new(self) -> Cohort | None:
        """Entities to forecast, whose outcomes need not be known."""
        return self.results.new

    @property
    def model(self) -> EventPredictor | None:
        return self.results.model

    @property
    def splits(self) -> list[Split]:
        """The cohorts that are loaded: new, test, training."""
        return [split for split in SPLIT_NAMES if self.results.cohort(split) is not None]

    @property
    def words(self) -> Words:
        noun = self.settings.get(ENTITY_WORD, "").strip()
        return Words(noun or Words.entity, self.typed_event or self._event_name())

    @property
    def typed_event(self) -> str:
        return self.settings.get(EVENT_WORD, "").strip()

    @property
    def is_training(self) -> bool:
        job = self.jobs.get(TRAINING)
        return job is not None and job.running

    @property
    def has_unused_change(self) -> bool:
        """Whether the Data page shows files or columns other than those of the data in use."""
        return self.draft is not None or any(key.startswith(UNREAD) for key in self.settings.shared)

    def named(self, cohort: Cohort) -> Cohort:
        """With the event called what the visitor typed."""
        name = self.typed_event
        return cohort.with_names({cohort.event_symbol: SymbolName(name)}) if name else cohort

    def words_of(self, cohort: Cohort) -> Words:
        """With the cohort's own event, which need not be the one that an uploaded model forecasts."""
        return Words(self.words.entity, self.typed_event or event_words(cohort.name(cohort.event_symbol)))

    def cached[Value](
        self, key: Hashable, compute: Callable[[], Value], on: Collection[str] = INPUTS
    ) -> Value:
        """`compute()`, remembered until one of the inputs that it depends `on` changes."""
        return self.results.cached(key, compute, on)

    def set_data(self, train: Cohort | None, test: Cohort | None) -> None:
        """New training data drops a model that was trained here. An uploaded one stays."""
        if train is not self.train:
            self.is_demo = False
            if not self.model_uploaded:
                self.set_model(None)
        self.set_inputs(train=train, test=test)

    def set_patterns(self, patterns: list[Pattern] | None) -> None:
        """Other patterns drop a model that was trained here from the earlier ones."""
        had_patterns, self.patterns = self.patterns is not None, patterns
        if had_patterns:
            self.drop_job(TRAINING)
            if self.model and not self.model_uploaded and self.model.patterns is not None:
                self.set_model(None)

    def set_model(self, model: EventPredictor | None, *, uploaded: bool | None = None) -> None:
        """Use a tuned or edited copy of the model. To say whether it is `uploaded` makes it another model."""
        if model is None or uploaded is not None:
            self.adopt(self.results.with_inputs(model=model), bool(uploaded))
        else:
            self.set_inputs(model=model)

    def adopt(self, results: Results, uploaded: bool = False) -> None:
        """Use the model of `results` as a new one, with what it has worked out for the data now loaded."""
        if results.model is not None:
            self.training_stopped = False
        with self.undoable():
            self._change(results.with_inputs(train=self.train, test=self.test, new=self.new))
            self.drop_job(TRAINING)
            self.model_uploaded = uploaded and results.model is not None
            self.origin, self.pins = object(), []
            if self.model_uploaded:
                self.settings.pop(EVENT_WORD, None)  # it may forecast another event

    def set_inputs(self, **inputs: Any) -> None:
        """Change some of `INPUTS`, and leave the others as they are."""
        self._change(self.results.with_inputs(**inputs))

    def replace_all(self, work: Snapshot) -> None:
        """Put other work, such as the demo or a saved project, in place of all this."""
        with self.undoable():
            self.restore(work)
            self.settings.clear_views()

    def clear(self) -> None:
        """Forget everything, for good."""
        for name in list(self.jobs):
            self.drop_job(name)
        vars(self).update(vars(Workspace()), version=self.version + 1)

    @contextmanager
    def undoable(self) -> Iterator[None]:
        """Around a change. If it loses anything, `undo` brings that back."""
        before, earlier = self.snapshot(), self.earlier
        yield
        self.earlier = earlier
        # A second mistake must not push out the model that the first one cost.
        if before.results.model is None and self.model is None and earlier and earlier.results.model:
            return
        if before.lost_in(self.snapshot()):
            self.earlier = before
        elif before.origin is not self.origin:
            self.earlier = None

    def cost_of(self, change: Callable[[Workspace], None]) -> list[str]:
        """The visitor's own work that `change` would set aside, in words. It is tried on a copy."""
        before, trial = self.snapshot(), Workspace()
        trial.restore(before)
        trial.jobs = {name: copy.copy(job) for name, job in self.jobs.items()}
        change(trial)
        lost = [] if self.is_demo else before.work_lost_in(trial.snapshot())
        return [*lost, "the training in progress"] if trial.training_stopped else lost

    @property
    def losses(self) -> list[str]:
        """What `undo` would bring back, in words."""
        return self.earlier.lost_in(self.snapshot()) if self.earlier else []

    def undo(self) -> None:
        if earlier := self.earlier:
            left = self.snapshot()
            if earlier.origin is left.origin and earlier.loaded.study.names == left.loaded.study.names:
                # Only files were set aside, so what was done to the model since then stays.
                results = earlier.results.with_inputs(model=self.model)
                finished = earlier.finished if self.model is earlier.results.model else {}
                earlier = replace(earlier, results=results, pins=left.pins, finished=finished)
            self.restore(earlier)
            self.earlier = left if left.work_lost_in(earlier) else None

    def snapshot(self) -> Snapshot:
        return Snapshot(
            self.results,
            self.loaded,
            self.patterns,
            list(self.pins),
            dict(self.settings.shared),
            self.is_demo,
            self.model_uploaded,
            self.origin,
            {name: job for name, job in self.jobs.items() if job.succeeded and not job.apply},
        )

    def restore(self, snapshot: Snapshot) -> None:
        self._change(snapshot.results)
        for name in (READING, TRAINING):
            self.drop_job(name)
        self.loaded, self.patterns, self.draft = snapshot.loaded, snapshot.patterns, None
        self.pins, self.settings.shared = list(snapshot.pins), dict(snapshot.shared_settings)
        self.is_demo, self.model_uploaded = snapshot.is_demo, snapshot.model_uploaded
        self.origin = snapshot.origin
        self.jobs |= snapshot.finished

    def start(
        self,
        name: str,
        work: Work,
        apply: Callable[[Any], None] | None = None,
        *,
        on: Collection[str] = INPUTS,
        inputs: object = None,
    ) -> Job:
        """Start a job in place of any other of this name. A change of what it depends `on` drops it."""
        self.drop_job(name)
        if name == TRAINING:
            self.training_stopped = False
        job = self.jobs[name] = Job(work, apply, on, inputs)
        job.wait(QUICK_SECONDS)
        return job

    def drop_job(self, name: str) -> None:
        job = self.jobs.pop(name, None)
        if name == TRAINING and job and (job.running or job.ready_to_apply):
            self.training_stopped = True
        # A finished one keeps its result, for Undo.
        if job and job.running:
            job.cancel()

    def forget_failures(self) -> None:
        """Drop the errors of changes that were tried with other settings or data than today's."""
        for name, job in list(self.jobs.items()):
            if job.apply and name != READING and (job.error or job.cancelled):
                self.drop_job(name)

    def collect(self) -> None:
        """Apply finished jobs. Done before a page runs, so that no page sees a change halfway through."""
        self.settings.note_use()
        self.just_applied = []
        for name, job in list(self.jobs.items()):
            if job.succeeded and job.apply and self.jobs.get(name) is job:
                del self.jobs[name]
                job.apply(job.result)
                self.just_applied.append(name)
        self._name_event()

    def _change(self, results: Results) -> None:
        changed = results.differences(self.results)
        self.results = results
        if changed:
            self.version += 1
            self.forget_failures()
            for name, job in list(self.jobs.items()):
                if not changed.isdisjoint(job.on):
                    self.drop_job(name)

    def _name_event(self) -> None:
        """A typed name goes into the model, whose patterns, sentences and file then all have it."""
        model = self.model
        if model and self.typed_event and model.names_[model.event_symbol_].label != self.typed_event:
            self.set_model(renamed(model, {model.event_symbol_: SymbolName(self.typed_event)}))

    def _event_name(self) -> str:
        if self.model is not None:
            return event_words(self.model.names_[self.model.event_symbol_])
        cohort = self.train or self.test
        return Words.event if cohort is None else event_words(cohort.name(cohort.event_symbol))


def current() -> Workspace:
    """The workspace of the visitor whose page is running."""
    return visitors.workspace(Workspace)
