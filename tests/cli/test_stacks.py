"""Real programs with hard control flow, recorded, against gdb's backtrace at their marker function."""
import collections
import random
import re

from stacks_support import ROUNDS, StacksCase, as_from_a_cpu, plain
from support import folded, run, run_json, tool

RECORDINGS = {"-O0": ["--psb-period", "2048"], "-O2": ["--no-return-compression"]}
RETPOLINES = ["-mindirect-branch=thunk", "-mfunction-return=thunk", "-fcf-protection=none"]


def gdb_backtrace(program):
    """Function names, outermost first."""
    text = tool("gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-ex", "handle SIGUSR1 nostop noprint",
                "-ex", "break marker", "-ex", "run", "-ex", "backtrace", program)
    return re.findall(r"^#\d+ +(?:0x\w+ in )?(\w+)", text, re.M)[::-1]


def own_functions(program):
    names = {line.split()[2] for line in tool("nm", "-C", "--defined-only", program).splitlines()}
    return {name.split("(")[0] for name in names if not name.startswith("_")}


class Stacks(StacksCase):
    def check(self, source, *flags):
        for level, options in RECORDINGS.items():
            with self.subTest(level=level):
                program, trace = self.record(source, [level, *flags], options)
                own = own_functions(program)
                paths = self.marker_paths(trace)
                self.assertEqual(len(paths), 1, list(paths))
                (path, cost), = paths.items()
                self.assertEqual(cost % ROUNDS, 0)
                self.assertNotRegex(path, r"\[(unknown|gap)\]")
                self.assertEqual([name for name in plain(path) if name in own],
                                 [name for name in gdb_backtrace(program) if name in own])
                self.assertEqual(folded(trace, "--jobs", 1), folded(trace, "--jobs", 3))
                self.assertEqual(self.marker_paths(as_from_a_cpu(trace)), paths)

                found = run_json("find", trace, "--function", "marker", "-a")
                self.assertEqual(len(found), ROUNDS)
                frames = run_json("stack", trace, "--id", found[-1]["id"])["frames"]
                self.assertEqual(";".join(frame["function"] for frame in reversed(frames)), path)

    def test_recursion(self):
        self.check("recursion.c")

    def test_tail_calls_with_lazy_binding(self):
        self.check("tail_calls.c", "-Wl,-z,lazy")

    def test_retpolines_and_return_thunks(self):
        self.check("tail_calls.c", *RETPOLINES)

    def test_longjmp(self):
        self.check("long_jump.c")

    def test_nested_handlers(self):
        self.check("handlers.c")

    def test_coroutines_that_switch_by_longjmp(self):
        self.check("jumping_coroutines.c")

    def test_exceptions(self):
        self.check("exceptions.cpp")

    def test_signals(self):
        self.check("signals.c")

    def test_coroutines(self):
        self.check("coroutines.c")

    def test_only_hints_tell_apart_coroutines_that_look_alike(self):
        _, trace = self.record("twins.c", ["-O2"])
        self.assertEqual(list(self.marker_paths(trace)), ["twin;castor;work;marker", "twin;pollux;work;marker"])
        self.assertEqual(list(self.marker_paths(as_from_a_cpu(trace))), ["twin;[unknown];work;marker"])

    def test_stripped_code_is_split_by_unwind_tables(self):
        program, trace = self.record("recursion.c", ["-O2", "-Wl,--build-id=none"])
        (named, cost), = self.marker_paths(trace).items()
        addresses = {line.split()[2]: int(line.split()[0], 16)
                     for line in tool("nm", "--defined-only", program).splitlines()}
        tool("strip", program)
        expected = [f"{program.name}+{addresses[name]:#x}" if name in addresses else name for name in named.split(";")]
        self.assertEqual(folded(self.trace(program))[";".join(expected)], cost)

    def test_an_account_has_one_row_for_all_copies_of_a_function(self):
        _, trace = self.record("inlines.c", ["-O2", "-g"])
        account = run_json("account", trace, "--inline", "--slowest", 400)
        rows = [(row["name"], row["module"]) for row in account["functions"]]
        self.assertEqual(len(rows), len(set(rows)))
        self.assertEqual([row["count"] for row in account["functions"] if row["name"] == "store"], [3 * ROUNDS])

    def test_inlines(self):
        program, trace = self.record("inlines.c", ["-O2", "-g"])
        expected = gdb_backtrace(program)
        self.assertEqual(expected, ["main", "host", "outer", "inner", "marker"])
        (path, _), = self.marker_paths(trace, "--inline").items()
        self.assertEqual(path.split(";")[-5:], expected)

        marker = run_json("find", trace, "--function", "marker", "-c", 1)[0]["id"]
        frames = run_json("stack", trace, "--id", marker, "--inline")["frames"][:5]
        self.assertEqual([(frame["function"], "inlined" in frame) for frame in frames],
                         [("marker", False), ("inner", True), ("outer", True), ("host", False), ("main", False)])
        leaves = run_json("calls", trace, "--inline", "--function", "leaf")
        self.assertEqual(len(leaves), ROUNDS)
        self.assertEqual({leaf["tracedSegments"][0]["nestedCall"]["name"] for leaf in leaves}, {"opening"})

    def test_the_profiles_of_ranges_add_up(self):
        _, trace = self.record("long_jump.c", ["-O2"], ["--psb-period", "2048"])
        stats = run_json("info", trace)["threads"][0]
        cuts = [0, *sorted(random.Random(1).sample(range(1, stats["traceItemsCount"]), 4)), stats["traceItemsCount"]]
        total = collections.Counter()
        for first, end in zip(cuts, cuts[1:]):
            part = folded(trace, "--from", first, "--to", end - 1)
            listed = run("dump", trace, "-f", "-a", "-r", "--from", first, "--to", end - 1).stdout
            self.assertEqual(sum(part.values()), listed.count(": 0x"))
            total.update(part)
        self.assertEqual(total, folded(trace))

    def test_a_million_frames(self):
        _, trace = self.record("deep.c", ["-O2"])
        tid = run_json("info", trace)["threads"][1]["tid"]

        def stack_in(function):
            found, = run_json("find", trace, "--tid", tid, "--function", function)
            return run("stack", trace, "--tid", tid, "--id", found["id"]).stdout

        self.assertIn("#3 to #1000000: 999998 more frames of descend\n  #1000001 ", stack_in("marker"))
        self.assertEqual(re.findall(r"`(\w+)", stack_in("after")),
                         ["after", *re.findall(r"`(\w+)", stack_in("dive"))])
        depth, = re.findall(r" descend\{x(\d+)\}", run("top", trace, "--threshold", 50).stdout)
        self.assertAlmostEqual(int(depth), 500000, delta=20000)
        self.assertEqual(run("calls", trace, "--tid", tid, "--function", "dive", "--depth", 2).stdout.count("\n"), 6)
