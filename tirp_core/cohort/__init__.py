"""Entities' records, their outcomes and the steps at which they are scored."""

from tirp_core.cohort.assay_limits import limits_of
from tirp_core.cohort.build import build_cohort
from tirp_core.cohort.cohort import Cohort, offsets_of, ranges
from tirp_core.cohort.grid import Bounds, TimeGrid, fit_grid, record_bounds, round_duration
from tirp_core.cohort.names import EVENT_SYMBOL, SymbolName, canonical_id, id_order
from tirp_core.cohort.notices import Notice, counted, listed
from tirp_core.cohort.records import EVENT_CODE, Records, pack, pack_arrays
from tirp_core.cohort.splits import assign_folds, hold_out
from tirp_core.cohort.steps import Steps, scored_steps
from tirp_core.cohort.time import Duration, Moment, TimeAxis, add_time, to_datetimes, to_seconds

__all__ = [
    "EVENT_CODE",
    "EVENT_SYMBOL",
    "Bounds",
    "Cohort",
    "Duration",
    "Moment",
    "Notice",
    "Records",
    "Steps",
    "SymbolName",
    "TimeAxis",
    "TimeGrid",
    "add_time",
    "assign_folds",
    "build_cohort",
    "canonical_id",
    "counted",
    "fit_grid",
    "hold_out",
    "id_order",
    "limits_of",
    "listed",
    "offsets_of",
    "pack",
    "pack_arrays",
    "ranges",
    "record_bounds",
    "round_duration",
    "scored_steps",
    "to_datetimes",
    "to_seconds",
]
