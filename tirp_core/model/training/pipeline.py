"""The whole of training, from a cohort as it was read to a model's parts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from tirp_core.abstraction import Abstraction
from tirp_core.cohort import Cohort, Steps
from tirp_core.errors import TirpError
from tirp_core.evidence.quantiles import FEW_ENTITIES
from tirp_core.forecast.data_profile import DataProfile
from tirp_core.model import notices
from tirp_core.model.aggregation import LEARNED, SCORECARD, Aggregation
from tirp_core.model.engine import Engine
from tirp_core.model.fingerprint import fingerprint
from tirp_core.model.parts import ModelParts
from tirp_core.model.preparation import fit_abstraction
from tirp_core.model.setting_fields import check_settings
from tirp_core.model.training.card.choice import choose_card
from tirp_core.model.training.card_models import calibrate_written, fit_card_models
from tirp_core.model.training.evidence_model import fit_evidence_models
from tirp_core.model.training.examples import Examples
from tirp_core.model.training.patterns.candidates import Candidates, given_candidates, mined_candidates
from tirp_core.model.training.patterns.completion import fit_completions
from tirp_core.model.training.patterns.selection import Selection, select_patterns
from tirp_core.model.training.training_set import TrainingSet
from tirp_core.model.training.tuning import Tuning
from tirp_core.model.training.validation import Validation
from tirp_core.progress import Progress, part
from tirp_core.scorecard import Line
from tirp_core.scorecard.card import measured_variables


def fit_model(model: ModelParts, cohort: Cohort, steps: Steps, progress: Progress) -> Validation:
    """Set the model's fitted parts. Its grid, horizon and gap are set already."""
    check_settings(model)
    how = model.aggregation_ = _aggregation(model)
    progress("Preparing the intervals", 0.0)
    model.had_start_times_, model.study_ = cohort.has_start_times, cohort.study
    model.abstraction_ = fit_abstraction(
        cohort, model.grid_, model.horizon_, model.abstraction or Abstraction(), model.patterns or ()
    )
    model.profile_ = DataProfile.of(cohort, model.grid_)
    if model.abstraction_ is not None:
        model.notices_ += model.abstraction_.notices_
        cohort = model.abstraction_.transform(cohort)

    symbols = _shared_symbols(cohort, [*model.card, *model.add])
    found = _candidates(model, cohort, symbols, part(progress, 0.05, 0.1))
    training = TrainingSet(
        cohort,
        model.grid_,
        steps,
        model.horizon_,
        model.gap_,
        found.max_gap,
        found.patterns,
        symbols,
        _variables(model, cohort) if how.is_learned else [],
        model.seed,
    )
    top = None if model.top == "all" else int(model.top)
    selections = select_patterns(training, model.select, top, found.min_support, part(progress, 0.1, 0.25))
    chosen, eligible, scores, seen, (in_controls, in_cases) = selections[-1]
    if not how.is_learned and not len(chosen):
        raise TirpError("No pattern is frequent enough for a rule. Lower the support.", "min_support")
    has_classifiers = model.model not in ("scpm", "fcpm")
    done = 0.8 if has_classifiers else 0.3 if how.is_learned else 0.95
    validation = _with_completions(model, training, selections, part(progress, 0.25, done))
    if model.card:
        validation = validation.with_cards(calibrate_written(model.card, training))
    elif how.is_learned:
        validation = _with_learnt_card(model, validation, selections, part(progress, done, 0.95))

    position = np.full(len(scores), -1)
    position[chosen] = np.arange(len(chosen))
    model.candidates_ = [found.patterns[index] for index in np.flatnonzero(eligible)]
    model.candidate_figures_ = np.column_stack([in_cases, in_controls, scores, position])[eligible]
    model.names_, model.clock_ = training.names, training.clock
    model.fingerprint_ = fingerprint(training.packed.records)
    model.notices_ += found.report(cohort, seen.support[eligible])
    model.notices_ += notices.idle_settings(model, how) + notices.unvalidated(training.fold[cohort.is_case])
    progress("Choosing the alarm threshold", 0.95)
    adopt(model, validation)
    return validation


