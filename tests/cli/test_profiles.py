"""merge, diff, pprof and folded stacks, and account on Intel PT. Go's pprof is the oracle for pprof."""
import gzip
import json
import re
from collections import Counter

from protobuf_writer import field
from support import PROGRAMS, Case, folded, run, run_json, tool
from xray_files import ENTER, EXIT, basic

HEAP_PROFILER = """package main
import ("os"; "runtime"; "runtime/pprof")
var kept [][]byte
//go:noinline
func hog() { kept = append(kept, make([]byte, 1<<20)) }
func main() { runtime.MemProfileRate = 1; hog(); hog(); runtime.GC(); pprof.WriteHeapProfile(os.Stdout) }
"""


class Profiles(Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.program, cls.trace = cls.folder / "sample", cls.folder / "sample.data"
        tool("gcc", "-O0", "-g", "-nostdlib", "-static", PROGRAMS / "sample.c", "-o", cls.program)
        run("record", "--emulate", "-o", cls.trace, "--", cls.program)

    def write(self, name, data):
        (self.folder / name).write_bytes(data if isinstance(data, bytes) else data.encode())
        return self.folder / name

    def merge(self, *arguments):
        run("merge", "-o", self.folder / "sum", *arguments)
        return self.folder / "sum"

    def log(self, name, frequency=10**9):
        return self.write(name, basic([(tid, [(ENTER, 1, 10), (EXIT, 1, 10 + tid)]) for tid in (5, 6)],
                                      frequency=frequency))

    def test_pt_is_saved_whole_and_go_agrees(self):
        saved = self.merge(self.trace)
        for metric in ("instructions", "time"):
            self.assertEqual(folded(saved, "--metric", metric), folded(self.trace, "--metric", metric))
        self.assertEqual(run("top", saved).stdout, run("top", self.trace).stdout)
        flat = Counter()
        for path, cost in folded(self.trace).items():
            flat[path.rsplit(";", 1)[-1]] += cost
        rows = re.findall(r"(?m)^ *(\d+) .*% +(\S+)$", tool("go", "tool", "pprof", "-top", "-nodefraction=0", saved))
        self.assertEqual({name: int(cost) for cost, name in rows if int(cost)}, flat)

    def test_go_sees_the_threads_and_we_read_its_profiles(self):
        self.assertRegex(tool("go", "tool", "pprof", "-tags", self.merge(self.log("a"))), r"(?s)tid: .*6\.0.*: 6\n")
        tool("go", "build", "-o", self.folder / "heap", self.write("heap.go", HEAP_PROFILER))
        tool("sh", "-c", "./heap >heap.pb", cwd=self.folder)
        costs = folded(self.folder / "heap.pb", "--metric", "inuse_space")
        self.assertEqual(costs["runtime.main;main.main;main.hog"] >> 20, 2)

    def test_account_and_calls_on_pt(self):
        counts = Counter()
        for path, calls in folded(self.trace, "--metric", "calls").items():
            counts[path.rsplit(";", 1)[-1]] += calls
        rows = run_json("account", self.trace, "--metric", "instructions")["functions"]
        self.assertGreater(len(rows), 1)
        for row in rows:
            entries = json.loads(run("find", self.trace, "--function", row["name"], "--all", "--json").stdout)
            self.assertEqual((row["count"], counts[row["name"]]), (len(entries), len(entries)), row["name"])

    def test_pt_reads_back_from_xrays_formats(self):
        for format in ("xray-yaml", "xray-profile", "xray-map"):
            run("export", self.trace, "--format", format, "-o", self.folder / format)
        self.assertEqual(folded(self.folder / "xray-yaml", "--metric", "calls"),
                         {"_start": 1, **folded(self.trace, "--metric", "calls")})
        self.assertEqual(folded(self.folder / "xray-profile", "-m", self.folder / "xray-map"), folded(self.trace))

    def test_unlike_units_stay_apart(self):
        inputs = [self.log("a"), self.log("b", frequency=0), self.log("c"), self.trace, self.write("f", "#1 7\n")]
        result = run("merge", "-o", self.folder / "sum", *inputs)
        self.assertIn("cannot be added", result.stderr)
        self.assertIn("matched by XRay id", result.stderr)
        for metric, cost in (("time/nanoseconds", 22), ("time/ticks", 11), ("calls", 6), ("samples", 7)):
            self.assertEqual(folded(self.folder / "sum", "--metric", metric)["#1"], cost)
        self.assertIn("cannot be compared", run("diff", *inputs[:2], "--metric", "time", status=1).stderr)

    def test_by_thread_and_by_stack(self):
        logs = [self.log("a")] * 50
        self.assertEqual(folded(self.merge(*logs), "--tid", 6), {"#1": 300})
        self.assertEqual([thread["tid"] for thread in run_json("info", self.merge("--by", "stack", *logs))["threads"]],
                         [-1])
        self.assertEqual(self.merge(*logs, "--jobs", 1).read_bytes(), self.merge(*logs, "--jobs", 4).read_bytes())

    def test_each_log_has_its_own_map(self):
        maps = [self.write(f"{id}.yaml", f"- {{ id: {id}, function-name: f }}\n") for id in (1, 2)]
        other = self.write("b", basic([(5, [(ENTER, 2, 10), (EXIT, 2, 110)])]))
        self.assertEqual(folded(self.merge(f"{self.log('a')}={maps[0]}", f"{other}={maps[1]}")), {"f": 111})

    def test_a_failed_merge_harms_nothing(self):
        big, kept = self.write("big", f"a {2**62}\n"), self.write("kept", "a 1\n")
        self.assertIn("2^63", run("merge", "-o", kept, big, big, status=1).stderr)
        self.assertIn("part of the input", run("merge", "-o", kept, big, kept, status=1).stderr)
        self.assertEqual(kept.read_text(), "a 1\n")

    def test_warnings_are_saved(self):
        self.assertIn("still open", run("info", self.merge(self.write("open", basic([(5, [(ENTER, 1, 10)])])))).stderr)

    def test_pprof_whose_sample_types_come_last(self):
        profile = (field(2, b"\x08\x01\x10\x03") * 20000 + field(4, b"\x08\x01" + field(4, b"\x08\x01"))
                   + field(5, b"\x08\x01\x10\x03") + field(1, b"\x08\x01\x10\x02")
                   + b"".join(field(6, text) for text in (b"", b"samples", b"count", b"work")))
        for data in profile, gzip.compress(profile):
            self.assertEqual(folded(self.write("late.pb", data)), {"work": 60000})

    def test_a_function_that_is_not_there_is_named(self):
        for command in "find", "dump", "calls":
            self.assertIn("no function 'lief'", run(command, self.trace, "--function", "lief").stderr)
            self.assertNotIn("no function", run(command, self.trace, "--function", "leaf").stderr)

    def test_folded_as_users_save_it(self):
        text = "\ufeff# a comment\r\n\r\n  a;f(int, int)   3 \r\nx\\x3by\t4\r\nno count\r\na;f(int, int) 2"
        self.assertEqual(folded(self.write("f", text)), {"a;f(int, int)": 5, "x\\x3by": 4})
        self.assertIn("line 5", run("info", self.folder / "f").stderr)

    def sides(self):
        return (self.write("before", "main 10\nmain;f 20\nmain;f;f 30\nmain;gone 40\n"),
                self.write("after", "main 10\nmain;f 20\nmain;f;f 70\nmain;new 10\n"))

    def test_diff(self):
        result = run_json("diff", *self.sides())
        self.assertEqual(result["total"], {"before": 100, "after": 110, "change": 10, "percent": 10})
        self.assertEqual({row["name"]: (row["self"]["change"], row["inclusive"]["after"], row["self"]["percent"])
                          for row in result["functions"]},
                         {"f": (40, 90, 80), "gone": (-40, 0, -100), "new": (10, 10, None), "main": (0, 110, 0)})
        self.assertRegex(run("diff", *self.sides(), "--by", "path").stdout, r" 50 +90 +\+40 +\+80.00% +main;f\{x2\}\n")
        double = self.write("double", "main 20\nmain;f 40\nmain;f;f 60\nmain;gone 80\n")
        self.assertEqual(run_json("diff", self.sides()[0], double, "--normalise")["paths"], [])

    def test_diff_as_a_gate(self):
        for status, options in ((0, "10"), (1, "9.9%"), (1, "79 --function f"), (0, "80 --function f"),
                                (1, "500 --function new"), (1, "5 --function absent"), (2, "5 --normalise")):
            run("diff", *self.sides(), "--fail-above", *options.split(), status=status)
        run("diff", self.sides()[0], self.write("empty", "main 0\n"), "--fail-above", 5, status=1)
        run("diff", self.merge(self.trace), self.trace, "--fail-above", 0)
