"""From a draft of the study to the study in use: what can be read, and what a change then costs."""

import json
from contextlib import suppress
from dataclasses import replace
from typing import Any

from tirp_app.state.draft import Draft
from tirp_app.state.fit import UnseenEntitiesError, check_fit, same_records
from tirp_app.state.results import renamed
from tirp_app.state.views import UNREAD
from tirp_app.state.workspace import EVENT_WORD, TRAINING, Workspace
from tirp_core.cohort import Cohort, SymbolName
from tirp_core.errors import TirpError
from tirp_core.files import StudyQuestion
from tirp_core.files.project.uploads import HELD_OUT_PERCENT, SLOTS, Loaded, Slot, Uploads
from tirp_core.model import EventPredictor
from tirp_core.progress import Progress


def read(before: Loaded, change: Draft, saved: EventPredictor | None, progress: Progress) -> Draft:
    """The draft's changes, slot by slot. `saved` is the model if it came from a file."""
    draft, loaded, errors = change.study, before, {}
    stale = draft.differences(before.study)
    for done, slot in enumerate(stale):
        # Test data is read as the training data is, so it waits for the same answers.
        if slot == "test" and "train" in errors:
            continue
        progress(f"Reading {SLOTS[slot]}", (done + 0.2) / len(stale))
        try:
            if slot == "train":
                after = _with_training(loaded, draft, saved)
            else:
                after = loaded.with_slot(slot, getattr(draft, slot))
            check_fit(slot, loaded, after, saved)
            if slot == "train" and saved and after.whole is not None:
                draft = replace(draft, held_out=_held_out_from(saved, after, before, draft.held_out))
            loaded = after
        except TirpError as error:
            errors[slot] = error.with_traceback(None)
    if not saved and "new" not in errors and not same_records(loaded.whole, before.whole):
        loaded = _with_new_read_again(loaded)
        change = replace(change, study=replace(change.study, new=loaded.study.new))
    split = draft.held_out, draft.split_by
    if split != (loaded.study.held_out, loaded.study.split_by) and errors.keys().isdisjoint(
        {"train", "test"}
    ):
        try:
            loaded = loaded.holding_out(*split)
        except TirpError as error:
            errors["train"] = error.with_traceback(None)
    return replace(change, loaded=loaded, errors=errors)


def study_for(slot: str, remembered: dict[str, Any] | None, event: str) -> str:
    """The `study` of a slot whose files are read as the training data was."""
    study = remembered or {"tables": [], "event": event}
    return json.dumps(study | {"all_fail": False, "unfinished": "running"} if slot == "new" else study)


def _with_new_read_again(loaded: Loaded) -> Loaded:
    """New entities are read as the training data now is. Those of another study are set aside."""
    if loaded.new is None or loaded.whole is None:
        return loaded
    study = study_for("new", loaded.whole.study, loaded.whole.event_symbol)
    try:
        after = loaded.with_slot("new", replace(loaded.study.new, study=study))
        check_fit("new", loaded, after, None)
    except TirpError:
        return loaded.with_slot("new", Slot())
    return after


def _with_training(loaded: Loaded, draft: Uploads, saved: EventPredictor | None) -> Loaded:
    # Other tables may lack the attribute that the last ones were split by.
    loaded = replace(loaded, study=replace(loaded.study, split_by=draft.split_by))
    try:
        return loaded.with_slot("train", draft.train)
    except StudyQuestion:
        # A saved model has the answers, if these are its own tables.
        if saved and saved.study_ and draft.train.mapping is None:
            with suppress(TirpError):
                return loaded.with_slot("train", replace(draft.train, study=json.dumps(saved.study_)))
        raise


def _held_out_from(model: EventPredictor, loaded: Loaded, before: Loaded, otherwise: int) -> int:
    """Given a saved model's own training file, the percentage that was held out from the model."""
    assert loaded.whole is not None
    try:
        whole = model.prepare(loaded.whole)
    except TirpError:
        return otherwise
    for percent in dict.fromkeys([HELD_OUT_PERCENT, *range(0, 55, 5)]):
        part = Loaded(whole=whole).holding_out(percent, None).train
        if part is not None and model.trained_on(part).all():
            return percent
    if before.whole is None and not loaded.study.train.confirmed:
        raise UnseenEntitiesError(
            f"The open model does not know {loaded.study.train.tables[0].name} as its training data. "
            "Are these entities for it to forecast?"
        )
    return otherwise


def use(workspace: Workspace, loaded: Loaded) -> None:
    """Put what was read in place. The model stays unless the records or patterns that it is from changed."""
    before = workspace.loaded
    with workspace.undoable():
        workspace.loaded = loaded
        if loaded.patterns != before.patterns:
            workspace.set_patterns(loaded.patterns)
        if loaded.new is not before.new:
            workspace.set_inputs(new=loaded.new)
        if workspace.is_demo and loaded.train is None and loaded.test is None:
            return
        if workspace.is_demo or not same_records(loaded.train, before.train):
            _keep_valid_settings(workspace, before, loaded)
            workspace.set_data(loaded.train, loaded.test)
        elif loaded.train is not before.train or loaded.test is not before.test:
            training = workspace.jobs.pop(TRAINING, None)  # its records are the same, so it goes on
            workspace.set_inputs(train=loaded.train, test=loaded.test)
            if training:
                workspace.jobs[TRAINING] = training
        if loaded.whole is not None:
            _drop_absent_variables(workspace.settings.shared, loaded.whole)
        if workspace.model is not None and loaded.study.names != before.study.names:
            workspace.set_model(_with_new_names(workspace.model, before, loaded))


def _with_new_names(model: EventPredictor, before: Loaded, loaded: Loaded) -> EventPredictor:
    names: dict[str, SymbolName] = {}
    for old, new in ((before.new, loaded.new), (before.test, loaded.test), (before.train, loaded.train)):
        if old is not None and new is not None:
            changed = [symbol for symbol in model.names_ if new.name(symbol) != old.name(symbol)]
            names |= {symbol: new.name(symbol) for symbol in changed}
    return renamed(model, names)


def _keep_valid_settings(workspace: Workspace, before: Loaded, loaded: Loaded) -> None:
    settings, whole = workspace.settings, loaded.whole
    settings.clear_views()
    if workspace.is_demo:
        settings.clear()
    elif before.whole is not None:
        kinds = ["words.", UNREAD, "items "]
        if whole is None or whole.name(whole.event_symbol) != before.whole.name(before.whole.event_symbol):
            settings.pop(EVENT_WORD, None)
        # Typed durations mean something else in another unit, and states are chosen for certain tables.
        if whole is not None and whole.axis == before.whole.axis:
            kinds.append("train.")
            if set(loaded.study.train.tables) & set(before.study.train.tables):
                kinds.append("prepare.")
        settings.shared = {key: one for key, one in settings.shared.items() if key.startswith(tuple(kinds))}


def _drop_absent_variables(settings: dict[str, Any], cohort: Cohort) -> None:
    variables = cohort.measurements["variable"].cat.categories
    for key in settings.keys() & {"prepare.cut_points", "prepare.stale_after"}:
        settings[key] = {name: value for name, value in settings[key].items() if name in variables}
