import gc
import threading
import time
import tomllib
import weakref

import pytest

from tests.browser.driver import ROOT
from tirp_app.runtime import visitors
from tirp_app.runtime.jobs import Job
from tirp_app.state import results
from tirp_app.state.results import Results
from tirp_app.state.workspace import TRAINING, Workspace
from tirp_core import limits
from tirp_core.errors import TirpError


class Thing:
    """Stands for a cohort or a model, of which the workspace needs only the identity."""


def endless(progress):
    while True:
        progress("Working", 0.5)
        time.sleep(0.005)


@pytest.fixture
def trained():
    workspace = Workspace()
    workspace.set_data(Thing(), Thing())
    workspace.set_model(Thing())
    workspace.cached("figure", lambda: "old")
    return workspace


def test_new_training_data_drops_the_model_its_results_and_its_jobs(trained):
    job = trained.start(TRAINING, endless, trained.adopt, on=["train"])
    trained.set_data(Thing(), trained.test)
    assert trained.model is None
    assert trained.cached("figure", lambda: "new") == "new"
    assert job.wait(30) and not job.succeeded


def test_new_test_data_keeps_the_model_but_not_its_results(trained):
    model = trained.model
    assert trained.cached("figure", lambda: "new") == "old"
    trained.set_data(trained.train, Thing())
    assert trained.model is model
    assert trained.cached("figure", lambda: "new") == "new"


def test_an_uploaded_model_outlasts_new_data_and_patterns(trained):
    trained.set_model(model := Thing(), uploaded=True)
    trained.set_data(Thing(), Thing())
    trained.set_patterns([])
    assert trained.model is model


def test_training_that_ends_after_new_test_data_gives_its_model_but_not_its_forecasts(trained):
    made, release = Results(trained.train, trained.test, Thing()), threading.Event()
    job = trained.start(TRAINING, lambda _: release.wait(30) and made, trained.adopt, on=["train"])
    trained.set_data(trained.train, new_test := Thing())
    release.set()
    assert job.wait(30)
    trained.collect()
    assert (trained.model, trained.test) == (made.model, new_test)
    assert trained.results is not made


def test_a_result_that_comes_after_a_change_is_not_kept(trained):
    trained.cached("slow", lambda: trained.set_model(Thing()) or "stale")
    assert trained.cached("slow", lambda: "fresh") == "fresh"


def test_only_so_many_results_are_kept(trained):
    for key in range(results.KEPT_RESULTS):
        trained.cached(key, lambda: "first")
    assert trained.cached(1, lambda: "second") == "first"
    assert trained.cached("figure", lambda: "new") == "new"


def test_a_job_cancelled_at_its_very_end_changes_nothing(trained):
    model = trained.model
    job = trained.start(TRAINING, lambda _: Thing(), trained.set_model)
    assert job.wait(30)
    job.cancel()
    trained.collect()
    assert trained.model is model


@pytest.mark.parametrize(
    ("error", "told"),
    [(TirpError("Row 3 is bad."), "Row 3"), (MemoryError(), "memory"), (KeyError("patient 17"), "KeyError")],
)
def test_a_failed_job_says_why_and_changes_nothing(trained, error, told):
    def fail(progress):
        raise error

    model = trained.model
    job = trained.start(TRAINING, fail, trained.set_model)
    assert job.wait(30)
    trained.collect()
    assert trained.model is model
    assert told in str(job.error) and "patient 17" not in str(job.error)


def test_progress_never_runs_backwards_or_past_the_end():
    job = Job(lambda progress: [progress("Working", done) for done in (0.4, 1.2, 0.1)])
    assert job.wait(30) and job.share_done == 1


def test_an_abandoned_visitor_is_freed_and_one_with_an_open_tab_is_not(monkeypatch):
    monkeypatch.setattr(visitors, "_visits", {})
    gone, present = (visitors.visit(name, f"{name}'s tab", Workspace) for name in ("gone", "present"))
    for workspace in (gone, present):
        workspace.set_data(Thing(), None)
    data, job, now = weakref.ref(gone.train), gone.start(TRAINING, endless), time.monotonic()

    visitors.free_abandoned("present's tab".__eq__, now + visitors.ABANDONED_SECONDS - 60)
    assert job.running and data() is not None
    visitors.free_abandoned("present's tab".__eq__, now + visitors.ABANDONED_SECONDS + 60)
    gc.collect()
    assert job.wait(30) and data() is None
    assert visitors.visit("gone", "new tab", Workspace) is not gone
    assert visitors.visit("present", "new tab", Workspace).train is not None


def test_the_upload_limit_is_the_librarys():
    config = tomllib.loads((ROOT / ".streamlit" / "config.toml").read_text())
    assert config["server"]["maxUploadSize"] * 1024**2 == limits.FILE_BYTES
