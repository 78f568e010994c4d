"""The files that a visitor has given, how to read them, and the cohorts that they make."""

import io
from dataclasses import dataclass, field, replace
from typing import Any, Self

from tirp_core.cohort import Cohort, hold_out
from tirp_core.errors import TirpError
from tirp_core.files import StudyMapping, file_kind, read_names, read_patterns, read_study
from tirp_core.patterns import Pattern
from tirp_core.progress import Progress

HELD_OUT_PERCENT = 30


@dataclass(frozen=True, eq=False)
class Upload:
    name: str
    data: bytes = field(repr=False)

    def open(self) -> io.BytesIO:
        file = io.BytesIO(self.data)
        file.name = self.name
        return file


@dataclass(frozen=True)
class Reading:
    """The files in one slot, with the visitor's answers about them."""

    tables: tuple[Upload, ...] = ()
    events: Upload | None = None
    mapping: StudyMapping | None = None
    event: str | None = None
    day_first: bool | None = None
    timezone: str | None = None
    drop_bad_rows: bool = False

    @property
    def files(self) -> tuple[Upload, ...]:
        return (*self.tables, self.events) if self.events else self.tables

    def cohort(self, names: Upload | None) -> Cohort | None:
        if self.events and (kind := file_kind(self.events.open())) not in ("events", None):
            raise TirpError(f"{self.events.name} holds {kind}, not outcomes. Are the files swapped?")
        if not self.tables:
            return None
        cohort = read_study(
            [file.open() for file in self.files],
            self.mapping,
            names=names and names.open(),
            event=self.event,
            day_first=self.day_first,
            timezone=self.timezone,
            drop_bad_rows=self.drop_bad_rows,
        )
        if not len(cohort.intervals) and not cohort.is_raw:
            raise TirpError(
                f"{self.tables[0].name} holds no intervals or measurements. "
                "If it holds outcomes, give it together with the data that they belong to."
            )
        return cohort


@dataclass(frozen=True)
class Study:
    train: Reading = Reading()
    test: Reading = Reading()
    patterns: Reading = Reading()
    names: Reading = Reading()
    held_out: int = HELD_OUT_PERCENT
    """The percentage of the training file's entities that training does not see."""

    def changed(self, slot: str, **changes: Any) -> Self:
        return replace(self, **{slot: replace(getattr(self, slot), **changes)})

    def differences(self, other: Self) -> list[str]:
        """The slots whose files or answers are not those of `other`."""
        slots = ("train", "test", "patterns", "names")
        return [slot for slot in slots if getattr(self, slot) != getattr(other, slot)]


@dataclass(frozen=True)
class Loaded:
    """A study, and what was read from it."""

    study: Study = Study()
    whole: Cohort | None = None
    """The training files, before any hold-out."""
    train: Cohort | None = None
    held_out: Cohort | None = None
    given_test: Cohort | None = None
    patterns: list[Pattern] | None = None

    @property
    def test(self) -> Cohort | None:
        return self.held_out if self.given_test is None else self.given_test

    def updated(self, study: Study, progress: Progress) -> Self:
        """`study`, read. What has not changed stays the same object, so that a model stays valid."""
        stale = study.differences(self.study)
        loaded = replace(self, study=study)
        names = next(iter(study.names.tables), None)
        if names and "names" in stale:
            read_names(names.open())  # a faulty file is refused even before there is data to name
        if "train" in stale or "names" in stale:
            progress("Reading the training data", 0.1)
            loaded = replace(loaded, whole=study.train.cohort(names))
        if "test" in stale or "names" in stale:
            progress("Reading the test data", 0.5)
            loaded = replace(loaded, given_test=study.test.cohort(names))
        if "patterns" in stale:
            progress("Reading the patterns", 0.8)
            loaded = replace(loaded, patterns=_patterns(study.patterns))
        if loaded.whole is not self.whole or study.held_out != self.study.held_out:
            train, held_out = _split(loaded.whole, study.held_out)
            loaded = replace(loaded, train=train, held_out=held_out)
        return loaded


def _patterns(reading: Reading) -> list[Pattern] | None:
    if not reading.tables:
        return None
    return read_patterns(reading.tables[0].open(), drop_bad_rows=reading.drop_bad_rows)


def _split(whole: Cohort | None, percent: int) -> tuple[Cohort | None, Cohort | None]:
    if whole is None or percent * (whole.groups.max() + 1) < 100:
        return whole, None
    return hold_out(whole, percent / 100)
