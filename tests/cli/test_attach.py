"""`record --pid` under emulation, and leaving a process that outlives its recording."""
import os
import random
import re
import signal
import subprocess
import time
from pathlib import Path

from recording import RecordingCase
from support import ROOT, TRACEFOLD, tool


def mappings(process):
    return Path(f"/proc/{process.pid}/maps").read_text()


def mapped_kib(process):
    return int(re.search(r"VmSize:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])


class Attaching(RecordingCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.undisturbed = cls.build("undisturbed.c")

    def start(self, *command):
        process = subprocess.Popen([str(word) for word in command], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                   stderr=subprocess.STDOUT, text=True, **self.place)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def start_ready(self, *command):
        process = self.start(*command)
        self.assertEqual(process.stdout.readline(), "ready\n")
        return process

    def assert_undisturbed(self, process):
        self.assertEqual(process.communicate(timeout=60)[0], "undisturbed\n")

    def attach(self, process, *command, options=(), **run_options):
        return self.record(*command, options=("--pid", process.pid, *options), **run_options)

    def start_recorder(self, process, *options):
        recorder = self.start(TRACEFOLD, "record", "--emulate", "--pid", process.pid, *options)
        self.assertTrue(any("attached to" in line for line in recorder.stdout))
        return recorder

    def await_true(self, condition):
        deadline = time.monotonic() + 30
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)

    def await_leaving(self, process):
        self.await_true(lambda: "/memfd:tracefold (deleted)" not in mappings(process))

    def stacks(self):
        return self.tracefold("export", "--format", "folded").stdout

    def test_a_trigger_catches_a_slow_request_and_none_fails(self):
        tool("cc", "-O1", "-g", "-pthread", ROOT / "examples/server.c", "-o", self.folder / "server")
        server = self.start("./server", "port")
        self.assertEqual(tool("./server", "port", 10, **self.place), "10 requests, 0 failed\n")
        result = self.tracefold("record", "--pid", server.pid, "--emulate", "--trigger", "handle", "--slower-than",
                                1000000, "--args", "handle", "--last", "16M", "--", "./server", "port", 7000)
        self.assertEqual(result.stdout, "7000 requests, 0 failed\n")
        self.assertIn("trigger 1 of 1", result.stderr)
        self.await_leaving(server)
        self.assertRegex(self.stacks(), r"start_thread;work;handle;sum_divisors \d{9}")
        self.assertIn("handle(20000003)", self.tracefold("account", "--slowest", 1, "--function", "handle").stdout)
        self.assertEqual(tool("./server", "port", 10, **self.place), "10 requests, 0 failed\n")

    def test_the_trace_is_exact_and_whole(self):
        process = self.start_ready(self.undisturbed)
        self.attach(process, "sh", "-c", "sleep 0.6; exit 3", status=3)
        self.await_leaving(process)
        self.assert_undisturbed(process)
        self.assertGreater(len(self.assert_decodes()), 14)
        text = self.tracefold("info").stdout
        self.assertIn("region: attached", text)
        self.assertIn("name = true", text)
        self.assertNotIn("partial", text)

    def test_the_callers_are_known_also_under_a_handler(self):
        process = self.start_ready(self.undisturbed, "idle")
        recorder = self.start_recorder(process)
        process.stdin.write("x")
        process.stdin.flush()
        time.sleep(0.3)
        recorder.send_signal(signal.SIGINT)
        self.assertEqual(recorder.wait(), 0)
        self.await_leaving(process)
        self.assert_undisturbed(process)
        for stack in (r"_start;.*;main;\w*read", "run;in_epoll;epoll_wait", "run;in_handler;after_handler;in_read"):
            self.assertRegex(self.stacks(), stack)

    def test_attaching_again_does_not_make_the_process_grow(self):
        process = self.start_ready(self.undisturbed, "idle")
        before = mapped_kib(process)
        for _ in range(8):
            self.attach(process, "true")
            self.await_true(lambda: mapped_kib(process) < before + 1024)
        self.assert_undisturbed(process)

    def test_a_busy_process_survives_recorders_that_are_killed(self):
        process = self.start_ready(self.undisturbed)
        for _ in range(6):
            recorder = self.start_recorder(process)
            time.sleep(random.uniform(0, 0.02))
            recorder.kill()
            self.await_leaving(process)
        self.assert_undisturbed(process)

    def test_an_idle_process_can_be_recorded_after_a_recorder_was_killed(self):
        process = self.start_ready(self.undisturbed, "idle")
        recorder = self.start_recorder(process)
        self.assertIn(f"process {recorder.pid} is already recording it",
                      self.attach(process, "true", options=("-o", "second.data"), status=1).stderr)
        time.sleep(0.1)
        recorder.kill()
        recorder.wait()
        self.attach(process, "true")
        self.await_leaving(process)
        self.assert_undisturbed(process)

    def test_a_sleep_goes_on_with_the_time_that_is_left(self):
        start, process = time.monotonic(), self.start("sleep", 1.5)
        time.sleep(0.7)
        self.attach(process, "true")
        detached = time.monotonic()
        self.assertEqual(process.wait(), 0)
        self.assertGreater(time.monotonic() - start, 1.5)
        self.assertLess(time.monotonic() - detached, 1.4)

    def test_the_recording_ends_with_the_process_or_at_its_limit(self):
        process = self.start_ready(self.undisturbed)
        self.assertIn("stopped at its --limit", self.attach(process, options=("--limit", "64K")).stderr)
        recorder = self.start_recorder(process)
        process.terminate()
        self.assertEqual((recorder.wait(timeout=30), process.wait()), (0, -signal.SIGTERM))

    def test_a_launched_command_leaves_when_the_recorder_is_killed(self):
        recorder = self.start(TRACEFOLD, "record", "--emulate", "--", "sh", "-c", f"echo $$; exec {self.undisturbed}")
        pid = int(next(line for line in recorder.stdout if line[0].isdigit()))
        self.assertEqual(recorder.stdout.readline(), "ready\n")
        recorder.kill()
        self.await_true(lambda: "memfd:tracefold" not in Path(f"/proc/{pid}/maps").read_text())
        self.assert_undisturbed(recorder)

    def test_a_late_refusal_leaves_earlier_recordings_alone(self):
        # The use of %gs shows only once the threads are stopped.
        process = self.start_ready(self.build("guarded.c"), "gs")
        folder = self.folder / "refused"
        folder.mkdir()
        earlier = {"perf.data": "last", "perf.data.old": "the one before"}
        for name, text in earlier.items():
            (folder / name).write_text(text)
        result = self.tracefold("record", "--emulate", "--pid", process.pid, "-o", folder / "perf.data", status=1)
        self.assertIn("the gs register", result.stderr)
        self.assertEqual({path.name: path.read_text("latin-1") for path in folder.iterdir()}, earlier)

    def test_refusals_name_their_cause(self):
        process = self.start_ready(self.undisturbed, "idle")
        thread = next(tid for tid in os.listdir(f"/proc/{process.pid}/task") if int(tid) != process.pid)
        for pid, cause in ((2**22 + 1, "no such process"), (thread, f"a thread of process {process.pid}")):
            self.assertIn(cause, self.tracefold("record", "--emulate", "--pid", pid, status=1).stderr)
        self.assertIn("cannot run", self.attach(process, "./missing", status=127).stderr)
        self.assertNotIn("tracefold", mappings(process).replace(str(self.folder), ""))
        self.assert_undisturbed(process)
        guarded = self.build("guarded.c")
        for guard, cause in (("traced", f"process {os.getpid()} is already tracing it"), ("seccomp", "seccomp filter")):
            self.assertIn(cause, self.attach(self.start_ready(guarded, guard), "true", status=1).stderr)
