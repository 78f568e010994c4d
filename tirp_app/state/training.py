"""The training job."""

from collections.abc import Sequence
from contextlib import suppress

from tirp_app.state.analyses import work_ahead
from tirp_app.state.results import Results
from tirp_app.state.workspace import TRAINING, Workspace
from tirp_core.cohort import Notice
from tirp_core.errors import TirpError
from tirp_core.model import EventPredictor
from tirp_core.progress import Progress, part


def start_training(workspace: Workspace, model: EventPredictor, notices: Sequence[Notice] = ()) -> None:
    """Fit the model and work out what the pages show. Until all is done, the model in use stays.

    The model keeps `notices` with its own, such as the parts that a written card lacks.
    """
    train, test = workspace.train, workspace.test
    assert train is not None
    named = workspace.named(train)

    def work(progress: Progress) -> Results:
        model.fit(named, part(progress, 0, 0.9))
        model.notices_ += notices
        results = Results(train, test, model)
        if test is not None:
            # Test data that does not suit the model is no reason to lose it: the pages that need it say why.
            with suppress(TirpError):
                results.forecast("test", part(progress, 0.9, 0.95))
        work_ahead(results, part(progress, 0.95, 1))
        return results

    workspace.start(TRAINING, work, workspace.adopt, on=["train"])
