"""A clinical score as the lines of a scorecard, and as a rival in a comparison."""

import math
from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tirp_core.baselines.base import SymbolBaseline
from tirp_core.cohort import Cohort, Notice, Steps, listed
from tirp_core.errors import TirpError
from tirp_core.evaluation.clinical.definitions import Band, ClinicalScore, ScoreInput, read_score
from tirp_core.evaluation.clinical.matching import Match, Matcher
from tirp_core.evaluation.comparison.rivals import squashed
from tirp_core.files.tables.sources import Source
from tirp_core.progress import Progress
from tirp_core.scorecard import Line, Sign, card_points

_POINTS_A_UNIT = 10


class WrittenCard(NamedTuple):
    lines: list[Line]
    notices: list[Notice]
    """How the inputs were matched, and which parts are missing."""


def clinical_card(
    score: ClinicalScore | Source, cohort: Cohort, match: Mapping[str, str] | None = None
) -> WrittenCard:
    """A clinical score's lines in this cohort's variables and units, for `EventPredictor(card=...)`.

    Parameters
    ----------
    score : "NEWS2", "qSOFA", "SIRS", or a score's TOML file.
    cohort : the data whose variables are meant.
    match : for an input such as "temperature", its variable: "Temp", "Temp:F", or "none" to leave it out.
        Any other input takes the variable with a usual name for it.

    Examples
    --------
    >>> from tirp_core import demo_cohort
    >>> card = clinical_card("qSOFA", demo_cohort())
    >>> [(line.label, line.points) for line in card.lines]
    [('Resp rate at least 22', 1)]
    >>> print(card.notices[1])
    qSOFA lacks these parts, which count as 0: Systolic blood pressure, Consciousness.
    """
    score = score if isinstance(score, ClinicalScore) else read_score(score)
    inputs = score.inputs
    matches = Matcher(cohort).matches(inputs, match or {})
    if not matches:
        raise TirpError(f"No variable is matched to an input of {score.name}: {', '.join(inputs)}.", "match")
    lines = []
    for part in score.parts.values():
        ways = [
            [_line(band, inputs[name], matches[name]) for band in bands]
            for name, bands in part.items()
            if name in matches
        ]
        lines += [line for way in ways for line in way]
        if len(ways) == 2:
            lines += [_counted_once(first, second) for first, second in product(*ways)]
    read = "; ".join(f"{inputs[name].label} from {found}" for name, found in matches.items())
    missing = [name for name, part in score.parts.items() if matches.keys().isdisjoint(part)]
    notices = [
        Notice("matched", f"{score.name} reads {read}.", len(matches), ("match",)),
        *listed(
            "missing_parts", missing, f"{score.name} lacks these parts, which count as 0: {{}}.", "match"
        ),
    ]
    return WrittenCard(lines, notices)


class ClinicalForecaster(SymbolBaseline):
    """A clinical score as a ward adds it up: from the latest values, with no clock and nothing learnt.

    Parameters
    ----------
    score, match : as for `clinical_card`.
    **settings : `horizon` and `step`, as for any forecaster.

    Examples
    --------
    >>> from tirp_core import demo_cohort
    >>> cohort = demo_cohort()
    >>> int(ClinicalForecaster("SIRS", horizon=8).fit(cohort).predict(cohort)["points"].max())
    4
    """

    def __init__(
        self, score: ClinicalScore | Source, match: Mapping[str, str] | None = None, **settings: Any
    ) -> None:
        super().__init__(**settings)
        self.score = score if isinstance(score, ClinicalScore) else read_score(score)
        self.match = match

    def predict(self, *arguments: Any, **options: Any) -> pd.DataFrame:
        trigger = math.nan if self.score.alarm_at is None else self.score.alarm_at - 0.5
        threshold = squashed(np.array(trigger / _POINTS_A_UNIT))
        return super().predict(*arguments, **options).assign(calibrated=False, threshold=float(threshold))

    def _fit(self, cohort: Cohort, steps: Steps, progress: Progress) -> None:
        self.lines_, notices = clinical_card(self.score, cohort, self.match)
        self.notices_ += notices
        symbols = {symbol for line in self.lines_ for sign in line.signs for symbol in sign.symbols}
        self.reads_states_ = not symbols.issubset(cohort.symbols)
        if self.reads_states_:
            self._fit_symbols(cohort)

    def _forecast(self, cohort: Cohort, steps: Steps, progress: Progress) -> dict[str, np.ndarray]:
        variables = [variable for line in self.lines_ for variable in line.variables]
        cohort = self.abstraction_.transform(cohort) if self.reads_states_ else cohort.spelled_as(variables)
        points = card_points(self.lines_, cohort, self.grid_, steps)
        return {"probability": squashed(points / _POINTS_A_UNIT), "points": points}


def _line(band: Band, wanted: ScoreInput, match: Match) -> Line:
    if match.symbols:
        return Line((Sign(match.variable, symbols=match.symbols),), points=band.points, label=str(match))
    unit, band = wanted.units[match.unit], band.model_copy(update={"above": 0}) if wanted.yes_or_no else band
    low, high = (limit if math.isfinite(limit) else None for limit in band.limits(unit))
    label = f"{match.variable} {band.in_words(unit)}"
    return Line((Sign(match.variable, at_least=low, under=high),), points=band.points, label=label)


def _counted_once(first: Line, second: Line) -> Line:
    """Where both inputs of a part give points, this line takes the fewer off again."""
    label = f"Both {first.label} and {second.label}, which count once"
    return replace(
        first, signs=first.signs + second.signs, points=-min(first.points, second.points), label=label
    )
