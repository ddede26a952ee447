"""Calls that span a switch of stacks, and stacks that control flow alone leaves in doubt."""
import collections
import random
import re
import shutil
from pathlib import Path

from packets import MNT
from stacks_support import ROUNDS, StacksCase, as_from_a_cpu
from skips import NO_NODE_SYMBOLS
from support import PROGRAMS, folded, run, run_json
from timelines import READERS, STRAND_TIDS

WORKERS, REQUESTS = 3, 20


def account(trace, *options):
    return {row["name"]: row for row in run_json("account", trace, *options)["functions"]}


def inclusive(profile, function):
    return sum(cost for path, cost in profile.items() if function in path.split(";"))


def nested(call):
    for segment in call.get("tracedSegments", []):
        if "nestedCall" in segment:
            yield segment["nestedCall"]
            yield from nested(segment["nestedCall"])


class Requests(StacksCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        _, cls.data = cls().record("requests.c", ["-O2", "-pthread", "-Wl,-z,now"])

    def test_a_call_counts_its_own_items_until_its_own_return(self):
        profile, row = folded(self.data), account(self.data, "--metric", "instructions")["request"]
        self.assertEqual(row["count"], WORKERS * REQUESTS)
        # Events are items too, such as those of swapcontext's system calls.
        self.assertAlmostEqual(row["sum"], inclusive(profile, "request"), delta=row["sum"] * 0.03)
        self.assertAlmostEqual(row["max"] - row["median"], row["median"] - row["min"], delta=30)
        self.assertNotRegex(" ".join(profile), r"\[(unknown|gap)\]")

    def test_each_strand_has_its_own_calls_on_whichever_thread(self):
        calls = run_json("calls", self.data, "--function", "request")
        by_strand = collections.defaultdict(list)
        for call in calls:
            names = collections.Counter(inner["name"] for inner in nested(call))
            self.assertEqual(names["[suspended]"], 2)
            self.assertNotIn("noReturnSeen", call)
            by_strand[call["strand"]].append(names["marker"])
        self.assertEqual(by_strand, {worker + 1: [100 * (worker + 1)] * REQUESTS for worker in range(WORKERS)})

        waits = [inner for call in calls for inner in nested(call) if inner["name"] == "[suspended]"]
        self.assertTrue(all("lastTid" in wait for wait in waits))
        self.assertAlmostEqual(sum(call["duration_ns"] for call in calls), account(self.data)["request"]["sum"],
                               delta=1)
        self.assertIn("include the time while their coroutine was suspended", run("account", self.data).stderr)
        text = run("calls", self.data, "--function", "await", "--depth", 1).stdout
        self.assertEqual(sorted(re.findall(r"strand = (\d+)", text)), ["1", "2", "3"])
        self.assertEqual(len(re.findall(r"await \(tid \d+ to \d+\)", text)), 2 * WORKERS * REQUESTS)

    def test_a_timeline_has_a_track_for_each_strand(self):
        durations = sorted(call["duration_ns"] for call in run_json("calls", self.data, "--function", "request"))
        for ending, read in READERS.items():
            path = self.folder / f"timeline.{ending}"
            run("export", self.data, "--format", "chrome" if ending == "json" else "perfetto", "-o", path)
            slices = [each for each in read(path).slices if each[1] == "serve;request"]
            self.assertEqual(sorted(end - start for _, _, start, end, _ in slices), durations)
            self.assertEqual({each[0] - STRAND_TIDS for each in slices}, {1, 2, 3})

    def test_one_thread_has_its_part(self):
        total = collections.Counter()
        for thread in run_json("info", self.data)["threads"]:
            total.update(folded(self.data, "--tid", thread["tid"]))
            self.assertNotIn("request", account(self.data, "--tid", thread["tid"]))
        self.assertEqual(total, folded(self.data))
        self.assertEqual(sum(cost for path, cost in folded(self.data, "--metric", "calls").items()
                             if path == "serve;request"), WORKERS * REQUESTS)

    def test_damaged_hints_leave_the_counts_alone(self):
        sound, generator = Path(self.data).read_bytes(), random.Random(1)
        places = [hint.end() for hint in re.finditer(re.escape(MNT) + rb"[\xd0\xd1]", sound)]
        total, damaged = sum(folded(self.data).values()), self.folder / "damaged.data"
        for _ in range(5):
            data = bytearray(sound)
            for place in generator.sample(places, 60):
                # A bit that is not the one which makes a hint look for an address.
                data[place + generator.randrange(7)] ^= 1 << generator.choice([0, 1, 3, 4, 5, 6])
            damaged.write_bytes(data)
            self.assertEqual(sum(folded(damaged).values()), total)
            self.assertEqual(account(damaged)["marker"]["count"], account(self.data)["marker"]["count"])

    def test_a_cpu_shows_the_stacks_of_twins_but_not_whose_calls_return(self):
        trace = as_from_a_cpu(self.data)
        self.assertEqual(self.marker_paths(trace), self.marker_paths(self.data))
        self.assertLessEqual(account(trace).get("request", {"count": 0})["count"], WORKERS)


class Doubts(StacksCase):
    def test_a_cpu_shows_the_calls_of_coroutines_that_differ(self):
        _, trace = self.record("coroutines.c", ["-O2"])
        for each in (trace, as_from_a_cpu(trace)):
            rows = account(each, "--metric", "instructions")
            self.assertEqual([rows[name]["count"] for name in ("produce", "producer", "main")], [ROUNDS, 1, 1])
            self.assertEqual(run_json("calls", each, "--function", "producer", "--depth", 1)[0]["strand"], 1)

    def test_the_ids_of_a_call_that_waits_show_it_whole(self):
        _, trace = self.record("coroutines.c", ["-O2"])
        call = run_json("calls", trace, "--function", "produce")[7]
        self.assertEqual(run_json("calls", trace, "--function", "produce", "--from", call["firstId"], "--to",
                                  call["lastId"]), [call])

    def test_a_longjmp_past_the_innermost_handler_is_marked_without_hints(self):
        _, trace = self.record("handlers.c", ["-O2", "-DSKIPS"])
        (path, _), = self.marker_paths(trace).items()
        self.assertTrue(path.endswith("main" + ";protect;run" * 3 + ";marker"), path)
        for other in self.marker_paths(as_from_a_cpu(trace)):
            self.assertTrue(other == path or "[unknown]" in other, other)

    def test_a_stack_that_was_reused_unseen_is_not_taken_for_the_old_one(self):
        _, trace = self.record("reused_stack.c", ["-O1", "-pthread"], ["--instructions", "2000000"])
        self.assertEqual([path.split(";")[-3:] for path in self.marker_paths(trace)],
                         [["new_entry", "new_work", "marker"]])
        self.assertEqual([path.split(";")[0] for path in folded(trace) if path.endswith("old_work")], ["old_entry"])

    def test_goroutines_on_several_threads(self):
        program = self.build("workers.go")
        trace = f"{program}.data"
        seen = run("record", "--emulate", "-o", trace, "--", program).stdout.split()
        expected = ";".join(seen[seen.index("main.marker"):][::-1])
        for each in (trace, as_from_a_cpu(trace)):
            # Go hides the wrapper with which it starts a goroutine.
            paths = {re.sub(r"\.abi0|;main\.main\.\w+", "", path) for path in self.marker_paths(each)}
            self.assertEqual({path for path in paths if each == trace or "[unknown]" not in path}, {expected})
        self.assertEqual(inclusive(folded(trace), "[unknown]"), 0)
        rows = account(trace)
        self.assertEqual([rows[f"main.{name}"]["count"] for name in ("work", "handle", "attempt", "descend")],
                         [8, ROUNDS + 8, ROUNDS, sum(job % 40 + 1 for job in range(ROUNDS))])
        self.assertEqual(run("calls", trace, "--depth", 3, "--jobs", 1).stdout,
                         run("calls", trace, "--depth", 3, "--jobs", 3).stdout)

    def test_javascript_that_catches_does_not_drift(self):
        node = shutil.which("node")
        if not node or b"Builtins_JSEntry\0" not in Path(node).read_bytes():
            self.skipTest(NO_NODE_SYMBOLS)
        trace = self.folder / "node.data"
        run("record", "--emulate", "-o", trace, "--", node, PROGRAMS / "stacks/catching.js")
        throw, = run_json("find", trace, "--function", "/Runtime_Throw\\(/", "--backwards", "-c", 1)
        told, inferred = ([frame["function"] for frame in run_json("stack", each, "--id", throw["id"])["frames"]]
                          for each in (trace, as_from_a_cpu(trace)))
        # node's loader and the script are a dozen calls, each with a frame or two.
        self.assertLess(max(len(told), len(inferred)), 60)
        self.assertNotIn("[unknown]", told)
        self.assertEqual(inferred[-8:], told[-8:])
