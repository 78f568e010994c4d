"""The forecast that knows only how long the record has run."""

import numpy as np

from tirp_core.baselines.base import Baseline
from tirp_core.cohort import Cohort, Steps
from tirp_core.forecast.clock import ClockModel
from tirp_core.progress import Progress


class ClockForecaster(Baseline):
    """The risk and the time to the event that training entities had at the same elapsed time."""

    def _fit(self, cohort: Cohort, steps: Steps, progress: Progress) -> None:
        self.clock_ = ClockModel().fit(steps, self.horizon_)

    def _forecast(self, cohort: Cohort, steps: Steps, progress: Progress) -> dict[str, np.ndarray]:
        probability, time_to_event = self.clock_.predict(steps.elapsed)
        return {"probability": probability, "time_to_event": time_to_event}
