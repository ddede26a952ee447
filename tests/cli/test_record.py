"""What an emulated recording holds, against perf, the recorder's own count and the real CPU."""
import os
import re
import signal
import subprocess
import time

from recording import RecordingCase, summarise
from support import ROOT, TRACEFOLD, tool

STANDALONE = ("-nostdlib", "-static")


class Exactness(RecordingCase):
    def test_the_trace_is_the_same_with_no_counting(self):
        program = self.build("steps.S", *STANDALONE)
        self.record(program)
        counted = list(self.addresses_by_perf().values())
        self.tracefold("record", "--emulate", program)
        self.assertEqual(list(self.addresses_by_perf().values()), counted)

    def test_threads_come_and_go(self):
        self.record(self.build("threads.c"), options=["--psb-period", "2K"])
        threads = self.assert_exact()
        self.assertEqual(sorted(thread["name"] for thread in threads), ["sorter"] * 9 + ["threads"] * 2)
        self.assertEqual(len({thread["pid"] for thread in threads}), 1)

    def test_sync_points_after_a_return_from_far_away(self):
        self.record(self.build("distant.c", "-no-pie"), options=["--psb-period", "2K"])
        self.assert_exact()

    def test_fork_spawn_and_exec(self):
        self.record(self.build("family.c"), status=7)
        threads = self.assert_exact()
        self.assertEqual((len(threads), len({thread["pid"] for thread in threads})), (5, 4))

    def test_scripts_are_followed_with_their_real_ids(self):
        script = self.folder / "script"
        script.write_text('#! /bin/sh -e \necho $$ "$0" "$1"\n./steps\nexec ./steps\n')
        script.chmod(0o755)
        self.build("steps.S", *STANDALONE)
        pid, rest = self.record("./script", "a, b").stdout.split(" ", 1)
        self.assertEqual(rest, "./script a, b\n")
        threads = self.assert_exact()
        self.assertEqual([thread["name"] for thread in threads], ["steps", "steps"])
        self.assertIn(int(pid), [thread["tid"] for thread in threads])

    def test_libraries_take_turns_at_one_address(self):
        one = self.build("library.c", "-shared", "-fPIC", "-DWORK=one", name="one.so")
        two = self.build("library.c", "-shared", "-fPIC", "-DWORK=two", "-DLONGER", name="two.so")
        self.record(self.build("loader.c"), one, "one", two, "two", one, "one")
        self.assert_exact()

    def test_signals_arrive_anywhere(self):
        self.record(self.build("signals.c", "-static"))
        self.assert_exact()

    def test_generated_and_patched_code(self):
        self.record(self.build("generated.c", "-static"), "./generated")  # Which does it again, after an exec.
        self.assert_exact()
        self.assertIn(";main;run;[generated] ", self.tracefold("export", "--format", "folded").stdout)

    def test_branches_between_generated_pages_follow_their_changes(self):
        self.record(self.build("relinked.c", "-static"), options=["--psb-period", "2K"])
        truth = self.truth()
        self.assertEqual({tid: summarise(self.addresses(tid)) for tid in truth}, truth)
        self.assertEqual({thread["tid"]: thread["instructionsCount"] for thread in self.threads()},
                         {tid: count for tid, (count, _) in truth.items()})
        folded = self.tracefold("export", "--format", "folded").stdout
        stacks = dict(line.rsplit(" ", 1) for line in folded.splitlines())
        leaves = [count for stack, count in stacks.items() if re.search(r";main;run;(\[generated\];)+leaf$", stack)]
        # In each of the two processes, each of the six pages calls it equally often.
        self.assertEqual((len(leaves), len(set(leaves))), (12, 2))

    def test_packets_follow_the_options(self):
        def packets(*options):
            self.record(program, options=options)
            return tool("perf", "script", "-D", "--itrace=e", **self.place)

        program = self.build("threads.c")
        usual, dense = packets(), packets("--psb-period", "2K", "--no-return-compression")
        self.assertGreater(dense.count(" PSB\n"), usual.count(" PSB\n") + 10)
        self.assertGreater(dense.count(" TIP 0x"), usual.count(" TIP 0x") * 1.2)
        self.assertNotRegex(usual, " (MTC|CYC) 0x")

    def test_a_recording_outlives_a_rebuild(self):
        for flags in [], ["-Wl,--build-id=none"]:
            self.record(self.build("family.c", "-static", *flags), status=7)
            self.build("threads.c", "-static", *flags, name="family")
            self.assert_exact()

    def test_a_patch_outlives_a_hole_beside_it(self):
        self.record(self.build("hole.c", "-static"))
        self.assertEqual({tid: summarise(self.addresses(tid)) for tid in self.truth()}, self.truth())

    def test_many_mappings_of_one_file_leave_the_program_room_for_them(self):
        self.record(self.build(ROOT / "bench/programs/shapes.c", "-static", name="shapes"), "mappings", 34000)
        self.assertEqual([thread["instructionsCount"] for thread in self.threads()],
                         [count for count, _ in self.truth().values()])

    def test_binaries_are_kept_where_they_are_looked_for(self):
        program = self.build("steps.S", "-nostdlib", "-static", "-Wl,--build-id", name="gone")
        place = {**self.place["env"], "PERF_BUILDID_DIR": str(self.folder / "elsewhere")}
        self.record(program, env=place)
        program.unlink()
        self.assertEqual(self.tracefold("info", env=place).stderr, "")


