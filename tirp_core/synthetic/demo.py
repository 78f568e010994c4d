"""The demo's files, read as any user's would be."""

from dataclasses import replace
from pathlib import Path

from tirp_core.cohort import EVENT_SYMBOL, Cohort, SymbolName, TimeAxis
from tirp_core.files import read_raw

DEMO_EVENT = "Septic shock"
DEMO_HORIZON = 8
"""In hours."""


def demo_folder() -> Path:
    """Where the demo's files are: inside an installed package, or at the root of a checkout."""
    packaged = Path(__file__).with_name("input")
    return packaged if packaged.is_dir() else Path(__file__).parents[2] / "input"


def demo_cohort() -> Cohort:
    """The synthetic stays as raw data, with their treatments and outcomes.

    Examples
    --------
    >>> len(demo_cohort())
    400
    """
    folder = demo_folder()
    cohort = read_raw(
        folder / "demo_raw.csv", intervals=folder / "demo_intervals.csv", events=folder / "demo_events.csv"
    )
    return replace(cohort, axis=TimeAxis(unit="hour")).with_names({EVENT_SYMBOL: SymbolName(DEMO_EVENT)})
