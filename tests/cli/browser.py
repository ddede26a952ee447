"""Headless Chromium, driven over a pipe with its DevTools protocol."""
import base64
import json
import os
import select
import shutil
import subprocess

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--remote-debugging-pipe"]
PROBLEMS = {"Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded", "Page.javascriptDialogOpening"}


class Browser:
    """One page. `problems` collects what reaches its console, and `requests` what it loads."""

    def __init__(self, folder, width=1280, height=720):
        program = shutil.which(os.environ.get("CHROMIUM", "chromium"))
        if not program:
            raise RuntimeError("chromium is not on PATH; install it, or name it in CHROMIUM")
        flags = [*FLAGS, f"--user-data-dir={folder}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
        # It reads descriptor 3 and writes descriptor 4.
        self.process = subprocess.Popen(["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh", program, *flags],
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                                        bufsize=0, env={**os.environ, "HOME": str(folder)})
        self.buffer, self.calls, self.session = b"", 0, {}
        self.problems, self.requests, self.is_loaded = [], [], False
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(domain + ".enable")
        self.resize(width, height)
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def close(self):
        self.session = {}
        self.send("Browser.close")
        try:
            self.process.communicate(timeout=20)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()

    def send(self, method, **parameters):
        self.calls += 1
        message = {"id": self.calls, "method": method, "params": parameters, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")

    def receive(self):
        while b"\0" not in self.buffer:
            more = select.select([self.process.stdout], [], [], 120)[0] and self.process.stdout.read(1 << 20)
            if not more:
                raise RuntimeError("Chromium has ended, or does not answer")
            self.buffer += more
        text, self.buffer = self.buffer.split(b"\0", 1)
        message = json.loads(text)
        method = message.get("method")
        if method in PROBLEMS:
            self.problems.append(message)
        elif method == "Network.requestWillBeSent":
            self.requests.append(message["params"]["request"]["url"])
        self.is_loaded |= method == "Page.loadEventFired"
        return message

    def call(self, method, **parameters):
        self.send(method, **parameters)
        while (message := self.receive()).get("id") != self.calls:
            pass
        if "error" in message:
            raise RuntimeError(f"{method}: {message['error']}")
        return message["result"]

    def open(self, place, theme="light", fragment=""):
        """`place` is a report's path or a server's address. The page is loaded afresh, even if it is the same."""
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": theme}])
        url = (place if isinstance(place, str) else place.as_uri()) + (fragment and "#" + fragment)
        if "#" in url:
            self.load("Page.navigate", url="about:blank")
        self.requests = []
        self.load("Page.navigate", url=url)
        self.settle()

    def load(self, method, **parameters):
        self.is_loaded = False
        self.call(method, **parameters)
        while not self.is_loaded:
            self.receive()

    def reload(self):
        self.address()
        self.load("Page.reload")
        self.settle()

    def address(self):
        """The whole address, once the page has written it."""
        return self.evaluate("address.flush(), location.href")

    def go(self, steps):
        """Back, or forward."""
        self.evaluate(f"new Promise(done => {{ addEventListener('popstate', () => done()); history.go({steps}); }})")
        self.settle()

    def resize(self, width, height):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def settle(self):
        """Waits until the page has all its answers, and has painted them."""
        self.evaluate("""(async () => {
            for (let calm = 0; calm < (provider.isLive ? 2 : 1); calm = provider.waiting ? 0 : calm + 1)
                await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
        })()""")

    def evaluate(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        if "exceptionDetails" in answer:
            raise AssertionError(f"{expression}: {answer['exceptionDetails']}")
        return answer["result"].get("value")

    def each(self, selector, expression):
        """The expression's value for each element `it`."""
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map(it => {expression})")

    def text(self, selector):
        return self.each(selector, "it.textContent")[0]

    def rows(self, selector):
        return self.each(selector + " tr", "[...it.cells].map(cell => cell.textContent)")

    def mouse(self, kind, selector, x=0.5, y=8, **details):
        """`x` is a share of the element's width, and `y` is in pixels from its top."""
        box = self.each(selector, "it.getBoundingClientRect().toJSON()")[0]
        self.call("Input.dispatchMouseEvent", type=kind, x=box["x"] + x * box["width"], y=box["y"] + y, **details)

    def click(self, selector, x=0.5, y=8):
        for kind in ("mousePressed", "mouseReleased"):
            self.mouse(kind, selector, x, y, button="left", clickCount=1)
        self.settle()

    def press(self, *keys):
        for key in keys:
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, text=key if len(key) == 1 else "")
            self.call("Input.dispatchKeyEvent", type="keyUp", key=key)
            self.settle()

    def screenshot(self):
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])
