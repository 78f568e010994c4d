"""Whether files belong with what is already loaded."""

import numpy as np
import pandas as pd

from tirp_core.cohort import Cohort
from tirp_core.cohort.notices import first_few
from tirp_core.errors import TirpError
from tirp_core.files import read_names
from tirp_core.files.project.uploads import Loaded
from tirp_core.model import EventPredictor


class MisfitError(TirpError):
    """Files that can be read, but fit nothing that is loaded. Answer with `confirmed=True`."""


class UnseenEntitiesError(MisfitError):
    """Training files that the open model was not trained on, and that may be meant for it to forecast."""


def check_fit(slot: str, before: Loaded, after: Loaded, model: EventPredictor | None) -> None:
    """Question a change of this slot that is more likely a slip than meant."""
    reading = getattr(after.study, slot)
    if reading.confirmed or not reading.tables:
        return
    name, train = reading.tables[0].name, after.whole
    if slot == "names":
        named = read_names(reading.tables[0].open())
        cohorts = [cohort for cohort in (train, after.given_test, after.new) if cohort is not None]
        if cohorts and not any(named.keys() & {*cohort.symbols, cohort.event_symbol} for cohort in cohorts):
            raise MisfitError(f"{name} names none of the data's symbols. Is it from another study?")
    elif slot == "patterns":
        _check_patterns(name, after)
    elif slot == "train":
        _check_outcomes(slot, before.whole, after.whole, before, after)
    else:
        cohort = after.given_test if slot == "test" else after.new
        known = _signs(train) if train is not None else _signs_of(model) if model else None
        if cohort is not None and known and known.isdisjoint(_signs(cohort)):
            raise MisfitError(
                f"{name} has none of the variables or symbols of the "
                f"{'model' if train is None else 'training data'}. Is it from another study?"
            )
        if slot == "test":
            _check_outcomes(slot, before.given_test, cohort, before, after)


def same_records(one: Cohort | None, other: Cohort | None) -> bool:
    """Whether two cohorts differ at most in what their symbols are called."""
    if one is None or other is None or one is other:
        return one is other
    facts = ("axis", "event_symbol", "fixed", "event_log", "has_start_times")
    return all(getattr(one, name) == getattr(other, name) for name in facts) and all(
        getattr(one, name).equals(getattr(other, name)) for name in ("entities", "intervals", "measurements")
    )


def repeated_entities(train: Cohort, test: Cohort) -> int:
    """How many test entities have the ID and the very record of a training entity."""
    shared = train.ids.intersection(test.ids)
    if shared.empty:
        return 0
    first, second = (_digests(cohort.select(shared)) for cohort in (train, test))
    return int(((first == second) & (first != 0)).sum())


def _digests(cohort: Cohort) -> np.ndarray:
    """One number for each entity's rows, in whatever order they come; 0 if it has none."""
    digests = np.zeros(len(cohort), np.uint64)
    for table in (cohort.intervals, cohort.measurements):
        rows = pd.util.hash_pandas_object(table.drop(columns="entity"), index=False)
        np.add.at(digests, table["entity"].to_numpy(), rows.to_numpy())
    return digests


def _check_patterns(name: str, loaded: Loaded) -> None:
    train = loaded.whole
    if train is None or not loaded.patterns:
        return
    if not any(pattern.predicts(train.event_symbol) for pattern in loaded.patterns):
        event = train.name(train.event_symbol).label
        raise MisfitError(f"No pattern in {name} ends in this data's event ({event}).")
    used = {symbol for pattern in loaded.patterns for symbol in pattern.symbols} - {train.event_symbol}
    absent = sorted(used.difference(train.symbols))
    # The states of measurements have no symbols until they are fitted.
    if not train.is_raw and len(absent) > len(used) / 2:
        raise MisfitError(
            f"Most symbols in {name} are not in the training data: {first_few(absent, 5)}. "
            "Is it from another study?"
        )


def _check_outcomes(slot: str, old: Cohort | None, new: Cohort | None, before: Loaded, after: Loaded) -> None:
    was, now = getattr(before.study, slot), getattr(after.study, slot)
    if new is None:
        return
    if now.events and now.events != was.events:
        has_data = np.union1d(new.intervals["entity"], new.measurements["entity"])
        if not new.is_case[has_data].any():
            raise MisfitError(
                f"By {now.events.name}, no entity in {now.tables[0].name} has the event. "
                "Is it for other entities?"
            )
    if now.event != was.event and old is not None and old.is_case.any() and not new.is_case.any():
        raise MisfitError(
            f"No entity has '{new.event_symbol}', so none would have the event. "
            f"The symbols are {first_few([old.event_symbol, *old.symbols])}."
        )


def _signs(cohort: Cohort) -> set[str]:
    return {sign.casefold() for sign in (*cohort.symbols, *cohort.measurements["variable"].unique())}


def _signs_of(model: EventPredictor) -> set[str]:
    return {sign.casefold() for symbol, name in model.names_.items() for sign in (symbol, name.variable)}
