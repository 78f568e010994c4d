"""The synthetic demo: raw data, abstracted, mined and trained like any upload, and kept between starts."""

import hashlib
import sys
import threading
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

import tirp_core
from tirp_app.runtime.jobs import Job
from tirp_app.state.results import Results
from tirp_app.state.undo import Snapshot
from tirp_app.state.workspace import ENTITY_WORD, Workspace
from tirp_core.abstraction import Abstraction
from tirp_core.cohort import hold_out
from tirp_core.errors import TirpError
from tirp_core.model import EventPredictor, load_model
from tirp_core.progress import Progress, part
from tirp_core.synthetic.demo import DEMO_HORIZON, demo_cohort, demo_folder

# Few states and short gaps give patterns that a newcomer can read.
TRAINING: dict[str, Any] = {"horizon": str(DEMO_HORIZON)}
ABSTRACTION: dict[str, Any] = {"states": 3, "trend": False}

_building: list[Job] = []
_lock = threading.Lock()


def warm_up() -> Job:
    """The one job that builds the demo for all visitors. It compiles the kernels for their own data too."""
    with _lock:
        if not _building or _building[-1].error:
            _building[:] = [Job(_build)]
        return _building[-1]


def demo_results(progress: Progress) -> Results:
    """The demo's cohorts, model and test forecast. Cancelling ends the wait, not the building."""
    job = warm_up()
    while not job.wait(0.05):
        progress(job.stage, job.share_done)
    if job.error:
        raise job.error
    return job.result.with_inputs()


def use_demo(workspace: Workspace, results: Results) -> None:
    """Replace everything in the workspace with the demo."""
    settings = {f"train.{name}": value for name, value in TRAINING.items()}
    settings |= {f"prepare.{name}": value for name, value in ABSTRACTION.items()}
    settings[ENTITY_WORD] = "patient"
    workspace.replace_all(Snapshot(results, shared_settings=settings, is_demo=True))


def _build(progress: Progress) -> Results:
    path = user_cache_path("tirp-explorer", appauthor=False) / f"demo-{_fingerprint()}.tirp"
    progress("Reading the synthetic stays", 0)
    train, test = hold_out(demo_cohort())
    try:
        model = load_model(path)
    except TirpError, OSError:
        model = EventPredictor(**TRAINING, abstraction=Abstraction(**ABSTRACTION))
        model.fit(train, part(progress, 0.05, 0.9))
        # Without a writable cache folder the demo is trained at every start.
        with suppress(TirpError, OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            for older in set(path.parent.glob("demo-*.tirp")) - {path}:
                older.unlink(missing_ok=True)
            model.save(path)
    results = Results(train, test, model)
    results.forecast("test", part(progress, 0.9, 1))
    return results


@cache
def _fingerprint() -> str:
    """A digest of all that decides the model: its data, the code and the numerical libraries."""
    libraries = [sys.version, *map(version, ("numba", "numpy", "pandas", "scikit-learn", "scipy"))]
    code = sorted(Path(tirp_core.__file__).parent.rglob("*.py"))
    digest = hashlib.sha256(repr(libraries).encode())
    for path in (Path(__file__), *code, *sorted(demo_folder().glob("demo_*.csv"))):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:24]
