"""A headless Firefox with a profile of its own, driven by its Marionette protocol. It reaches no network."""
import json
import os
import signal
import socket
import subprocess
import time

PATIENCE = 60
PREFERENCES = {
    "marionette.port": 0,  # A free one, which it writes into the profile.
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "app.normandy.enabled": False,
    "browser.newtabpage.enabled": False,
    "browser.region.network.url": "",
    "browser.safebrowsing.update.enabled": False,
    "browser.startup.page": 0,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "extensions.getAddons.cache.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "telemetry.fog.test.localhost_port": -1,
}


class Firefox:
    def __init__(self, profile):
        profile.mkdir()
        (profile / "user.js").write_text("".join(f"user_pref({json.dumps(name)}, {json.dumps(value)});\n"
                                                 for name, value in PREFERENCES.items()))
        environment = {"PATH": os.environ["PATH"], "HOME": str(profile), "MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1",
                       "MOZ_CRASHREPORTER_DISABLE": "1"}
        self.process = subprocess.Popen(
            ["firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", profile], env=environment,
            stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True)
        self.link = None
        try:
            self.connect(profile / "MarionetteActivePort")
        except BaseException:
            self.close()
            raise

    def connect(self, port_file):
        deadline = time.monotonic() + PATIENCE
        while not (port_file.exists() and port_file.read_text()):
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise AssertionError(f"Firefox did not start; its status is {self.process.returncode}")
            time.sleep(0.05)
        with socket.create_connection(("127.0.0.1", int(port_file.read_text())), PATIENCE) as connection:
            self.link = connection.makefile("rwb")
        self.receive()
        self.call("WebDriver:NewSession")

    def close(self):
        if self.link:
            self.link.close()
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def receive(self):
        """A message is its length, a colon, and JSON."""
        length = b""
        while (byte := self.link.read(1)).isdigit():
            length += byte
        if not length:
            raise AssertionError("Firefox has gone")
        return json.loads(self.link.read(int(length)))

    def call(self, command, **parameters):
        message = json.dumps([0, 0, command, parameters]).encode()
        self.link.write(b"%d:%s" % (len(message), message))
        self.link.flush()
        _, _, error, result = self.receive()
        if error:
            raise AssertionError(f"{command}: {error['message']}")
        return result

    def open(self, address):
        self.call("WebDriver:Navigate", url=address)

    def value(self, expression):
        return self.call("WebDriver:ExecuteScript", script=f"return {expression};", args=[])["value"]

    def wait_for(self, expression):
        deadline = time.monotonic() + PATIENCE
        while not (result := self.value(expression)):
            if time.monotonic() > deadline:
                raise AssertionError(f"never true: {expression}\n{self.value('document.body.innerText')[:2000]}")
            time.sleep(0.02)
        return result

    def click(self, selector):
        element, = self.call("WebDriver:FindElement", using="css selector", value=selector)["value"].values()
        self.call("WebDriver:ElementClick", id=element)