class Deaths(RecordingCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.program = cls.build("crash.c", "-static", "-fno-inline")
        symbols = map(str.split, tool("nm", "--defined-only", cls.program).splitlines())
        cls.labels = {name: int(address, 16) for address, _, name in symbols}

    def test_dump_ends_before_the_fault_and_says_so(self):
        cases = [("store", "store", signal.SIGSEGV), ("thread", "store", signal.SIGSEGV),
                 ("divide", "divide", signal.SIGFPE), ("illegal", "illegal", signal.SIGILL),
                 ("call", "call", signal.SIGSEGV)]
        for how, label, number in cases:
            with self.subTest(how):
                self.record(self.program, how, status=-number)
                self.assert_exact()
                said = self.tracefold("dump").stderr
                self.assertRegex(said, f"{number.name} at {self.labels.get('at_' + label, 0):#x}.*the one before")
                last = self.tracefold("dump", "-r", "-c", "1", "--tid", re.search(r"thread (\d+)", said)[1]).stdout
                self.assertIn(f"{self.labels['before_' + label]:#018x}", last)

    def test_abort(self):
        self.record(self.program, "abort", status=-signal.SIGABRT)
        self.assert_exact()
        result = self.tracefold("dump", "-c", "1")
        self.assertIn("syscall", result.stdout)
        self.assertIn("SIGABRT", result.stderr)

    def spin(self):
        """Starts a recording of an endless loop. Returns the recorder, and the program's pid."""
        recorder = subprocess.Popen([TRACEFOLD, "record", "--emulate", "sh", "-c", "echo $$; exec ./crash spin"],
                                    stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, **self.place)
        self.addCleanup(recorder.stdout.close)
        pid = int(recorder.stdout.readline())
        recorder.stdout.readline()
        time.sleep(0.05)
        return recorder, pid

    def assert_ends_in_the_loop(self):
        [thread] = self.threads()
        self.assertEqual(thread["errors"]["totalCount"], 0)
        self.assertEqual(re.findall(r"`(\w+)", self.tracefold("dump", "-c", "1").stdout), ["main"])

    def test_a_signal_to_the_recorder_reaches_the_program(self):
        recorder, _ = self.spin()
        recorder.terminate()
        self.assertEqual(recorder.wait(), -signal.SIGTERM)
        self.assert_ends_in_the_loop()

    def test_a_kill_at_any_moment_leaves_a_whole_trace(self):
        for _ in range(3):
            recorder, pid = self.spin()
            os.kill(pid, signal.SIGKILL)
            self.assertEqual(recorder.wait(), -signal.SIGKILL)
            self.assert_ends_in_the_loop()


class Bounds(RecordingCase):
    COUNTING = ("sh", "-c", "i=0; while [ $i -lt 1500 ]; do i=$((i + 1)); done; echo $i")

    def size(self):
        return (self.folder / "perf.data").stat().st_size

    def test_limit_bounds_the_file_and_lets_the_command_finish(self):
        result = self.record(*self.COUNTING, options=["--limit", "50K"])
        self.assertEqual(result.stdout, "1500\n")
        self.assertIn("stopped at its --limit", result.stderr)
        self.assertTrue(45 << 10 < self.size() <= 50 << 10, self.size())
        self.assert_exact()

    def test_limit_holds_with_many_processes(self):
        self.build("steps.S", *STANDALONE)
        self.record("sh", "-c", "./steps; " * 60, options=["--limit", "64K"])
        self.assertTrue(50 << 10 < self.size() <= 65 << 10, self.size())
        self.assert_exact()

    def test_instructions_bounds_each_thread(self):
        self.record(self.build("threads.c"), options=["--instructions", "5000"])
        counts = sorted(thread["instructionsCount"] for thread in self.assert_exact())
        self.assertEqual([5000 <= count < 5600 for count in counts], [False] + [True] * 10)

    def test_last_keeps_the_end(self):
        self.record(*self.COUNTING)
        end = self.tracefold("dump", "-c", "2000").stdout

        self.record(*self.COUNTING, options=["--last", "64K"])
        self.assertTrue(40 << 10 < self.size() < 68 << 10, self.size())
        [(tid, by_perf)] = self.addresses_by_perf().items()
        self.assertTrue(self.addresses(tid) == by_perf)
        self.assertEqual(*(re.findall(r"`\w+", text) for text in (end, self.tracefold("dump", "-c", "2000").stdout)))

    def test_last_keeps_the_thread_that_crashed(self):
        self.record(self.build("crash.c"), "thread", options=["--last", "4K"], status=-signal.SIGSEGV)
        tid = re.search(r"thread (\d+)", self.tracefold("dump").stderr)[1]
        self.assertIn("`store", self.tracefold("dump", "-c", "1", "--tid", tid).stdout)
