"""What the training data shows of one pattern."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from tirp_core.cohort import Cohort, pack, scored_steps
from tirp_core.completion.distributions import mass_between
from tirp_core.completion.odds import scpm, shrunk_shares
from tirp_core.completion.statistics import gather
from tirp_core.model.predictor import EventPredictor
from tirp_core.patterns import Pattern
from tirp_core.patterns.detection import Detector
from tirp_core.patterns.holdings import completions
from tirp_core.patterns.tree import PrefixTree


@dataclass(frozen=True, eq=False)
class PatternProfile:
    prefixes: pd.DataFrame
    """`stages_seen`, the `entities` that hold that prefix, those `completing` the pattern, and `scpm`."""
    durations: pd.DataFrame
    """For each prefix, `gap` (from 1) and class: the `observed` and `fitted` share of instances in the bin
    from `low` to `high`, whose typical value is `duration`."""
    examples: pd.DataFrame
    """The entities that complete the pattern, with their `instances` of it and the `tc` of their event."""


def profile_pattern(model: EventPredictor, cohort: Cohort, pattern: Pattern) -> PatternProfile:
    """Any predicting pattern, selected or not, counted and fitted as the model would on this cohort.

    Parameters
    ----------
    model : gives the states, the steps and the maximum gap.
    cohort : as it was read.
    pattern : one that ends in the model's event.

    Examples
    --------
    >>> import tirp_core as tirp
    >>> cohort = tirp.demo_cohort().take(range(60))
    >>> model = tirp.EventPredictor(horizon=8, max_size=2, top=3).fit(cohort)
    >>> list(profile_pattern(model, cohort, model.candidates_[0]).prefixes)
    ['stages_seen', 'entities', 'completing', 'scpm']
    """
    cohort, bins = model.prepare(cohort), model.engine_.completion.bins
    tree = PrefixTree([pattern], cohort.event_symbol)
    detector = Detector.of(tree, pack(cohort, model.grid_, tree.vocabulary), model.max_gap_, cohort.ids)
    steps, everyone = scored_steps(cohort, model.grid_), np.arange(len(cohort))
    statistics = gather(detector, steps, everyone, bins, np.zeros(2), np.random.default_rng(0))
    prefixes = pd.DataFrame(
        {
            "stages_seen": tree.pair_gaps + 1,
            "entities": statistics.holders[tree.pair_node],
            "completing": statistics.holders[tree.whole[0]],
            "scpm": scpm(tree, statistics.holders),
        }
    )

    shares, _ = shrunk_shares(tree, statistics)
    fitted = mass_between(shares, bins, model.distribution, bins.edges[:-1] + 0.5, bins.edges[1:] + 0.5)
    label, row, bin_ = np.indices(shares.shape).reshape(3, -1)
    pair = np.searchsorted(tree.first_row, row, side="right") - 1
    durations = pd.DataFrame(
        {
            "stages_seen": pair + 1,
            "gap": row - tree.first_row[pair] + 1,
            "completes": label == 1,
            "duration": bins.centres[bin_] * bins.step,
            "low": bins.edges[bin_] * bins.step,
            "high": bins.edges[bin_ + 1] * bins.step,
            "observed": statistics.counts.ravel() / np.maximum(statistics.totals[label, pair], 1e-9),
            "fitted": fitted.ravel(),
        }
    ).query("gap < stages_seen")

    examples = completions(cohort, pattern, max_gap=model.max_gap_, grid=model.grid_)
    return PatternProfile(prefixes, durations.reset_index(drop=True), examples)
