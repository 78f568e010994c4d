"""What each variable adds to the forecast, over a whole cohort."""

import numpy as np
import pandas as pd

from tirp_core.cohort import Cohort, Steps, scored_steps
from tirp_core.errors import TirpError
from tirp_core.model.explain.attribution import Attribution
from tirp_core.model.trained import Trained
from tirp_core.parallel import in_threads

_MOST_STEPS = 5_000


def contributions_by_variable(model: Trained, prepared: Cohort) -> tuple[Steps, pd.DataFrame]:
    """Evenly spaced steps, and [step, variable] in log-odds, counted from each variable's mean."""
    if not model.calibrated:
        raise TirpError("A rule's score has no log-odds to share among the variables.")
    steps = scored_steps(prepared, model.grid_)
    steps = steps.take(np.arange(0, len(steps), len(steps) // _MOST_STEPS + 1))
    packed = model.engine_.pack(prepared, model.grid_)

    def of_piece(piece: Steps) -> pd.DataFrame:
        return Attribution(model, packed, piece, smoothing=1).by_variable(prepared)

    table = pd.concat(in_threads(of_piece, model.engine_.pieces(steps)), ignore_index=True)
    return steps, table - table.mean()
