"""Recording only regions, or a window at a trigger. The oracle is a whole recording of the same program."""
import json
import re
from collections import Counter

from recording import RecordingCase
from support import PROGRAMS, folded, tool


def inside(profile, name):
    """The unwinder's own counts vary with the addresses of a run, so only the paths to it are compared."""
    counts = Counter()
    for path, cost in profile.items():
        frames = path.removeprefix("[unknown];").split(";")
        if name in frames and not any(frame.startswith(("__cxa", "_Unwind", "_dl_")) for frame in frames):
            counts[";".join(frames)] += cost
    return counts


class Parts(RecordingCase):
    def record_part(self, *options, status=3):
        return self.tracefold("record", "--emulate", *options, "--", self.program, status=status)

    def profile(self, *options):
        return folded(self.folder / "perf.data", *options)

    def account(self, name):
        return json.loads(self.tracefold("account", "--json", "--function", name).stdout)["functions"][0]


class Regions(Parts):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.program = cls.folder / "requests"
        tool("c++", "-O2", "-g", "-pthread", PROGRAMS / "record/requests.cpp", "-o", cls.program)

    def test_a_region_is_its_functions_inclusive_cost_under_its_true_callers(self):
        self.record_part()
        whole, calls = self.profile(), self.account("handle")["count"]
        for options in [], ["--psb-period", "2K"], ["--no-return-compression"]:
            result = self.record_part("--function", "handle", *options)
            self.assertEqual(result.stdout, "served\n")
            self.assertNotIn("warning", result.stderr)
            part = self.profile()
            self.assertEqual([path for path in part if "handle" not in path.split(";")], [])
            self.assertEqual(inside(part, "handle"), inside(whole, "handle"))
            self.assertEqual(self.account("handle")["count"], calls)
            self.assertEqual(self.tracefold("info").stderr, "")
        self.assertEqual(sum(map(len, self.addresses_by_perf().values())), sum(part.values()))

    def test_time_outside_a_region_is_nobodys(self):
        self.record_part("--function", "handle")
        for options in [], ["--from", "0"]:
            timed = self.profile("--metric", "time", *options)
            self.assertEqual([path for path in timed if "handle" not in path.split(";")], [])

    def test_several_functions_and_one_in_a_library(self):
        self.record_part("--function", "outside", "--function", "puts@libc.so.6")
        self.assertEqual({bool({"outside", "puts"} & set(path.split(";"))) for path in self.profile()}, {True})
        self.assertEqual(self.account("outside")["count"], 10 + 600 + 7 + 2)
        self.assertEqual(self.account("puts")["count"], 1)

    def test_from_start_to_stop_with_the_threads_that_begin_there(self):
        self.record_part("--start", "begin_work", "--stop", "end_work")
        names = {name for path in self.profile() for name in path.split(";")}
        self.assertEqual(names & {"begin_work", "handle", "end_work", "outside", "serve"}, {"begin_work", "handle"})
        self.assertEqual(self.account("handle")["count"], 2)

    def test_names_that_match_nothing_are_reported(self):
        errors = self.record_part("--function", "hndle", "--start", "abort", "--trigger", "handle").stderr
        self.assertRegex(errors, "--function hndle: no binary .* did you mean 'handle'")
        self.assertIn("--start abort: it was never called", errors)
        self.assertNotIn("binds that name", errors)

    def test_a_name_that_the_loader_binds_elsewhere_is_reported(self):
        errors = self.record_part("--function", "memcpy").stderr
        self.assertEqual(errors.count("--function memcpy: libc.so.6 binds that name to another function"), 1)

    def test_a_trigger_keeps_the_slow_call_whole(self):
        errors = self.record_part("--trigger", "handle", "--slower-than", 1000000, "--last", "64K").stderr
        tid, length = re.search(r"trigger 1 of 1: a call on thread (\d+) took (\d+) instructions", errors).groups()
        self.assertNotIn("warning", errors)
        stack = self.tracefold("stack", "--tid", tid, "--id", self.last_instruction(tid)).stdout
        self.assertEqual(re.findall(r"requests`(\w+)", stack), ["handle", "dispatch", "serve"])
        self.assertIn("clone", stack)
        text = self.tracefold("account", "--json", "--metric", "instructions", "--function", "handle").stdout
        self.assertAlmostEqual(json.loads(text)["functions"][0]["max"], int(length), delta=int(length) / 500)
        self.assertEqual(self.tracefold("info").stderr, "")
        self.assertEqual(sum(map(len, self.addresses_by_perf().values())), sum(self.profile().values()))

    def last_instruction(self, tid):
        return json.loads(self.tracefold("dump", "--json", "--tid", tid, "--count", 1).stdout)[0]["id"]

    def test_each_window_starts_with_its_callers(self):
        errors = self.record_part("--trigger", "serve", "--snapshots", 3, "--last", "4K").stderr
        self.assertIn("trigger 3 of 3", errors)
        self.assertIn("that call began before its window", errors)
        self.assertEqual([path for path in self.profile() if "[unknown]" in path and "generate" not in path], [])
        self.assertEqual(self.tracefold("info").stderr, "")
        self.assertEqual(sum(map(len, self.addresses_by_perf().values())), sum(self.profile().values()))

    def test_slow_calls_that_overlap_are_both_kept_and_the_program_runs_on(self):
        errors = self.record_part("--trigger", "serve", "--slower-than", 300000, "--snapshots", 2).stderr
        self.assertNotIn("warning", errors)
        text = self.tracefold("account", "--json", "--function", "serve", "--slowest", 2).stdout
        self.assertCountEqual([str(call["tid"]) for call in json.loads(text)["slowest"]],
                              re.findall(r"on thread (\d+)", errors))
        self.assertEqual(self.tracefold("info").stderr, "")

    def test_a_trigger_that_never_fires_says_how_near_it_came(self):
        errors = self.record_part("--trigger", "handle", "--slower-than", "100s").stderr
        self.assertRegex(errors, r"never fired.*the slowest call took [\d.]+ ms")
        self.assertIn("no trigger fired", self.tracefold("info").stderr)

    def test_options_that_do_not_go_together(self):
        for options in (["--stop", "a"], ["--slower-than", "1ms"], ["--trigger", "a", "--limit", "1M"],
                        ["--args", "a:7"], ["--function", "a", "--instructions", "5"]):
            self.assertIn("error", self.record_part(*options, status=2).stderr)


class Goroutines(Parts):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.program = cls.folder / "requests"
        tool("go", "build", "-o", cls.program, PROGRAMS / "record/requests.go")

    def test_a_region_follows_its_goroutine(self):
        self.record_part("--function", "main.handle", status=0)
        calls = self.profile("--metric", "calls")
        self.assertEqual([path for path in calls if "main.outside" in path], [])
        self.assertEqual({path.split(";", 2)[2]: count for path, count in calls.items() if path.endswith("finish")},
                         {"main.serve;main.handle;main.finish": 200})
