"""How new data differs from a model's training data: its values, missingness and frequency."""

import math

import pandas as pd

from tirp_core.cohort import Cohort, TimeGrid
from tirp_core.forecast.data_profile import DataProfile, InputProfile
from tirp_core.metrics.ratios import percent

CALIBRATION = ("observed_over_expected", "calibration_intercept", "calibration_slope")
# A difference is named if it is this large, and at least `_ERRORS` standard errors.
_SHIFT, _SHARE, _RATE, _ERRORS = 0.5, 0.2, 2.0, 3.0
_UNIT_SHIFT, _UNIT_FACTOR = 4.0, 3.0
_ABSENT = InputProfile(0, None)
_COLUMNS = ("input", "finding", "shift", "training_mean", "mean", "training_share", "share", "rate_ratio")


def differences(trained: DataProfile, cohort: Cohort, grid: TimeGrid) -> pd.DataFrame:
    """A row for each training input, the most different first. `finding` is empty unless it stands out.

    `shift` is the difference of means in pooled standard deviations, `share` the share of entities that have
    the input, and `rate_ratio` how much more often it is recorded here.
    """
    local, rows = DataProfile.of(cohort, grid, fewest=1), []
    for name, before in trained.inputs.items():
        now = local.inputs.get(name, _ABSENT)
        shares = before.holders / trained.entities, now.holders / local.entities
        shift, rate_ratio = (
            _shift(before, now),
            now.rate / before.rate if now.rate and before.rate else math.nan,
        )
        error = math.sqrt(1 / before.holders + 1 / max(now.holders, 1))
        share_error = math.sqrt(shares[0] * (1 - shares[0]) * (1 / trained.entities + 1 / local.entities))
        of_shares = f"{percent(shares[1])} have it here, {percent(shares[0])} in training."
        # Each is 1 at the least difference that is named.
        sizes = pd.Series(
            {
                _of_values(before, now, shift): abs(shift) / max(_SHIFT, _ERRORS * error),
                of_shares: abs(shares[1] - shares[0]) / max(_SHARE, _ERRORS * share_error),
                f"It is recorded {rate_ratio:.2g} times as often here.": abs(math.log(rate_ratio))
                / max(math.log(_RATE), _ERRORS * error),
            }
        )
        label = name if name in cohort.measurements["variable"].cat.categories else cohort.name(name).label
        finding = " ".join(sizes.index[sizes >= 1])
        rows.append((label, finding, shift, before.mean, now.mean, *shares, rate_ratio, sizes.max()))
    table = pd.DataFrame(rows, columns=[*_COLUMNS, "size"]).astype(dict.fromkeys(_COLUMNS[2:], float))
    return table.sort_values("size", ascending=False, kind="stable", ignore_index=True).drop(columns="size")


def findings(table: pd.DataFrame, most: int = 5) -> list[str]:
    """The largest of `differences` as sentences."""
    named = table[table["finding"] != ""]
    sentences = [f"{row.input}: {row.finding}" for row in named.head(most).itertuples()]
    if len(named) > most:
        sentences.append(f"Other inputs that differ: {len(named) - most:,}.")
    return sentences


def readable(table: pd.DataFrame) -> pd.DataFrame:
    def text(column: str, style: str) -> pd.Series:
        return table[column].map(style.format).where(table[column].notna(), "")

    return pd.DataFrame(
        {
            "Input": table["input"],
            "Mean in training": text("training_mean", "{:.4g}"),
            "Mean here": text("mean", "{:.4g}"),
            "Shift (SD)": text("shift", "{:+z.2f}"),
            "Have it in training": table["training_share"].map(percent),
            "Have it here": table["share"].map(percent),
            "Times as often": text("rate_ratio", "{:.2f}"),
        }
    )


def _shift(before: InputProfile, now: InputProfile) -> float:
    if before.mean is None or now.mean is None:
        return math.nan
    pooled, change = math.hypot(before.spread or 0, now.spread or 0) / math.sqrt(2), now.mean - before.mean
    if not change:
        return 0.0
    return change / pooled if pooled else math.copysign(math.inf, change)


def _of_values(before: InputProfile, now: InputProfile, shift: float) -> str:
    if before.mean is None or now.mean is None:
        return ""
    smaller, larger = sorted((abs(before.mean), abs(now.mean)))
    is_rescaled = abs(shift) > 1 and larger > _UNIT_FACTOR * smaller > 0
    question = " Is it in another unit?" if is_rescaled or abs(shift) > _UNIT_SHIFT else ""
    return f"Its mean is {now.mean:.4g} here, {before.mean:.4g} in training.{question}"
