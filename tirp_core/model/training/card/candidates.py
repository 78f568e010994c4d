"""The lines that a card is chosen from."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from tirp_core.abstraction.series import Series
from tirp_core.cohort import TimeGrid
from tirp_core.cohort.names import TRENDS
from tirp_core.cohort.time import SECONDS
from tirp_core.evidence.quantiles import round_quantiles
from tirp_core.evidence.table import default_memory
from tirp_core.model.training.training_set import TrainingSet
from tirp_core.patterns import Pattern
from tirp_core.scorecard import SO_FAR, Line, Sign

_CUT_SHARES = (0.03, 0.07, 0.13, 0.22, 0.35, 0.5, 0.65, 0.78, 0.87, 0.93, 0.97)
_WINDOWS_IN_MEMORIES = (0.5, 1, 2.5)
_MOST_SYMBOLS, _MOST_PATTERNS = 300, 100
_ROUND = {
    "second": (1, 2, 5, 10, 15, 30),
    "minute": (1, 2, 5, 10, 15, 30),
    "hour": (1, 2, 3, 6, 12),
    "day": (1, 2, 3, 7, 14, 30, 60, 90, 180, 365, 730, 1_095, 1_825, 3_650),
}


def round_length(length: float, grid: TimeGrid) -> float:
    """The nearest duration that people would choose, of a step or more."""
    unit = grid.axis.unit_seconds
    sizes = np.array(
        [SECONDS[name] * size / unit for name in _ROUND for size in _ROUND[name]] if unit else [1]
    )
    if not unit or not sizes[0] <= length <= sizes[-1]:
        sizes = np.array([float(f"{digit}e{int(np.floor(np.log10(length)))}") for digit in (1, 2, 3, 5, 10)])
    return max(float(sizes[np.argmin(np.abs(np.log(sizes / length)))]), float(grid.step))


class LineCandidates:
    def __init__(self, training: TrainingSet) -> None:
        self._training = training
        memory = default_memory(training.steps, training.grid.step, training.horizon)
        self._windows = sorted(
            {round_length(share * memory, training.grid) for share in _WINDOWS_IN_MEMORIES}
        )

    def _sign_of(self, symbol: str) -> Sign:
        name = self._training.names[symbol]
        variable = name.variable.removesuffix(" trend") if name.state in TRENDS else name.variable
        return Sign(variable, symbols=(symbol,), fixed=variable in self._training.cohort.fixed)

    def of_one_sign(self) -> list[list[Line]]:
        """In families: a measured variable's lines, which begin with those of its being measured at all."""
        measured = self._training.packed.measured
        families = [list(self._of_values(name, series)) for name, series in measured.items()]
        return families + [list(self._of_sign(sign, can_last=True)) for sign in self._symbol_signs()]

    def of_patterns(self, selections: Sequence[Sequence[Pattern]]) -> list[list[Line]]:
        """For each selection, its best patterns' prefixes with two or three intervals."""
        # Selections share most of their patterns, and patterns many of their prefixes.
        prefixes, with_windows = cache(self._related_prefixes), cache(self._with_windows)
        distinct = (
            dict.fromkeys(prefix for pattern in patterns[:_MOST_PATTERNS] for prefix in prefixes(pattern))
            for patterns in selections
        )
        return [[line for prefix in own for line in with_windows(prefix)] for own in distinct]

    def _related_prefixes(self, pattern: Pattern) -> list[Line]:
        prefixes = (
            Line.of_prefix(pattern, stages, self._sign_of, self._training.max_gap)
            for stages in range(1, pattern.prefixes + 1)
        )
        # An attribute is always going on, so it is in no relation in time.
        return [one for one in prefixes if one and one.relations and not any(s.fixed for s in one.signs)]

    def _with_windows(self, prefix: Line) -> list[Line]:
        return [replace(prefix, window=window) for window in (0, *self._windows[1:], SO_FAR)]

    def _of_sign(self, sign: Sign, can_last: bool = False) -> Iterator[Line]:
        yield Line((sign,))
        if not sign.fixed:
            yield from (Line((sign,), window=window) for window in (*self._windows, SO_FAR))
            yield from (Line((sign,), lasting=length) for length in self._windows[: 2 if can_last else 0])

    def _of_values(self, name: str, series: Series) -> Iterator[Line]:
        """Only the rarer side of each cut: the commoner side mostly says that a value was charted."""
        sign = Sign(name, fixed=bool(series.is_first.all()))
        yield from (line for line in self._of_sign(sign) if line.window != 0 or sign.fixed)
        values = series.value[:: series.size // 50_000 + 1]
        cuts = np.unique(round_quantiles(series, _CUT_SHARES)).tolist()
        if len(cuts) == 2 and np.isin(values, cuts).all():
            yield from (line for cut in cuts for line in self._of_sign(replace(sign, equals=cut)))
            return
        for cut in cuts:
            is_high = (values >= cut).mean() <= 0.5
            yield from self._of_sign(replace(sign, at_least=cut) if is_high else replace(sign, under=cut))

    def _symbol_signs(self) -> Iterator[Sign]:
        """Ordered states nest: each outer state goes with all that lie beyond it."""
        packed, names = self._training.packed, self._training.names
        counts = np.bincount(packed.records.symbol, minlength=len(packed.vocabulary))[1:]
        symbols = [packed.vocabulary[1 + place] for place in np.argsort(-counts, kind="stable")]
        symbols = [symbol for symbol in symbols if names[symbol].variable not in packed.measured]
        for symbol in symbols[:_MOST_SYMBOLS]:
            name, sign = names[symbol], self._sign_of(symbol)
            if name.state == "steady":
                continue
            if name.level is None or name.state in TRENDS:
                yield sign
                continue
            lane = [own for own in symbols if names[own].variable == name.variable]
            lane = sorted(
                (own for own in lane if names[own].level is not None), key=lambda own: names[own].level or 0
            )
            place = lane.index(symbol)
            outwards = lane[place:] if 2 * place >= len(lane) else lane[place::-1]
            yield sign if 2 * place == len(lane) - 1 else replace(sign, symbols=tuple(outwards))
