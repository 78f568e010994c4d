"""Running the app's pages without a browser."""

import copy
import io
from dataclasses import replace
from functools import cache
from pathlib import Path

from streamlit.testing.v1 import AppTest

from tests.baselines.cohorts import tables
from tests.small_study import PATTERNS, intervals
from tirp_app.runtime import internals, visitors
from tirp_app.runtime.server import SHELL
from tirp_app.state.demo import demo_results, use_demo
from tirp_app.state.workspace import Workspace
from tirp_app.ui.navigation import PAGES
from tirp_core import EventPredictor, build_cohort, hold_out, load_model
from tirp_core.cohort import TimeAxis
from tirp_core.progress import silent

TIMEOUT = 180
FILES = {"train": intervals(90), "patterns": PATTERNS}


def _bytes(content):
    if isinstance(content, Path):
        return content.read_bytes()
    return content.encode() if isinstance(content, str) else content


class Visitor:
    """One browser: `app` is its AppTest and `workspace` its data."""

    def __init__(self, *, demo=False):
        self.token = visitors.new_token()
        self.workspace = visitors.visit(self.token, "test", Workspace)
        if demo:
            use_demo(self.workspace, demo_results(silent))
        self.refresh()

    def refresh(self):
        """A new session with the same cookie, on the first page."""
        self.app = AppTest.from_file(SHELL, default_timeout=TIMEOUT)
        self.app.session_state[internals.STORE] = {visitors.COOKIE: self.token}
        return self.run()

    def open(self, page):
        self.app.switch_page(str(PAGES / f"{page}.py"))
        return self.settle()

    def run(self):
        self.app.run()
        assert not self.app.exception, [(error.message, error.stack_trace) for error in self.app.exception]
        return self.app

    def settle(self):
        """Run the page, and again after each job that it starts or waits for."""
        while True:
            self.run()
            jobs = list(self.workspace.jobs.values())
            if not any(button.label == "Cancel" for button in self.app.button) and not any(
                job.running or job.ready_to_apply for job in jobs
            ):
                return self.app
            assert all(job.wait(TIMEOUT) for job in jobs)

    def widget(self, kind, label):
        """The one widget of this kind ("button", "selectbox" ...) with this label."""
        (found,) = [widget for widget in getattr(self.app, kind) if widget.label == label]
        return found

    def click(self, label):
        self.widget("button", label).click()
        return self.settle()

    def upload(self, label, **files):
        """Give files to an uploader, as `name=content`. The content is bytes, text or a path."""
        given = [(f"{name}.csv", _bytes(content), "text/csv") for name, content in files.items()]
        uploader = self.widget("file_uploader", label)
        uploader.set_value(given if uploader.accept_multiple_files else given[0])
        return self.settle()

    def choose(self, kind, label, value):
        self.widget(kind, label).set_value(value)
        return self.settle()

    def figure(self, label):
        return self.widget("metric", label).value

    def open_tab(self, page, name):
        self.workspace.settings[f"{page}.tab"] = name
        return self.open(page)

    def reopen_model(self, train):
        """The model as if it came from a file, beside this training data."""
        file = io.BytesIO()
        self.workspace.model.save(file)
        self.workspace.set_model(load_model(file), uploaded=True)
        self.workspace.set_data(train, self.workspace.test)

    def text(self):
        """All the prose on the page, with Markdown's escapes taken off."""
        kinds = (
            "title",
            "header",
            "subheader",
            "markdown",
            "caption",
            "text",
            "info",
            "success",
            "warning",
            "error",
        )
        shown = [element.value for kind in kinds for element in getattr(self.app, kind)]
        return "\n".join(shown).replace("\\", "").replace("\u2060", "")


def trained_visitor():
    """A visitor who has uploaded `FILES` and trained with a horizon of 5."""
    return _visitor_with(_trained())


def dated_visitor():
    """A visitor with a model of dated records, some of them censored."""
    return _visitor_with(_dated())


def _visitor_with(work):
    """Each test has a copy of the model, and works out its own results."""
    visitor = Visitor()
    results = work.results.with_inputs(model=copy.copy(work.results.model))
    visitor.workspace.restore(replace(work, results=results))
    return visitor


@cache
def _trained():
    visitor = Visitor()
    visitor.open("data")
    visitor.upload("Training data", train=FILES["train"])
    visitor.upload("Patterns", patterns=FILES["patterns"])
    visitor.workspace.settings["train.horizon"] = "5"
    visitor.open("train")
    visitor.click("Train the model")
    return visitor.workspace.snapshot()


@cache
def _dated():
    spans, _, outcomes = tables(60, seed=1)
    spans[["start", "end"]] *= 3600
    outcomes[["event_time", "end"]] *= 3600
    outcomes["censored"] = outcomes["event_time"].isna() & (outcomes.index % 2 == 0)
    train, test = hold_out(build_cohort(spans, None, outcomes, axis=TimeAxis(dated=True)))
    workspace = Workspace()
    workspace.set_data(train, test)
    workspace.set_model(EventPredictor(horizon="5h", top=3, max_size=3).fit(train))
    return workspace.snapshot()
