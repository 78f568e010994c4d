"""The files that a user has given, how to read them, and the cohorts that they make."""

import io
import json
from dataclasses import dataclass, field, replace
from typing import Any, Self

from tirp_core.cohort import Cohort, hold_out
from tirp_core.errors import TirpError
from tirp_core.files import StudyMapping, file_kind, read_names, read_patterns, read_study
from tirp_core.patterns import Pattern

HELD_OUT_PERCENT = 30
SLOTS = {
    "names": "the names",
    "train": "the training data",
    "test": "the test data",
    "new": "the new data",
    "patterns": "the patterns",
}
"""In the order of reading."""
_COHORTS = {"train": "whole", "test": "given_test", "new": "new"}


@dataclass(frozen=True)
class Upload:
    name: str
    data: bytes = field(repr=False)

    def open(self) -> io.BytesIO:
        file = io.BytesIO(self.data)
        file.name = self.name
        return file


@dataclass(frozen=True)
class Slot:
    """The files in one slot, with the user's answers about them."""

    tables: tuple[Upload, ...] = ()
    events: Upload | None = None
    mapping: StudyMapping | None = None
    study: str | None = None
    """A model's remembered study, as JSON, for files that it is to forecast."""
    event: str | None = None
    day_first: bool | None = None
    timezone: str | None = None
    drop_bad_rows: bool = False
    confirmed: bool = False
    """Whether the files are wanted even if they fit nothing that is loaded."""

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
            study=json.loads(self.study) if self.study else None,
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

    def patterns(self) -> list[Pattern] | None:
        if not self.tables:
            return None
        return read_patterns(self.tables[0].open(), drop_bad_rows=self.drop_bad_rows)


@dataclass(frozen=True)
class Uploads:
    """The files in every slot."""

    train: Slot = Slot()
    test: Slot = Slot()
    patterns: Slot = Slot()
    names: Slot = Slot()
    new: Slot = Slot()
    held_out: int = HELD_OUT_PERCENT
    """The percentage of the training file's entities that training does not see."""
    split_by: str | None = None
    """What chooses them, as in `hold_out`, if not chance."""

    @property
    def files(self) -> list[Upload]:
        return list(dict.fromkeys(file for slot in SLOTS for file in getattr(self, slot).files))

    def changed(self, slot: str, **changes: Any) -> Self:
        return replace(self, **{slot: replace(getattr(self, slot), **changes)})

    def differences(self, other: Self) -> list[str]:
        """The slots whose files or answers are not those of `other`."""
        return [slot for slot in SLOTS if getattr(self, slot) != getattr(other, slot)]


@dataclass(frozen=True)
class Loaded:
    """A study, and what was read from it. What a change leaves alone stays the same object."""

    study: Uploads = Uploads()
    whole: Cohort | None = None
    """The training files, before any hold-out."""
    train: Cohort | None = None
    held_out: Cohort | None = None
    given_test: Cohort | None = None
    new: Cohort | None = None
    patterns: list[Pattern] | None = None

    @property
    def test(self) -> Cohort | None:
        return self.held_out if self.given_test is None else self.given_test

    def with_slot(self, slot: str, reading: Slot) -> Self:
        """With these files, read, in this slot."""
        study = self.study.changed(slot, **vars(reading))
        if slot == "patterns":
            return replace(self, study=study, patterns=reading.patterns())
        names = next(iter(study.names.tables), None)
        if names and slot == "names":
            read_names(names.open())  # a faulty file is refused even before there is data to name
        cohorts: dict[str, Any] = {
            held: getattr(study, other).cohort(names)
            for other, held in _COHORTS.items()
            if slot in (other, "names")
        }
        loaded = replace(self, study=study, **cohorts)
        return loaded if loaded.whole is self.whole else loaded.holding_out(study.held_out, study.split_by)

    def holding_out(self, percent: int, by: str | None) -> Self:
        whole, study = self.whole, replace(self.study, held_out=percent, split_by=by)
        if whole is None or percent * (whole.groups.max() + 1) < 100:
            return replace(self, study=study, train=whole, held_out=None)
        train, held_out = hold_out(whole, percent / 100, by=by)
        return replace(self, study=study, train=train, held_out=held_out)