def adopt(model: ModelParts, validation: Validation, tuning: Tuning | None = None) -> None:
    """Give the model its engine, and the calibration, threshold and cautions of its aggregation."""
    how = model.aggregation_
    calibration, model.threshold_ = (tuning or Tuning(validation)).settle(how)
    model.engine_, model.figures_ = replace(validation.engine, calibration=calibration), validation.figures
    others = [
        notice for notice in model.notices_ if notice.kind not in (*notices.OF_THE_FORECAST, "recalibrated")
    ]
    model.recalibrated_on_ = ""
    model.notices_ = notices.cautions(model, validation.training.cohort) + others


def _with_completions(
    model: ModelParts, training: TrainingSet, selections: list[Selection], progress: Progress
) -> Validation:
    """Engines that can forecast by the rules."""
    union = np.unique(np.concatenate([selection.chosen for selection in selections]))
    completions = fit_completions(training, union, model.model, model.distribution, model.epsilon_, progress)
    variables = tuple(training.variables)
    engines = [
        Engine(completion, training.max_gap, own.seen.support[union], own.scores[union], variables)
        for completion, own in zip(completions, selections, strict=True)
    ]
    columns = [np.searchsorted(union, selection.chosen) for selection in selections]
    optimism = notices.optimism(model.patterns is not None, model.abstraction_)
    return Validation(training, engines, columns, optimism)


def _with_learnt_card(
    model: ModelParts, validation: Validation, selections: list[Selection], progress: Progress
) -> Validation:
    training = validation.training
    examples = Examples.of(training)
    models = fit_evidence_models(training, examples, (), part(progress, 0, 0.7))
    progress("Choosing the scorecard's lines", 0.7)
    patterns = [[training.candidates[index] for index in selection.chosen] for selection in selections]
    editor = choose_card(training, examples, models, patterns, model.lines)
    progress("Fitting the risk curve", 0.9)
    cards = fit_card_models(editor, model.strike, model.add, part(progress, 0.9, 1))
    return replace(validation, editor=editor).with_cards(cards)


def _aggregation(model: ModelParts) -> Aggregation:
    how = model.aggregation if isinstance(model.aggregation, Aggregation) else Aggregation(model.aggregation)
    if (model.card or model.strike or model.add) and not how.is_learned:
        raise TirpError("A rule has no scorecard to write or edit.", "aggregation")
    if model.card and (model.strike or model.add):
        raise TirpError("A written card takes no edits: change its own lines.", "card")
    return replace(how, rule=SCORECARD) if model.card and how.rule == LEARNED else how


def _shared_symbols(cohort: Cohort, written: Sequence[Line]) -> list[str]:
    """The symbols that the model may keep. One that only a few hold could name them, and teaches nothing."""
    table = cohort.intervals
    codes, groups = table["symbol"].cat.codes.to_numpy(np.int64), cohort.groups.max() + 1
    pairs = pd.unique(codes * groups + cohort.groups[table["entity"]])
    holders = np.bincount(pairs // groups, minlength=len(table["symbol"].cat.categories))
    least = min(np.clip(groups // 20, 2, FEW_ENTITIES), groups)
    named = {symbol for line in written for sign in line.signs for symbol in sign.symbols}
    shared = named.union(table["symbol"].cat.categories[holders >= least])
    return [symbol for symbol in cohort.symbols if symbol in shared]


def _variables(model: ModelParts, cohort: Cohort) -> list[str]:
    if not model.card:
        return model.abstraction_.numeric_variables_ if model.abstraction_ else []
    wanted = measured_variables(model.card)
    if missing := [name for name in wanted if name not in cohort.measurements["variable"].cat.categories]:
        raise TirpError(f"The card reads {', '.join(missing)}, which the data does not measure.", "card")
    return wanted


def _candidates(model: ModelParts, cohort: Cohort, symbols: list[str], progress: Progress) -> Candidates:
    if model.patterns is not None:
        return given_candidates(model.patterns, cohort, model.max_gap)
    if model.card:
        return Candidates([], None, [])
    found = mined_candidates(
        cohort,
        model.grid_,
        model.horizon_,
        model.min_support,
        model.max_size,
        model.max_gap,
        model.seed,
        progress,
    )
    known = {cohort.event_symbol, *symbols}
    return found._replace(
        patterns=[pattern for pattern in found.patterns if known.issuperset(pattern.symbols)]
    )
