"""Firefox, through WebDriver BiDi. Playwright drives only a build of its own."""

import json
import re
import shutil
import subprocess
from contextlib import contextmanager

from websockets.sync.client import connect

_ERRORS = "() => addEventListener('error', (event) => (window.errors ??= []).push(event.message))"


def find_firefox():
    return shutil.which("firefox-esr") or shutil.which("firefox")


@contextmanager
def firefox(profile):
    command = [find_firefox(), "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as process:
        try:
            address = next(found[0] for line in process.stderr if (found := re.search(r"ws://\S+", line)))
            with connect(f"{address}/session", max_size=None, proxy=None) as socket:
                yield Window(socket)
        finally:
            process.terminate()


class Window:
    def __init__(self, socket):
        self._socket = socket
        self.send("session.new", capabilities={})
        self.context = self.send("browsingContext.getTree")["contexts"][0]["context"]
        self.send("script.addPreloadScript", functionDeclaration=_ERRORS)
        self.act("browsingContext.setViewport", viewport={"width": 1280, "height": 720})

    def send(self, method, **params):
        self._socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        answer = json.loads(self._socket.recv(timeout=120))
        assert answer["type"] == "success", answer
        return answer["result"]

    def act(self, method, **params):
        return self.send(method, context=self.context, **params)

    def open(self, url):
        self.act("browsingContext.navigate", url=url, wait="complete")

    def evaluate(self, expression):
        """The expression's value after the next frame, through JSON."""
        script = f"new Promise(requestAnimationFrame).then(() => JSON.stringify(({expression}) ?? null))"
        answer = self.send(
            "script.evaluate", expression=script, target={"context": self.context}, awaitPromise=True
        )
        assert answer["type"] == "success", answer
        return json.loads(answer["result"]["value"])

    def press(self, *keys):
        actions = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        self.act("input.performActions", actions=[{"type": "key", "id": "keys", "actions": actions}])

    def drag(self, *points):
        first, *later = ({"type": "pointerMove", "x": round(x), "y": round(y)} for x, y in points)
        actions = [first, {"type": "pointerDown", "button": 0}, *later, {"type": "pointerUp", "button": 0}]
        self.act("input.performActions", actions=[{"type": "pointer", "id": "mouse", "actions": actions}])
