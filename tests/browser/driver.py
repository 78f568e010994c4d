"""Starting the app and using it as a person would. The browser tests and the benchmarks share this."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

ROOT = Path(__file__).parents[2]
CHECKOUT = (sys.executable, "-m", "tirp_core.cli")
PATIENCE_MS = 180_000
PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
CHART = ".js-plotly-plot"
IDLE = '[data-testid="stApp"][data-test-script-state="notRunning"]'


def find_chromium():
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@contextmanager
def chromium():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_MS / 3)
    with sync_playwright() as playwright:
        # No name resolves, so a request to another host is recorded but never leaves.
        rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=find_chromium(), args=[rules])


@contextmanager
def serve(folder, program=CHECKOUT, **environment):
    """The URL of `tirp app`, run in `folder`, which also takes its log and the demo's cached model."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [*program, "app", "--headless", "--port", str(port)]
    source = {"PYTHONPATH": str(ROOT)} if program == CHECKOUT else {}
    environment = {**os.environ, **source, "XDG_CACHE_HOME": str(folder), **environment}
    log = Path(folder) / "server.log"
    with log.open("w") as output:
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + PATIENCE_MS / 1000
        while not _listening(port):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.05)
        yield f"http://127.0.0.1:{port}"
    finally:
        process.kill()
        process.wait()


def _listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


class Runs:
    """Whether a page has asked for a run that has not ended. The page shows only one that has begun."""

    def __init__(self, socket):
        self._socket, self._asked, self._running = socket, False, False
        socket.on("framesent", self._sent)
        socket.on("framereceived", self._received)

    @property
    def pending(self):
        return (self._asked or self._running) and not self._socket.is_closed()

    def _sent(self, frame):
        message = BackMsg.FromString(frame)
        self._asked |= message.HasField("rerun_script") and not message.rerun_script.fragment_id

    def _received(self, frame):
        message = ForwardMsg.FromString(frame)
        if message.HasField("new_session") and not message.metadata.run.fragment_ids:
            self._asked, self._running = False, True
        elif message.HasField("script_finished"):
            self._running &= message.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN


class Tab:
    """One visitor. `page` is Playwright's."""

    def __init__(self, browser, url, context=None, **options):
        self.url = url
        self.foreign_requests = []
        self._runs = None
        context = context or browser.new_context(**{"viewport": {"width": 1366, "height": 768}, **options})
        context.set_default_timeout(PATIENCE_MS)
        context.on("request", self._note)
        self.page = context.new_page()
        self.page.on("websocket", self._note)
        self.page.on("websocket", lambda socket: setattr(self, "_runs", Runs(socket)))
        self.main = self.page.get_by_test_id("stMain")
        self.sidebar = self.page.get_by_test_id("stSidebar")

    def another(self):
        """A second tab of the same browser."""
        return Tab(None, self.url, self.page.context)

    def _note(self, request):
        if re.match("https?://|wss?://", request.url) and request.url.split("/")[2] != self.url.split("/")[2]:
            self.foreign_requests.append(request.url)

    def visit(self, name=""):
        """Load a page by its address, as a deep link or a refresh does."""
        self.page.goto(f"{self.url}/{name}")
        self.main.locator("h1").first.wait_for()
        self.idle()

    def open(self, title):
        """Switch to a page through the menu."""
        self.page.get_by_test_id("stSidebarNav").get_by_role("link", name=title).click()
        self.page.wait_for_function("title => document.title.startsWith(title)", arg=title)
        self.idle()

    def idle(self):
        """Wait until the page has finished running, and fail if it crashed."""
        self.page.wait_for_selector(IDLE, state="attached")
        assert not self.page.get_by_test_id("stException").count(), self.main.inner_text()

    def settle(self):
        """Wait until everything done so far has had its run, and the result is drawn."""
        deadline = time.monotonic() + PATIENCE_MS / 1000
        self.page.evaluate(PAINTED)
        while self._runs and self._runs.pending:
            assert time.monotonic() < deadline, "The page never stopped running"
            self.page.evaluate(PAINTED)
        self.page.evaluate(PAINTED)

    def button(self, label, within=None):
        """A button, once no run can replace it or the file behind it."""
        button = (within or self.main).get_by_role("button", name=label).first
        button.wait_for()
        self.settle()
        return button

    def click(self, label):
        self.button(label).click()

    def see(self, text):
        self.main.get_by_text(text).first.wait_for()

    def metric(self, label):
        own = self.main.get_by_test_id("stMetric").filter(has=self.page.get_by_text(label, exact=True))
        return own.get_by_test_id("stMetricValue")

    def switch(self, name):
        """Open one of the page's tabs."""
        self.settle()
        self.main.get_by_role("tab", name=name, exact=True).click()

    def choose(self, label, option):
        """Pick an option from the list with this label."""
        box = self.page.get_by_role("combobox", name=label).last
        box.wait_for()
        # A scroll closes the list, and the page scrolls when a run leaves it shorter.
        self.settle()
        box.scroll_into_view_if_needed()
        self.settle()
        box.click()
        box.fill(option)
        self.page.get_by_role("option", name=option, exact=True).click()

    def click_row(self, row, row_height=35, table=0):
        grid = self.main.get_by_test_id("stDataFrame").nth(table)
        grid.locator("canvas").first.wait_for()
        self.settle()
        position = {"x": 150, "y": 35 + row_height * (row + 0.5)}
        grid.hover(position=position)
        grid.click(position=position, delay=80)

    def upload(self, label, *paths):
        """Give files to the uploader with this label."""
        uploader = self.main.get_by_test_id("stFileUploader").filter(
            has=self.page.get_by_text(label, exact=True)
        )
        with self.page.expect_response(lambda response: "upload_file" in response.url):
            uploader.locator("input[type=file]").set_input_files(paths)

    def download(self, label, within=None):
        """The path of the file that this button gives."""
        with self.page.expect_download() as started:
            self.button(label, within).click()
        path = started.value.path()
        # A browser opens a page only from a file with the right ending.
        return path.rename(path.with_suffix(Path(started.value.suggested_filename).suffix))

    def playing(self):
        """Wait until the timeline has played on from its first step. It may have reached its last."""
        self.page.locator(".player [role=slider]:not([aria-valuenow='0'])").wait_for()

    def close_dialog(self):
        dialog = self.page.get_by_role("dialog")
        dialog.get_by_role("button", name="Close").click()
        dialog.wait_for(state="detached")

    def open_demo(self):
        """From the first screen to the demo's timeline."""
        self.visit()
        self.click("Play the demo")
        self.page.wait_for_url("**/timeline")
        self.idle()

    def upload_sample(self, folder):
        """Load sti_train.csv, sti_test.csv and patterns.csv from this folder."""
        self.visit("data")
        self.upload("Training data", folder / "sti_train.csv")
        self.see("From sti_train.csv")
        self.upload("Test data", folder / "sti_test.csv")
        self.see("From sti_test.csv")
        self.upload("Patterns", folder / "patterns.csv")
        self.see("From patterns.csv")
        self.idle()

    def start_training(self, horizon=None):
        self.open("Train")
        if horizon is not None:
            self.main.get_by_role("textbox", name="Horizon").fill(str(horizon))
            self.page.keyboard.press("Enter")
        self.click("Train the model")

    def train(self, horizon=None):
        """Train with the default settings, and wait for the model."""
        self.start_training(horizon)
        self.see("The model is ready")
        self.idle()
