"""`tracefold view` as a server: its address, whom it answers, its inputs, and how it and its queries end."""
import json
import os
import re
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

from hwpmc_support import Log, Machine
from recording import RecordingCase
from support import TRACEFOLD, Case, folded, run, tool
from viewing import PATIENCE, Viewing
from xray_files import ENTER, EXIT, basic

STACKS = "main;parse 150\nmain;render;copy 500\n"


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise AssertionError("it never happened")
        time.sleep(0.002)
    return result


def connect(view):
    return socket.create_connection(("127.0.0.1", view.port), PATIENCE)


def send(view, path, headers="Host: localhost\r\n"):
    connection = connect(view)
    connection.sendall(f"GET {path} HTTP/1.1\r\n{headers}\r\n".encode())
    return connection


def status_on(connection):
    with connection, connection.makefile("rb") as reply:
        return int(reply.readline().split()[1])


class StoredCase(Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.profile = cls.folder / "stacks.folded"
        cls.profile.write_text(STACKS)


class Requests(StoredCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.view = Viewing(cls.profile)
        cls.addClassCleanup(cls.view.__exit__, None)

    def refusal(self, status, path, **options):
        response = self.view.request(path, **options)
        self.assertEqual((response.status, response.headers["Content-Type"]), (status, "application/json"), path)
        self.assertNotIn(self.view.root.strip("/").encode(), response.body)
        return json.loads(response.body)["error"]

    def test_each_run_has_a_new_address_and_listens_on_loopback_only(self):
        self.assertRegex(self.view.address, r"\Ahttp://127\.0\.0\.1:\d+/[0-9a-f]{32}/\Z")
        with Viewing(self.profile) as other:
            self.assertNotEqual(other.root, self.view.root)
        listeners = re.findall(rf": (\w+):{self.view.port:04X} \S+ 0A ", Path("/proc/net/tcp").read_text())
        self.assertEqual(listeners, ["0100007F"])

    def test_the_page_and_an_answer_share_a_connection(self):
        connection = self.view.connect()
        self.addCleanup(connection.close)
        replies = []
        for method, path in ("GET", ""), ("HEAD", ""), ("GET", "api/nothing"), ("GET", "api/heading"):
            connection.request(method, self.view.root + path)
            response = connection.getresponse()
            replies.append((response, response.read()))
            self.assertFalse(response.will_close)
        (page, text), (head, nothing), _, (_, heading) = replies
        self.assertEqual(page.headers["Content-Type"], "text/html; charset=utf-8")
        self.assertTrue(text.startswith(b"<!DOCTYPE html>"))
        self.assertEqual((head.status, int(head.headers["Content-Length"]), nothing), (200, len(text), b""))
        self.assertEqual(json.loads(heading)["totals"], [650])

    def test_every_reply_has_the_headers_that_keep_it_private(self):
        for path in self.view.root, self.view.path_of("flame"), "/":
            headers = self.view.request(path).headers
            self.assertEqual([headers[name] for name in ("Cache-Control", "X-Content-Type-Options", "Referrer-Policy")],
                             ["no-store", "nosniff", "no-referrer"])
            self.assertLessEqual({"default-src 'none'", "connect-src 'self'", "frame-ancestors 'none'"},
                                 set(headers["Content-Security-Policy"].split("; ")))
            self.assertIsNone(headers["Access-Control-Allow-Origin"])

    def test_the_token_is_needed(self):
        token = self.view.root.strip("/")
        others = [token[:-1], token + "0", "x" + token[1:], token[:-1] + "x"]
        for path in "/", "/api/flame", "/favicon.ico", *(f"/{other}/api/progress" for other in others):
            self.assertIn("token", self.refusal(403, path))
        response = self.view.request(f"/{token}")
        self.assertEqual((response.status, response.headers["Location"]), (303, self.view.root))

    def test_the_host_is_loopback_with_any_port(self):
        for host in "localhost", "localhost:9000", "LOCALHOST:1", "127.0.0.1:9000", "[::1]:9000":
            self.assertEqual(self.view.request(self.view.root, headers={"Host": host}).status, 200, host)
        for host in "site.example", "localhost.example", "127.0.0.1.example:80", "localhost:80.example", "127.0.0.10":
            self.assertIn("host must be", self.refusal(403, self.view.root, headers={"Host": host}))
        for headers in "", "Host: localhost\r\nHost: localhost\r\n":
            self.assertEqual(status_on(send(self.view, self.view.root, headers)), 400)

    def test_nothing_else_is_served(self):
        for path in "stacks.folded", "../stacks.folded", str(self.profile), "api/", "api/flame/", "api/" + "a" * 99:
            self.assertIn("only the page", self.refusal(404, self.view.root + path))
        self.assertIn("no question 'nothing'", self.refusal(404, self.view.path_of("nothing")))

    def test_bad_requests(self):
        flame = self.view.path_of("flame")
        for method in "POST", "PUT", "OPTIONS":
            self.assertIn("GET or HEAD", self.refusal(405, flame, method=method))
        self.assertIn("no body", self.refusal(400, flame, headers={"Content-Length": "5"}))
        self.assertIn("%00", self.refusal(400, flame + "?tid=1%00x"))
        self.assertIn("no parameter 'colour'", self.refusal(400, flame + "?colour=red"))
        self.assertIn("'tid'", self.refusal(400, flame + "?tid"))
        self.assertIn("'\"\\é\\x0a\\xff'", self.refusal(400, flame + "?%22%5c%c3%a9%0a%ff=1"))
        self.assertIn("at most 32", self.refusal(400, flame + "?" + "&".join(f"p{n}=1" for n in range(40))))
        self.assertIn("no parameter 'name'", self.refusal(400, flame + "?name=" + "%3C" * 30000))
        self.assertEqual(self.view.ask("flame")["totals"], [650])

    def test_many_ask_at_once(self):
        with ThreadPoolExecutor(16) as pool:
            answers = list(pool.map(self.view.ask, ["flame", "functions", "chains"] * 30))
        self.assertEqual(answers, answers[:3] * 30)

    def test_connections_are_bounded(self):
        with Viewing(self.profile) as view:
            held = [connect(view) for _ in range(64)]
            with connect(view) as extra:
                self.assertEqual(extra.recv(1), b"")
            held[0].sendall(f"GET {view.root} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
            self.assertEqual(status_on(held[0]), 200)
        for connection in held:
            connection.close()


class Starting(StoredCase):
    def refusal(self, *arguments, status=1, **options):
        result = run("view", "--no-open", *arguments, status=status, **options)
        self.assertEqual(result.stdout, "")
        return result.stderr

    def samples(self):
        machine = Machine(self.folder / self.id())
        log = self.folder / "log.pmc"
        Log(machine).samples({"main;render": 3, "main": 1}).save(log)
        return log, "--sysroot", machine.root

    def test_errors_come_before_any_address(self):
        log = self.folder / "log.xray"
        log.write_bytes(basic([(1, [(ENTER, 1, 100), (EXIT, 1, 350)])]))
        self.assertIn("perf.data", self.refusal(cwd=self.folder))
        self.assertIn("tracefold: error: ", self.refusal("-", input="\1\2\3"))
        self.assertIn("no thread with tid 5", self.refusal(log, "--tid", 5))
        self.assertIn("no metric 'cycles'", self.refusal(log, "--metric", "cycles"))
        self.assertIn("'nothing'", self.refusal(*self.samples(), "--event", "nothing"))
        self.assertIn("up to 65535", self.refusal(self.profile, "--port", 65536, status=2))

    def test_a_port_is_busy_until_its_server_ends(self):
        with Viewing(self.profile) as view:
            self.assertIn(f"cannot listen on port {view.port}: Address already in use",
                          self.refusal(self.profile, "--port", view.port))
            view.request(view.root, headers={"Connection": "close"})
        with Viewing(self.profile, "--port", view.port) as again:
            self.assertEqual((again.port, again.ask("heading")["totals"]), (view.port, [650]))

    def test_inputs_of_each_kind(self):
        log = self.folder / "log.xray"
        log.write_bytes(basic([(1, [(ENTER, 1, 100), (EXIT, 1, 350)])]))
        for arguments, total in ([log], 250), ([log, "--metric", "calls"], 1), (self.samples(), 4):
            with Viewing(*arguments) as view:
                self.assertEqual(view.ask("flame")["totals"], [total])
        with subprocess.Popen(["cat", self.profile], stdout=subprocess.PIPE) as writer:
            with Viewing("-", stdin=writer.stdout) as view:
                self.assertEqual(view.ask("flame")["totals"], [650])

    def test_it_outlives_the_reader_of_its_address(self):
        with Viewing(self.profile) as view:
            view.process.stdout.close()
            time.sleep(0.7)  # Other commands notice a closed pipe after half a second.
            self.assertEqual(view.ask("heading")["totals"], [650])

    def test_no_other_command_loads_the_http_library(self):
        self.assertNotRegex(tool("ldd", TRACEFOLD), "microhttpd|gnutls")


class Opening(StoredCase):
    """The browser is a script that writes down its arguments."""

    def setUp(self):
        self.programs = self.folder / self.id()
        self.programs.mkdir()
        self.said = self.programs / "said"
        for name in "xdg-open", "chosen":
            (self.programs / name).write_text(f'#!/bin/sh\necho noise >&2\necho {name} "$@" >"{self.said}"\n')
            (self.programs / name).chmod(0o755)

    def start(self, opens_browser=True, **variables):
        kept = {name: value for name, value in os.environ.items()
                if name not in ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")}
        return Viewing(self.profile, opens_browser=opens_browser, env={**kept, "PATH": str(self.programs), **variables})

    def words(self):
        return wait_for(lambda: self.said.exists() and self.said.read_text().split())

    def test_the_token_is_on_no_command_line(self):
        with self.start(DISPLAY=":99") as view:
            program, address = self.words()
            self.assertEqual((program, urlsplit(address).port), ("xdg-open", view.port))
            self.assertNotIn(view.root.strip("/"), address)
            response = view.request(urlsplit(address).path)
            self.assertEqual((response.status, response.headers["Location"]), (303, view.root))
            self.assertEqual(view.request(urlsplit(address).path + "/api/heading").status, 403)

            # A socket that is half closed is not known to be this user's.
            view.process.send_signal(signal.SIGSTOP)
            os.waitid(os.P_PID, view.process.pid, os.WSTOPPED)
            unknown = send(view, urlsplit(address).path)
            unknown.shutdown(socket.SHUT_WR)
            view.process.send_signal(signal.SIGCONT)
            self.assertEqual(status_on(unknown), 403)
        self.assertEqual(view.errors, "")

    def test_the_variable_lists_commands_that_no_shell_reads(self):
        with self.start(BROWSER="absent:chosen $HOME --app=%s ;last", DISPLAY=":99") as view:
            self.assertRegex(" ".join(self.words()), rf"^chosen \$HOME --app=http://127.0.0.1:{view.port}/\w+ ;last$")

    def test_it_serves_with_no_browser(self):
        for options in {}, {"BROWSER": "absent"}, {"opens_browser": False, "BROWSER": "chosen", "DISPLAY": ":99"}:
            with self.start(**options) as view:
                self.assertEqual(view.ask("heading")["totals"], [650])
            self.assertEqual((view.errors, self.said.exists()), ("", False))


class Recordings(RecordingCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.program = cls.build("fibonacci.c")
        run("record", "--emulate", "--instructions", 300000, "--", cls.program, 30, **cls.place)
        run("record", "--emulate", "-o", "long.data", "--", cls.program, 32, **cls.place)

    def start_long(self):
        """Counting calls on one core takes far longer than a request."""
        return Viewing("long.data", "--metric", "calls", "--jobs", 1, **self.place)

    def questions(self, view):
        return [work["question"] for work in view.ask("progress")["work"]]

    def test_the_default_file_and_its_warning_once(self):
        with Viewing(**self.place) as view:
            self.assertEqual(view.ask("flame")["totals"], [sum(folded(self.folder / "perf.data").values())])
            view.ask("health")
            view.wait_until_idle()
        self.assertRegex(view.errors, r"\Atracefold: warning: perf.data is a partial recording[^\n]*\n\Z")

    def test_a_metric_that_a_trace_lacks(self):
        result = self.tracefold("view", "--no-open", "long.data", "--metric", "cycles", status=1)
        self.assertEqual(result.stdout, "")
        self.assertIn("no metric 'cycles'", result.stderr)

    def test_the_words_that_open_the_same_input(self):
        options = ["--jobs=1", "--sysr=/", "--metric", "calls", "--inline", "--instr_map", self.program, "--from", 5]
        words = ["--sysroot", "/", "--inline", "-m", str(self.program)]
        with Viewing(*options, **self.place) as view:
            self.assertEqual(view.ask("heading")["inputWords"], words)
        report = self.tracefold("export", "--format", "html", *options).stdout
        self.assertEqual(json.loads(re.search('<script id="data"[^>]*>(.*?)</script>', report, re.S)[1])["inputWords"],
                         words)
        self.assertIn("fibonacci", self.tracefold("calls", *words).stdout)

    def test_progress_while_it_prepares(self):
        with self.start_long() as view:
            work, = wait_for(lambda: [work for work in view.ask("progress")["work"] if work["total"]])
            self.assertEqual(work["question"], "prepare")
            self.assertLessEqual(work["done"], work["total"])
            self.assertRegex(work["stage"], "^[a-z ]+$")

    def test_an_abandoned_request_stops_its_query(self):
        with self.start_long() as view:
            connection = send(view, view.path_of("flame", from_=1))
            wait_for(lambda: "flame" in self.questions(view))
            # The server cannot tell this from a close, but its reply still arrives.
            connection.shutdown(socket.SHUT_WR)
            self.assertEqual(status_on(connection), 503)
            self.assertNotIn("flame", self.questions(view))

    def test_signals_end_it_in_the_middle_of_a_query(self):
        for how in signal.SIGINT, signal.SIGTERM:
            with self.start_long() as view, send(view, view.path_of("flame", from_=1)) as connection:
                wait_for(lambda: "flame" in self.questions(view))
                self.assertEqual((view.end(how), view.errors), (0, ""))
                self.assertNotIn(b" 200 ", connection.recv(20))
