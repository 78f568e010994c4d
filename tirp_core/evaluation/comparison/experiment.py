"""K-fold experiments over a grid of settings."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, fields, replace
from inspect import signature
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from tirp_core.abstraction import Abstraction
from tirp_core.cohort import Cohort
from tirp_core.errors import TirpError
from tirp_core.evaluation.comparison.results import compare_runs
from tirp_core.evaluation.comparison.runs import OURS, Run, baselines_like, run_models, set_like
from tirp_core.evaluation.cross_validation import FOLDS, GIVEN_PATTERNS, checked_folds
from tirp_core.evaluation.measures import MEASURES, RANKING, for_json
from tirp_core.forecast import Forecaster
from tirp_core.model import Aggregation, EventPredictor
from tirp_core.progress import Progress, part, silent

_SCORES = [*RANKING, "brier", "auroc_difference", "training_seconds"]


@dataclass(frozen=True, eq=False)
class Experiment:
    table: pd.DataFrame
    """A row for each `setting`, `model` and `fold`: its measures, or its `error`."""
    notices: list[str]

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each setting and model: the `folds` scored, and each measure's mean and SD over them."""
        groups = self.table.groupby(["setting", "model"], sort=False)
        table = pd.DataFrame({"folds": groups["auroc"].count()})
        for name in _SCORES:
            table[name], table[f"{name}_sd"] = groups[name].mean(), groups[name].std()
        return table.assign(error=groups["error"].max()).reset_index()

    def to_dict(self) -> dict[str, dict[str, Any]]:
        """`{setting: {model: {"auroc": ...}}}`, with None for what is undefined."""
        nested: dict[str, dict[str, Any]] = {}
        for row in self.summary.to_dict("records"):
            setting, model = row.pop("setting"), row.pop("model")
            nested.setdefault(setting, {})[model] = row | {"error": row["error"] or None}
        return for_json(nested)

    def __str__(self) -> str:
        summary = self.summary
        table = summary[["setting", "model", "folds"]].rename(columns=str.title)
        titles = {name: MEASURES[name].label for name in RANKING} | {
            "auroc_difference": f"AUROC minus {OURS}"
        }
        for name, title in titles.items():
            pairs = zip(summary[name], summary[f"{name}_sd"], strict=True)
            table[title] = ["" if np.isnan(mean) else f"{mean:.3f} ({sd:.3f})" for mean, sd in pairs]
        return f"{table.to_string(index=False)}\n\nMeans over the folds, with standard deviations."


def experiment(
    cohort: Cohort,
    ours: EventPredictor | None = None,
    grid: Mapping[str, Sequence[Any]] | None = None,
    *,
    baselines: Iterable[str] | None = None,
    others: Mapping[str, Forecaster] | None = None,
    folds: int = FOLDS,
    progress: Progress = silent,
) -> Experiment:
    """Cross-validate ours at every combination in `grid`, and the baselines, on the same folds.

    Parameters
    ----------
    cohort : all the entities. Folds keep groups whole.
    ours : gives the settings that the grid leaves alone.
    grid : values to try for arguments of `EventPredictor`, `Aggregation` or `Abstraction`.
    baselines : names of comparison models; by default all.
    others : more forecasters, by name.
    folds : how many.
    progress : called with a stage and the share done.

    Examples
    --------
    >>> from tirp_core import demo_cohort
    >>> ours = EventPredictor(horizon=8, aggregation="mean", max_size=2, top=5)
    >>> result = experiment(demo_cohort().take(range(80)), ours, baselines=["clock"], folds=2)
    >>> result.summary["model"].count().item()
    2
    """
    ours, grid = ours or EventPredictor(), grid or {}
    names = list(baselines_like(ours, baselines))
    variants = dict(
        _variant(ours, dict(zip(grid, values, strict=True))) for values in product(*grid.values())
    )
    if not variants:
        raise TirpError("Every setting of the grid needs at least one value.", "grid")
    fold_of, rows, notices = checked_folds(cohort, folds, ours.seed), [], []
    for fold in range(folds):
        train, test = cohort.take(fold_of != fold), cohort.take(fold_of == fold)
        # The baselines are trained again only for a setting that they share with ours.
        shared: dict[str, dict[str, Run]] = {}
        for place, (setting, variant) in enumerate(variants.items(), fold * len(variants)):
            report = part(progress, place / (folds * len(variants)), (place + 1) / (folds * len(variants)))
            key = repr((variant.horizon, variant.step, variant.gap, variant.abstraction, variant.seed))
            models: dict[str, Forecaster] = {OURS: variant}
            if key not in shared:
                models |= baselines_like(variant, names) | set_like(variant, others or {})
            runs = run_models(models, train, test, report)
            runs |= shared.setdefault(key, {name: runs[name] for name in models if name != OURS})
            comparison = compare_runs(runs, test, resamples=0)
            rows.append(comparison.table.assign(setting=setting, fold=fold + 1))
            notices += [f"{name} failed: {error}" for name, error in comparison.failures.items()]
            notices += [str(notice) for notice in comparison.notices if notice.kind == "giveaway"]
    if ours.patterns is not None:
        notices.append(str(GIVEN_PATTERNS))
    scores = pd.concat(rows, ignore_index=True)[["setting", "model", "fold", *_SCORES, "error"]]
    return Experiment(scores, list(dict.fromkeys(notices)))


def _variant(ours: EventPredictor, settings: dict[str, Any]) -> tuple[str, EventPredictor]:
    model = copy(ours)
    own = [name for name in signature(EventPredictor).parameters if name not in ("patterns", "aggregation")]
    of_rule, of_states = ([item.name for item in fields(kind)] for kind in (Aggregation, Abstraction))
    for name, value in settings.items():
        if name in own or isinstance(value, Aggregation):
            setattr(model, name, value)
        elif name in ("aggregation", *of_rule):
            how = (
                model.aggregation
                if isinstance(model.aggregation, Aggregation)
                else Aggregation(model.aggregation)
            )
            model.aggregation = replace(how, **{"rule" if name == "aggregation" else name: value})
        elif name in of_states:
            model.abstraction = replace(model.abstraction or Abstraction(), **{name: value})
        else:
            known = ", ".join(sorted({*own, "aggregation", *of_rule, *of_states}))
            raise TirpError(f"The grid has no setting '{name}'. Choose from {known}.")
    return ", ".join(f"{name}={value}" for name, value in settings.items()) or "as given", model
