"""Running the app's pages without a browser."""

from pathlib import Path

from streamlit.testing.v1 import AppTest

from tirp_app.runtime import visitors
from tirp_app.runtime.server import SHELL
from tirp_app.state.demo import demo_results, use_demo
from tirp_app.state.workspace import Workspace
from tirp_app.ui.navigation import PAGES
from tirp_core.progress import silent

TIMEOUT = 180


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
        self.app.session_state[visitors.COOKIE] = self.token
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
