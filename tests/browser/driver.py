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

ROOT = Path(__file__).parents[2]
CHECKOUT = (sys.executable, "-m", "tirp_core.cli")
PATIENCE_MS = 180_000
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


class Tab:
    """One visitor. `page` is Playwright's."""

    def __init__(self, browser, url, **options):
        self.url = url
        self.foreign_requests = []
        context = browser.new_context(**{"viewport": {"width": 1366, "height": 768}, **options})
        context.set_default_timeout(PATIENCE_MS)
        context.on("request", self._note)
        self.page = context.new_page()
        self.page.on("websocket", self._note)
        self.main = self.page.get_by_test_id("stMain")
        self.sidebar = self.page.get_by_test_id("stSidebar")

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

    def click(self, label):
        self.main.get_by_role("button", name=label).first.click()

    def see(self, text):
        self.main.get_by_text(text).first.wait_for()

    def upload(self, label, *paths):
        """Give files to the uploader with this label."""
        uploader = self.main.get_by_test_id("stFileUploader").filter(
            has=self.page.get_by_text(label, exact=True)
        )
        with self.page.expect_response(lambda response: "upload_file" in response.url):
            uploader.locator("input[type=file]").set_input_files(paths)

    def download(self, label):
        """The path of the file that this button gives."""
        with self.page.expect_download() as started:
            self.click(label)
        return started.value.path()

    def playing(self):
        """Wait until the timeline plays and its current time has moved."""
        self.page.locator(".player button[aria-label=Pause]").wait_for()
        now = self.page.locator(".player .tc")
        now.filter(has_not_text=re.compile(f"^{re.escape(now.inner_text())}$")).wait_for()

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
