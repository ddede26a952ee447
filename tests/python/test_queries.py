"""Diffs, records, live and raw input, views, monitors and Ctrl-C from Python."""
import json
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import packets
import tracefold
from hwpmc_support import EXAMPLE, Log, Machine
from stacks_support import StacksCase
from support import Case, run, run_json
from tracefold import CallKind, Code, Diff, Entry, Kind, Monitor, Profile, PtSettings, Query, StoppedError

# The sanitizer's runtime is for this process, not for the tools that it starts.
os.environ.pop("LD_PRELOAD", None)


def joined(profile):
    return {";".join(stack): cost for stack, cost in profile.stacks().items()}


class Queries(StacksCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.program, cls.path = cls().record("long_jump.c", ["-O2", "-g"])

    def setUp(self):
        self.trace = self.enterContext(tracefold.open(self.path))
        self.thread, = self.trace.threads

    def test_views_equal_the_commands(self):
        cursor, profile = self.thread.cursor(), self.trace.profile()
        cursor.go_to_id(5000)
        for text, command in [
            (cursor.stack_text(), ["stack", "-i", 5000]),
            (cursor.dump(20), ["dump", "-i", 5000, "-c", 20]),
            (self.trace.call_tree(depth=3), ["calls", "--depth", 3]),
            (self.trace.durations().text("csv"), ["account", "--format", "csv"]),
            (tracefold.Top(profile, self.trace).text(), ["top"]),
            (tracefold.Records(self.path).text(json=True), ["records", "--json"]),
        ]:
            self.assertEqual(text, run(*command, self.path).stdout, command)
        self.assertEqual(json.loads(self.trace.info(json=True))["globalStats"]["instructionsCount"],
                         self.thread.stats().instructions)
        top = tracefold.Top(profile, self.trace)
        top.arrange("flat", threshold_percent=0)
        self.assertIn("marker", [word.function for row in top for word in row.words])
        self.trace.save_bundle(self.folder / "bundle")
        self.assertEqual(Profile.load(self.folder / "bundle/trace.json").stacks(), profile.stacks())

    def test_the_tree_opens_and_hides(self):
        path = self.folder / "stacks.folded"
        path.write_text("main;std::sort<int>(int);less 6\nmain;load;read 4\n")
        top, later = (tracefold.Top(Profile.load(path)) for _ in range(2))
        top.arrange("tree", hidden="std")
        self.assertEqual([(row.words[-1].text, row.depth, row.is_open) for row in top],
                         [("main", 0, True), ("less", 1, None), ("load", 1, False)])
        self.assertEqual(top.text(), run("top", path, "--view", "tree", "--hide", "std").stdout)
        top.fold(2, "open")
        self.assertEqual(top[3].words[-1].text, "read")
        later.take_folds(top)
        later.arrange("tree", full_names=True)
        self.assertEqual([row.words[-1].text for row in later], ["main", "std::sort<int>(int)", "less", "load", "read"])
        top.arrange("flat", sorts_by_inclusive=True)
        self.assertEqual(top[0].words[-1].text, "main")
        self.assertRaises(tracefold.Error, top.fold, 0, "close")

    def test_ranges_are_spelled_alike(self):
        def events(**where):
            return [(event.id, event.kind) for event in self.thread.calls(**where)]
        cursor = self.thread.cursor()
        cursor.go_to_id(9000)
        self.assertEqual(events(ids=(500, 900)), events(from_id=500, to_id=901))
        self.assertEqual(events(ids=(None, 0)), events(to_id=1))
        cursor.go_to_time(time_ns := cursor.time_ns)
        self.assertEqual(events(times_ns=(time_ns, None)), events(from_id=cursor.position))
        self.assertEqual(self.trace.profile(times_ns=(time_ns, None)).stacks(),
                         self.trace.profile(ids=(cursor.position, None)).stacks())
        ids = [item.id for item in self.thread.cursor(forwards=True).find(function="marker")]
        self.assertEqual([item.id for item in self.thread.cursor().find(function="marker", ids=(ids[3], ids[5]))],
                         ids[5:2:-1])

    def test_the_slowest_calls(self):
        with self.trace.durations("marker", slowest=3) as account:
            (row,), slowest = account.rows, account.slowest
            self.assertEqual((len(slowest), slowest[0].ticks), (3, row.max))
            self.assertEqual(account.count_below(0, row.max + 1), row.calls)
        self.assertEqual(self.trace.slowest_calls("marker", 3), slowest)
        self.assertEqual(self.thread.navigator().call_at(slowest[0].id)[::2][:2], (slowest[0].id, "marker"))

    def test_a_search_of_many_queries(self):
        main = Query(function="main")
        at_main = Query(address=self.thread.program().symbols("main")[0].address)
        marker = Query(function="marker")
        with self.trace.search(marker, main, at_main) as search:
            self.assertEqual([match.queries for match in search.matches(self.thread.cursor(forwards=True))],
                             [[main, at_main]] + [[marker]] * 1000)

    def test_diffs(self):
        once, twice = Profile.load(self.path), Profile.merge_files([self.path] * 2)
        with Diff(once, twice, "instructions") as diff:
            before, after = diff.costs("marker")
            self.assertEqual((after, diff.percent(), diff.metric.name), (2 * before, 100, "instructions"))
            self.assertEqual(diff.functions["marker", self.program.name].inclusive_costs, (before, after))
            self.assertEqual(diff.paths[()].inclusive_costs, diff.costs())
            self.assertEqual(diff.profile.stacks("before"), once.stacks("instructions"))
            self.assertIn("marker", diff.text("dot"))
            diff.check("marker")
        self.assertEqual(Diff(once, twice, normalise=True).percent(), 0)
        self.assertRaises(tracefold.FileError, Profile.merge_files, [self.path, self.folder / "none"])

    def test_a_gate_and_its_comment(self):
        sides = [self.folder / "before.folded", self.folder / "after.folded"]
        sides[0].write_text("main;Box<int>::get() 100\n")
        sides[1].write_text("main;Box<long>::get() 150\n")
        profiles = [Profile.load(side) for side in sides]
        diff = Diff(*profiles)
        self.assertEqual(list(diff.names_before.values()), ["Box<int>::get()"])
        verdict = diff.gate(10, "Box<int>::get")
        self.assertEqual((bool(verdict), verdict.outcome, verdict.costs), (False, "failed", (100, 150)))
        self.assertTrue(Diff(*profiles, paired_like=diff).gate(50))
        self.assertRegex(diff.text("markdown", verdict=verdict), r"^\*\*Failed.*Box<int>::get` grew by 50%")
        self.assertIn("main;Box<long>::get()", diff.text(full_names=True))
        unchecked = Diff(*profiles, exact_names=True).gate(10, "Box<int>::get")
        self.assertIn("second profile has no function", diff.text("markdown", verdict=unchecked))

    def test_entries(self):
        with Profile() as profile:
            inner = profile.intern([("inner", ""), ("outer", "")])
            outer = profile.parent(inner)
            profile.add_entries([Entry(outer, 1, 10), Entry(inner, 2, 5)], "ticks", pid=1, tid=2)
            self.assertEqual(profile.entries(pid=1, tid=2), [(outer, 1, 10, 15), (inner, 2, 5, 5)])

    def test_records(self):
        with tracefold.Records(self.path) as records:
            listed = run_json("records", self.path)[:50]
            self.assertEqual([(record.offset, record.type) for record in records.read(50)],
                             [(record["offset"], record["type"]) for record in listed])
            self.assertTrue(any(str(self.program) in record.fields.values() for record in records.read(50)))
            self.assertRaises(ZeroDivisionError, records.visit, lambda record: 1 / 0)

    def test_a_query_has_its_own_warnings(self):
        monitor = Monitor()
        self.assertEqual(list(self.thread.cursor().find(function="markr", monitor=monitor)), [])
        self.assertRegex(monitor.warnings[0], "no function 'markr'")
        self.assertEqual(self.trace.warnings, [])
        self.thread.cursor().find(function="markr")
        self.assertEqual(self.trace.warnings, monitor.warnings)

    def test_progress_and_stopping(self):
        stages, stopped = [], Monitor()
        stopped.stop()
        for exception, monitor in [(StoppedError, stopped), (StoppedError, Monitor(lambda *_: False)),
                                   (ZeroDivisionError, Monitor(lambda *_: 1 / 0))]:
            self.assertRaises(exception, self.trace.profile, monitor=monitor)
        profile = self.trace.profile(monitor=Monitor(lambda stage, done, total: stages.append(stage)))
        self.assertIn("decoding", stages)
        self.assertEqual(profile.costs(inclusive=True)[0], self.thread.stats().instructions)

    def test_ctrl_c_stops_a_call_and_leaves_the_trace_usable(self):
        armed = threading.Event()

        def interrupt(*_):
            if armed.is_set():
                armed.clear()
                os.kill(os.getpid(), signal.SIGINT)
                time.sleep(0.2)
        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        for action in tracefold.Trace.profile, lambda trace: trace.threads[0].cursor():
            with tracefold.open(self.path, progress=interrupt) as trace:
                armed.set()
                self.assertRaises(KeyboardInterrupt, action, trace)
                self.assertEqual(trace.profile().stacks(), self.trace.profile().stacks())

    def test_threads_query_side_by_side(self):
        self.trace.prepare(stacks=True)
        began, answered = threading.Event(), threading.Event()

        def hold(*_):
            began.set()
            return answered.wait(60)

        def query(_=None):
            return (self.trace.profile(ids=(500, 90000)).stacks(), self.thread.navigator().call_at(5000),
                    sum(event.kind == CallKind.ENTER for event in self.thread.calls(ids=(0, 9000))))
        with ThreadPoolExecutor(5) as pool:
            held = pool.submit(self.trace.profile, monitor=Monitor(hold))
            self.assertTrue(began.wait(60))
            answers = list(pool.map(query, range(4)))
            answered.set()
            self.assertEqual(held.result().stacks(), self.trace.profile().stacks())
        self.assertEqual(answers, [query()] * 4)


class RawInput(packets.Shapes):
    def test_settings_and_code_from_memory(self):
        path, *binary = self.raw(packets.psb(1000, self.line) + packets.tsc(3000) + packets.stop(self.line + 4))
        code = Code("shapes", self.program.read_bytes())
        with tracefold.open(path, binaries=[code], pt=PtSettings(tsc_hz=2 * 10**9)) as trace:
            cursor = trace.threads[0].cursor(forwards=True)
            listed = run_json("dump", path, *binary, "--pt-tsc-hz", 2 * 10**9, "-f", "-a", "-t")
            self.assertEqual([(item.value, cursor.time_ns) for item in cursor if item.kind == Kind.INSTRUCTION],
                             [(int(item["loadAddress"], 16), float(item["timestamp_ns"])) for item in listed])
            self.assertEqual(len(listed), 4)
        self.assertRaisesRegex(tracefold.ArgumentError, "MTC", tracefold.open, path, binaries=[code],
                               pt=PtSettings(mtc_period=99, ranges=[(1, 2)]))


class LiveInput(Case):
    def test_samples_as_they_come(self):
        machine = Machine(self.folder / "root")
        log = Log(machine).samples(EXAMPLE)
        with tracefold.Live(sysroot=machine.root) as live:
            data = log.take()
            live.feed(data[:1001])
            live.feed(data[1001:])
            self.assertEqual(joined(live.profile()), EXAMPLE)
            live.mark()
            live.feed(log.samples({"main;parse": 3}).take())
            live.feed(b"")
            self.assertEqual(joined(live.profile(since_mark=True)), {"main;parse": 3})
            trace = live.trace
            self.assertEqual((live.has_ended, trace.format, trace.has_items), (True, "hwpmc", False))
        self.assertRaisesRegex(tracefold.ArgumentError, "is closed", lambda: trace.warnings)
