"""The horizons that a model is asked for, so that it can be judged at each."""

from tirp_core.cohort import Duration
from tirp_core.evaluation.judging import WHOLE_RECORD
from tirp_core.model import EventPredictor

_MULTIPLES = (0.25, 0.5, 2, 3)
_STEPS_WITHOUT_HORIZON = (3, 10, 30)


def horizons_to_judge(model: EventPredictor, wanted: Duration | None = None) -> list[str]:
    """For `predict`'s `within`: a few around the model's own, and the one `wanted`, if its curve has them."""
    grid, reach = model.grid_, model.reach_
    if reach is None:
        return []
    if model.horizon_ is None:
        times = [count * grid.step for count in _STEPS_WITHOUT_HORIZON]
    else:
        times = [multiple * model.horizon_ for multiple in _MULTIPLES]
    times = [time for time in times if max(grid.step, 2 * (model.gap_ or 0)) <= time <= reach]
    if wanted not in (None, WHOLE_RECORD):
        times.append(grid.axis.duration(wanted, "The horizon"))
    return list(dict.fromkeys(map(grid.axis.setting, times)))
