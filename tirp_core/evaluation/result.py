"""The result of `evaluate`. Each part is worked out when it is first asked for."""

from functools import cached_property
from typing import Any

import pandas as pd

from tirp_core.evaluation import breakdowns, export, readable
from tirp_core.evaluation.measured import Measured


class Evaluation(Measured):
    """A forecast's figures, with the clock's beside them. Made by `evaluate`.

    Settings are in the data's own unit. The durations of figures and tables are in `unit`.
    """

    @cached_property
    def by_horizon(self) -> pd.DataFrame:
        """The main measures of the risk within each horizon that the forecast has a column for."""
        return breakdowns.by_horizon(self)

    @cached_property
    def by_elapsed(self) -> pd.DataFrame:
        """The main measures in bands of the time since the record began."""
        return breakdowns.by_elapsed(self)

    def subgroups(self, by: str | pd.Series) -> pd.DataFrame:
        """The main and the alarm measures for each value of an attribute, or for each calendar "period".

        `by` may also be a Series of your own, indexed by `SeriesID`.
        """
        return breakdowns.subgroups(self, by)

    @property
    def labelled(self) -> pd.DataFrame:
        """The forecast at each judged step, with its alarm, its `label` and its `weight` for censoring."""
        return export.labelled_steps(self)

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each measure: `value`, `low` and `high`, and the clock's."""
        return export.summary(self)

    def label(self, name: str) -> str:
        """A measure's name for reading, with its unit."""
        return readable.label(self, name)

    def readable(self) -> pd.DataFrame:
        """The summary as text."""
        return readable.summary(self)

    def describe(self) -> str:
        """What was judged and how, in a few sentences."""
        return readable.description(self)

    def to_dict(self) -> dict[str, Any]:
        """Everything but the entities, ready for JSON. An undefined figure is None."""
        return export.as_dict(self, self.by_horizon, self.by_elapsed)

    def __repr__(self) -> str:
        return readable.as_text(self, self.by_horizon, self.by_elapsed)
