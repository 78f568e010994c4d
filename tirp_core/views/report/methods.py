"""The report's methods, written from what was done."""

import platform
from importlib.metadata import version

import pandas as pd

from tirp_core.cohort import Cohort
from tirp_core.cohort.notices import first_few
from tirp_core.evaluation import Evaluation, wording
from tirp_core.model import EventPredictor
from tirp_core.model.aggregation import SCORECARD
from tirp_core.model.setting_fields import settings_of
from tirp_core.scorecard import Line
from tirp_core.views.sentences import percent

_PACKAGES = ("tirp-explorer", "numpy", "pandas", "numba", "scipy", "scikit-learn")


def methods(result: Evaluation, train: Cohort | None) -> list[str]:
    paragraphs = [_task(result), _data(result, train), _judging(result)]
    return [" ".join(sentences) for sentences in paragraphs if sentences]


def model_methods(model: EventPredictor) -> list[str]:
    notices = [str(notice) for notice in model.notices_]
    paragraphs = [
        _inputs(model),
        _form(model),
        [_threshold(model)],
        ["Training noted:", *notices] if notices else [],
    ]
    return [" ".join(sentences) for sentences in paragraphs if sentences]


def settings_table(result: Evaluation, model: EventPredictor | None) -> pd.DataFrame:
    words, info = result.cohort.axis.in_words, result.info
    rows = {
        "Aggregation": info.aggregation or "not stated",
        "Horizon": words(info.horizon) if info.horizon else "the rest of the record",
        "Step": words(info.grid.step),
        "Gap": words(info.gap) if info.gap else "none",
        "Alarm threshold": f"{result.threshold:.4g}",
        "Silence": words(result.silence),
        "Resamples, and their seed": f"{result.bootstrap.resamples:,}, {result.seed}",
    }
    if model is not None:
        rows |= _model_settings(model)
    versions = [f"Python {platform.python_version()}", *(f"{name} {version(name)}" for name in _PACKAGES)]
    return pd.DataFrame([*rows.items(), ("Software", ", ".join(versions))], columns=["Setting", "Value"])


def _model_settings(model: EventPredictor) -> dict[str, str]:
    rows = {}
    for holder in (model, model.aggregation_):
        for name, setting in settings_of(holder).items():
            value = getattr(holder, name)
            if name in ("horizon", "step", "gap", "threshold", "rule", "card") or value in (None, (), []):
                continue
            several = value if isinstance(value, list | tuple) else [value]
            rows[setting.label] = "; ".join(
                one.to_json() if isinstance(one, Line) else str(one) for one in several
            )
    return rows


def _inputs(model: EventPredictor) -> list[str]:
    sentences = ["A forecast used only what was known before its time."]
    if model.card:
        return [*sentences, "A line whose variable was not yet measured gave no points."]
    states = model.abstraction_.names_ if model.abstraction_ else {}
    if recorded := [symbol for symbol in model.vocabulary_[1:] if symbol not in states]:
        sentences.append(f"Kinds of recorded interval offered to the model: {len(recorded):,}.")
    if states and model.abstraction_:
        sentences.append(
            f"Measured variables offered: {first_few(list(model.abstraction_.variables_), 60)}. Their values "
            "were also turned into intervals of states, by cut points from the training data. Nothing was "
            "imputed, and whether and when a variable was measured was itself an input."
        )
    source = "mined from the training cases" if model.patterns is None else "given"
    return [
        *sentences,
        f"Patterns were {source}; {len(model.patterns_):,} of {len(model.candidates_):,} were kept.",
    ]


def _form(model: EventPredictor) -> list[str]:
    card, how = model.scorecard_, model.aggregation_.name
    if not model.calibrated:
        return [
            f"Each pattern under way gave a chance of completing, and these were joined by the rule '{how}'."
        ]
    if card is None or model.figures_ is None:
        return ["A learned model joined the patterns with summaries of each variable."]
    if model.card:
        return [
            f"A written card of {len(card.lines)} lines kept its points; only the risk at each total was "
            "fitted."
        ]
    sentences = [
        f"A scorecard of {len(card.lines)} lines with whole points was chosen, and calibrated, by "
        f"{model.figures_.folds}-fold cross-validation within the training entities."
    ]
    if how != SCORECARD:
        sentences.append(
            "Finer detail from a ridge regression and boosted trees was added for what it earned there."
        )
    return [*sentences, "Training steps were sampled, with weights that kept the event's own rate."]


def _threshold(model: EventPredictor) -> str:
    how = model.aggregation_
    if model.threshold_ >= 1:
        return "The model sounds no alarm."
    if how.threshold is not None:
        return "The alarm threshold was set by the user."
    if how.alarm_rate is not None:
        aim = "keep to a given rate of alarms"
    elif how.catch is not None:
        aim = f"catch {percent(how.catch)} of the events"
    else:
        aim = "catch the most events beyond what the elapsed time alone catches with as many false alarms"
    is_local = any(notice.kind == "recalibrated" for notice in model.notices_)
    return f"The alarm threshold was chosen {'on local outcomes' if is_local else 'out of fold'}, to {aim}."


def _task(result: Evaluation) -> list[str]:
    words, info = result.cohort.axis.in_words, result.info
    span = wording.horizon_in_words(result.cohort.axis, info.horizon)
    when = "At chosen moments" if info.at_moments else f"Every {words(info.grid.step).removeprefix('1 ')}"
    what = "the risk of" if info.calibrated else "a score for"
    sentences = [
        f"{when}, from the start of an entity's record until its end or the event, the forecast gave {what} "
        f"the event {span}."
    ]
    if info.gap:
        sentences.append(f"Times within {words(info.gap)} of the event were not scored.")
    if result.cohort.implied_event_times:
        sentences.append("Only a class was given, so each event was placed at the end of its record.")
    if result.cohort.entities["competing"].any():
        sentences.append("A competing outcome ended a record, and counted as no event.")
    return sentences


def _data(result: Evaluation, train: Cohort | None) -> list[str]:
    def size(cohort: Cohort) -> str:
        return f"{len(cohort):,} entities ({cohort.is_case.sum():,} with the event)"

    if "fold" in result.columns:
        return [
            f"The {size(result.cohort)} were dealt into {result.columns['fold'].max():.0f} folds. Every "
            "stage of training was repeated without each fold, and the forecasts of the folds left out were "
            "pooled."
        ]
    if train is None:
        return [f"The forecast was evaluated on {size(result.cohort)}."]
    return [f"The model was trained on {size(train)}, and evaluated on {size(result.cohort)}."]


def _judging(result: Evaluation) -> list[str]:
    sentences = ["Discrimination was measured over all scored times, by AUROC and average precision."]
    if result.calibrated:
        sentences.append(
            "Calibration was measured by observed over expected events and by the calibration intercept and "
            "slope, and usefulness by net benefit."
        )
    sentences += [
        wording.alarm_rule(result),
        "An event was caught if the alarm was on within the horizon before it.",
        "The main figures were compared with those of a forecast from the elapsed time alone.",
    ]
    if result.steps.censored.any():
        sentences.append(
            "Scored times were weighted by the inverse Kaplan-Meier probability of remaining uncensored, "
            "which assumes that censoring is unrelated to risk."
        )
        if result.horizon is None:
            sentences.append(
                "Those still followed at the last event, or once 95% were censored, counted as free of it."
            )
    if result.bootstrap.resamples:
        sentences.append(
            f"Intervals are 95% bootstrap percentile intervals from {wording.resampling(result.bootstrap)}; "
            "they do not cover the luck of training."
        )
    return sentences
